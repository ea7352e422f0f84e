"""`locans serve`, which is also `python app.py`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from locans.cli import options as shared
from locans.cli.terminal import exiting_on_bad_input, loading
from locans.settings import Settings

if TYPE_CHECKING:
    from locans.ui.page import Page


@dataclass(frozen=True)
class Site:
    """The page, built but not yet served."""

    demo: "Page"
    host: str | None
    port: int | None

    def launch(self) -> None:
        from locans.ui.serving.server import launch

        with exiting_on_bad_input():
            launch(self.demo, self.host, self.port)


def serve(
    context: Context,
    host: Annotated[str | None, Option(help="By default 127.0.0.1, or every address on a Space.")] = None,
    port: Annotated[
        int | None, Option(help="By default, the first free one from 7860.", min=1, max=65535)
    ] = None,
    dataset: Annotated[Path | None, Option(help="Browse a data set that `locans evaluate` reads.")] = None,
    split: Annotated[str | None, Option(help="The data set's split.")] = None,
    predictions: Annotated[
        Path | None, Option(help="The folder that `locans evaluate` wrote for it.")
    ] = None,
    compare: Annotated[Path | None, Option(help="A second such folder: browse where they disagree.")] = None,
    checkpoint: shared.Checkpoint = None,
    locator: shared.Locator = Settings.locator,
    answerer: shared.Answerer = Settings.answerer,
    device: shared.Device = None,
    precision: shared.Precision = None,
    frames: shared.Frames = None,
) -> None:
    """Open the Ask and Guide pages."""
    settings = Settings(locator, answerer, device=device, precision=precision, frames=frames)
    with loading():
        from locans.ui.page import build

        site = Site(build(settings, checkpoint, dataset, split, predictions, compare), host, port)
    (context.obj or Site.launch)(site)
