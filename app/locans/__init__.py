"""Answer a question about a video, and show where in the video the answer came from."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from locans.errors import InputError, LocansError
from locans.spans import Span

if TYPE_CHECKING:
    from locans.ask.pipeline import Pipeline
    from locans.ask.result import Result
    from locans.guide.guide import Guide
    from locans.settings import Settings

__version__ = "0.2.0"
__all__ = ["Guide", "InputError", "LocansError", "Pipeline", "Result", "Settings", "Span"]

# Imported on first use, so that `locans --help` does not wait for torch.
_LAZY = {
    "Guide": "locans.guide.guide",
    "Pipeline": "locans.ask.pipeline",
    "Result": "locans.ask.result",
    "Settings": "locans.settings",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'locans' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
