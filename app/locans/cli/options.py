"""Options that several subcommands take."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from typing import Annotated, Any

from typer import Option

from locans.settings import Settings

MODELS = "Models"

AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
Checkpoint = Annotated[
    str | None,
    Option(help="Use the paper's network: a folder, a hub id or a shipped name.", rich_help_panel=MODELS),
]
Locator = Annotated[str, Option(help="A SigLIP2 model: hub name or folder.", rich_help_panel=MODELS)]
Answerer = Annotated[
    str,
    Option(help="A vision-language model: hub name, folder, or name on a server.", rich_help_panel=MODELS),
]
AnswererUrl = Annotated[
    str | None,
    Option(
        help="Send frames to this OpenAI-compatible server, as http://HOST/v1. Its key is $LOCANS_API_KEY.",
        rich_help_panel=MODELS,
    ),
]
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

SETTINGS = {
    "locator": Locator,
    "answerer": Answerer,
    "answerer_url": AnswererUrl,
    "device": Device,
    "precision": Precision,
    "frames": Frames,
    "weights": Weights,
}


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Turn a command's `settings` parameter into an option for each setting that it does not take itself."""
    own = signature(command).parameters
    added = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=getattr(Settings, name), annotation=option)
        for name, option in SETTINGS.items()
        if name not in own
    ]

    @wraps(command)
    def run(**given: Any) -> None:
        settings = Settings(**{option.name: given.pop(option.name) for option in added})
        command(**given, settings=settings)

    parameters = [*(parameter for name, parameter in own.items() if name != "settings"), *added]
    vars(run)["__signature__"] = signature(command).replace(parameters=parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
