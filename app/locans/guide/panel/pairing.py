"""Which print on a panel names which shape."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from statistics import median

import numpy as np

from locans.guide.panel.shapes import Shape
from locans.media.buttons import Box
from locans.models.ocr import Text

LABEL_WORDS = 5
REACH = 1.6  # from a label to its control at most, in heights of the label
TALLEST_KEY, TALLEST_DIAL = 6, 20  # in heights of the label beside it
SURE = 0.7  # that the instructions name a control, from which its label alone makes it one

Known = Callable[[str], float]
"""How surely, from 0 to 1, the instructions call a control by this name."""


def labels_of(texts: Sequence[Text], shapes: Sequence[Shape]) -> list[Text]:
    """Lines that stand close above each other are one label, as "POWER" over "ON/OFF"."""
    labels: list[tuple[Text, Box]] = []  # with the last line's box
    for text in sorted((piece for whole in texts for piece in _parted(whole, shapes)), key=lambda t: t.box.y):
        for n, (label, last) in enumerate(labels):
            height = min(last.h, text.box.h)
            centred = abs(last.centre[0] - text.box.centre[0]) < 0.2 * max(last.w, text.box.w)
            if (
                centred
                and text.box.y - last.bottom < 0.25 * height
                and label.box == last
                and len(text.text) > 1
            ):
                labels[n] = Text(f"{label.text} {text.text}", Box.around([label.box, text.box])), text.box
                break
        else:
            labels.append((text, text.box))
    return [label for label, _ in labels if len(label.text.split()) <= LABEL_WORDS]


def _parted(text: Text, shapes: Sequence[Shape]) -> list[Text]:
    """A line that runs along several keys is several labels, which stood too close to be read apart."""
    box = text.box
    along = [
        s.box
        for s in shapes
        if s.outlined
        and box.x < s.box.centre[0] < box.right
        and s.box.w < 0.7 * box.w
        and s.box.h > 1.3 * box.h
    ]
    for side in (0, -1, 1):  # on them, below them, above them
        row = sorted(b.centre[0] for b in along if b.holds(b.centre[0], box.centre[1] + side * 1.3 * box.h))
        cuts = [0]
        for left, right in pairwise(row):
            at = round(((left + right) / 2 - box.x) / box.w * len(text.text))
            spaces = [n for n, letter in enumerate(text.text) if letter == " " and abs(n - at) <= 3]
            if right - left > 1.5 * box.h and (spaces or side == 0):
                cuts.append(min(spaces, key=lambda n: abs(n - at), default=at))
        if len(cuts) > 1:
            return [
                piece for ends in pairwise([*cuts, len(text.text)]) if (piece := piece_of(text, *ends)).text
            ]
    return [text]


def piece_of(text: Text, start: int, end: int) -> Text:
    letter = text.box.w / len(text.text)
    return Text(
        text.text[start:end].strip(),
        text.box._replace(x=text.box.x + start * letter, w=(end - start) * letter),
    )


def paired(shapes: Sequence[Shape], labels: Sequence[Text], known: Known) -> dict[Shape, Text]:
    """A panel puts its labels on one side of its keys, so the commonest side settles the doubtful ones."""
    surety = {label: known(tidy(label.text)) for label in labels}
    options = [
        (cost - 1.2 * surety[label], side, shape, label)
        for shape in shapes
        for label in labels
        for side, cost in _sides(shape, label)
    ]
    usual = Counter(side for side, _ in _cheapest(options).values() if side != "on").most_common(1)
    settled = [
        (cost - 0.6 * (side in dict(usual)), side, shape, label) for cost, side, shape, label in options
    ]
    chosen = _cheapest(settled)
    sides = Counter(side for side, _ in chosen.values())

    def vouched(shape: Shape, side: str, label: Text) -> bool:
        """A framed word can be a display, and a speck beside a word a light, unless other keys are alike."""
        size = shape.box.area / median(other.box.area for other in chosen)
        alike = sides[side] >= (min(3, len(chosen) / 2) if shape.outlined else 3)
        alike &= size > 0.5 and (size < 4 or shape.round)
        return alike or surety[label] > (0.9 if side == "on" or size < 0.5 else 0.5)

    kept = {shape: label for shape, (side, label) in chosen.items() if vouched(shape, side, label)}
    return {
        shape: label for shape, label in kept.items() if surety[label] > SURE or not _is_stray(shape, kept)
    }


def _is_stray(shape: Shape, keys: Iterable[Shape]) -> bool:
    """Unlike every other key, as a tile above the maker's name is."""
    others = [key for key in keys if key is not shape]
    return (
        len(others) > 2
        and shape.outlined
        and not shape.round
        and not any(twins(shape, key) for key in others)
    )


def _cheapest(options: list[tuple[float, str, Shape, Text]]) -> dict[Shape, tuple[str, Text]]:
    chosen: dict[Shape, tuple[str, Text]] = {}
    used: set[Text] = set()
    for _, side, shape, label in sorted(options, key=lambda option: option[0]):
        nested = any(shape.box.overlap(s.box) > 0.5 * min(shape.box.area, s.box.area) for s in chosen)
        if label not in used and not nested:
            chosen[shape] = side, label
            used.add(label)
    return chosen


def _sides(shape: Shape, label: Text) -> Iterator[tuple[str, float]]:
    """Where the label stands from the shape, if it could name it, and how unlikely that is."""
    box, text = shape.box, label.box
    if box.overlap(text) > 0.75 * text.area:
        if shape.outlined:
            yield "on", 0.02 * box.area / text.area
        return
    if not re.search(r"[^\W\d]{2}", label.text) or re.fullmatch(r"(?i)[\d.]+ ?[a-z]{1,3}", label.text):
        return  # a number beside a key is one of its values
    height = text.h / (1.8 if text.h > 0.6 * text.w and " " in label.text else 1)
    across, down = (text.centre[0] - box.centre[0]), (text.centre[1] - box.centre[1])
    if min(box[2:]) > (TALLEST_DIAL if shape.round else TALLEST_KEY) * height:
        return
    reach = max(REACH * height, 0.4 * box.h)
    odd = 0.5 * (not shape.outlined) + 0.3 * (box.h < 1.5 * height) - 0.05 * min(box.h / height, 4)
    gap = abs(down) - (box.h + text.h) / 2
    if abs(across) < 0.35 * max(box.w, 0.6 * text.w) and -0.5 * height < gap < reach:
        yield "below" if down > 0 else "above", 0.5 + odd + max(gap, 0) / reach + abs(across) / box.w
    gap = abs(across) - (box.w + text.w) / 2
    if abs(down) < 0.3 * box.h and -0.3 * height < gap < reach:
        yield "right" if across > 0 else "left", 0.9 + odd + max(gap, 0) / reach + abs(down) / box.h


def twins(first: Shape, second: Shape, reach: float = 4) -> bool:
    """Whether two shapes look alike, and lie within `reach` of their own sizes."""
    sides = zip(first.box[2:], second.box[2:], strict=True)
    near = np.hypot(*np.subtract(first.box.centre, second.box.centre)) < reach * max(second.box[2:])
    return bool(near) and first.round == second.round and all(0.75 < a / b < 1.33 for a, b in sides)


def tidy(text: str) -> str:
    return "plus" if text == "+" else " ".join(re.sub(r"[^\w+&]+", " ", text.lower()).split())[:60]
