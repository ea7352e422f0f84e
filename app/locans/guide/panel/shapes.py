"""What could be a control in a picture: a closed outline, a circle, or a printed symbol."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from locans.media.buttons import Box

EDGE_THRESHOLDS = ((12, 30), (35, 90))  # Canny's, for a key moulded in its panel's colour and for a plain one
BRIGHT = 210  # of 255, which the lightest part of a well-lit photo reaches
SOLID = 0.9  # of its convex hull that an outline fills, at least
LONGEST = 5.0  # a key's length over its width
SAME = 0.55  # of the larger's area that two outlines of one control share
GLYPH = 32  # pixels to a side when symbols are compared
LIKE_A_SYMBOL = 0.72  # correlation


@dataclass(frozen=True)
class Shape:
    box: Box
    outlined: bool  # False for a symbol printed straight on the panel
    round: bool = False


def find_shapes(pixels: np.ndarray, print_boxes: Sequence[Box], letter: float) -> list[Shape]:
    """`print_boxes` hold the picture's text, whose lines are `letter` pixels high. Shapes can nest."""
    gain = float(np.clip(BRIGHT / (np.percentile(pixels[::4, ::4], 99.5) + 1), 1, 3))  # for a dim photo
    smooth = cv2.convertScaleAbs(cv2.GaussianBlur(pixels, (0, 0), 1.1), alpha=gain)
    edges = [cv2.Canny(smooth, *thresholds, L2gradient=True) for thresholds in EDGE_THRESHOLDS]
    grey = cv2.cvtColor(smooth, cv2.COLOR_RGB2GRAY)
    least, most = 1.15 * letter, 0.6 * max(grey.shape)
    outlines = [shape for mask in edges for shape in _outlines(mask, least, most)]
    shapes: list[Shape] = []
    for shape in [*sorted(outlines, key=lambda s: -s.box.area), *_circles(grey, least, most)]:
        in_print = any(
            box.overlap(shape.box) > 0.7 * shape.box.area and box.w > 1.5 * box.h for box in print_boxes
        )
        if not in_print and not any(_same(shape, other.box) for other in shapes):
            shapes.append(shape)
    for box in _symbols(edges[-1], print_boxes, letter):
        if not any(
            other.box.overlap(box) > 0.3 * box.area and other.box.area < 9 * box.area for other in shapes
        ):
            shapes.append(Shape(box, outlined=False))
    return shapes


def _same(shape: Shape, second: Box) -> bool:
    """Two outlines of one key, or a long key and the circle of its rounded end."""
    first = shape.box
    shared = first.overlap(second)
    as_thick = shape.round and min(first[2:]) > 0.85 * min(second[2:]) and shared > 0.9 * first.area
    return as_thick or shared > SAME * max(first.area, second.area)


def _outlines(edges: np.ndarray, least: float, most: float) -> Iterator[Shape]:
    closed = cv2.dilate(edges, np.ones((3, 3), np.uint8))
    for contour in cv2.findContours(closed, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        box = Box(*cv2.boundingRect(contour))
        short, long = sorted((box.w, box.h))
        cut_off = min(box.x, box.y, edges.shape[1] - box.right, edges.shape[0] - box.bottom) < 3
        if cut_off or short < least or long > min(most, LONGEST * short):
            continue
        area = cv2.contourArea(contour)
        width, height = cv2.minAreaRect(contour)[1]
        if area > SOLID * cv2.contourArea(cv2.convexHull(contour)) and area > 0.7 * width * height:
            yield Shape(box, outlined=True, round=area < 0.83 * width * height and long < 1.6 * short)


def _circles(grey: np.ndarray, least: float, most: float) -> Iterator[Shape]:
    """Round keys whose outline is broken by a highlight or a shadow."""
    found = cv2.HoughCircles(
        grey,
        cv2.HOUGH_GRADIENT_ALT,
        1.5,
        least / 2,
        param1=60,
        param2=0.8,
        minRadius=round(least * 0.6),
        maxRadius=round(most / 2),
    )
    for x, y, radius in [] if found is None else sorted(found[0].tolist(), key=lambda circle: -circle[2]):
        yield Shape(Box(x - radius, y - radius, 2 * radius, 2 * radius), outlined=True, round=True)


def _symbols(edges: np.ndarray, print_boxes: Sequence[Box], letter: float) -> Iterator[Box]:
    """Blots of ink that are not text, as on a touch panel."""
    ink = edges.copy()
    for box in print_boxes:
        cv2.rectangle(ink, tuple(map(int, box)), 0, cv2.FILLED)
    reach = max(3, round(letter / 4))
    ink = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((reach, reach), np.uint8))
    for x, y, w, h, area in cv2.connectedComponentsWithStats(ink)[2][1:].tolist():
        if 0.7 * letter < max(w, h) < 5 * letter and max(w, h) < 2 * min(w, h) and area > 0.08 * w * h:
            yield Box(x, y, w, h)
        elif 0.7 * letter < w < 2 * letter and w > 2.5 * h:  # a minus
            yield Box(x, y + (h - w) / 2, w, w)


