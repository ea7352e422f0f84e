"""The paper's Figure 6: frames, the human boundary and the prediction on one time axis, case under case."""

import textwrap
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import FuncFormatter

from locans.ask.result import Level, Result
from locans.ask.video import Video
from locans.figures.style import BLUE, GREEN, GREY, INK, PALE, RED, save, styled
from locans.spans import Span, clock
from locans.text.tidy import tidy

# Inches, which are also the units of each case's vertical axis.
WIDTH, LEFT, RIGHT = 11.0, 1.0, 0.3
LINE, STRIP, ROW, GAP, AXIS = 0.23, 0.8, 0.24, 0.05, 0.5
COLUMNS = 105  # of text in a line

Case = tuple[Video, Result]


def save_cases(cases: Sequence[Case], path: str | Path) -> None:
    with styled():
        save(draw_cases(cases), path)


def draw_cases(cases: Sequence[Case]) -> Figure:
    figure = Figure()
    drawn = [(axes := figure.add_axes((0, 0, 1, 1)), _draw(axes, *case)) for case in cases]
    top = total = sum(height + AXIS for _, height in drawn) + 3 * GAP
    figure.set_size_inches(WIDTH, total)
    for axes, height in drawn:
        top -= height + AXIS
        axes.set_position(
            (LEFT / WIDTH, (top + AXIS - 3 * GAP) / total, 1 - (LEFT + RIGHT) / WIDTH, height / total)
        )
    return figure


def _draw(axes: Axes, video: Video, result: Result) -> float:
    """Draw one case from the top down, and give its height."""
    y, labels = 0.0, {}
    for text, colour, weight in _captions(result):
        wide = any(unicodedata.east_asian_width(character) == "W" for character in text)
        for line in textwrap.wrap(tidy(text), COLUMNS * 55 // 100 if wide else COLUMNS):
            axes.text(0, y, line, color=colour, weight=weight, size=10.5, va="top")
            y += LINE
    y += GAP

    shape = video.file.size[0] / video.file.size[1]
    count = min(16, max(3, round((WIDTH - LEFT - RIGHT) / (STRIP * shape))))
    height = min(2 * STRIP, (WIDTH - LEFT - RIGHT) / count / shape)
    for part, picture in video.strip(video.file.whole, count):
        axes.imshow(picture, extent=(part.start, part.end, y + height, y), aspect="auto")
    y += height + 2 * GAP

    level = result.location.levels[0]
    if result.boundaries:
        labels[y + ROW / 2] = "Reference"
        for boundary in result.boundaries:
            _bar(
                axes,
                boundary,
                y,
                GREEN,
                str(boundary) if len(result.boundaries) == 1 else "",
                result.duration,
            )
        y += ROW + GAP
    labels[y + ROW / 2] = "Predicted" if result.found else "Best guess"
    winner = level.winner
    axes.add_patch(
        Rectangle(
            (winner.span.start, y - GAP / 2),
            winner.span.length,
            ROW + GAP,
            fill=False,
            ec=BLUE,
            ls="--",
            lw=0.8,
        )
    )
    _bar(axes, result.span, y, BLUE if result.found else GREY, winner.label, result.duration)
    for other in result.location.runners_up:
        axes.add_patch(
            Rectangle((other.start, y), other.length, ROW, fill=False, ec=BLUE, hatch="///", lw=0.5)
        )
    y += ROW + 2 * GAP
    for parts in dict.fromkeys(proposal.parts for proposal in level.proposals):
        labels[y + ROW / 2] = f"1/{parts}"
        _scores(axes, level, parts, y)
        y += ROW + GAP / 2

    axes.set(xlim=(0, result.duration), ylim=(y + GAP, 0))
    axes.set_yticks(list(labels), list(labels.values()))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda time, _: clock(time).removesuffix(".0")))
    axes.tick_params(colors=GREY, labelsize=9, left=False)
    axes.spines[["top", "left", "right"]].set_visible(False)
    axes.spines["bottom"].set_color(PALE)
    return y + GAP


def _captions(result: Result) -> list[tuple[str, str, str]]:
    verdict = {None: "", True: "  ✓ success", False: f"  ✗ failure (right answer: {result.right_answer})"}
    colour = {None: BLUE, True: GREEN, False: RED}[result.correct]
    chances = zip(result.query.choices, result.reply.probabilities, strict=False)
    facts = [f"{result.engine} engine", str(result.span)]
    facts += [f"IoU {result.iou:.2f}", f"IoP {result.iop:.2f}"] if result.boundaries else []
    facts += [] if result.found else ["nothing in the video matches, so this is a guess"]
    return [
        (f"Q: {result.query.question}", INK, "bold"),
        (f"A: {result.answer}{verdict[result.correct]}", colour, "bold"),
        (" · ".join(f"{text} ({chance:.0%})" for text, chance in chances), INK, "normal"),
        (" · ".join(facts), GREY, "normal"),
    ]


def _bar(axes: Axes, span: Span, y: float, colour: str, label: str, duration: float) -> None:
    """The label goes inside the bar if it fits, and else on the side with more room."""
    axes.add_patch(Rectangle((span.start, y), span.length, ROW, color=colour, lw=0.5))
    if span.length / duration > 0.009 * len(label):
        x, align, colour = span.middle, "center", "white"
    elif span.middle < duration / 2:
        x, align = span.end + duration / 150, "left"
    else:
        x, align = span.start - duration / 150, "right"
    axes.text(x, y + ROW / 2, label, color=colour, size=9, weight="bold", ha=align, va="center_baseline")


def _scores(axes: Axes, level: Level, parts: int, y: float) -> None:
    for proposal, score in zip(level.proposals, level.scores, strict=True):
        if proposal.parts == parts:
            span, won = proposal.span, proposal == level.winner
            shade = to_rgba(BLUE, 1.0 if won else 0.05 + 0.45 * score / max(level.scores))
            axes.add_patch(Rectangle((span.start, y), span.length, ROW, fc=shade, ec="white", lw=1.5))
            label, colour = f"{'★ ' * won}{score:.2f}", "white" if won else INK
            axes.text(
                span.middle, y + ROW / 2, label, color=colour, size=9, ha="center", va="center_baseline"
            )
