"""`locans fit wording`, `locans fit locator` and `locans fit answers`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from rich.table import Table
from typer import Argument, Option

from locans.cli import options as shared
from locans.cli.terminal import out as console
from locans.cli.terminal import progress_bar
from locans.settings import Settings

Out = Annotated[Path, Option(help="The folder to write the weights in. Use them with --weights.")]
Videos = Annotated[Path | None, Option(help="Where else to look for the videos of a questions.jsonl.")]


def wording(
    out: Out,
    encoder: Annotated[str, Option(help="A sentence encoder: hub name or folder.")] = Settings.encoder,
) -> None:
    """Fit the models that tell a question's kind and its words' roles."""
    from locans.training.fitting.wording import fit_wording

    _print(
        "Right on one voice's questions, when fitted on the other's",
        fit_wording(Settings(encoder=encoder), out),
    )


def locator(
    folders: Annotated[list[Path], Argument(help="Data sets with marked spans, or with a questions.jsonl.")],
    out: Out,
    videos: Videos = None,
    locator: shared.Locator = Settings.locator,
    device: shared.Device = None,
    precision: shared.Precision = None,
) -> None:
    """Fit the weights that score spans, and find every match."""
    from locans.training.fitting.locator import fit_locator

    with progress_bar() as progress:
        figures = fit_locator(
            folders, videos, Settings(locator, device=device, precision=precision), out, progress
        )
    _print("Cross-validated by video", figures)


@shared.with_settings
def answers(
    folders: Annotated[
        list[Path], Argument(help="Folders with a questions.jsonl, or multiple-choice data sets.")
    ],
    out: Out,
    videos: Videos = None,
    *,
    settings: Settings,
) -> None:
    """Fit the chances that a thing is there, that a quotation answers, and that an answer is right."""
    from locans.training.fitting.answers import fit_answers

    with progress_bar() as progress:
        figures = fit_answers(folders, videos, settings, out, progress)
    _print("Cross-validated by video", figures)


def _print(title: str, figures: Mapping[str, Mapping[str, float]]) -> None:
    columns = list(dict.fromkeys(name for row in figures.values() for name in row))
    table = Table("", *columns, title=f"{title}, in percent")
    for label, row in figures.items():
        table.add_row(
            label, *(f"{row[name]:.{0 if name == 'n' else 1}f}" if name in row else "" for name in columns)
        )
    console.print(table)
