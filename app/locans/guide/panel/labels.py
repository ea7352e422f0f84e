"""A photo's buttons: each label is given to the control that it names, and the box goes on the control."""

import re
from collections.abc import Iterator, Sequence
from statistics import median

import numpy as np

from locans import limits
from locans.guide.panel.contents import Panel, printed_in
from locans.guide.panel.pairing import SURE, Known, labels_of, paired, piece_of, tidy, twins
from locans.guide.panel.shapes import Shape
from locans.media.buttons import Button
from locans.models.ocr import Text

_GENERIC = re.compile(r"(?:button|knob|lever|key|dial|switch|control)?[ _-]*\d+$", re.IGNORECASE)
_READOUT = re.compile(r"\d*[:.]\d+|\d{3,}$|88|.*日")  # unlit segments read as 8 or 日


def find_buttons(panel: Panel, known: Known) -> list[Button]:
    """Every control that has a label, a mark, or the look of one that has, from left to right."""
    lines = labels_of(panel.texts, ())
    shapes = [shape for shape in panel.shapes if _is_control(shape, panel.shapes, lines)]
    labels = labels_of(panel.texts, shapes)
    named = paired(shapes, labels, known)
    keys = [shape for shape in named if shape.outlined]
    # A light often repeats a key's label. The one that looks most like the other keys is the key.
    keys.sort(key=lambda shape: sum(twins(shape, other) for other in named))
    found = {box: name for name, box in {tidy(named[shape].text): shape.box for shape in keys}.items()}
    for shape, label in named.items():  # a light called "Delay" is not the key called "Delay Start"
        if not any(tidy(label.text) in name for name in found.values()):
            found[shape.box] = tidy(label.text)
    marks = dict(zip(panel.shapes, panel.marks, strict=True))
    pluses = [shape for shape in shapes if marks[shape] == "plus"]
    for shape in shapes:
        if any(shape.box.overlap(box) > 0.3 * min(box.area, shape.box.area) for box in found):
            continue
        if (
            marks[shape] == "minus"
            and not shape.outlined
            and not any(twins(shape, plus, 15) for plus in pluses)
        ):
            continue  # a dash or a scratch
        if marks[shape] and (shape.outlined or known(marks[shape])):
            found[shape.box] = tidy(marks[shape])
        elif _is_dial(shape, labels):
            found[shape.box] = "dial"
        elif shape.outlined and not printed_in(shape.box, labels) and any(twins(shape, key) for key in keys):
            found[shape.box] = ""
    for label in _flat_keys([label for label in labels if label not in named.values()], known):
        name = tidy(label.text)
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
        piece_of(label, *word.span())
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
            runs = [piece_of(label, words[first].start(), word.end()) for word in words[first:]]
            run = next((run for run in reversed(runs) if known(run.text) > 0.95), None)
            pieces += [run] if run else []
            first += len(run.text.split()) if run else 1
        yield from pieces if len(pieces) > 1 else [label] if known(label.text) > SURE else []


def read_labels(panel: Panel, buttons: Sequence[Button], known: Known) -> dict[Button, str]:
    """The print that names each of these boxes, where there is any."""
    shapes = {Shape(button.box, outlined=True): button for button in buttons if button.box}
    labels = {
        shapes[s]: tidy(text.text)
        for s, text in paired(list(shapes), labels_of(panel.texts, list(shapes)), known).items()
    }
    for shape, button in shapes.items():
        for seen, mark in zip(panel.shapes, panel.marks, strict=True):
            if (
                mark
                and seen.box.overlap(shape.box) > 0.4 * shape.box.area
                and seen.box.area < 2 * shape.box.area
            ):
                labels.setdefault(button, tidy(mark))
    return labels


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


def _is_dial(shape: Shape, labels: Sequence[Text]) -> bool:
    """A round control with its settings printed around it."""
    around = [label for label in labels if shape.box.grown(2.5 * label.box.h).overlap(label.box)]
    large = bool(around) and 3 < shape.box.h / median(label.box.h for label in around) < 20
    sides = {label.box.centre[0] < shape.box.centre[0] for label in around}
    clear = not any(shape.box.grown(-0.15 * shape.box.w).overlap(label.box) for label in around)
    return shape.round and len(around) >= 4 and len(sides) == 2 and large and clear
