"""`locans compare`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich.table import Column, Table
from typer import Argument, Option

from locans.cli import terminal
from locans.cli.evaluate import about_intervals, metric_title
from locans.cli.options import AsJson

if TYPE_CHECKING:
    from locans.evaluation.comparison import Comparison

BY_TYPE = ("accuracy", "mIoU")  # the metrics that are printed for each question type; --json has all


def compare(
    first: Annotated[
        Path, Argument(help="A folder of predictions, from `locans evaluate` or `locans batch`.")
    ],
    second: Annotated[Path, Argument(help="Another, on the same questions.")],
    dataset: Annotated[
        Path | None, Option(help="The data set. By default, the one that the runs name.")
    ] = None,
    split: Annotated[str | None, Option(help="Its split. By default, the one that the runs name.")] = None,
    as_json: AsJson = False,
) -> None:
    """Give the paired differences between two runs, with intervals, by question type."""
    from locans.evaluation.comparison import compare_runs

    comparison = compare_runs(first, second, dataset, split)
    if as_json:
        terminal.print_json({"first": str(first), "second": str(second), **comparison.to_dict()})
        return
    terminal.out.print(f"A is {first}, and B is {second}.", soft_wrap=True)
    if comparison.metrics:
        terminal.out.print(_table(comparison))
    given = {"--dataset": dataset, "--split": split, "--predictions": first, "--compare": second}
    browse = shlex.join(str(word) for pair in given.items() if pair[1] for word in pair)
    for line in [*_summary(comparison), f"To step through those: locans serve {browse}"]:
        terminal.out.print(line, soft_wrap=True)


def _table(comparison: "Comparison") -> Table:
    numbers = (Column(name, justify="right") for name in ("n", "A", "B", "B − A (95% interval)"))
    table = Table("In percent", *numbers, "", caption="* The interval leaves out zero.", box=None)
    for metric, changes in comparison.metrics.items():
        *types, (_, overall) = changes.items()
        rows = [(f"  {name}", change) for name, change in types if metric in BY_TYPE]
        for name, change in [(metric_title(metric), overall), *rows]:
            gap = change.difference
            table.add_row(
                name, str(gap.n), f"{change.first:.1f}", f"{change.second:.1f}", str(gap), "*" * gap.clear
            )
    return table


def _summary(comparison: "Comparison") -> list[str]:
    lines = [about_intervals(comparison.videos)] if comparison.metrics else []
    if comparison.left_out:
        lines.append(f"Questions that only one run answered are left out: {comparison.left_out:,}.")
    answers, spans = len(comparison.different_answers), len(comparison.different_spans)
    return [
        *lines,
        f"Answers differ on {answers:,} of {comparison.questions:,} questions, and spans on {spans:,}.",
    ]
