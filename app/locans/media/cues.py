"""Timed text in its many formats, as cues in order of time: no markup, and each word once.

Users' text is read here, so each pattern must take time in proportion to its input.
"""

import html
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

import pysubs2

from locans.errors import InputError
from locans.spans import Span
from locans.text.tidy import printable

USUAL_CUE = 4.0  # seconds, for a cue that states no end, or one before its start
ROLLING_ROWS = 4  # the most that roll-up captions show at once
ROLLING_SHARE = 0.25  # of cues that begin with the one before, from which captions count as rolling
TOUCHING = 0.5  # seconds between two cues, within which the screen was not cleared

Cue = tuple[str, Span]

_CLOCK = r"\d{1,3}(?::\d\d?){1,2}(?:[.,:]\d{1,9})?"
_ARROW = re.compile(rf"(?:\d+\s+)?(-?{_CLOCK})\s*+[-–—]++\s*>\s*(-?{_CLOCK})?.*")  # SRT and WebVTT
_COMMA = re.compile(r"(\d{1,2}:\d\d:\d\d\.\d{1,3}),(\d{1,2}:\d\d:\d\d\.\d{1,3})")  # SBV and SubViewer
_TIMED = re.compile(rf"[\[(]?({_CLOCK})\s*+(?:[-–—~]++|to)\s*({_CLOCK})[\])]?[\s:,;]*+(.*)")
_PRECISE = re.compile(r"[.,]|:\d+:")  # a time with hours or a fraction, as programs write them
_VTT_BLOCK = re.compile(r"(?:NOTE|STYLE|REGION|WEBVTT)\b")

_TAG = re.compile(r"<(/?)([A-Za-z][\w:]*+)([^<>\n]*+)>|<\d++:[\d:.]++>")
_STYLES = {"b", "c", "em", "font", "i", "lang", "rt", "ruby", "s", "span", "strong", "u", "v"}
_BREAK = re.compile(r"<br ?/?>|\[br\]|\\N", re.IGNORECASE)
_OVERRIDE = re.compile(r"\{(?:\\|[yY]:)[^{}]*+\}")
_ENTITY = re.compile(r"&#?\w{1,32};")

_BY_LIBRARY = {
    "ass": re.compile(r"^Dialogue: ?[\w=]+,\d+:\d\d:\d\d", re.MULTILINE),
    "ttml": re.compile(r"\A<.{0,2000}?http://www\.w3\.org/ns/ttml", re.DOTALL),
}
_NOT_READ = {
    "rich text": r"\{\\rtf",
    "MicroDVD subtitles": r"\{\d+\}\{\d*\}",
    "MPL2 subtitles": r"\[\d+\]\[\d*\]",
    "SAMI subtitles": r"(?i)<sami>",
    "Scenarist captions": r"Scenarist_SCC",
}


def parse_cues(text: str, name: str) -> list[Cue] | None:
    """The cues of SRT, WebVTT, SBV, ASS, TTML or rows that begin with a span. None for any other text."""
    rows = [row.strip() for row in text.strip().splitlines()]
    text = "\n".join(rows)
    for kind, opening in _NOT_READ.items():
        if re.match(opening, text):
            raise InputError(f"{name} is {kind}: save it as SRT, plain text or PDF.")
    for kind, sign in _BY_LIBRARY.items():
        if sign.search(text):
            return cleaned(_events(text, kind, name))
    for timing in (_ARROW, _COMMA):
        if any(map(timing.fullmatch, rows)):
            return cleaned(_blocks(rows, timing))
    return _timed_rows(rows)


def cleaned(cues: Iterable[Cue]) -> list[Cue]:
    """Cues as a file holds them, made fit to read. A faulty time never costs a cue its words."""
    plain = dict.fromkeys((_plain(text), span) for text, span in cues)  # ASS draws a cue once for each layer
    return _unrolled(_forwards(sorted((cue for cue in plain if cue[0]), key=lambda cue: cue[1].start)))


def from_ass(text: str) -> str:
    """An ASS event's text without its overrides, comments and drawings."""
    kept, drawing = [], False
    for n, part in enumerate(re.split(r"(\{[^{}]*+\})", text)):
        if n % 2 and (scales := re.findall(r"\\p(\d)", part)):
            drawing = scales[-1] != "0"
        elif not n % 2 and not drawing:
            kept.append(part)
    return "".join(kept)


def _events(text: str, kind: str, name: str) -> list[Cue]:
    if kind == "ass":  # styles and fonts hold no words, and a fault in them should not matter
        text = "\n".join(row for row in text.splitlines() if _BY_LIBRARY[kind].match(row))
        text = text.replace("Marked=", "")
    try:
        events = pysubs2.SSAFile.from_string(text, format_=kind)
    except (ValueError, SyntaxError, NotImplementedError, RecursionError):
        raise InputError(f"{name} is {kind.upper()} that cannot be read: save it as SRT.") from None
    return [(from_ass(event.text), Span(event.start / 1000, event.end / 1000)) for event in events]


