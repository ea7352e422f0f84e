"""`locans fit`"""

import typer

app = typer.Typer(help="Fit the small models on labelled data.", no_args_is_help=True)
