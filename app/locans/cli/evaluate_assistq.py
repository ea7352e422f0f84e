"""What `locans evaluate` prints for a folder in AssistQ's layout."""

from dataclasses import asdict

from rich.table import Column, Table

from locans.cli import terminal
from locans.evaluation.assistq import metrics
from locans.evaluation.assistq.run import AssistqEvaluation


def print_evaluation(evaluation: AssistqEvaluation, as_json: bool) -> None:
    if as_json:
        terminal.print_json(asdict(evaluation))
    else:
        print_report(evaluation.metrics, f"AssistQ steps, scored by {evaluation.engine}")
    for note in [*evaluation.notes, f"The submission file is {evaluation.submission}"]:
        terminal.print_note(note)


def print_report(results: metrics.Report, title: str) -> None:
    if results:
        (corner, *headings), *rows = metrics.table(results)
        caption = "MRR is the mean of 1 / rank, and the challenge's of candidates / rank."
        columns = (Column(heading.replace(" ", "\n"), justify="right") for heading in headings)
        table = Table(Column(corner, no_wrap=True), *columns, title=title, caption=caption, box=None)
        for row in rows:
            table.add_row(*row)
        terminal.out.print(table)
