"""The front of an appliance, painted flat. The camera gives it perspective and light."""

import math
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from locans.datasets.appliances.catalogue import Role
from locans.datasets.appliances.design import CELL, Appliance, Colour, Control, Rect

SURROUND = 420  # design units that are painted on each side of the panel, and twice that below
LABEL_SIZE = 23  # design units
DIAL_SWEEP = 240  # degrees from a knob's first value to its last
WALL, BLACK, WHITE = (205, 198, 186), (0, 0, 0), (255, 255, 255)
ACCENTS = {Role.POWER: (190, 58, 52), Role.START: (44, 140, 84)}
ICON_FONT, DISPLAY_FONT = "DejaVuSans.ttf", "DejaVuSansMono-Bold.ttf"


@dataclass(frozen=True, eq=False)
class Front:
    appliance: Appliance
    image: Image.Image  # with the display dark and the knobs unmarked
    scale: float  # pixels to a design unit

    @property
    def to_design(self) -> np.ndarray:
        """The homography from this picture's pixels to design units."""
        return np.array([[1 / self.scale, 0, -SURROUND], [0, 1 / self.scale, -SURROUND], [0, 0, 1]])

    def showing(self, readout: str, dials: dict[Control, str]) -> np.ndarray:
        """The picture with `readout` on the display, and each knob at its value in `dials`."""
        image = self.image.copy()
        pen, display = _Pen(image, self.scale), self.appliance.display
        glow = self.appliance.style.glow
        pen.text(display.centre, readout, DISPLAY_FONT, display.height * 0.52, glow, display.width - 30)
        for knob in (control for control in self.appliance.controls if control.knob):
            value = dials.get(knob, knob.function.values[0])
            pen.line(_on_dial(knob, value, 0.4), _on_dial(knob, value, 0.78), 7, (196, 60, 50))
        return np.asarray(image)


def paint(appliance: Appliance, scale: float = 1.0) -> Front:
    whole = _painted(appliance)
    image = Image.new("RGB", (round(whole.width * scale), round(whole.height * scale)), WALL)
    pen, style = _Pen(image, scale), appliance.style
    _body(pen, appliance)
    pen.plate(appliance.panel.grown(5), 30, _mix(style.body, BLACK, 0.35))
    pen.plate(appliance.panel, 26, style.panel, relief=0.05)
    pen.plate(appliance.display.grown(4), 13, _mix(style.panel, _ink(style.panel), 0.3))
    pen.plate(appliance.display, 10, (12, 16, 20), relief=0.04)
    for control in appliance.controls:
        (_knob if control.knob else _button)(pen, appliance, control)
    return Front(appliance, image, scale)


def _painted(appliance: Appliance) -> Rect:
    around = appliance.panel.grown(SURROUND)
    return around._replace(height=around.height + SURROUND)


def _body(pen: "_Pen", appliance: Appliance) -> None:
    panel, colour, door = appliance.panel, appliance.style.body, appliance.kind.door
    dark, whole = _mix(colour, BLACK, 0.3), _painted(appliance)
    for x in range(int(whole.x), int(whole.x + whole.width), 190):  # tiles
        pen.line((x, whole.y), (x, whole.y + whole.height), 3, _mix(WALL, BLACK, 0.1))
    pen.line((whole.x, -210), (whole.x + whole.width, -210), 3, _mix(WALL, BLACK, 0.1))
    left, below = (SURROUND * 2, 70) if door == "window" else (60, SURROUND * 3)
    body = Rect(-left, -84, panel.width + left + 60, panel.height + 84 + below)
    pen.shadow(body, 36, 22)
    pen.plate(body, 36, colour, relief=0.07)
    name = appliance.kind.name.upper()
    pen.text((panel.width / 2, -42), " ".join(name), ICON_FONT, 20, _mix(colour, _ink(colour), 0.6), 600)
    if door == "window":
        pen.plate(Rect(-left, 0, left - 130, panel.height), 24, (24, 26, 30), relief=0.12)
        pen.shadow(handle := Rect(-92, 20, 38, panel.height - 40), 19, 8)
        pen.plate(handle, 19, (190, 194, 200), relief=0.25)
        return
    pen.line((body.x, panel.height + 48), (body.x + body.width, panel.height + 48), 4, dark)
    if door == "grille":
        for y in range(110, SURROUND, 44):
            pen.plate(Rect(30, panel.height + y, panel.width - 60, 14), 7, dark)
        return
    size = min(panel.width * 0.8, 1000)
    ring = Rect(panel.width / 2 - size / 2, panel.height + 110, size, size)
    pen.shadow(ring, size, 14)
    for inset, shade, relief in (
        (0, (188, 193, 200), 0.4),
        (52, (40, 43, 50), 0.1),
        (92, (26, 36, 50), 0.22),
    ):
        pen.plate(ring.grown(-inset), size, shade, relief)


def _button(pen: "_Pen", appliance: Appliance, control: Control) -> None:
    style, box = appliance.style, control.box
    face = _mix(style.panel, WHITE, 0.2 if _ink(style.panel)[0] > 128 else 0.55)
    face = ACCENTS.get(control.function.role, face) if style.accents else face
    radius = style.roundness * box.height / 2
    pen.shadow(box, radius, 5)
    pen.plate(box.grown(2), radius + 2, _mix(style.panel, BLACK, 0.45))
    pen.plate(box, radius, _mix(face, WHITE, 0.2), relief=0.3)
    pen.plate(box.grown(-4), max(radius - 4, 2), face, relief=0.06)
    (x, y), label = box.centre, control.label.upper() if style.capitals else control.label
    if style.labels == "inside":
        pen.text((x, y + 17 * style.icons), label, style.font, LABEL_SIZE - 3, _ink(face), box.width - 22)
        y, size = y - 15, 27
    else:
        gap = (box.height / 2 + 24) * (1 if style.labels == "below" else -1)
        pen.text((x, y + gap), label, style.font, LABEL_SIZE, _ink(style.panel), CELL - 16)
        size = 38
    if style.icons:
        _icon(pen, control.function.icon, Rect.around(x, y, size, size), _ink(face), face)


