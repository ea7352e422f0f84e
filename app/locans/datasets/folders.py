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
    """The named fields of a JSON object, as text. Each must be a whole number, or text that is not blank."""
    texts = [optional_field(entry, name) for name in names]
    if not all(texts):
        raise InputError(f"{place} has no usable {names[texts.index('')]}.")
    return texts


def optional_field(entry: Any, name: str) -> str:
    value = entry.get(name) if isinstance(entry, dict) else None
    if type(value) is float and value.is_integer():  # a table's export writes 3 as 3.0
        value = int(value)
    return " ".join(str(value).split()) if type(value) in (str, int) else ""