def ink_of(key: np.ndarray) -> np.ndarray | None:
    """The mark in the middle of a key's picture, cropped, as a mask. None if the key is blank."""
    grey = cv2.cvtColor(key, cv2.COLOR_RGB2GRAY)
    height, width = grey.shape
    face = grey[height // 7 : height - height // 7, width // 7 : width - width // 7]
    if face.size < 64 or face.std() < 12:
        return None
    contrast = cv2.absdiff(face, np.full_like(face, np.median(face)))  # the ink can be lighter or darker
    _, parts = cv2.connectedComponents(cv2.threshold(contrast, 0, 1, cv2.THRESH_BINARY | cv2.THRESH_OTSU)[1])
    mark = ((parts > 0) & ~np.isin(parts, _rim(parts))).astype(np.uint8)  # the rim has the key's edge
    x, y, w, h = cv2.boundingRect(mark)
    return mark[y : y + h, x : x + w] if max(w, h) > min(face.shape) / 4 else None


def _rim(picture: np.ndarray) -> np.ndarray:
    return np.concatenate([picture[0], picture[-1], picture[:, 0], picture[:, -1]])


def symbol_name(ink: np.ndarray) -> str:
    """The name of a symbol that every panel uses, or nothing."""
    if ink.shape[1] > 3 * ink.shape[0] and ink.mean() > 0.7:
        return "minus"
    if max(ink.shape) > 2 * min(ink.shape):
        return ""
    score, name = max((float(_unit(ink) @ glyph), name) for name, glyph in _glyphs())
    return name if score > LIKE_A_SYMBOL else ""


def _unit(mask: np.ndarray) -> np.ndarray:
    values = cv2.resize(mask.astype(np.float32), (GLYPH, GLYPH), interpolation=cv2.INTER_AREA)
    values = cv2.GaussianBlur(values, (0, 0), 1.5).ravel()
    return (values - values.mean()) / (values.std() * GLYPH + 1e-6)


@cache
def _glyphs() -> list[tuple[str, np.ndarray]]:
    def drawn(*strokes: list[tuple[int, int]], fill: bool = False) -> np.ndarray:
        canvas, lines = np.zeros((100, 100), np.uint8), [np.array(stroke) for stroke in strokes]
        return cv2.fillPoly(canvas, lines, 1) if fill else cv2.polylines(canvas, lines, False, 1, 14)

    triangle = drawn([(50, 0), (99, 99), (0, 99)], fill=True)
    chevron = drawn([(6, 92), (50, 8), (94, 92)])
    bars = [[(x, 0), (x + 14, 0), (x + 14, 99), (x, 99)] for x in (60, 85)]
    glyphs = [
        ("plus", drawn([(50, 0), (50, 99)], [(0, 50), (99, 50)])),
        ("power", cv2.ellipse(drawn([(50, 5), (50, 48)]), (50, 55), (43, 38), 0, -55, 235, 1, 13)),
        ("start", np.rot90(triangle, -1)),
        ("start pause", drawn([(0, 0), (52, 50), (0, 99)], *bars, fill=True)),
        *(
            (name, np.rot90(arrow, turns))
            for arrow in (triangle, chevron)
            for name, turns in (("up", 0), ("down", 2))
        ),
    ]
    return [(name, _unit(glyph)) for name, glyph in glyphs]
