"""How long work reports on itself."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Called with a stage's name and the fraction of it that is done. Raise from it to cancel the work."""


def silent(stage: str, fraction: float) -> None:
    """The progress callback that shows nothing."""
