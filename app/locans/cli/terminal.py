"""What the subcommands print: results on standard output, progress on standard error."""

import gc
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bars

from locans.errors import LocansError
from locans.progress import Progress

out = Console(markup=False, emoji=False, highlight=False)  # users' text stays text
err = Console(markup=False, emoji=False, highlight=False, stderr=True)


def print_json(value: dict[str, Any]) -> None:
    print(json.dumps(value))


def print_note(sentence: str) -> None:
    err.print(sentence, soft_wrap=True)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal, and a line for each stage in a log."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Bars(
        *columns, console=err, transient=True, redirect_stdout=False, disable=not err.is_terminal
    ) as bars:
        task = bars.add_task("", total=1)

        def show(stage: str, fraction: float) -> None:
            if not err.is_terminal and stage != bars.tasks[0].description:
                err.print(stage)
            bars.update(task, description=stage, completed=fraction)

        yield show


@contextmanager
def loading() -> Iterator[None]:
    """Imports and models make millions of objects that last until exit. Hide them from the collector."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def exiting_on_bad_input() -> Iterator[None]:
    """End on bad input with its message and status 2, and no traceback."""
    try:
        yield
    except (LocansError, OSError) as error:
        print(error, file=sys.stderr)
        sys.exit(2)
