"""Results as files for a visitor to keep."""

import json
from collections.abc import Iterator
from pathlib import Path

from locans.ask.proposal_answers import ProposalAnswers
from locans.errors import InputError
from locans.figures import FORMATS
from locans.media import transcode
from locans.progress import Progress
from locans.ui.ask.visit import Case, Screening
from locans.ui.serving import uploads


def export(screening: Screening | None, kind: str, several: bool, progress: Progress) -> Iterator[Path]:
    """Write the shown result, or the ticked ones, as a figure or as `json`, or its span as `mp4`."""
    cases = screening.cases if screening else []
    cases = [case for case in cases if screening and (case.ticked if several else case is screening.case)]
    results = [case.result for case in cases]
    if not (screening and results and kind in (*FORMATS, "json", "mp4")):
        raise InputError("There is no result to download.")
    path = uploads.new_file(f"locans.{kind}")
    if kind == "mp4":
        transcode.cut(screening.video.file, results[0].span, path, progress)
    elif kind == "json":
        content = [result.to_dict() for result in results] if several else results[0].to_dict()
        path.write_text(json.dumps(content, indent=2, ensure_ascii=False), encoding="utf-8")
    else:
        progress("Drawing the figure", 0.0)
        _draw(screening, cases, path)
    yield path


def _draw(screening: Screening, cases: list[Case], path: Path) -> None:
    """The shown case is drawn at the page's zoom level, with Figure 3 if the page has it at that level."""
    from locans.figures import cases as figures

    drawn = []
    for case in cases:
        zoom = screening.zoom if case is screening.case else -1
        answers = ProposalAnswers(case.result, case.result.location.levels[zoom], case.tried)
        drawn.append(figures.Case(screening.video, case.result, zoom, answers if answers.complete else None))
    figures.save_cases(drawn, path)
