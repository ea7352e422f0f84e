"""Options that several subcommands take."""

from typing import Annotated

from typer import Option

MODELS = "Models"

AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
Checkpoint = Annotated[
    str | None,
    Option(help="Use the paper's network: a folder, a hub id or a shipped name.", rich_help_panel=MODELS),
]
Locator = Annotated[str, Option(help="A SigLIP2 model: hub name or folder.", rich_help_panel=MODELS)]
Answerer = Annotated[str, Option(help="A SmolVLM2 model: hub name or folder.", rich_help_panel=MODELS)]
Weights = Annotated[str | None, Option(help="A folder that `locans fit` wrote.", rich_help_panel=MODELS)]
Device = Annotated[
    str | None, Option(help="cuda, mps or cpu. By default, the fastest.", rich_help_panel=MODELS)
]
Precision = Annotated[
    str | None,
    Option(help="int8, bfloat16, float16 or float32. By default, the fastest.", rich_help_panel=MODELS),
]
Frames = Annotated[
    int | None, Option(help="How many frames the answerer sees.", min=1, rich_help_panel=MODELS)
]
