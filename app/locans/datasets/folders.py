"""What the readers share: finding a data set's files, and checking the fields of its JSON."""

import math
from pathlib import Path
from typing import Any

from locans.errors import InputError
from locans.media.files import read_json
from locans.spans import Span

VIDEO_SUFFIXES = (
    ".3gp .avi .flv .gif .h264 .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .ogv .ts .webm .wmv".split()
)
VIDEO_MAP = "map_vid_vidorID.json"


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

    def video_files(self) -> list[Path]:
        """Every video in the folder and below it, in order. There must be one."""
        paths = sorted(path for group in self.named.values() for path in group if _is_video(path))
        if not paths:
            raise InputError(f"{self.path} has no videos.")
        return paths


def _is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES and not path.name.startswith(".") and not path.is_dir()


def files_by_name(folder: Path) -> dict[str, list[Path]]:
    """Files by lower-case name. Links are followed one level deep: videos are often kept elsewhere."""
    roots = [folder, *(child for child in folder.iterdir() if child.is_symlink() and child.is_dir())]
    named: dict[str, list[Path]] = {}
    for path in sorted({path for root in roots for path in root.rglob("*.*")}):
        named.setdefault(path.name.lower(), []).append(path)
    return named


def find_videos(named: dict[str, list[Path]]) -> dict[str, Path]:
    """Videos by id, in any subfolder. The official map gives the ids of those with other names."""
    paths = [path for group in named.values() for path in group if _is_video(path)]
    videos = {path.stem: path for path in paths}
    for table in named.get(VIDEO_MAP.lower(), []):
        by_place = {f"{path.parent.name}/{path.stem}": path for path in paths}
        mapping = read_json(table)
        if not isinstance(mapping, dict):
            raise InputError(f"{table.name} must map each video's id to its place.")
        videos |= {key: by_place[str(place)] for key, place in mapping.items() if str(place) in by_place}
    return videos


def spans_of(pairs: Any, place: str) -> tuple[Span, ...]:
    """Annotated boundaries. As published, some run backwards, and some start before 0 or end after the
    video. The official metrics leave the ends where they are, and so do we."""
    try:
        spans = tuple(Span(*sorted(map(float, pair))) for pair in pairs if not isinstance(pair, str))
        if len(spans) == len(pairs) and all(math.isfinite(span.length) for span in spans):
            return spans
    except (TypeError, ValueError):
        pass
    raise InputError(f"{place} must give each boundary as a start and an end, in seconds.")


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
