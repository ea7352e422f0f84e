"""The `locans` command. Each subcommand imports its heavy modules only when it runs."""

import sys

import typer

from locans.errors import LocansError

app = typer.Typer(
    help="Answer a question about a video, and show where the answer came from.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)


def main() -> None:
    try:
        app()
    except (LocansError, OSError) as error:
        print(error, file=sys.stderr)
        sys.exit(2)
