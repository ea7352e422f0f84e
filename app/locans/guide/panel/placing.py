"""The user's own boxes, checked against the photo. Those that do not match it are not placed on it."""

from collections.abc import Callable, Sequence
from statistics import median

import cv2
import numpy as np

from locans.guide.controls.names import match, name_of
from locans.guide.panel import views
from locans.guide.panel.contents import Panel
from locans.guide.panel.labels import is_nameless
from locans.media.buttons import Box, Button, Layout
from locans.media.photo import Photo

FEWEST_NAMES = 2  # found on the photo, that can move the boxes
FRAMED = 0.4  # of the boxes
OFF = 0.4  # of a button's size: how far its box may be from where its name was found


def placed_buttons(
    photo: Photo,
    layout: Layout | None,
    drawn_on: Photo | None,
    find: Callable[[], list[Button]],
    panel: Callable[[], Panel],
) -> tuple[tuple[Button, ...], str]:
    """The photo's buttons, and a note if they are not the layout's as it stands.

    `drawn_on` is the layout's own picture, if that is known. `find` gives the buttons seen on the photo.
    """
    if layout is None:
        return tuple(find()), ""
    if drawn_on and drawn_on.digest == photo.digest:
        return layout.buttons, ""
    if drawn_on:
        if carried := views.carry(layout.buttons, drawn_on, photo):
            return tuple(carried), ""
        return tuple(find()), f"{photo.name} does not match {drawn_on.name}, so its buttons were found anew."
    found = find()
    pairs = _pairs(layout.buttons, found)
    if (
        3 * len(pairs) >= len(layout.buttons) > 0
        and median(_distance(old, new) for old, new in pairs.values()) < OFF
    ):
        return layout.buttons, ""
    if moved := _moved(layout.buttons, pairs):
        return moved, "The boxes were drawn on another picture, and were moved to their labels on this one."
    if _on_controls(layout.buttons, panel()) and not _renamed(layout.buttons, found):
        return layout.buttons, ""
    names = {name_of(button.name) for button in found}
    unplaced = (Button(button.name, None) for button in layout.buttons if name_of(button.name) not in names)
    return (*found, *unplaced), f"The boxes do not match {photo.name}, so they were not placed on it."


def _pairs(buttons: Sequence[Button], found: Sequence[Button]) -> dict[Button, tuple[Box, Box]]:
    """For each button whose name was found on the photo, its own box and the one there."""
    seen = {name_of(button.name): button.box for button in found if button.box and not is_nameless(button)}
    return {b: (b.box, seen[name_of(b.name)]) for b in buttons if b.box and name_of(b.name) in seen}


def _distance(old: Box, new: Box) -> float:
    """In sizes of the button. A box may take in the control's label, or only the label."""
    return float(np.hypot(*np.subtract(old.centre, new.centre))) / max(min(old[2:]), min(new[2:]))


def _moved(buttons: Sequence[Button], pairs: dict[Button, tuple[Box, Box]]) -> tuple[Button, ...] | None:
    """All the boxes, moved as one so that those in `pairs` reach their places. None if no move does that."""
    if len(pairs) < FEWEST_NAMES or 3 * len(pairs) < len(buttons):
        return None
    old, new = (np.array([pair[side].centre for pair in pairs.values()]) for side in (0, 1))
    matrix, _ = cv2.estimateAffinePartial2D(old, new, method=cv2.LMEDS)
    if matrix is None or matrix[0, 0] < 2 * abs(matrix[0, 1]):  # it would turn the panel far round
        return None
    scale = float(np.hypot(*matrix[0, :2]))

    def moved(box: Box) -> Box:
        x, y = matrix @ (*box.centre, 1)
        return Box(x - box.w * scale / 2, y - box.h * scale / 2, box.w * scale, box.h * scale).rounded()

    if median(_distance(moved(old), new) for old, new in pairs.values()) > OFF:
        return None
    return tuple(Button(b.name, pairs[b][1] if b in pairs else b.box and moved(b.box)) for b in buttons)


def _on_controls(buttons: Sequence[Button], panel: Panel) -> bool:
    """Where names cannot tell: whether enough boxes each frame a shape or some print of about their size."""
    boxes = [button.box for button in buttons if button.box]
    seen = [*(shape.box for shape in panel.shapes), *(text.box for text in panel.texts)]

    def frames(box: Box, other: Box) -> bool:
        return _distance(box, other) < OFF and box.area / 12 < other.area < 3 * box.area

    return sum(any(frames(box, other) for other in seen) for box in boxes) >= FRAMED * len(boxes)


def _renamed(buttons: Sequence[Button], found: Sequence[Button]) -> bool:
    """Whether most boxes lie on controls whose labels have nothing in common with their names."""
    own, seen = ([b for b in some if not is_nameless(b)] for some in (buttons, found))
    clashes = [
        not match(name_of(a.name), name_of(b.name))
        for a in own
        for b in seen
        if a.box and b.box and _distance(a.box, b.box) < OFF
    ]
    return 2 * sum(clashes) > len(buttons)
