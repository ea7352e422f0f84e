"""`locans fit guide`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from locans.cli import options as shared
from locans.cli.terminal import loading, out, progress_bar
from locans.settings import MPNET, RERANKER, Settings


def guide(
    data: Annotated[list[Path], Argument(help="Folders of manuals with labelled questions.")],
    folder: Annotated[Path, Option("--out", help="Where to write the weights, for --weights.")] = Path(
        "weights"
    ),
    encoder: Annotated[str, Option(help="A sentence encoder.", rich_help_panel=shared.MODELS)] = MPNET,
    reranker: Annotated[str, Option(help="A cross-encoder.", rich_help_panel=shared.MODELS)] = RERANKER,
    device: shared.Device = None,
    precision: shared.Precision = None,
) -> None:
    """Fit how the Guide reads sentences and finds sections, and measure it with each manual left out."""
    with progress_bar() as progress:
        progress("Loading the models", 0.0)
        with loading():
            from locans.training.fitting.guide.run import fit_guide

        settings = Settings(retriever=encoder, reranker=reranker, device=device, precision=precision)
        lines = fit_guide(data, folder, settings, progress)
    out.print("\n".join(lines), soft_wrap=True)
