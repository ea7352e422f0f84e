"""The paper's Figures 6 and 3: evidence, boundary and prediction on one time axis, case under case."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import FuncFormatter

from locans.ask.proposal_answers import ProposalAnswers
from locans.ask.result import Result
from locans.ask.video import Video
from locans.figures.captions import Caption, captions, wrapped
from locans.figures.style import BLUE, GREEN, GREY, INK, PALE, PURPLE, save, styled
from locans.media.outputs import check_output
from locans.media.video import sample_times
from locans.spans import Proposal, Span, clock

# Inches, which are also the units of each case's vertical axis.
WIDTH, LEFT, RIGHT = 11.0, 1.1, 0.3
PLOT = WIDTH - LEFT - RIGHT
LINE, SEEN, STRIP, ROW, ANSWER_ROW, GAP, AXIS = 0.23, 1.5, 0.6, 0.24, 0.55, 0.05, 0.5
COLUMNS, SMALL_COLUMNS = 105, 140  # letters across the plot, in a caption and in a proposal's answer
MOST_SEEN = 8  # frames in a row
SPAN_FRAMES = 3  # that stand for a span of which the answerer saw none


class Case(NamedTuple):
    video: Video
    result: Result
    zoom: int = -1  # the level to draw: 0 is the whole video, and the last is the closest
    answers: ProposalAnswers | None = None  # adds the paper's Figure 3, and decides the level
    source: str = "Reference"  # of the boundaries, which names their row


Cases = Sequence[Case | tuple[Video, Result]]


def save_cases(cases: Cases, path: str | Path) -> None:
    check_output(path, [case[0].file.path for case in cases])
    with styled():
        save(draw_cases(cases), path)


def draw_cases(cases: Cases) -> Figure:
    figure = Figure()
    drawn = [(axes := figure.add_axes((0, 0, 1, 1)), _Drawing(axes, Case(*case)).draw()) for case in cases]
    top = total = sum(height + AXIS for _, height in drawn) + 3 * GAP
    figure.set_size_inches(WIDTH, total)
    for axes, height in drawn:
        top -= height + AXIS
        axes.set_position((LEFT / WIDTH, (top + AXIS - 3 * GAP) / total, PLOT / WIDTH, height / total))
    return figure


class _Drawing:
    """One case, drawn row by row from the top. Across is seconds, and down is inches."""

    def __init__(self, axes: Axes, case: Case) -> None:
        self.axes, self.video, self.result, self.answers = axes, case.video, case.result, case.answers
        self.level = case.answers.level if case.answers else case.result.location.levels[case.zoom]
        self.window, self.shape = self.level.window, case.video.file.size[0] / case.video.file.size[1]
        self.colour = BLUE if case.result.found else GREY
        self.y, self.names, self.source = 0.0, dict[float, str](), case.source

    def draw(self) -> float:
        """Gives the height."""
        self._write(captions(self.result))
        self._seen_frames()
        if self.level is not self.result.location.levels[0] and self.window.length < self.result.duration:
            self._overview()
        self._strip()
        self._boundaries()
        self._prediction()
        scores = dict(zip(self.level.proposals, self.level.scores, strict=True))
        self._proposals(
            scores,
            self.level.winner,
            BLUE,
            ROW,
            lambda p: f"{'★ ' * (p == self.level.winner)}{scores[p]:.2f}",
        )
        if self.answers:
            self._proposal_answers(self.answers)
        self._axis()
        return self.y + GAP

    def _write(self, lines: Sequence[Caption]) -> None:
        for text, colour, weight in lines:
            for line in wrapped(text, COLUMNS):
                self.axes.text(
                    self.window.start, self.y, line, color=colour, weight=weight, size=10.5, va="top"
                )
                self.y += LINE
        self.y += GAP

    def _seen_frames(self) -> None:
        """The strip below samples evenly, and can miss a short event. These frames are the event."""
        result = self.result
        seen = sorted(result.reply.frames) or sample_times(result.span, SPAN_FRAMES)
        self._pictures("Frames seen" if result.reply.frames else "In the span", seen)
        if len(result.matches) > 1:
            self._pictures("Each match", [self._best_time(match) for match in result.matches])

    def _best_time(self, match: Span) -> float:
        """The time of the match's most relevant frame."""
        levels = self.result.location.levels
        curves = [
            [
                pair
                for pair in zip(level.relevance, level.times, strict=True)
                if match.start <= pair[1] < match.end
            ]
            for level in levels
        ]
        return next((max(curve)[1] for curve in reversed(curves) if curve), match.middle)

    def _pictures(self, name: str, times: Sequence[float]) -> None:
        """Of more than fit a row, an even choice is drawn."""
        chosen = np.unique(np.linspace(0, len(times) - 1, MOST_SEEN).round().astype(int))
        name += f"\n({len(chosen)} of {len(times)})" if len(chosen) < len(times) else ""
        times = sorted(times[i] for i in chosen)
        width = min(SEEN * self.shape, PLOT / len(times) - GAP)
        top = self._row(name, height := width / self.shape, 2 * GAP)
        for i, (time, picture) in enumerate(zip(times, self.video.shown(times), strict=True)):
            left, right = (self._across((i * (width + GAP) + edge) / PLOT) for edge in (0, width))
            self.axes.imshow(picture, extent=(left, right, top + height, top), aspect="auto")
            backing = {"fc": INK, "ec": "none", "pad": 1.5}
            x = left + self.window.length * GAP / PLOT
            self.axes.text(
                x, top + height - GAP, clock(time), color="white", size=8, va="bottom", bbox=backing
            )

    def _overview(self) -> None:
        """Where the zoomed window lies, on a bar that stands for the whole video."""
        result, top = self.result, self._row("Whole video", ROW / 2, ROW)

        def scaled(span: Span) -> Span:
            return Span(*(self._across(time / result.duration) for time in span))

        self._box(self.window, top, ROW / 2, color=PALE, lw=0)
        for span in result.boundaries:
            self._box(scaled(span), top, ROW / 4, color=GREEN)
        for span in (result.span, *result.matches):
            self._box(scaled(span), top + ROW / 4, ROW / 4, color=self.colour)
        self._box(window := scaled(self.window), top, ROW / 2, fill=False, ec=INK, lw=0.8)
        edges = [window.start, window.end, self.window.end, self.window.start]
        self.axes.fill(edges, [top + ROW / 2] * 2 + [self.y] * 2, color=PALE, alpha=0.5, lw=0)

    def _strip(self) -> None:
        count = min(16, max(3, round(PLOT / (STRIP * self.shape))))
        top = self._row("Video", height := min(2 * STRIP, PLOT / count / self.shape), 2 * GAP)
        for part, picture in self.video.strip(self.window, count):
            self.axes.imshow(picture, extent=(part.start, part.end, top + height, top), aspect="auto")
        for span in self.result.unreadable:
            self._box(span, top, height, fc=PALE, ec=GREY, hatch="///", lw=0)

    def _boundaries(self) -> None:
        if boundaries := self.result.boundaries:
            top = self._row(self.source, ROW, GAP)
            for boundary in boundaries:
                self._bar(boundary, top, GREEN, str(boundary) if len(boundaries) == 1 else "")

    def _prediction(self) -> None:
        result, winner = self.result, self.level.winner
        top = self._row("Predicted" if result.found else "Closest", ROW, 2 * GAP)
        self._box(winner.span, top - GAP / 2, ROW + GAP, fill=False, ec=self.colour, ls="--", lw=0.8)
        for match in result.matches:
            self._box(match, top, ROW, fc=to_rgba(self.colour, 0.25), ec=self.colour, hatch="///", lw=0.5)
        self._bar(result.span, top, self.colour, winner.label)
        seen = result.reply.frames
        self.axes.plot(seen, [top + ROW] * len(seen), "o", ms=4, mfc="white", mec=self.colour)

    def _proposal_answers(self, answers: ProposalAnswers) -> None:
        chances, label, title = (
            answers.probabilities,
            answers.pseudo_label,
            "The answer from each proposal alone.",
        )
        if chances and answers.option is not None:
            title += f" The number is the probability of “{self.result.query.choices[answers.option]}”,"
            title += " and ◆ marks the highest: the paper's pseudo label."

        def text(proposal: Proposal) -> str:
            answer = answers.answers.get(proposal.span)
            lines = wrapped(
                answer.text if answer else "", SMALL_COLUMNS / proposal.parts, 2 if chances else 3
            )
            chance = [f"{'◆ ' * (proposal == label)}{chances[proposal]:.2f}"] if proposal in chances else []
            return "\n".join(lines + chance)

        self.y += 2 * GAP
        self._write([Caption(title)])
        self._proposals(chances, label, PURPLE, ANSWER_ROW, text)

    def _proposals(
        self,
        values: dict[Proposal, float],
        best: Proposal | None,
        colour: str,
        height: float,
        text: Callable[[Proposal], str],
    ) -> None:
        """A row for each scale. A proposal is shaded by its value."""
        highest = max(values.values(), default=0.0) or 1.0
        scales = dict.fromkeys(proposal.parts for proposal in self.level.proposals)
        tops = {parts: self._row(f"1/{parts}", height, GAP / 2) for parts in scales}
        for proposal in self.level.proposals:
            won, top = proposal == best, tops[proposal.parts]
            shade = to_rgba(colour, 1.0 if won else 0.06 + 0.44 * values.get(proposal, 0.0) / highest)
            self._box(proposal.span, top, height, fc=shade, ec="white", lw=1.5)
            ink = "white" if won else INK
            self.axes.text(
                proposal.span.middle,
                top + height / 2,
                text(proposal),
                color=ink,
                size=8.5,
                ha="center",
                va="center",
            )

    def _axis(self) -> None:
        axes = self.axes
        axes.set(xlim=self.window, ylim=(self.y + GAP, 0))
        axes.set_yticks(list(self.names), list(self.names.values()))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda time, _: clock(time).removesuffix(".0")))
        axes.tick_params(colors=GREY, labelsize=9, left=False)
        axes.spines[["top", "left", "right"]].set_visible(False)
        axes.spines["bottom"].set_color(PALE)

    def _row(self, name: str, height: float, gap: float) -> float:
        """Make room for a named row, and give its top."""
        top, self.y = self.y, self.y + height + gap
        self.names[top + height / 2] = name
        return top

    def _across(self, fraction: float) -> float:
        return self.window.start + fraction * self.window.length

    def _box(self, span: Span, top: float, height: float, **style: Any) -> None:
        self.axes.add_patch(Rectangle((span.start, top), span.length, height, **style))

    def _bar(self, span: Span, top: float, colour: str, label: str) -> None:
        """The label goes inside the bar if it fits, and else on the side with more room."""
        if not span.overlap(window := self.window):
            return
        self._box(span := span.within(window), top, ROW, color=colour, lw=0.5)
        if span.length / window.length > 0.009 * len(label):
            x, align, colour = span.middle, "center", "white"
        elif span.middle < window.middle:
            x, align = span.end + window.length / 150, "left"
        else:
            x, align = span.start - window.length / 150, "right"
        self.axes.text(
            x, top + ROW / 2, label, color=colour, size=9, weight="bold", ha=align, va="center_baseline"
        )
