"""Many questions about any videos, or one question about every video in a folder, as a table of answers."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from locans.ask.query import Query
from locans.ask.result import Result
from locans.datasets.folders import Folder
from locans.datasets.questions import QuestionTable, Row, question_about, read_questions
from locans.errors import InputError
from locans.evaluation.run import Answered, PipelineChoice, answer_all
from locans.media.files import write_atomically
from locans.media.outputs import check_output
from locans.progress import Progress, silent
from locans.spans import Span

RESULT_COLUMNS = (
    *(
        "answer",
        "best_guess",
        "found",
        "sure",
        "confidence",
        "kind",
        "span_start",
        "span_end",
        "matches",
        "evidence",
    ),
    *("iou", "iop", "correct", "notes", "error"),
)
DIGITS = 3
_FORMULA = re.compile(r"\s*[=+\-@]")  # what a spreadsheet would run
_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?")

Cells = dict[str, Any]
"""One row of answers, by column."""


@dataclass(frozen=True)
class AnswerTable:
    columns: list[str]
    rows: list[Cells]
    notes: list[str]

    @property
    def answered(self) -> int:
        return sum("answer" in row for row in self.rows)

    def save(self, path: Path) -> None:
        """Excel reads a CSV file as UTF-8 only after a byte-order mark, which plain ASCII does not need."""
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(map(_cell, self.columns))
        writer.writerows([_cell(row.get(column)) for column in self.columns] for row in self.rows)
        write_atomically(
            path, text.getvalue().encode("utf-8" if text.getvalue().isascii() else "utf-8-sig", "replace")
        )


def predictions_folder(out: Path) -> Path:
    """Where the whole results are kept, beside the table, so that a stopped batch can go on."""
    return out.with_name(f"{out.stem}-predictions")


def answer_table(
    questions: Path, out: Path, choice: PipelineChoice | None = None, progress: Progress = silent
) -> AnswerTable | None:
    """Write a row of `out` for each row of `questions`. Only the main process gets the table."""
    table = read_questions(questions)
    _check_out(out, [questions, *(record.video for record in table.records)])
    source = {"dataset": str(questions.resolve()), "split": None}
    answered = answer_all(
        table.records, choice or PipelineChoice(), predictions_folder(out), source, progress
    )
    if answered is None:
        return None
    kept = _kept_columns(table)
    rows = [
        {"line": row.line} | {name: row.cells[at] for name, at in kept.items()} | _answer_cells(row, answered)
        for row in table.rows
    ]
    answers = AnswerTable(["line", *kept, *RESULT_COLUMNS], rows, answered.notes)
    answers.save(out)
    return answers


def search_folder(
    folder: Path, query: Query, out: Path, choice: PipelineChoice | None = None, progress: Progress = silent
) -> AnswerTable | None:
    """Ask every video, and write them to `out` with the likeliest to hold what is asked about first."""
    choice, videos = choice or PipelineChoice(), Folder(folder).video_files()
    if choice.checkpoint:
        raise InputError(
            "A checkpoint cannot rank videos, since it always finds a span: leave out --checkpoint."
        )
    _check_out(out, videos)
    names = [video.relative_to(folder).as_posix() for video in videos]
    records = [
        question_about(*pair, query.question, query.options) for pair in zip(videos, names, strict=True)
    ]
    if (answered := answer_all(records, choice, predictions_folder(out), progress=progress)) is None:
        return None
    rows = []
    for record in records:
        presence = answered.predictions.get(record.id, {}).get("presence")
        cells = {"video": record.video_id, "question": query.question, "presence": presence}
        rows.append(cells | _answer_cells(Row(0, (), record), answered))
    rows.sort(key=lambda row: ("answer" in row, row.get("found"), row["presence"] or 0), reverse=True)
    for row in rows:  # it orders the videos for any models, but is a chance only for those it was fitted for
        row["presence"] = None if row.get("confidence") is None else row["presence"]
    ranked = [{"rank": rank if "answer" in row else None} | row for rank, row in enumerate(rows, 1)]
    results = [name for name in RESULT_COLUMNS if name not in ("iou", "iop", "correct")]
    answers = AnswerTable(["rank", "video", "question", "presence", *results], ranked, answered.notes)
    answers.save(out)
    return answers


def _check_out(out: Path, inputs: Sequence[Path | None]) -> None:
    check_output(out, inputs)
    if out.suffix.lower() != ".csv":
        raise InputError(f"The answers are a CSV file, so --out must end in .csv, which {out.name} does not.")


def _kept_columns(table: QuestionTable) -> dict[str, int]:
    """The position of each input column, by a name that no other column has.

    A table of earlier answers can be asked again. Its old results are not carried over.
    """
    own, kept = ("line", *RESULT_COLUMNS), dict[str, int]()
    earlier_answers = {"line", "span_start", "span_end", "error"} <= set(table.columns)
    for at, name in enumerate(table.columns):
        if not (earlier_answers and name in own) and (name or any(row.cells[at] for row in table.rows)):
            while not name or name in own or name in kept:
                name = f"input_{name}"
            kept[name] = at
    return kept


def _answer_cells(row: Row, answered: Answered) -> Cells:
    if row.record is None or row.record.id in answered.skipped:
        return {"error": answered.skipped[row.record.id] if row.record else row.error}
    prediction, error = answered.predictions[row.record.id], ""
    result = Result.from_dict(prediction).against((), row.record.answer)
    try:
        result = result.against(row.record.boundaries, row.record.answer)
    except InputError as fault:  # the answer stands, though the boundary is outside the video
        error = str(fault)
    return _result_cells(result) | {"error": error}


def _result_cells(result: Result) -> Cells:
    quotes = (f"{quote.source} at {_spans([quote.span])}: {quote.one_line}" for quote in result.evidence)
    values = result.to_dict()
    return {name: values.get(name) for name in RESULT_COLUMNS} | {
        "best_guess": result.guess,
        "span_start": values["span"][0],
        "span_end": values["span"][1],
        "matches": _spans(result.matches),
        "evidence": " | ".join(quotes),
        "notes": " ".join(result.notes),
    }


def _spans(spans: Iterable[Span]) -> str:
    """With a unit, since a spreadsheet would read `3-8` as a date. A boundary can be typed like this too."""
    return "; ".join(f"{start:.1f}-{end:.1f} s" for start, end in spans)


def _cell(value: object) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if isinstance(value, bool):
        return str(value).lower()
    text = "" if value is None else str(round(value, DIGITS) if isinstance(value, float) else value)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
