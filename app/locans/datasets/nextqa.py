"""Folders in the layout of NExT-QA, NExT-GQA (with human boundaries) and NExT-OE (with open answers)."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from locans.datasets.folders import Folder, optional_field, spans_of
from locans.datasets.records import Record
from locans.errors import InputError
from locans.media.files import read_json, read_rows
from locans.spans import Span
from locans.text.tidy import tidy

SPLITS = ("val", "test", "train")  # the first one present is the default
OPTION_COLUMNS = ("a0", "a1", "a2", "a3", "a4")
OPEN_COLUMNS = ("video", "frame_count", "width", "height", "question", "answer", "qid", "type")
OFFICIAL_COLUMNS = (*OPEN_COLUMNS, *OPTION_COLUMNS)
NEEDED_COLUMNS = ("question", "answer", "qid")


def read_nextqa(folder: str | Path, split: str | None = None) -> list[Record]:
    """A split's questions, from every `<split>.csv` under the folder.

    NExT-GQA repeats some of NExT-QA's questions. One that both hold comes once, with its boundaries.
    NExT-OE numbers its questions anew, so beside the other two its ids start with `open-`.
    """
    files = Folder(folder)
    named = files.named
    wanted = [split.lower()] if split else SPLITS
    split = next((name for name in wanted if f"{name}.csv" in named), None)
    if split is None:
        raise InputError(f"{files.path} has no {' or '.join(f'{name}.csv' for name in wanted)}.")

    records: dict[str, Record] = {}
    rows = [(path, line, record) for path in named[f"{split}.csv"] for line, record in _read_table(path)]
    any_options = any(record.options for _, _, record in rows)
    second_answers = _read_second_answers(named.get(f"add_reference_answer_{split}.json", []))
    for path, line, record in rows:
        if not record.options:
            number = f"open-{record.question_id}" if any_options else record.question_id
            record = replace(record, question_id=number, other_answers=second_answers.get(record.id, ()))
        known = records.setdefault(record.id, record)
        if (known.question, known.answer) != (record.question, record.answer):
            raise InputError(f"{path}, line {line}, gives a second, different question {record.id}.")
    if not records:
        raise InputError(f"{split}.csv has no questions.")
    boundaries = {k: v for path in named.get(f"gsub_{split}.json", []) for k, v in _read_boundaries(path)}
    videos = files.videos()
    return [
        replace(record, boundaries=boundaries.get(record.id, ()), video=videos.get(record.video_id))
        for record in records.values()
    ]


def _read_table(path: Path) -> Iterator[tuple[int, Record]]:
    rows = read_rows(path)
    names = [[re.sub(r"[\s-]+", "_", cell.lower()) for cell in cells] for _, cells in rows[:10]]
    at = next((i for i, cells in enumerate(names) if "question" in cells), None)
    official = OPEN_COLUMNS if all(len(cells) == len(OPEN_COLUMNS) for _, cells in rows) else OFFICIAL_COLUMNS
    header, rows = (list(official), rows) if at is None else (names[at], rows[at + 1 :])
    video_column = "video_id" if "video_id" in header else "video"
    option_columns = sorted((n for n in header if re.fullmatch(r"a\d+", n)), key=lambda name: int(name[1:]))
    needed = (video_column, *NEEDED_COLUMNS, *(OPTION_COLUMNS[:2] if option_columns else ()))
    if lacking := [name for name in needed if header.count(name) != 1]:
        raise InputError(f"{path.name} must have exactly one column named {lacking[0]}.")
    width = max(i for i, name in enumerate(header) if name) + 1
    for line, cells in rows:
        if len(cells) < width or any(cells[len(header) :]):
            raise InputError(f"{path.name}, line {line}, has {len(cells)} cells where {width} are expected.")
    table = [(line, dict(zip(header, map(tidy, cells), strict=False))) for line, cells in rows]
    if table and not option_columns and all(_whole(row["answer"]).isdigit() for _, row in table):
        raise InputError(
            f"{path.name} numbers its answers, so it needs option columns named a0, a1 and so on."
        )

    # NExT-QA gives the answer's index, and NExT-GQA its text. A text can be "2", so the whole table decides.
    as_text = all(row["answer"] in [row[name] for name in option_columns] for _, row in table)
    as_text = as_text or not any(_whole(row["answer"]).isdigit() for _, row in table[:1])
    for line, row in table:
        place, options = f"{path.name}, line {line},", [row[name] for name in option_columns]
        answers = {text: text for text in options} if as_text else {str(i): t for i, t in enumerate(options)}
        answer = answers.get(row["answer"] if as_text else _whole(row["answer"]))
        answer = answer if option_columns else row["answer"]
        if not answer and option_columns:
            raise InputError(f"{place} has the answer {row['answer']!r}, which names none of its options.")
        if not (row["question"] and answer and row[video_column] and row["qid"]):
            raise InputError(f"{place} lacks its question, answer, video or qid.")
        ids = _whole(row[video_column]), _whole(row["qid"])
        yield (
            line,
            Record(*ids, row["question"], answer, tuple(filter(None, options)), row.get("type", "").upper()),
        )


def _whole(cell: str) -> str:
    """A spreadsheet may save 7 as 7.0, and group a long id's digits in threes."""
    if re.fullmatch(r"\d{1,3}(?:[ ,.]\d{3}){2,}", cell):
        return re.sub(r"\D", "", cell)
    return re.sub(r"^(\d+)[.,]0+$", r"\1", cell)


def _read_boundaries(path: Path) -> list[tuple[str, tuple[Span, ...]]]:
    table = read_json(path)
    try:
        return [
            (f"{video}_{qid}", spans_of(pairs, f"{video}, question {qid}, in {path.name}"))
            for video, entry in table.items()
            for qid, pairs in entry["location"].items()
        ]
    except (AttributeError, KeyError, TypeError):
        shape = '{video: {"location": {qid: [[start, end], ...]}}}'
        raise InputError(f"{path.name} must look like {shape}.") from None


def _read_second_answers(paths: list[Path]) -> dict[str, tuple[str, ...]]:
    """NExT-OE gives a second right answer for the questions of its test split."""
    found: dict[str, str] = {}
    for path in paths:
        table = read_json(path)
        if not isinstance(table, dict) or not all(isinstance(entry, dict) for entry in table.values()):
            raise InputError(f"{path.name} must look like {{video: {{qid: answer}}}}.")
        found |= {
            f"{video}_{qid}": optional_field(entry, qid) for video, entry in table.items() for qid in entry
        }
    return {key: (answer,) for key, answer in found.items() if answer}
