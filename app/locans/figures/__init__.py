"""Matplotlib figures of results."""

from pathlib import Path

from locans.errors import InputError

FORMATS = ("png", "svg", "pdf")


def figure_format(path: str | Path) -> str:
    """The format that a file name asks for. It is cheap, so a bad name is refused before any work."""
    path = Path(path)
    if (suffix := path.suffix.lower().lstrip(".")) not in FORMATS:
        raise InputError(f"A figure's name must end in .png, .svg or .pdf, which {path.name} does not.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent} to write {path.name} in.")
    return suffix
