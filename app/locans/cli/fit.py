"""`locans fit`"""

import typer

from locans.cli import fit_ask

app = typer.Typer(help="Fit the small models on labelled data.", no_args_is_help=True)
for command in (fit_ask.wording, fit_ask.locator, fit_ask.answers):
    app.command()(command)