def _knob(pen: "_Pen", appliance: Appliance, control: Control) -> None:
    style, box, ink = appliance.style, control.box, _ink(appliance.style.panel)
    pen.shadow(box, box.width, 10)
    pen.plate(box.grown(3), box.width, _mix(style.panel, BLACK, 0.5))
    pen.plate(box, box.width, (170, 175, 183), relief=0.55)
    pen.plate(box.grown(-11), box.width, (208, 212, 218), relief=-0.14)
    for value in control.function.values:
        pen.line(_on_dial(control, value, 1.1), _on_dial(control, value, 1.2), 3, ink)
        x, y = _on_dial(control, value, 1.42)
        x += (x - box.centre[0]) * 0.22  # words are wider than they are tall
        pen.text((x, y), value.replace("minute", "min"), style.font, 17, ink, 72)
    label = control.label.upper() if style.capitals else control.label
    pen.text((box.centre[0], box.y + box.height + 32), label, style.font, LABEL_SIZE, ink, CELL)


def _on_dial(knob: Control, value: str, radii: float) -> tuple[float, float]:
    values, (x, y), distance = knob.function.values, knob.box.centre, radii * knob.box.width / 2
    angle = math.radians((values.index(value) / (len(values) - 1) - 0.5) * DIAL_SWEEP)
    return x + distance * math.sin(angle), y - distance * math.cos(angle)


def _icon(pen: "_Pen", icon: str, box: Rect, ink: Colour, face: Colour) -> None:
    (x, y), size = box.centre, box.width
    if icon == "power":
        pen.plate(box.grown(-0.1 * size), size, ink)
        pen.plate(box.grown(-0.19 * size), size, face)
        pen.line((x, box.y), (x, y), 0.32 * size, face)
        pen.line((x, box.y), (x, y), 0.1 * size, ink)
    elif icon == "lock":
        pen.plate(shackle := Rect.around(x, y - 0.1 * size, 0.48 * size, 0.68 * size), size, ink)
        pen.plate(shackle.grown(-0.09 * size), size, face)
        pen.plate(Rect.around(x, y + 0.17 * size, 0.68 * size, 0.48 * size), 3, ink)
    else:
        pen.text((x, y), icon, ICON_FONT, size, ink, size * 1.2)


def _mix(colour: Colour, other: Colour, amount: float) -> Colour:
    red, green, blue = (round(a + (b - a) * amount) for a, b in zip(colour, other, strict=True))
    return red, green, blue


def _ink(background: Colour) -> Colour:
    return (34, 37, 44) if sum(background) > 400 else (236, 238, 242)


@lru_cache(maxsize=128)
def _font(name: str, pixels: int) -> ImageFont.FreeTypeFont:
    """One of the fonts that matplotlib ships, so that every machine draws alike."""
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", name), max(pixels, 1))


class _Pen:
    """Draws on the front in design units."""

    def __init__(self, image: Image.Image, scale: float) -> None:
        self.image, self.scale, self.draw = image, scale, ImageDraw.Draw(image, "RGBA")

    def at(self, x: float, y: float) -> tuple[int, int]:
        return round((x + SURROUND) * self.scale), round((y + SURROUND) * self.scale)

    def plate(self, box: Rect, radius: float, colour: Colour, relief: float = 0.0) -> None:
        """A rounded shape lit from above: lighter at the top by `relief`, or at the bottom if negative."""
        width, height = round(box.width * self.scale), round(box.height * self.scale)
        ends = [_mix(colour, WHITE, abs(relief)), _mix(colour, BLACK, abs(relief))][
            :: -1 if relief < 0 else 1
        ]
        column = Image.fromarray(np.linspace(ends[0], ends[1], height).astype(np.uint8)[:, None])
        mask = Image.new("L", (width, height))
        ImageDraw.Draw(mask).rounded_rectangle((0, 0, width - 1, height - 1), radius * self.scale, 255)
        self.image.paste(column.resize(mask.size, Image.Resampling.NEAREST), self.at(box.x, box.y), mask)

    def shadow(self, box: Rect, radius: float, depth: float) -> None:
        for spread in np.linspace(0, depth, 5):
            x, y, width, height = box.moved(depth * 0.3, depth * 0.7).grown(spread)
            corners = self.at(x, y), self.at(x + width, y + height)
            self.draw.rounded_rectangle(corners, (radius + spread) * self.scale, (0, 0, 0, 16))

    def line(self, start: tuple[float, float], end: tuple[float, float], width: float, ink: Colour) -> None:
        self.draw.line([self.at(*start), self.at(*end)], ink, max(1, round(width * self.scale)))

    def text(
        self, at: tuple[float, float], text: str, font: str, size: float, ink: Colour, room: float
    ) -> None:
        """Centred `at` a point, and shrunk until it is no wider than `room`."""
        pixels = round(size * self.scale)
        overflow = max(1.0, _font(font, pixels).getlength(text) / (room * self.scale))
        self.draw.text(self.at(*at), text, ink, _font(font, int(pixels / overflow)), anchor="mm")
