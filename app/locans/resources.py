"""The folders that ship with the code."""

from pathlib import Path
from typing import Literal

PACKAGE = Path(__file__).resolve().parent


def shipped(name: Literal["assets", "checkpoints"]) -> Path:
    """A wheel holds these folders inside the package, and a clone at its root."""
    return PACKAGE / name if (PACKAGE / name).is_dir() else PACKAGE.parents[1] / name
