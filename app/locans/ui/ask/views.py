"""A visit as HTML. The templates escape everything, so users' text stays text."""

from functools import partial
from itertools import groupby
from typing import Any

import jinja2

from locans.ask.proposal_answers import ProposalAnswers
from locans.ask.result import Level
from locans.ask.video import Video
from locans.datasets.records import Record
from locans.media.cache import Cache
from locans.media.video import VideoFile
from locans.spans import Proposal, Span, clock
from locans.ui.ask.visit import Visit, thumbnail
from locans.ui.serving import uploads

TICK_STEPS = (0.1, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)  # seconds
MOST_TICKS = 7

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("locans.ui.ask"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_templates.filters |= {"clock": lambda seconds: clock(seconds).removesuffix(".0"), "url": uploads.url}


def render(name: str, **values: Any) -> str:
    return _templates.get_template(f"{name}.html").render(values).strip()


def examples(records: list[Record], cache: Cache) -> str:
    pictured = []
    for record in records:
        video = Video(VideoFile.open(record.video or ""), cache)
        shown = record.boundaries[0] if record.boundaries else video.file.whole.split(3)[1]
        pictured += [(record, thumbnail(picture)) for _, picture in video.strip(shown, 1)]
    return render("examples", examples=pictured) if pictured else ""


def player(visit: Visit) -> str:
    return render("player", screening=visit.screening)


def answer(visit: Visit) -> str:
    return render(
        "answer", visit=visit, screening=visit.screening, case=visit.screening and visit.screening.case
    )


def history(visit: Visit) -> str:
    return render("history", screening=visit.screening)


def timeline(visit: Visit) -> str:
    if not (screening := visit.screening):
        return ""
    window, level, case = screening.window, screening.level, screening.case
    values: dict[str, Any] = {"window": window, "place": partial(_place, window), "ticks": _ticks(window)}
    if case and level:
        values |= {"level": level, "result": case.result, "curve": _curve(level)}
        values["rows"] = _rows(level, dict(zip(level.proposals, level.scores, strict=True)), level.winner)
        if case.swept:
            values |= _sweep(ProposalAnswers(case.result, level, case.tried))
    return render("timeline", writing=visit.job and visit.job.query, screening=screening, case=case, **values)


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
