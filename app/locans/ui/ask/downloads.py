"""Results as files for a visitor to keep. Only finished ones are written."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from locans.ask.result import Result
from locans.errors import InputError
from locans.figures import FORMATS
from locans.media import transcode
from locans.media.speech.subtitles import to_srt
from locans.progress import Progress
from locans.spans import clock
from locans.ui.ask.visit import Case, Screening
from locans.ui.visits.folder import Folder

if TYPE_CHECKING:
    from locans.figures import cases as figures

Writer = Callable[[Progress], Path]


def writer(screening: Screening | None, folder: Folder, kind: str) -> Writer:
    """`kind` is what to write and its format: `answer.png`, `stack.json`, `matches.csv`, `transcript.srt`."""
    what, _, suffix = kind.partition(".")
    if not screening:
        raise InputError("There is no result to download.")
    target = partial(folder.new_file, f"locans-{kind}")
    if kind == "transcript.srt" and screening.heard:
        return partial(_text, to_srt(screening.heard.lines), target())
    cases = [case for case in screening.cases if (case.ticked if what == "stack" else case is screening.case)]
    results = {case: case.labels.beside(result) for case in cases if (result := case.first.finished)}
    if not (first := next(iter(results.values()), None)):
        raise InputError("There is no finished result to download.")
    if suffix in FORMATS:
        return partial(
            _figure, [_drawn(screening, case, result) for case, result in results.items()], target()
        )
    if suffix == "mp4":
        spans = first.matches if what == "matches" else first.span
        return partial(transcode.cut, screening.video.file, spans, target())
    if suffix == "csv":
        rows = [f"{start:.2f},{end:.2f},{clock(start)},{clock(end)}\n" for start, end in first.matches]
        return partial(_text, "".join(["start,end,from,to\n", *rows]), target())
    content = [result.to_dict() for result in results.values()] if what == "stack" else first.to_dict()
    return partial(_text, json.dumps(content, indent=2, ensure_ascii=False), target())


def _text(text: str, path: Path, progress: Progress) -> Path:
    path.write_text(text, encoding="utf-8")
    return path


def _drawn(screening: Screening, case: Case, result: Result) -> "figures.Case":
    """The shown case is drawn at the page's zoom level, with Figure 3 if the page has it at that level."""
    from locans.figures import cases as figures

    levels = result.location.levels
    zoom = min(screening.zoom, len(levels) - 1) if case is screening.case else -1
    answers = case.from_proposals(result, levels[zoom])
    return figures.Case(
        screening.video, result, zoom, answers if answers.complete else None, case.labels.source
    )


def _figure(cases: "list[figures.Case]", path: Path, progress: Progress) -> Path:
    from locans.figures.cases import save_cases

    progress("Drawing the figure", 0.0)
    save_cases(cases, path)
    return path
