"""One appliance: which controls it has, where they are, and how it looks."""

import math
import random
from dataclasses import dataclass
from typing import NamedTuple

from locans.datasets.appliances.catalogue import COMMON, KINDS, POWER, START, Function, Kind, Role

CELL = 150  # design units that a button and its label take, each way
PADDING = 40  # design units between the cells and the panel's edge
CONTROL_COUNTS = ((5, 10), (11, 20), (21, 24))  # the groups of the AQTC paper's Table 2
CONTROL_SHARES = (39, 29, 12)  # appliances of each group in AssistQ's training set

Colour = tuple[int, int, int]

BODIES: tuple[Colour, ...] = ((238, 239, 241), (196, 200, 206), (62, 65, 72), (232, 224, 206), (150, 44, 48))
PANELS: tuple[Colour, ...] = ((30, 33, 40), (222, 225, 230), (44, 58, 82), (176, 181, 189), (244, 242, 236))
GLOWS: tuple[Colour, ...] = ((110, 220, 255), (255, 176, 64), (120, 245, 150), (255, 96, 84), (236, 240, 255))
FONTS = ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf", "DejaVuSans-Oblique.ttf", "STIXGeneralBol.ttf")


class Rect(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @classmethod
    def around(cls, x: float, y: float, width: float, height: float) -> "Rect":
        return cls(x - width / 2, y - height / 2, width, height)

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    def grown(self, margin: float) -> "Rect":
        return Rect.around(*self.centre, self.width + 2 * margin, self.height + 2 * margin)

    def moved(self, right: float, down: float) -> "Rect":
        return Rect(self.x + right, self.y + down, self.width, self.height)


@dataclass(frozen=True)
class Control:
    label: str
    function: Function
    box: Rect  # design units from the panel's top left corner
    knob: bool = False


@dataclass(frozen=True)
class Style:
    body: Colour
    panel: Colour
    glow: Colour  # of the display
    font: str
    roundness: float  # of a button's corners: 1 is a circle or a pill
    icons: bool = True
    labels: str = "below"  # "below", "above" or "inside" the buttons
    capitals: bool = False
    accents: bool = False  # power is red and start is green


@dataclass(frozen=True)
class Appliance:
    kind: Kind
    panel: Rect
    display: Rect
    controls: tuple[Control, ...]
    style: Style

    @property
    def layout(self) -> frozenset[tuple[str, float, float]]:
        """Which function is in which cell. Two appliances with the same layout differ only in looks."""
        return frozenset(
            (c.function.labels[0], c.box.centre[0] // CELL, c.box.centre[1] // CELL) for c in self.controls
        )


def design(rng: random.Random) -> Appliance:
    kind = rng.choice(KINDS)
    extras = [*kind.functions, *COMMON]
    count = rng.randint(*rng.choices(CONTROL_COUNTS, CONTROL_SHARES)[0])
    functions = rng.sample(extras, min(count - 2, len(extras)))
    if rng.random() < 0.5:  # some makers group controls by their role
        functions.sort(key=lambda function: function.role.value)
    for function in (POWER, START):  # often at either end, but not always
        functions.insert(rng.choice([0, len(functions), rng.randrange(len(functions))]), function)
    style = _style(rng)
    width = rng.uniform(112, 128) if style.labels == "inside" else rng.uniform(66, 80)
    button = width if style.labels == "inside" else width * rng.choice([1, 1, 1.35]), min(width, 84)
    knobs = [f for f in functions if f.values and rng.random() < 0.35][:2]

    cells = len(functions) + 3 * len(knobs) + 2
    long_side = max(3, round(math.sqrt(cells * rng.uniform(1.2, 3.0))))
    grid = _Grid(max(3, math.ceil(cells / long_side)) if kind.door == "window" else long_side)
    display = grid.take(2, 1, position=rng.randrange(grid.columns - 1)).grown(-28)
    controls = []
    for function in functions:
        knob = function in knobs
        x, y = grid.take(*((2, 2) if knob else (1, 1))).centre
        shift = {"below": -14, "above": 14, "inside": 0}[style.labels]
        box = Rect.around(x, y + shift, *((136, 136) if knob else button))
        controls.append(Control(rng.choice(function.labels), function, box, knob))
    panel = Rect(0, 0, grid.columns * CELL + 2 * PADDING, grid.rows * CELL + 2 * PADDING)
    return Appliance(kind, panel, display, tuple(controls), style)


def of_role(appliance: Appliance, *roles: Role) -> list[Control]:
    return [control for control in appliance.controls if control.function.role in roles]


def _style(rng: random.Random) -> Style:
    return Style(
        body=rng.choice(BODIES),
        panel=rng.choice(PANELS),
        glow=rng.choice(GLOWS),
        font=rng.choice(FONTS),
        roundness=rng.choice([0.15, 0.4, 1.0]),
        icons=rng.random() < 0.75,
        labels=rng.choice(["below", "below", "above", "inside"]),
        capitals=rng.random() < 0.3,
        accents=rng.random() < 0.4,
    )


class _Grid:
    """Cells that are handed out in reading order. It grows downwards."""

    def __init__(self, columns: int) -> None:
        self.columns = columns
        self._taken: set[tuple[int, int]] = set()

    @property
    def rows(self) -> int:
        return 1 + max(row for _, row in self._taken)

    def take(self, width: int, height: int, position: int = 0) -> Rect:
        """The first free block of this size, from cell number `position` on."""
        while True:
            row, column = divmod(position, self.columns)
            block = {(column + i, row + j) for i in range(width) for j in range(height)}
            if column + width <= self.columns and not block & self._taken:
                self._taken |= block
                return Rect(PADDING + column * CELL, PADDING + row * CELL, width * CELL, height * CELL)
            position += 1
