"""Instructions as lines of text: subtitles, AssistQ's script.txt, and manuals in text or PDF."""

import html
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import av
import pysubs2
from av.stream import Disposition
from av.subtitles.subtitle import AssSubtitle

from locans import limits
from locans.errors import InputError
from locans.media import files
from locans.media.container import open_container
from locans.media.pdf import pdf_text
from locans.media.video import VideoFile
from locans.spans import Span, clock, parse_time
from locans.text.tidy import printable

BYTES_PER_CHARACTER = 4  # at most, in any encoding that is read
USUAL_CUE = 4.0  # seconds, for a cue that states no end

_CLOCK = r"\d{1,3}(?::\d\d?){1,2}(?:[.,]\d+)?"
_TIMED = re.compile(rf"\s*[\[(]?({_CLOCK})\s*(?:[-–—~]+|to)\s*({_CLOCK})[\])]?[\s:,;]*(.*)")
_CUE = re.compile(rf"^[ \t]*{_CLOCK}[ \t]*-+>.*", re.MULTILINE)
_BOX = re.compile(r"(?:[,;\t]\d{1,5}){4}")
_VTT_NOTE = re.compile(r"\n\s*\n(?:NOTE|STYLE|REGION)\b.*?(?=\n\s*\n|\Z)", re.DOTALL)
_VTT_CUE_NAME = re.compile(r"(?<=\n\n)(?!.*-->).+\n(?=.*-->)")


@dataclass(frozen=True)
class Line:
    """A cue, a spoken sentence or a manual's line. A manual keeps its blank lines, and has no spans."""

    text: str
    span: Span | None = None


def read_script(path: str | Path) -> list[Line]:
    """The lines of an SRT, VTT, AssistQ, text or PDF file. Its content tells which it is, not its name."""
    path = files.existing(path)
    with path.open("rb") as file:
        if b"%PDF-" in file.read(1024):
            return _manual(pdf_text(path), path.name)
    limits.SCRIPT.check(path.stat().st_size / BYTES_PER_CHARACTER, path.name)
    return parse_script(files.read_text(path), path.name)


def parse_script(text: str, name: str = "The script") -> list[Line]:
    limits.SCRIPT.check(len(text), name)
    text = "\n".join(row.rstrip() for row in map(printable, text.splitlines()))
    if text.lstrip().startswith("{\\rtf"):
        raise InputError(f"{name} is rich text: save it as plain text or PDF.")
    if _CUE.search(text):
        return _subtitles(text, name)
    rows = [row for row in text.splitlines() if row.strip()]
    if len(rows) > 1 and all(_BOX.search(row) for row in rows[1:]):
        raise InputError(f"{name} is a table of buttons, and not a manual or subtitles.")
    if rows and 2 * sum(bool(_TIMED.fullmatch(row)) for row in rows) >= len(rows):
        return _timed(rows, name)
    return _manual(text, name)


def format_script(lines: Iterable[Line]) -> str:
    """Text for a user to correct, which `parse_script` reads back."""
    return "\n".join(
        f"{clock(line.span.start)}-{clock(line.span.end)} {line.text}" if line.span else line.text
        for line in lines
    )


def subtitle_track(video: VideoFile) -> list[Line]:
    """The cues of the video's own text subtitles, English first, in seconds from the first frame."""
    with open_container(video.path) as container:
        tracks = [
            s for s in container.streams.subtitles if s.codec_context and s.codec_context.codec.text_sub
        ]
        if not tracks:
            return []
        track = min(
            tracks,
            key=lambda s: (
                bool(s.disposition & Disposition.forced),
                not (s.language or "").startswith("en"),
                not s.disposition & Disposition.default,
            ),
        )
        cues, characters = [], 0
        try:
            for packet in container.demux(track):
                if not packet.size or packet.pts is None:
                    continue
                start = float(packet.pts * packet.time_base) - video.origin
                length = float((packet.duration or 0) * packet.time_base) or USUAL_CUE
                parts = [part.dialogue for part in track.decode(packet) if isinstance(part, AssSubtitle)]
                text = b" ".join(parts).decode(errors="replace")
                limits.SCRIPT.check(characters := characters + len(text), f"The text of {video.path.name}")
                cues.append((text, Span(start, start + length).within(video.whole)))
        except av.FFmpegError:
            raise InputError(f"The subtitles of {video.path.name} are damaged.") from None
    return _cues((text, span) for text, span in cues if span.length)


def _subtitles(text: str, name: str) -> list[Line]:
    # pysubs2 would take WebVTT's notes and cue names for speech, and wants times in full.
    text = _VTT_CUE_NAME.sub("", _VTT_NOTE.sub("", text))
    text = _CUE.sub(lambda cue: _full_times(cue[0], name), text)
    events = pysubs2.SSAFile.from_string(text, format_="srt")
    return _filled(_cues((e.plaintext, Span(e.start / 1000, e.end / 1000)) for e in events), name)


def _full_times(cue: str, name: str) -> str:
    times = [parse_time(time) for time in re.findall(_CLOCK, cue)[:2]]
    if len(times) < 2 or times[1] < times[0]:
        raise InputError(f"{name} has a cue that does not end after it starts: {cue.strip()[:60]!r}.")
    return " --> ".join(pysubs2.time.ms_to_str(round(1000 * time), fractions=True) for time in times)


def _cues(cues: Iterable[tuple[str, Span]]) -> list[Line]:
    """In order of time and without markup. Rolling captions repeat their last row, which is kept once."""
    lines: list[Line] = []
    last = Line("")
    for text, span in sorted(cues, key=lambda cue: cue[1].start):
        plain = printable(html.unescape(re.sub(r"<[\d:.]+>", "", text)))
        rows = [" ".join(row.split()) for row in plain.splitlines() if row.strip()]
        rolled = rows and last.span and rows[0] == last.text and span.start <= last.span.end
        if fresh := " ".join(rows[1:] if rolled else rows):
            lines.append(Line(fresh, span))
        if rows:
            last = Line(rows[-1], span)
    return lines


def _timed(rows: list[str], name: str) -> list[Line]:
    """A row without times continues the one before it."""
    lines: list[Line] = []
    for row in rows:
        if match := _TIMED.fullmatch(row):
            span = Span(parse_time(match[1]), parse_time(match[2]))
            if span.length < 0:
                raise InputError(f"{name} has a line that ends before it starts: {row.strip()[:60]!r}.")
            lines.append(Line(" ".join(match[3].split()), span))
        elif lines:
            lines[-1] = Line(" ".join([*lines[-1].text.split(), *row.split()]), lines[-1].span)
    return _filled([line for line in lines if line.text], name)


def _manual(text: str, name: str) -> list[Line]:
    return _filled([Line(printable(row)) for row in text.strip("\n").splitlines()], name)


def _filled(lines: list[Line], name: str) -> list[Line]:
    if not any(character.isalpha() for line in lines for character in line.text):
        raise InputError(f"{name} has no words in it.")
    return lines
