"""A photo's buttons: each label is given to the control that it names, and the box goes on the control."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from statistics import median

import cv2
import numpy as np

from locans import limits
from locans.guide.names import name_of
from locans.guide.panel import Panel, printed_in
from locans.guide.shapes import Shape
from locans.media.buttons import Box, Button
from locans.models.ocr import Text

LABEL_WORDS = 5
REACH = 1.6  # from a label to its control at most, in heights of the label
TALLEST_KEY, TALLEST_DIAL = 6, 20  # in heights of the label beside it
SURE = 0.7  # that the instructions name a control, from which its label alone makes it one

_GENERIC = re.compile(r"(?:button|knob|lever|key|dial|switch|control)?[ _-]*\d+$", re.IGNORECASE)
_READOUT = re.compile(r"\d*[:.]\d+|\d{3,}$|88|.*日")  # unlit segments read as 8 or 日

Known = Callable[[str], float]
"""How surely, from 0 to 1, the instructions call a control by this name."""


def find_buttons(panel: Panel, known: Known) -> list[Button]:
    """Every control that has a label, a mark, or the look of one that has, from left to right."""
    lines = _labels(panel.texts, ())
    shapes = [shape for shape in panel.shapes if _is_control(shape, panel.shapes, lines)]
    labels = _labels(panel.texts, shapes)
    named = _pairs(shapes, labels, known)
    keys = [shape for shape in named if shape.outlined]
    found = {shape.box: _tidy(named[shape].text) for shape in keys}
    for shape, label in named.items():  # a light called "Delay" is not the key called "Delay Start"
        if not any(_tidy(label.text) in name for name in found.values()):
            found[shape.box] = _tidy(label.text)
    marks = dict(zip(panel.shapes, panel.marks, strict=True))
    for shape in shapes:
        if any(shape.box.overlap(box) > 0.3 * min(box.area, shape.box.area) for box in found):
            continue
        if marks[shape] and (shape.outlined or known(marks[shape])):
            found[shape.box] = _tidy(marks[shape])
        elif _is_dial(shape, labels):
            found[shape.box] = "dial"
        elif shape.outlined and not printed_in(shape.box, labels) and any(_twins(shape, key) for key in keys):
            found[shape.box] = ""
    for label in _flat_keys([label for label in labels if label not in named.values()], known):
        name = _tidy(label.text)
        repeated = any(
            f" {name} " in f" {other} " for other in found.values() if not name.isdigit() or other == name
        )
        if not repeated and not any(box.holds(*label.box.centre) for box in found):
            found[label.box.grown(0.35 * min(label.box[2:]))] = name
    boxes = sorted(found, key=lambda box: box.centre)[: int(limits.BUTTONS.value)]
    return [Button(found[box] or f"button {n}", box.rounded()) for n, box in enumerate(boxes, 1)]


def _flat_keys(labels: Sequence[Text], known: Known) -> Iterator[Text]:
    """On a membrane, the print itself is the key: the digits of a keypad, and what the instructions name."""
    digits = [
        _piece(label, *word.span())
        for label in labels
        if re.fullmatch(r"\d(?: \d)*", label.text)
        for word in re.finditer(r"\d", label.text)
    ]
    if len({digit.text for digit in digits}) >= 8:
        yield from digits
    for label in labels:
        if known(label.text) > 0.95:
            yield label
            continue
        pieces, words, first = [], list(re.finditer(r"\S+", label.text)), 0
        while first < len(words):  # several keys' names can be read as one line
            runs = [_piece(label, words[first].start(), word.end()) for word in words[first:]]
            run = next((run for run in reversed(runs) if known(run.text) > 0.95), None)
            pieces += [run] if run else []
            first += len(run.text.split()) if run else 1
        yield from pieces if len(pieces) > 1 else [label] if known(label.text) > SURE else []


def _piece(text: Text, start: int, end: int) -> Text:
    letter = text.box.w / len(text.text)
    return Text(
        text.text[start:end].strip(),
        text.box._replace(x=text.box.x + start * letter, w=(end - start) * letter),
    )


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
                piece for ends in pairwise([*cuts, len(text.text)]) if (piece := _piece(text, *ends)).text
            ]
    return [text]


def read_labels(panel: Panel, buttons: Sequence[Button], known: Known) -> dict[Button, str]:
    """The print that names each of these boxes, where there is any."""
    shapes = {Shape(button.box, outlined=True): button for button in buttons if button.box}
    labels = {
        shapes[s]: _tidy(text.text)
        for s, text in _pairs(list(shapes), _labels(panel.texts, list(shapes)), known).items()
    }
    for shape, button in shapes.items():
        for seen, mark in zip(panel.shapes, panel.marks, strict=True):
            if (
                mark
                and seen.box.overlap(shape.box) > 0.4 * shape.box.area
                and seen.box.area < 2 * shape.box.area
            ):
                labels.setdefault(button, _tidy(mark))
    return labels


def realigned(buttons: Sequence[Button], found: Sequence[Button]) -> list[Button] | None:
    """Boxes drawn on a picture that is not at hand, moved to where their names were found on this one.

    None if too few names were found, or if the boxes are in place already.
    """
    seen = {name_of(button.name): button.box for button in found if button.box and not is_nameless(button)}
    pairs = {b: (b.box, seen[name_of(b.name)]) for b in buttons if b.box and name_of(b.name) in seen}
    off = [np.hypot(*np.subtract(old.centre, new.centre)) / min(new[2:]) for old, new in pairs.values()]
    if len(pairs) < 3 or median(off) < 0.3:
        return None
    old, new = (np.array([pair[side].centre for pair in pairs.values()]) for side in (0, 1))
    matrix, _ = cv2.estimateAffinePartial2D(old, new, method=cv2.LMEDS)
    if matrix is None:
        return None
    scale = float(np.hypot(*matrix[0, :2]))

    def moved(box: Box) -> Box:
        x, y = matrix @ (*box.centre, 1)
        return Box(x - box.w * scale / 2, y - box.h * scale / 2, box.w * scale, box.h * scale).rounded()

    return [Button(b.name, pairs[b][1] if b in pairs else b.box and moved(b.box)) for b in buttons]


def is_nameless(button: Button) -> bool:
    """As AssistQ's `button3` is, and a keypad's `3` is not."""
    return bool(_GENERIC.match(button.name)) and not button.name.isdigit()


def printed_near(panel: Panel, buttons: Sequence[Button]) -> dict[Button, list[str]]:
    """The other words on the panel, each with the nearest button: a dial's programs, a key's settings."""
    placed = {button: button.box for button in buttons if button.box}
    near: dict[Button, list[str]] = {}
    for text in panel.texts if placed else ():
        x, y = text.box.centre
        # Lights stand in columns above their key, so a distance across counts for more.
        away = {
            b: np.hypot(2 * max(box.x - x, x - box.right, 0), max(box.y - y, y - box.bottom, 0))
            for b, box in placed.items()
        }
        button = min(away, key=away.__getitem__)
        if away[button] < 8 * text.box.h:
            near.setdefault(button, []).append(text.text)
    return near


def _labels(texts: Sequence[Text], shapes: Sequence[Shape]) -> list[Text]:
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


def _is_control(shape: Shape, shapes: Sequence[Shape], labels: Sequence[Text]) -> bool:
    """Not a frame around several, not a display, and not the symbol on a key."""
    box, printed = shape.box, printed_in(shape.box, labels)
    if len(printed) > 2 or any(_READOUT.match(text.text) for text in printed):
        return False
    if printed and box.area > 40 * sum(text.box.area for text in printed) and not shape.round:
        return False
    within = [
        s.box for s in shapes if s is not shape and s.outlined and box.overlap(s.box) > 0.9 * s.box.area
    ]
    return shape.round or all(inner.holds(*box.centre) or inner.area < box.area / 25 for inner in within)


def _pairs(shapes: Sequence[Shape], labels: Sequence[Text], known: Known) -> dict[Shape, Text]:
    """A panel puts its labels on one side of its keys, so the commonest side settles the doubtful ones."""
    surety = {label: known(_tidy(label.text)) for label in labels}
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
        and not any(_twins(shape, key) for key in others)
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


def _twins(first: Shape, second: Shape) -> bool:
    sides = zip(first.box[2:], second.box[2:], strict=True)
    near = np.hypot(*np.subtract(first.box.centre, second.box.centre)) < 4 * max(second.box[2:])
    return bool(near) and first.round == second.round and all(0.75 < a / b < 1.33 for a, b in sides)


def _is_dial(shape: Shape, labels: Sequence[Text]) -> bool:
    """A round control with its settings printed around it."""
    around = [label for label in labels if shape.box.grown(0.5 * shape.box.w).overlap(label.box)]
    large = bool(around) and 3 < shape.box.h / median(label.box.h for label in around) < 20
    return shape.round and len(around) >= 4 and large


def _tidy(text: str) -> str:
    return "plus" if text == "+" else " ".join(re.sub(r"[^\w+&]+", " ", text.lower()).split())[:60]
