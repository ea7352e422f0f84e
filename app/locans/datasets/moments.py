"""Data sets of described spans: ActivityNet Captions, Charades-STA and QVHighlights.

A record's `question` is the description. It has no answer: the task is to find the span.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from locans.datasets.folders import Folder, fields, spans_of
from locans.datasets.records import Record
from locans.errors import InputError
from locans.media.files import read_json, read_text
from locans.spans import Span
from locans.text.tidy import tidy

_CHARADES_LINE = re.compile(r"(\S+) (\S+) (\S+?) ?## ?(.*\w.*)")


def read_activitynet_captions(folder: Folder, file: Path) -> list[Record]:
    """`{video: {"timestamps": [[start, end], ...], "sentences": [...]}}`, which UCA uses too."""
    table, videos, records = read_json(file), folder.videos(), []
    if not isinstance(table, dict):
        raise InputError(
            f'{file.name} must look like {{video: {{"timestamps": [...], "sentences": [...]}}}}.'
        )
    for name, entry in table.items():
        place = f"{name} in {file.name}"
        sentences = entry.get("sentences") if isinstance(entry, dict) else None
        if not isinstance(sentences, list) or not all(isinstance(s, str) and tidy(s) for s in sentences):
            raise InputError(f"{place} must have a list of sentences, none of them empty.")
        spans = spans_of(entry.get("timestamps"), place)
        if len(spans) != len(sentences):
            raise InputError(f"{place} has {len(sentences)} sentences and {len(spans)} timestamps.")
        video = videos.get(name) or videos.get(name.removeprefix("v_"))
        records += [
            _described(name, str(number), sentence, (span,), video, entry)
            for number, (sentence, span) in enumerate(zip(sentences, spans, strict=True))
        ]
    return records


def read_charades_sta(folder: Folder, file: Path) -> list[Record]:
    """One line for each description: `VIDEO START END##sentence`."""
    videos, records, seen = folder.videos(), [], Counter[str]()
    for place, line in _lines(file):
        if not (match := _CHARADES_LINE.fullmatch(tidy(line))):
            raise InputError(f"{place} must look like VIDEO START END##sentence.")
        name, start, end, sentence = match.groups()
        spans = spans_of([(start, end)], place)
        records.append(_described(name, str(seen[name]), sentence, spans, videos.get(name), {}))
        seen[name] += 1
    return records


def read_qvhighlights(folder: Folder, file: Path) -> list[Record]:
    """One JSON object on each line. The published test split has no `relevant_windows`."""
    videos, records = folder.videos(), dict[str, Record]()
    for place, line in _lines(file):
        try:
            entry = json.loads(line)
        except json.JSONDecodeError as error:
            raise InputError(f"{place} is not valid JSON: {error.msg}.") from None
        name, number, query = fields(entry, ("vid", "qid", "query"), place)
        spans = spans_of(entry.get("relevant_windows", []), place)
        record = _described(name, number, query, spans, videos.get(name), entry)
        if records.setdefault(record.id, record) != record:
            raise InputError(f"{place} gives a second, different query {number}.")
    return list(records.values())


def _described(
    name: str, number: str, text: str, spans: tuple[Span, ...], video: Path | None, entry: dict[str, Any]
) -> Record:
    length = str(entry.get("duration"))
    duration = (float(length) or None) if re.fullmatch(r"\d+(\.\d*)?", length) else None
    return Record(
        name, number, tidy(text), "", boundaries=spans, video=video, locate_only=True, duration=duration
    )


def _lines(file: Path) -> Iterator[tuple[str, str]]:
    """The lines that are not blank, each after the words that name it in an error."""
    for number, line in enumerate(re.split(r"\r\n?|\n", read_text(file)), 1):
        if tidy(line):
            yield f"{file.name}, line {number},", line
