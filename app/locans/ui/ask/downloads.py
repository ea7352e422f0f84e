"""Results as files for a visitor to keep."""

import json
from collections.abc import Iterator
from pathlib import Path

from locans.errors import InputError
from locans.figures import FORMATS
from locans.media import transcode
from locans.progress import Progress
from locans.ui.ask.visit import Screening
from locans.ui.serving import uploads


def export(screening: Screening | None, kind: str, several: bool, progress: Progress) -> Iterator[Path]:
    """Write the shown result, or the ticked ones, as a figure or as `json`, or its span as `mp4`."""
    cases = screening.cases if screening else []
    results = [
        case.result for case in cases if screening and (case.ticked if several else case is screening.case)
    ]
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
        from locans.figures.cases import save_cases

        save_cases([(screening.video, result) for result in results], path)
    yield path
