"""A plan on one page, to print and keep beside the appliance."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from locans.figures.style import BLUE, GREY, PALE, save, styled
from locans.guide.result import Plan, Step
from locans.media.buttons import Box, Button

PAGE = (8.27, 11.69)  # inches: A4
MARGIN, INDENT, PICTURE = 0.7, 0.45, 4.0  # inches; the last is the picture's height at most
TITLE, BODY = 17.0, 12.0  # points
LETTER, LEADING = 0.58, 1.35  # a letter's width and a line's height, in sizes of the type
BADGE = {"boxstyle": "round,pad=0.3", "facecolor": BLUE, "edgecolor": "white"}
RED = "#b42318"
WARNING_BADGE = BADGE | {"facecolor": RED}


def save_card(plan: Plan, path: str | Path, buttons: Sequence[Button] = ()) -> None:
    """Without a photo, the plan's buttons and any other `buttons` of the panel are drawn with their names."""
    with styled():
        save(draw_card(plan, buttons), path)


def draw_card(plan: Plan, buttons: Sequence[Button] = ()) -> Figure:
    figure = Figure(figsize=PAGE)
    page = figure.add_axes((0, 0, 1, 1), xlim=(0, PAGE[0]), ylim=(PAGE[1], 0))  # inches from the top left
    page.axis("off")
    title = _wrapped(textwrap.shorten(plan.question, 160), TITLE)
    top = MARGIN + _write(page, MARGIN, MARGIN, title, TITLE, weight="bold") + 0.15
    for remark in (plan.source, *plan.notes):
        top += _write(page, MARGIN, top, _wrapped(remark, 10), 10, color=GREY) + 0.1 * bool(remark)
    if plan.numbered():
        top += _draw_panel(figure, plan, buttons, top) + 0.3
    size, room = BODY, PAGE[1] - MARGIN - top
    while size > 3 and _list_steps(None, plan, top, size) > room:
        size *= 0.92
    _list_steps(page, plan, top, size)
    _write(page, MARGIN, PAGE[1] - MARGIN + 0.15, [f"locans, {plan.engine} engine"], 8, color=GREY)
    return figure


def _draw_panel(figure: Figure, plan: Plan, buttons: Sequence[Button], top: float) -> float:
    """The photo around the plan's buttons, with their steps' numbers. Gives its height."""
    numbered = plan.numbered()
    pressed = (button for step in plan.steps for button in step.buttons)
    keys = {} if plan.photo else {button.box: button.name for button in (*buttons, *pressed) if button.box}
    area, least = Box.around([*numbered, *keys]), min(box.h for box in numbered)
    area = area.grown(max(0.2 * max(area.w, area.h), 2 * least) if plan.photo else least / 2)
    if plan.photo:
        area = area.within(plan.photo.size)
    scale = min((PAGE[0] - 2 * MARGIN) / area.w, PICTURE / area.h)
    width, height = area.w * scale, area.h * scale
    axes = figure.add_axes(
        (MARGIN / PAGE[0], 1 - (top + height) / PAGE[1], width / PAGE[0], height / PAGE[1])
    )
    if plan.photo:
        axes.imshow(plan.photo.pixels, extent=(0, plan.photo.size[0], plan.photo.size[1], 0))
    axes.set(xlim=(area.x, area.right), ylim=(area.bottom, area.y))
    axes.axis("off")
    for box, name in keys.items():
        axes.add_patch(Rectangle(box[:2], box.w, box.h, fc=PALE, ec=GREY, lw=0.8))
        lines = textwrap.wrap(name, max(10, *map(len, name.split()), 0)) or [""]
        fitting = (
            72 * scale * min(0.85 * box.w / (LETTER * max(1, *map(len, lines))), 0.6 * box.h / len(lines))
        )
        axes.text(*box.centre, "\n".join(lines), size=min(BODY, fitting), ha="center", va="center")
    for box, numbers in numbered.items():
        for colour, thickness in (("white", 4), (BLUE, 2)):
            frame = Rectangle(box[:2], box.w, box.h, fill=False, ec=colour, lw=thickness)
            axes.add_patch(frame)
        label = ", ".join(map(str, numbers))
        axes.text(
            box.x, box.y, label, size=10, color="white", weight="bold", ha="center", va="center", bbox=BADGE
        )
    return height


def _list_steps(page: Axes | None, plan: Plan, top: float, size: float) -> float:
    """Write the warnings, answer and steps, or without a page only measure them. Gives their height."""
    y = top
    for warning in plan.warnings:
        _write(page, MARGIN + 0.05, y, ["!"], size, color="white", weight="bold", bbox=WARNING_BADGE)
        y += _write(page, MARGIN + INDENT, y, _wrapped(warning, size), size, color=RED) + size / 72
    if plan.answer:
        y += _write(page, MARGIN, y, _wrapped(plan.answer, size), size) + size / 72
    for number, step in zip(plan.numbers, plan.steps, strict=True):
        if number:
            _write(page, MARGIN + 0.05, y, [str(number)], size, color="white", weight="bold", bbox=BADGE)
        said = _wrapped(f"{step.text} {step.detail}", size)
        y += _write(page, MARGIN + INDENT, y, said, size, **({} if number else {"color": GREY}))
        y += _write(page, MARGIN + INDENT, y, _wrapped(_details(step), 0.8 * size), 0.8 * size, color=GREY)
        y += size / 72
    return y - top


def _details(step: Step) -> str:
    names = ", ".join(button.name for button in step.buttons)
    where = f"page {step.page}" if step.page else step.span and f"{step.span} in the video"
    return " · ".join(filter(None, ["optional" * step.optional, names, where, step.note]))


def _wrapped(text: str, size: float) -> list[str]:
    letter = LETTER if text.isascii() or max(text) < "\u2e80" else 1.0  # East Asian letters are square
    return textwrap.wrap(
        text, int((PAGE[0] - 2 * MARGIN - INDENT) * 72 / (letter * size * (1.1 if size > BODY else 1)))
    )


def _write(page: Axes | None, x: float, y: float, lines: list[str], size: float, **style: object) -> float:
    """Gives the lines' height in inches."""
    if page and lines:
        page.text(x, y, "\n".join(lines), dict(style), size=size, va="top", linespacing=LEADING)
    return len(lines) * size * LEADING / 72
