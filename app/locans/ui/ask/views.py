"""A visit as HTML."""

from collections.abc import Mapping
from functools import partial
from itertools import groupby
from typing import Any

from locans import spans
from locans.ask.proposal_answers import ProposalAnswers
from locans.ask.result import Level, Result
from locans.datasets.records import Record
from locans.spans import Proposal, Span
from locans.ui.ask import thumbnails
from locans.ui.ask.browser import DatasetBrowser
from locans.ui.ask.menu import Menu
from locans.ui.ask.visit import Screening, Visit, opened
from locans.ui.serving.relay import Stage
from locans.ui.visits.mount import templates

PARTS = ("browser", "player", "source", "timeline", "question", "answer", "transcript", "history", "settings")
TICK_STEPS = (0.1, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)  # seconds
MOST_TICKS = 7

_templates = templates("locans.ui.ask")
_templates.globals["thumbnails"] = thumbnails


def render(name: str, **values: Any) -> str:
    return _templates.get_template(f"{name}.html").render(values).strip()


def shell(examples: list[Record]) -> str:
    """The tab without a visit: a place for each part, and the examples."""
    pictured = []
    for record in examples:
        video = opened(record.video)
        shown = record.boundaries[0] if record.boundaries else video.file.whole.split(3)[1]
        pictured += [(record, thumbnails.inline(picture)) for _, picture in video.strip(shown, 1)]
    return render("shell", examples=pictured)


def parts(
    visit: Visit, stages: Mapping[str, Stage], menu: Menu, browser: DatasetBrowser | None
) -> dict[str, str]:
    screening, case = visit.screening, visit.case
    result = case.labels.beside(case.first.result) if case and case.first.result else None
    values = {"visit": visit, "screening": screening, "case": case, "result": result, "stages": stages}
    shared: dict[str, Any] = values | {"menu": menu, "browser": browser}
    shared |= _timeline(visit, screening, result) if screening else {}
    return {name: render(name, **shared) for name in PARTS}


def _timeline(visit: Visit, screening: Screening, result: Result | None) -> dict[str, Any]:
    window, level, case = screening.window, screening.level, screening.case
    boundaries, unread = visit.labelled.labels.read(screening.video.duration)
    values: dict[str, Any] = {"window": window, "place": partial(_place, window), "ticks": _ticks(window)}
    values |= {"boundaries": boundaries, "unread": unread, "level": level}
    values["unreadable"] = spans.merged([*screening.video.unreadable, *(result.unreadable if result else ())])
    if case and level and result:
        values["curve"] = _curve(level)
        values["rows"] = _rows(level, dict(zip(level.proposals, level.scores, strict=True)), level.winner)
        if result.iou:
            values["scored"] = max(boundaries, key=lambda boundary: spans.iou(result.span, [boundary]))
        if case.swept:
            values |= _sweep(case.from_proposals(result, level))
    return values


def _place(window: Span, span: Span) -> str:
    """The CSS that puts a span on the window's axis."""
    shown = span.within(window)
    return f"left:{(shown.start - window.start) / window.length:.3%};width:{shown.length / window.length:.3%}"


def _ticks(window: Span) -> list[Span]:
    step = next((step for step in TICK_STEPS if window.length / step <= MOST_TICKS), window.length)
    times = [step * i for i in range(int(window.start // step), int(window.end // step) + 1)]
    return [Span(time, time) for time in times if window.start <= time < window.end - window.length / 20]


def _curve(level: Level) -> str:
    """The relevance as SVG points in a 100 by 100 box, level out to both edges."""
    if not level.times:
        return ""
    xs = [0, *(100 * (time - level.window.start) / level.window.length for time in level.times), 100]
    ys = [level.relevance[0], *level.relevance, level.relevance[-1]]
    return " ".join(f"{x:.2f},{96 - 92 * y:.1f}" for x, y in zip(xs, ys, strict=True))


def _rows(
    level: Level, values: dict[Proposal, float], best: Proposal | None
) -> dict[int, list[dict[str, Any]]]:
    """The proposals by scale, each with its value if it has one yet, and that value's share of the best."""
    top = max(values.values(), default=0.0) or 1.0
    return {
        parts: [
            {"proposal": p, "value": values.get(p), "share": values.get(p, 0) / top, "best": p == best}
            for p in row
        ]
        for parts, row in groupby(level.proposals, key=lambda proposal: proposal.parts)
    }


def _sweep(answers: ProposalAnswers) -> dict[str, Any]:
    return {
        "sweep": _rows(answers.level, answers.probabilities, answers.pseudo_label),
        "swept_option": answers.result.query.choices[answers.option or 0],
        "swept_all": answers.complete,
    }
