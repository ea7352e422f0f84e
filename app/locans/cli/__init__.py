"""The `locans` command. Each subcommand imports its heavy modules only when it runs."""

import io
import os
import sys
from typing import Annotated

import typer

from locans import __version__
from locans.cli import fit, train
from locans.cli.ask import ask
from locans.cli.batch import batch
from locans.cli.compare import compare
from locans.cli.evaluate import evaluate
from locans.cli.features import features
from locans.cli.guide import guide
from locans.cli.serve import Site, serve
from locans.cli.terminal import exiting_on_bad_input

app = typer.Typer(
    help="Answer a question about a video, and show where the answer came from.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
for command in (ask, batch, guide, serve, evaluate, compare, features):
    app.command()(command)
app.add_typer(train.app, name="train")
app.add_typer(fit.app, name="fit")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"locans {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def wait_without_spinning() -> None:
    """PyTorch's threads otherwise spin for milliseconds while they wait for one another. Beside one busy
    program, that makes an answer many times slower. The variable is read when PyTorch is imported.
    """
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", "10000")


def main() -> None:
    wait_without_spinning()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot hold every script
        sys.stdout.reconfigure(errors="backslashreplace")
    with exiting_on_bad_input():
        app(prog_name="locans")


def site_from(arguments: list[str]) -> Site:
    """What `locans serve` would launch with these arguments."""
    wait_without_spinning()
    sites: list[Site] = []
    try:
        with exiting_on_bad_input():
            app(["serve", *arguments], prog_name="locans", obj=sites.append)
    except SystemExit:  # how typer always ends
        if not sites:
            raise
    return sites[0]
