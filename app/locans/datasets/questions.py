"""A user's own table of questions about any videos. A fault in one row leaves the others usable."""

import hashlib
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from locans.datasets.records import Record
from locans.errors import InputError
from locans.media.files import DELIMITERS, existing, read_rows
from locans.spans import Span, parse_spans
from locans.text.tidy import tidy

# Each column's own name, then the others that it goes by. Of two in one table, the earlier one counts.
COLUMNS = {
    "video": ("video", "videos", "video_path", "video_file", "path", "file", "filename", "file_name", "clip"),
    "question": ("question", "questions", "query"),
    "options": ("options", "choices"),
    "boundary": ("boundary", "boundaries", "human_boundary", "span", "spans"),
    "boundary_start": ("boundary_start", "start"),
    "boundary_end": ("boundary_end", "end"),
    "right_answer": ("right_answer", "correct_answer", "expected_answer", "expected", "answer"),
    "type": ("type", "question_type", "category"),
}
ONE_OPTION = re.compile(r"a\d+|(?:option|choice)_?(?:\d+|[a-h])")  # the name of a column
OPTION_SEPARATORS = "\n|;"  # the first one that a cell holds is the one that it uses
_GUARD = re.compile(r"^'(?=\s*[=+\-@])")  # the apostrophe that keeps a spreadsheet from running a cell
HEADER_ROWS = 10  # the header is among the first so many, perhaps below a title


@dataclass(frozen=True)
class Row:
    line: int
    cells: tuple[str, ...]  # as they were typed, one for each column
    record: Record | None = None
    error: str = ""  # why there is no record


@dataclass(frozen=True)
class QuestionTable:
    columns: tuple[str, ...]  # under their names in `COLUMNS`, or else as they were typed
    rows: list[Row]

    @property
    def records(self) -> list[Record]:
        return [row.record for row in self.rows if row.record]


def read_questions(path: str | Path) -> QuestionTable:
    """Videos are looked for from the table's own folder, and then from the working folder."""
    path = existing(path)
    header, lines = _below_header(path)
    columns, rows, seen = _columns(header, path), [], Counter[str]()
    for line, cells in lines:
        if cells == header:  # two tables, one pasted below the other
            continue
        padded = (*(_GUARD.sub("", cell) for cell in cells), *[""] * len(columns))[: len(columns)]
        try:
            if any(cells[len(columns) :]):
                raise InputError(
                    "This row has more cells than the header: put quotes around text with a comma."
                )
            record = _record(columns, padded, path.parent)
        except InputError as error:
            rows.append(Row(line, padded, error=str(error)))
            continue
        repeats = seen[record.id]
        seen[record.id] += 1
        rows.append(Row(line, padded, replace(record, question_id=record.question_id + "+" * repeats)))
    if not rows:
        raise InputError(f"{path.name} has a header but no questions.")
    return QuestionTable(columns, rows)


def question_about(video: Path, name: str, question: str, options: Sequence[str] = ()) -> Record:
    """A record whose id follows from what is asked, so that moving a row does not ask it again."""
    number = hashlib.sha256(json.dumps([question, *options]).encode()).hexdigest()[:12]
    return Record(name, number, question, "", tuple(options), video=video)


def _below_header(path: Path) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header decides the delimiter, since the rows' own text is full of commas and semicolons."""
    errors = []
    for delimiter in DELIMITERS:
        try:
            rows = read_rows(path, delimiter)
        except InputError as error:
            errors.append(error)
            continue
        for at, (_, cells) in enumerate(rows[:HEADER_ROWS]):
            if all(set(map(_plain, cells)) & set(COLUMNS[name]) for name in ("video", "question")):
                return cells, rows[at + 1 :]
    no_header = InputError(f"{path.name} needs a first row that names a video column and a question column.")
    raise errors[0] if errors else no_header


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name.lower()).strip("_")


def _columns(header: list[str], path: Path) -> tuple[str, ...]:
    plain, columns = [_plain(name) for name in header], list(header)
    if "span_start" in plain:  # a table that `locans batch` wrote, whose answers are the model's
        plain = ["" if name == "answer" else name for name in plain]
    for own, names in COLUMNS.items():
        if used := next((name for name in names if name in plain), None):
            if plain.count(used) > 1:
                raise InputError(f"{path.name} has two columns named {used}: remove or rename one.")
            columns[plain.index(used)] = own
    return tuple(columns)


def _record(columns: Sequence[str], cells: Sequence[str], folder: Path) -> Record:
    row = {column: cell for column, cell in zip(columns, cells, strict=True) if not _is_nothing(column, cell)}
    name, question = row["video"], tidy(row["question"])
    if not name or not question:
        raise InputError(f"This row has no {'question' if name else 'video'}.")
    own_cells = [
        cell for column, cell in zip(columns, cells, strict=True) if ONE_OPTION.fullmatch(_plain(column))
    ]
    options = [text for option in (*_split(row.get("options", "")), *own_cells) if (text := tidy(option))]
    if len(options) == 1:
        raise InputError("This row has only one option: put a | between two or more, or give none.")
    return replace(
        question_about(_find(name, folder), name, question, options),
        answer=tidy(row.get("right_answer", "")),
        kind=tidy(row.get("type", "")),
        boundaries=_boundaries(row),
    )


def _is_nothing(column: str, cell: str) -> bool:
    """People and programs fill an empty cell with a mark. As a right answer, one could be meant."""
    return column.startswith(("options", "boundary")) and cell.lower() in (
        "-",
        "n/a",
        "na",
        "nan",
        "none",
        "null",
    )


def _split(options: str) -> list[str]:
    return options.split(next((mark for mark in OPTION_SEPARATORS if mark in options), "\n"))


def _boundaries(row: dict[str, str]) -> tuple[Span, ...]:
    edges = row.get("boundary_start", ""), row.get("boundary_end", "")
    if any(edges) and not all(edges):
        raise InputError("This row's boundary needs both a start and an end.")
    return tuple(parse_spans(row.get("boundary", "")) + parse_spans(" to ".join(filter(None, edges))))


def _find(name: str, folder: Path) -> Path:
    """A table from Windows has backslashes, and macOS may store an accent apart from its letter."""
    try:
        spellings = (unicodedata.normalize(form, name.replace("\\", "/")) for form in ("NFC", "NFD"))
        paths = [Path(spelling).expanduser() for spelling in (name, *spellings)]
        return next(
            place for root in (folder, Path.cwd()) for path in paths if (place := root / path).is_file()
        )
    except (StopIteration, OSError, RuntimeError):  # no such file, no such name for one, or no such user
        raise InputError(f"There is no video {name}: give its path from the table's folder.") from None
