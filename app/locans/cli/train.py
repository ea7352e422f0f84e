"""`locans train`"""

import typer

from locans.cli.training.aqtc import aqtc
from locans.cli.training.locans import locans

app = typer.Typer(no_args_is_help=True)
app.command()(locans)
app.command()(aqtc)


@app.callback()
def train() -> None:
    """Train one of the papers' networks."""
