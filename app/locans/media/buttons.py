"""Buttons with their boxes, and AssistQ's buttons.csv: `name,x,y,w,h,image,image_w,image_h`."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from locans import limits
from locans.errors import InputError
from locans.media import files
from locans.text.tidy import printable

COLUMNS = ("name", "x", "y", "w", "h", "image", "image_w", "image_h")
SYNONYMS = {
    **dict.fromkeys(["button", "label", "label_name", "button_name"], "name"),
    **{"left": "x", "top": "y", "width": "w", "height": "h"},
    **dict.fromkeys(["image_name", "photo", "file", "filename"], "image"),
    **{"image_width": "image_w", "image_height": "image_h"},
}
LONGEST_NAME = 80  # characters
LARGEST_FILE = 2**20  # bytes, for each hundred buttons allowed

_FORMULA = re.compile(r"'*[=+\-@]")  # what a spreadsheet would run
_NUMBER = re.compile(r"(-?\d{1,6}(?:[.,]\d+)?)\s*(?:px)?")


class Box(NamedTuple):
    """Pixels of the upright photo, from its top left corner."""

    x: float
    y: float
    w: float
    h: float

    @classmethod
    def between(cls, left: float, top: float, right: float, bottom: float) -> "Box":
        return cls(float(left), float(top), float(right - left), float(bottom - top))

    @classmethod
    def around(cls, boxes: Sequence["Box"]) -> "Box":
        left, top = min(box.x for box in boxes), min(box.y for box in boxes)
        return cls.between(left, top, max(box.right for box in boxes), max(box.bottom for box in boxes))

    @property
    def right(self) -> float:
        return self.x + self.w

    @property
    def bottom(self) -> float:
        return self.y + self.h

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.w / 2, self.y + self.h / 2

    @property
    def area(self) -> float:
        return self.w * self.h

    def holds(self, x: float, y: float) -> bool:
        return self.x <= x <= self.right and self.y <= y <= self.bottom

    def overlap(self, other: "Box") -> float:
        """The area in common."""
        across = min(self.right, other.right) - max(self.x, other.x)
        down = min(self.bottom, other.bottom) - max(self.y, other.y)
        return max(0.0, across) * max(0.0, down)

    def within(self, size: tuple[int, int]) -> "Box":
        """The part that is on a picture of this size."""
        return Box.between(
            max(self.x, 0), max(self.y, 0), min(self.right, size[0]), min(self.bottom, size[1])
        )

    def scaled(self, factor: float) -> "Box":
        return Box(*(value * factor for value in self))

    def grown(self, margin: float) -> "Box":
        return Box(self.x - margin, self.y - margin, self.w + 2 * margin, self.h + 2 * margin)

    def rounded(self) -> "Box":
        return Box(round(self.x), round(self.y), max(1, round(self.w)), max(1, round(self.h)))


@dataclass(frozen=True)
class Button:
    """Any control: a key, a knob or a lever."""

    name: str
    box: Box | None  # None when the instructions name it but it cannot be placed on the photo


@dataclass(frozen=True)
class Layout:
    """The buttons of one picture."""

    buttons: tuple[Button, ...]
    image: str = ""  # the picture's file name
    size: tuple[int, int] | None = None  # its width and height

    def is_of(self, image: str) -> bool:
        return PureWindowsPath(self.image).name.lower() == image.lower()

    def scaled(self, size: tuple[int, int]) -> "Layout":
        """For a larger or smaller copy of the same picture."""
        factor = size[0] / self.size[0] if self.size else 1
        buttons = (replace(b, box=b.box and b.box.scaled(factor).rounded()) for b in self.buttons)
        return Layout(tuple(buttons), self.image, size)


def read_buttons(path: str | Path) -> list[Layout]:
    """A layout for each picture that the file names, in the file's order. A header is optional."""
    path = files.existing(path)
    limits.BUTTONS.check(100 * path.stat().st_size / LARGEST_FILE, path.name)
    rows, columns = files.read_rows(path), list(COLUMNS)
    for position, (_, cells) in enumerate(rows):
        named = [_column(cell) for cell in cells]
        if set(COLUMNS[:5]) <= set(named):
            rows, columns = [row for row in rows[position + 1 :] if row[1] != cells], named
            break
    pictures: dict[tuple[str, tuple[int, int] | None], list[Button]] = {}
    for line, cells in rows:
        if sum(map(bool, cells)) == 1 and (cells[0].startswith("#") or not pictures) and len(rows) > 1:
            continue  # a comment, or a title
        where = f"{path.name}, line {line},"
        if any(cells[len(columns) :]):
            raise InputError(f"{where} has more cells than {','.join(columns)}.")
        row = dict(zip(columns, cells, strict=False))
        size = None
        if row.get("image_w") or row.get("image_h"):
            size = round(_number(row, "image_w", where)), round(_number(row, "image_h", where))
        button = Button(_text(row.get("name", "")), Box(*(_number(row, key, where) for key in "xywh")))
        buttons = pictures.setdefault((_text(row.get("image", "")), size), [])
        buttons.append(checked(button, size, where))
        limits.BUTTONS.check(len(buttons), path.name)
    if not pictures:
        raise InputError(f"{path.name} lists no buttons.")
    if len(pictures) > 1 and (added := pictures.pop(("", None), None)):  # rows that were added by hand
        if len(pictures) > 1:
            raise InputError(f"{path.name} does not say which picture {added[0].name!r} is on.")
        (((_, size), buttons),) = pictures.items()
        buttons += [checked(button, size, path.name) for button in added]
    return [Layout(tuple(dict.fromkeys(buttons)), *picture) for picture, buttons in pictures.items()]


def checked(button: Button, size: tuple[int, int] | None, where: str) -> Button:
    """A user's button, tidied. `where` begins the sentence that refuses it."""
    name, box = " ".join(printable(button.name).split()), button.box
    if not 0 < len(name) <= LONGEST_NAME:
        raise InputError(f"{where} needs a button's name of 1 to {LONGEST_NAME} characters.")
    if box is None or not (box.w >= 1 and box.h >= 1):
        raise InputError(f"{where} needs a box in pixels, with a width and a height of 1 or more.")
    if size and not (min(size) > 0 and box.overlap(Box(0, 0, *size)) > 0):
        raise InputError(f"{where} puts {name!r} outside its {size[0]} × {size[1]} photo.")
    return Button(name, box.rounded())


def format_buttons(*layouts: Layout) -> str:
    """The text of a buttons.csv. A name that a spreadsheet would run gets a leading apostrophe."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for layout in layouts:
        for button in layout.buttons:
            if button.box:
                size = layout.size or ("", "")
                writer.writerow([_inert(button.name), *button.box.rounded(), _inert(layout.image), *size])
    return text.getvalue()


def write_buttons(path: str | Path, *layouts: Layout) -> None:
    files.write_atomically(Path(path), format_buttons(*layouts).encode())


def _column(cell: str) -> str:
    name = re.sub(r"[\s-]+", "_", cell.lower()).removeprefix("bbox_")
    return SYNONYMS.get(name, name)


def _number(row: dict[str, str], column: str, where: str) -> float:
    cell = row.get(column, "")
    if not (match := _NUMBER.fullmatch(cell)):
        raise InputError(
            f"{where} needs a number for {column}, not {cell[:20]!r}: a row is {','.join(COLUMNS)}."
        )
    if re.fullmatch(r"[1-9]\d?[.,]\d{3}", match[1]):
        raise InputError(f"{where} has {cell} for {column}: write whole pixels, with no thousands separator.")
    return float(match[1].replace(",", "."))


def _inert(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def _text(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell
