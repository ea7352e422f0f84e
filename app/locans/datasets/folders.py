"""What the readers share: finding a data set's files, and checking the fields of its JSON."""

from pathlib import Path
from typing import Any

from locans.datasets.nextqa import files_by_name, find_videos
from locans.errors import InputError


class Folder:
    """Files are found by name, in any letter case and any subfolder."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        if not self.path.is_dir():
            raise InputError(f"There is no folder {self.path}.")
        self.named = files_by_name(self.path)

    def has(self, name: str) -> bool:
        return name.lower() in self.named

    def file(self, name: str) -> Path:
        paths = self.named.get(name.lower(), [])
        if len(paths) != 1:
            raise InputError(f"{self.path} has {'more than one' if paths else 'no'} {name}.")
        return paths[0]

    def videos(self) -> dict[str, Path]:
        return find_videos(self.named)


def fields(entry: Any, names: tuple[str, ...], place: str) -> list[str]:
    """The named fields of a JSON object, as text. Each must be a number, or text that is not blank."""
    values = [entry.get(name) if isinstance(entry, dict) else None for name in names]
    for name, value in zip(names, values, strict=True):
        if type(value) not in (str, int) or not str(value).strip():
            raise InputError(f"{place} has no usable {name}.")
    return [str(value).strip() for value in values]
