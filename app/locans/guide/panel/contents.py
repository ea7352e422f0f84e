"""What a photo shows: its print, the shapes that could be controls, and the marks on them."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from locans.guide.panel import shapes as vision
from locans.guide.panel.shapes import Shape
from locans.media.buttons import Box
from locans.media.cache import Cache
from locans.media.photo import Photo
from locans.models.ocr import Ocr, Text

SEEN = 1600  # pixels along the longer side, at which a photo is read
SMALL_PRINT = 16  # pixels; with lines lower than this, the panel is read again from closer
MOST_KEYS_READ = 60  # blank-looking keys that are read one by one


@dataclass(frozen=True)
class Panel:
    """What a photo shows, in its own pixels, whatever the instructions say."""

    texts: tuple[Text, ...]
    shapes: tuple[Shape, ...]
    marks: tuple[str, ...]  # for each shape, the digit or symbol on it


def read_panel(photo: Photo, ocr: Ocr, cache: Cache) -> Panel:
    def look() -> bytes:
        panel = _look(photo.pixels, ocr, closer=True)
        scale = photo.size[0] / photo.pixels.shape[1]
        texts = [(text.text, text.box.scaled(scale)) for text in panel.texts]
        return json.dumps(
            [texts, [(s.box.scaled(scale), s.outlined, s.round) for s in panel.shapes], panel.marks]
        ).encode()

    texts, shapes, marks = json.loads(cache.remember(("panel", photo.digest, ocr.key), look))
    return Panel(
        tuple(Text(text, Box(*box)) for text, box in texts),
        tuple(Shape(Box(*box), *kind) for box, *kind in shapes),
        tuple(marks),
    )


def _look(whole: np.ndarray, ocr: Ocr, closer: bool, origin: tuple[float, float] = (0, 0)) -> Panel:
    pixels = Photo.of(whole).fit(SEEN)
    scale = whole.shape[1] / pixels.shape[1]
    texts = [text for text in ocr.read(pixels) if re.search(r"[A-Za-z\d+]|\w\w", text.text)]
    letter = median(text.box.h for text in texts) if texts else max(pixels.shape) / 50
    if closer and texts and letter < SMALL_PRINT and scale > 1.2:
        area = Box.around([text.box for text in texts]).grown(10 * letter).scaled(scale)
        if max(area.w, area.h) < 0.8 * max(whole.shape):
            return _look(crop(whole, area), ocr, False, (max(0, int(area.x)), max(0, int(area.y))))
    words = [text for text in texts if len(text.text) > 1 or text.text.isdigit()]  # a lone letter is a symbol
    shapes = vision.find_shapes(pixels, [text.box for text in words], letter)
    marks = [""] * len(shapes)
    blank = [n for n, s in enumerate(shapes) if s.box.h < 8 * letter and not printed_in(s.box, words)]
    for n in blank[:MOST_KEYS_READ]:
        key = crop(pixels, shapes[n].box.grown(0 if shapes[n].outlined else shapes[n].box.h / 3))
        if (ink := vision.ink_of(key)) is not None:
            marks[n] = vision.symbol_name(ink) or (_printed_on(key, ocr) if shapes[n].outlined else "")

    def placed(box: Box) -> Box:
        return Box(box.x * scale + origin[0], box.y * scale + origin[1], box.w * scale, box.h * scale)

    return Panel(
        tuple(Text(text.text, placed(text.box)) for text in words),
        tuple(Shape(placed(shape.box), shape.outlined, shape.round) for shape in shapes),
        tuple(marks),
    )


def _printed_on(key: np.ndarray, ocr: Ocr) -> str:
    margin = min(key.shape[:2]) // 8
    text = ocr.read_key(key[margin:-margin, margin:-margin])
    return text if re.fullmatch(r"\d|[\w /+-]*[A-Za-z]{2}[\w /.+-]*", text) else ""


def crop(pixels: np.ndarray, box: Box) -> np.ndarray:
    return pixels[max(0, int(box.y)) : int(box.bottom) + 1, max(0, int(box.x)) : int(box.right) + 1]


def printed_in(box: Box, texts: Sequence[Text]) -> list[Text]:
    return [text for text in texts if box.overlap(text.box) > 0.75 * text.box.area]
