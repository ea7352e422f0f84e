"""`locans train`"""

import typer

from locans.cli.train_aqtc import aqtc
from locans.cli.train_locans import locans

app = typer.Typer(no_args_is_help=True)
app.command()(locans)
app.command()(aqtc)


@app.callback()
def train() -> None:
    """Train one of the papers' networks."""
