"""`locans serve`, which is also `python app.py`."""

from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from locans.cli import options as shared
from locans.cli.terminal import exiting_on_bad_input, loading
from locans.errors import InputError
from locans.settings import Settings

if TYPE_CHECKING:
    from locans.ui.page import Page

LOCAL = "local"  # in place of a URL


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


@shared.with_settings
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
    answerer: Annotated[
        list[str] | None,
        Option(
            help="A vision-language model. Name several, and visitors choose.", rich_help_panel=shared.MODELS
        ),
    ] = None,
    answerer_url: Annotated[
        list[str] | None,
        Option(
            help=f"For each answerer in turn, its server as http://HOST/v1, or `{LOCAL}`.",
            rich_help_panel=shared.MODELS,
        ),
    ] = None,
    *,
    settings: Settings,
) -> None:
    """Open the Ask and Guide pages."""
    answerers = _answerers(settings, answerer or [settings.answerer], answerer_url or [])
    with loading():
        from locans.ui.page import build

        page = build(answerers[0], checkpoint, dataset, split, predictions, compare, answerers)
    (context.obj or Site.launch)(Site(page, host, port))


def _answerers(settings: Settings, names: list[str], urls: list[str]) -> list[Settings]:
    """Which frames leave this machine is never guessed."""
    if urls and len(urls) != len(names):
        raise InputError(
            f"Give one --answerer-url for each --answerer, in the same order: `{LOCAL}` if it runs here."
        )
    each = (
        replace(settings, answerer=name, answerer_url=None if url == LOCAL else url)
        for name, url in zip_longest(names, urls)
    )
    return list({one.answerer_name: one for one in each}.values())
