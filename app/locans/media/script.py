"""Instructions as lines of text: subtitles, AssistQ's script.txt, and manuals as text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from locans import limits
from locans.errors import InputError
from locans.media import files
from locans.media.cues import parse_cues
from locans.media.pdf import is_pdf
from locans.spans import Span, clock
from locans.text.tidy import printable

BYTES_PER_CHARACTER = 4  # at most, in any encoding that is read

_ODD_SPACE = re.compile(r"[^\S\t\n ]")  # such as the no-break spaces of a word processor
_LONG_BLANK = re.compile(r"(?<=[ \t]{40})[ \t]+")  # more than any indent, and slow for later patterns
_BOX = re.compile(r"(?:[,;\t]\d{1,5}){4}")


@dataclass(frozen=True)
class Line:
    """A cue, a spoken sentence or a manual's line. A manual keeps its blank lines, and has no spans."""

    text: str
    span: Span | None = None


def read_script(path: str | Path) -> list[Line]:
    """The lines of subtitles, or of a text file. Its content tells which it is, not its name."""
    path = files.existing(path)
    if is_pdf(path):
        raise InputError(f"{path.name} is a PDF, and not subtitles or a text file.")
    limits.SCRIPT.check(path.stat().st_size / BYTES_PER_CHARACTER, path.name)
    return parse_script(files.read_text(path), path.name)


def parse_script(text: str, name: str = "The script") -> list[Line]:
    limits.SCRIPT.check(len(text), name)
    text = "\n".join(row.rstrip() for row in map(printable, text.splitlines()))
    text = _LONG_BLANK.sub("", _ODD_SPACE.sub(" ", text))
    if (cues := parse_cues(text, name)) is not None:
        return _filled([Line(*cue) for cue in cues], name)
    rows = [row for row in text.splitlines() if row.strip()]
    if len(rows) > 1 and all(_BOX.search(row) for row in rows[1:]):
        raise InputError(f"{name} is a table of buttons, and not a manual or subtitles.")
    return _manual(text, name)


def format_script(lines: Iterable[Line]) -> str:
    """Text for a user to correct, which `parse_script` reads back."""
    return "\n".join(
        f"{clock(line.span.start)}-{clock(line.span.end)} {line.text}" if line.span else line.text
        for line in lines
    )


def _manual(text: str, name: str) -> list[Line]:
    return _filled([Line(printable(row)) for row in text.strip("\n").splitlines()], name)


def _filled(lines: list[Line], name: str) -> list[Line]:
    if not any(character.isalpha() for line in lines for character in line.text):
        raise InputError(f"{name} has no words in it.")
    return lines
