"""Users' files: that they exist, what identifies them, their text, and writing one safely."""

import csv
import hashlib
import io
import json
import os
import re
from pathlib import Path
from typing import Any

from bs4 import UnicodeDammit

from locans.errors import InputError, LocansError

STRAY_NULLS = 0.05  # of the characters; more mean a file that is no text, or UTF-16 without its mark
DELIMITERS = ",;\t"

_NOT_WESTERN = re.compile(r"(?:([^\x00-\x7f])(?!\1)){6}")  # Cyrillic or Chinese, read as Windows-1252


def existing(path: str | Path) -> Path:
    """The absolute path of a file that has something in it."""
    path = Path(path).expanduser().absolute()
    if path.is_dir():
        raise InputError(f"{path.name} is a folder, not a file.")
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    if not path.stat().st_size:
        raise InputError(f"{path.name} is empty.")
    return path


def digest(path: Path) -> str:
    """Identifies a file by its content, whatever its name."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_text(path: str | Path) -> str:
    """UTF-8 if it is valid as that, UTF-16 if it has the mark, and otherwise Windows-1252."""
    path = existing(path)
    read = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"])
    text = read.unicode_markup or ""
    nulls, guessed = text.rstrip("\0").count("\0"), "utf" not in str(read.original_encoding)
    if nulls > STRAY_NULLS * len(text) or (guessed and (nulls or _NOT_WESTERN.search(text))):
        raise InputError(f"{path.name} cannot be read as text: save it as UTF-8.")
    return text


def read_json(path: str | Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{Path(path).name}, line {error.lineno}, is not valid JSON: {error.msg}.") from None


def read_rows(path: str | Path, delimiter: str | None = None) -> list[tuple[int, list[str]]]:
    """A table's rows that are not blank, as (line number, trimmed cells)."""
    text = read_text(path)
    reader = csv.reader(
        io.StringIO(text, newline=None),
        delimiter=delimiter or _delimiter(text),
        skipinitialspace=True,
        strict=True,
    )
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise InputError(f"{Path(path).name}, line {reader.line_num}, is not valid CSV: {error}.") from None
    return [(line, cells) for line, cells in rows if any(cells)]


def write_atomically(path: Path, content: bytes) -> None:
    """After a kill or a full disk, `path` holds all of its old content or all of the new."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise LocansError(f"{path} cannot be written: {error.strerror}.") from error
    finally:
        partial.unlink(missing_ok=True)


def _delimiter(text: str) -> str:
    """The one that stands most often on a typical line."""
    lines = [line for line in text[:65536].splitlines() if line.strip()] or [""]
    return max(DELIMITERS, key=lambda mark: sorted(line.count(mark) for line in lines)[(len(lines) - 1) // 2])