def _blocks(rows: list[str], timing: re.Pattern[str]) -> Iterator[Cue]:
    """What follows each row of times. pysubs2 would drop `<Start>` and a last row that is a number."""
    vtt = rows[0].startswith("WEBVTT")
    starts = [(n, match) for n, row in enumerate(rows) if (match := timing.fullmatch(row))]
    numbered = any(n and rows[n - 1].isdigit() for n, _ in starts[:1])
    for (first, times), after in zip(starts, [*(n for n, _ in starts[1:]), len(rows)], strict=True):
        body = rows[first + 1 : after]
        if after < len(rows) and body:
            alone = len(body) > 1 and not body[-2]
            if (alone and vtt) or (body[-1].isdigit() and (alone or numbered)):
                body.pop()  # the next cue's name or number
        paragraphs = [part.strip() for part in "\n".join(body).split("\n\n")]
        said = paragraphs[:1] + [part for part in paragraphs[1:] if not (vtt and _VTT_BLOCK.match(part))]
        yield "\n".join(said), Span(_seconds(times[1]), _seconds(times[2] or times[1]))


def _timed_rows(rows: list[str]) -> list[Cue] | None:
    """Rows such as `0:01-0:04 text`. A row without times ends an open sentence, or else fills the gap."""
    times = [_TIMED.fullmatch(row) for row in rows]
    timed = [match for match in times if match]
    precise = sum(bool(_PRECISE.search(match[1])) for match in timed)
    if not timed or not (2 * len(timed) >= sum(map(bool, rows)) or times[0] or precise > 1):
        return None  # a manual that mentions times
    spans = [Span(_seconds(match[1]), _seconds(match[2])) for match in timed]
    cues: list[tuple[list[str], Span]] = []
    passed, is_open = 0, False
    for row, match in zip(rows, times, strict=True):
        if match:
            cues.append((match[3].split(), spans[passed]))
            passed += 1
        elif is_open:
            cues[-1][0].extend(row.split())
        elif row:
            cues.append((row.split(), _gap(spans, passed)))
        is_open = bool(row) and row[-1] not in ".!?。"
    return _forwards([(" ".join(words), span) for words, span in cues if words])


def _gap(spans: list[Span], passed: int) -> Span:
    """The time between the timed rows around a row, or its neighbour's where they leave none."""
    gap = Span(spans[passed - 1].end if passed else 0.0, spans[min(passed, len(spans) - 1)].start)
    return gap if gap.length > 0 else spans[max(passed - 1, 0)]


def _seconds(clock: str) -> float:
    """Leniently, as players read it: 61 seconds carry, and a time before the start is 0."""
    if clock.count(":") == 3:
        clock = ".".join(clock.rsplit(":", 1))
    fields = reversed(clock.replace(",", ".").split(":"))
    seconds = sum(float(field) * 60**power for power, field in enumerate(fields))
    return 0.0 if clock.startswith("-") else round(seconds, 3)


def _forwards(cues: list[Cue]) -> list[Cue]:
    """A cue that does not end after it starts lasts until the next one, or the usual time."""
    mended, following = [], 0.0
    for text, (start, end) in reversed(cues):
        if end <= start:
            end = min(start + USUAL_CUE, following) if following > start else start + USUAL_CUE
        mended.append((text, Span(start, end)))
        following = start
    return mended[::-1]


def _plain(text: str) -> str:
    """Without markup. `<Start>` and `<B>` are buttons, unless something closes them."""
    text = _OVERRIDE.sub("", _BREAK.sub("\n", text)).replace("\\h", " ")
    closed = {tag[2].lower() for tag in _TAG.finditer(text) if tag[1]}

    def kept(tag: re.Match[str]) -> str:
        markup = not tag[2] or tag[2] in _STYLES or tag[2].lower() in closed or "=" in tag[3]
        return "" if markup else tag[0]

    text = printable(_ENTITY.sub(lambda entity: html.unescape(entity[0]), _TAG.sub(kept, text)))
    return "\n".join(" ".join(row.split()) for row in text.splitlines() if row.strip())


def _unrolled(cues: list[Cue]) -> list[Cue]:
    """Roll-up captions show a row several times, or build it word by word. Each word is kept once."""
    repeats = [_repeated(before, text) for (before, _), (text, _) in pairwise(cues)]
    growing = sum(0 < repeat < len(text) for repeat, (text, _) in zip(repeats, cues[1:], strict=True))
    if not growing or growing < ROLLING_SHARE * len(repeats):
        return [(text.replace("\n", " "), span) for text, span in cues]
    fresh = cues[:1]
    for repeat, ((_, earlier), (text, span)) in zip(repeats, pairwise(cues), strict=True):
        new = text[repeat:]
        if new.startswith(" "):  # the row goes on
            fresh[-1] = (fresh[-1][0] + new, Span(fresh[-1][1].start, span.end))
        elif new or span.start - earlier.end > TOUCHING:
            fresh.append((new or text, span))
    return [(" ".join(text.split()), span) for text, span in fresh]


def _repeated(before: str, text: str) -> int:
    """How many characters at the start of `text` are the last rows of the cue before."""
    rows = before.split("\n")[-ROLLING_ROWS:]
    for first in range(len(rows)):
        shown = "\n".join(rows[first:])
        if text.startswith(shown) and text[len(shown) : len(shown) + 1] in " \n":
            return len(shown)
    return 0
