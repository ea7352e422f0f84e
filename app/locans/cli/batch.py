"""`locans batch`."""

from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

from rich.table import Column, Table
from typer import Argument, Option

from locans.ask.query import Query
from locans.cli import options as shared
from locans.cli import terminal
from locans.errors import InputError
from locans.settings import Settings
from locans.spans import Span
from locans.text.tidy import printable

if TYPE_CHECKING:
    from locans.evaluation.batch import AnswerTable

MOST_LISTED = 20  # videos or bad rows that are printed; the file has them all


@shared.with_settings
def batch(
    source: Annotated[
        Path,
        Argument(help="A CSV file with the columns video and question, or a folder of videos to search."),
    ],
    question: Annotated[str | None, Argument(help="With a folder: what to look for in every video.")] = None,
    out: Annotated[Path | None, Option(help="The CSV file for the answers. A search can do without.")] = None,
    transcribe: Annotated[bool, Option(help="Without subtitles, listen to the speech.")] = True,
    as_json: shared.AsJson = False,
    checkpoint: shared.Checkpoint = None,
    *,
    settings: Settings,
) -> None:
    """Answer a table of questions, or search a folder of videos. Run it again to resume."""
    from locans.evaluation.batch import answer_table, search_folder
    from locans.evaluation.run import PipelineChoice

    choice, source = PipelineChoice(checkpoint, settings, transcribe), source.expanduser()
    if question is None and source.is_dir():
        raise InputError(f'{source} is a folder, so add what to look for: locans batch {source} "a red car".')
    if question is not None and source.is_file():
        raise InputError(f"A question goes with a folder of videos, and {source.name} is a file.")
    if question is None and out is None:
        raise InputError("Name a file for the answers, such as --out answers.csv.")

    with ExitStack() as stack:
        progress = stack.enter_context(terminal.progress_bar())
        path = out.expanduser() if out else Path(stack.enter_context(TemporaryDirectory()), "matches.csv")
        if question is None:
            table = answer_table(source, path, choice, progress)
        else:
            table = search_folder(source, Query.of(question), path, choice, progress)
    if table is None:
        return
    if as_json:
        terminal.print_json({"rows": table.rows, "notes": table.notes})
    elif question is not None and table.answered:
        _print_ranking(table)
    _print_faults(table)
    if not table.answered:
        raise InputError("No question could be answered.")
    if out:
        terminal.print_note(f"Answered {table.answered:,} of {len(table.rows):,}, in {out}")


def _print_ranking(answers: "AnswerTable") -> None:
    matches = [row for row in answers.rows if row.get("found")]
    if not matches:
        terminal.out.print("No video matches. These come closest:")
    table = Table(
        Column("Video", overflow="fold"), Column("Chance", justify="right"), "Where", "Answer", box=None
    )
    for row in (matches or answers.rows[: answers.answered])[:MOST_LISTED]:
        chance = "" if row["presence"] is None else f"{row['presence']:.0%}"
        guess = "Best guess: " if row["best_guess"] else ""
        span = Span(row["span_start"], row["span_end"])
        table.add_row(printable(row["video"]), chance, str(span), printable(guess + row["answer"]))
    terminal.out.print(table)
    if matches:
        terminal.out.print(f"Videos that match: {len(matches):,} of {answers.answered:,}.")


def _print_faults(answers: "AnswerTable") -> None:
    faults = [
        f"{'Line ' + str(row['line']) if 'line' in row else row['video']}: {row['error']}"
        for row in answers.rows
        if row["error"]
    ]
    more = [f"And {len(faults) - MOST_LISTED:,} more, in the error column."] * (len(faults) > MOST_LISTED)
    for line in [*faults[:MOST_LISTED], *more, *answers.notes]:
        terminal.print_note(printable(line))
