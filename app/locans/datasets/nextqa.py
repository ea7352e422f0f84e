"""Folders in the layout of NExT-QA, and of NExT-GQA, which adds human boundaries."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from locans.datasets.records import Record
from locans.errors import InputError
from locans.media.files import read_json, read_rows
from locans.spans import Span
from locans.text.tidy import tidy

SPLITS = ("val", "test", "train")  # the first one present is the default
VIDEO_SUFFIXES = {".mp4", ".mov", ".mkv", ".webm", ".avi", ".m4v", ".flv", ".ts", ".mpg", ".wmv", ".gif"}
VIDEO_MAP = "map_vid_vidorID.json"
OPTION_COLUMNS = ("a0", "a1", "a2", "a3", "a4")
OFFICIAL_COLUMNS = (
    "video",
    "frame_count",
    "width",
    "height",
    "question",
    "answer",
    "qid",
    "type",
    *OPTION_COLUMNS,
)
NEEDED_COLUMNS = ("question", "answer", "qid", "a0", "a1")


def read_nextqa(folder: str | Path, split: str | None = None) -> list[Record]:
    """A split's questions, from every `<split>.csv` under the folder.

    NExT-GQA repeats some of NExT-QA's questions. One that both hold comes once, with its boundaries.
    """
    folder = Path(folder).expanduser()
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}.")
    named = files_by_name(folder)
    wanted = [split.lower()] if split else SPLITS
    split = next((name for name in wanted if f"{name}.csv" in named), None)
    if split is None:
        raise InputError(f"{folder} has no {' or '.join(f'{name}.csv' for name in wanted)}.")

    records: dict[str, Record] = {}
    for path in named[f"{split}.csv"]:
        for line, record in _read_table(path):
            known = records.setdefault(record.id, record)
            if (known.question, known.answer) != (record.question, record.answer):
                raise InputError(f"{path}, line {line}, gives a second, different question {record.id}.")
    if not records:
        raise InputError(f"{split}.csv has no questions.")
    boundaries = {k: v for path in named.get(f"gsub_{split}.json", []) for k, v in _read_boundaries(path)}
    videos = find_videos(named)
    return [
        replace(record, boundaries=boundaries.get(record.id, ()), video=videos.get(record.video_id))
        for record in records.values()
    ]


def files_by_name(folder: Path) -> dict[str, list[Path]]:
    """Files by lower-case name. Links are followed one level deep: videos are often kept elsewhere."""
    roots = [folder, *(child for child in folder.iterdir() if child.is_symlink() and child.is_dir())]
    named: dict[str, list[Path]] = {}
    for path in sorted({path for root in roots for path in root.rglob("*.*")}):
        named.setdefault(path.name.lower(), []).append(path)
    return named


def find_videos(named: dict[str, list[Path]]) -> dict[str, Path]:
    """Videos by id, in any subfolder. The official map gives the ids of those with other names."""
    paths = [path for group in named.values() for path in group if path.suffix.lower() in VIDEO_SUFFIXES]
    videos = {path.stem: path for path in paths}
    for table in named.get(VIDEO_MAP.lower(), []):
        by_place = {f"{path.parent.name}/{path.stem}": path for path in paths}
        mapping = read_json(table)
        if not isinstance(mapping, dict):
            raise InputError(f"{table.name} must map each video's id to its place.")
        videos |= {key: by_place[str(place)] for key, place in mapping.items() if str(place) in by_place}
    return videos


def _read_table(path: Path) -> Iterator[tuple[int, Record]]:
    rows = read_rows(path)
    names = [[re.sub(r"[\s-]+", "_", cell.lower()) for cell in cells] for _, cells in rows[:10]]
    at = next((i for i, cells in enumerate(names) if "question" in cells), None)
    header, rows = (list(OFFICIAL_COLUMNS), rows) if at is None else (names[at], rows[at + 1 :])
    video_column = "video_id" if "video_id" in header else "video"
    if lacking := [name for name in (video_column, *NEEDED_COLUMNS) if header.count(name) != 1]:
        raise InputError(f"{path.name} must have exactly one column named {lacking[0]}.")
    width = max(i for i, name in enumerate(header) if name) + 1
    for line, cells in rows:
        if len(cells) < width or any(cells[len(header) :]):
            raise InputError(f"{path.name}, line {line}, has {len(cells)} cells where {width} are expected.")
    table = [(line, dict(zip(header, map(tidy, cells), strict=False))) for line, cells in rows]
    option_columns = sorted((n for n in header if re.fullmatch(r"a\d+", n)), key=lambda name: int(name[1:]))

    # NExT-QA gives the answer's index, and NExT-GQA its text. A text can be "2", so the whole table decides.
    as_text = all(row["answer"] in [row[name] for name in option_columns] for _, row in table)
    as_text = as_text or not any(_whole(row["answer"]).isdigit() for _, row in table[:1])
    for line, row in table:
        place, options = f"{path.name}, line {line},", [row[name] for name in option_columns]
        answers = {text: text for text in options} if as_text else {str(i): t for i, t in enumerate(options)}
        answer = answers.get(row["answer"] if as_text else _whole(row["answer"]))
        if not answer:
            raise InputError(f"{place} has the answer {row['answer']!r}, which names none of its options.")
        if not (row["question"] and row[video_column] and row["qid"]):
            raise InputError(f"{place} lacks its question, video or qid.")
        ids = _whole(row[video_column]), _whole(row["qid"])
        yield (
            line,
            Record(*ids, row["question"], answer, tuple(filter(None, options)), row.get("type", "").upper()),
        )


def _whole(cell: str) -> str:
    """A spreadsheet may save 7 as 7.0."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", cell)


def _read_boundaries(path: Path) -> list[tuple[str, tuple[Span, ...]]]:
    """As published, some start before 0 or end after the video. The official metrics keep them so."""
    table = read_json(path)
    try:
        found = [
            (f"{video}_{qid}", tuple(Span(*sorted(map(float, pair))) for pair in pairs))
            for video, entry in table.items()
            for qid, pairs in entry["location"].items()
        ]
        if all(math.isfinite(span.length) for _, spans in found for span in spans):
            return found
    except (AttributeError, KeyError, TypeError, ValueError):
        pass
    raise InputError(f'{path.name} must look like {{video: {{"location": {{qid: [[start, end], ...]}}}}}}.')
