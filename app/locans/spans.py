"""Stretches of a video in seconds: the paper's proposals, their overlap, and how people type them."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from locans.errors import InputError

Scales = tuple[int, ...]
"""A proposal set. Each n in it cuts the video into n equal proposals, of scale 1/n."""

PAPER_SCALES: Scales = (1, 2, 3, 4, 5)
TABLE_VI: tuple[Scales, ...] = (PAPER_SCALES, (1, 2, 3), (7, 8), (1, 2, 3, 5, 10))
MOST_LISTED = 3  # stretches that a note names
UNCLEAR = "Somebody speaks at {}, but no words could be made out."

_TIME = r"(?:\d+:){0,2}\d+(?:[.,]\d+)?"
_TO = r"(?:[-‐‑‒–—−~]+|to|\.\.)"
_END = rf"(?:\d+:){{0,2}}\d+(?:\.\d+|,\d+(?![\d:.]*\s*{_TO}))?"  # in 1-2,5-8 the comma starts another span
_UNIT = r"(?:\s*(?:seconds?|secs?|s)\b)?"
_RANGE = re.compile(rf"(?:from\s+)?({_TIME}){_UNIT}\s*{_TO}\s*({_END}){_UNIT}", re.IGNORECASE)
_BETWEEN_RANGES = re.compile(r"(?:[\s,;&()\[\]]|and)*", re.IGNORECASE)


class Span(NamedTuple):
    """Seconds from the first frame."""

    start: float
    end: float

    @property
    def length(self) -> float:
        return self.end - self.start

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2

    def holds(self, time: float) -> bool:
        return self.start <= time <= self.end

    def overlap(self, other: "Span") -> float:
        return max(0.0, min(self.end, other.end) - max(self.start, other.start))

    def within(self, outer: "Span") -> "Span":
        """This span with both ends moved inside `outer`."""
        return Span(*(min(max(time, outer.start), outer.end) for time in self))

    def split(self, parts: int) -> list["Span"]:
        edges = [self.start + self.length * i / parts for i in range(parts)] + [self.end]
        return [Span(edges[i], edges[i + 1]) for i in range(parts)]

    def __str__(self) -> str:
        return f"{clock(self.start)}–{clock(self.end)}"


class Proposal(NamedTuple):
    """Part number `part`, from 0, of a stretch that was cut into `parts`."""

    span: Span
    part: int
    parts: int

    @property
    def label(self) -> str:
        """`[centre (scale)]`, as in the paper's Figure 6: the middle third is `[1/2 (1/3)]`."""
        top, bottom = 2 * self.part + 1, 2 * self.parts
        common = math.gcd(top, bottom)
        return f"[{top // common}/{bottom // common} (1/{self.parts})]"


def proposals(window: Span, scales: Scales = PAPER_SCALES) -> list[Proposal]:
    """The paper's proposals over `window`: scale by scale, and left to right within each."""
    return [Proposal(span, i, n) for n in scales for i, span in enumerate(window.split(n))]


def iou(predicted: Span, boundaries: Iterable[Span]) -> float:
    """Overlap over union, for the boundary that fits best (as NExT-GQA defines it)."""
    shared = [(predicted.overlap(b), b) for b in boundaries]
    return max((both / (predicted.length + b.length - both) for both, b in shared if both), default=0.0)


def iop(predicted: Span, boundaries: Iterable[Span]) -> float:
    """Overlap over the predicted length, for the boundary that fits best."""
    both = max((predicted.overlap(b) for b in boundaries), default=0.0)
    return both / predicted.length if both else 0.0


def merged(spans: Iterable[Span]) -> tuple[Span, ...]:
    """The same stretches in time order, with those that touch or overlap made one."""
    joined: list[Span] = []
    for span in sorted(spans):
        if joined and span.start <= joined[-1].end:
            joined[-1] = Span(joined[-1].start, max(joined[-1].end, span.end))
        else:
            joined.append(span)
    return tuple(joined)


def listed(spans: Sequence[Span]) -> str:
    more = f" and in {len(spans) - MOST_LISTED} more places" if len(spans) > MOST_LISTED else ""
    return ", ".join(map(str, spans[:MOST_LISTED])) + more


def clock(seconds: float) -> str:
    """`0:12.5`, or `1:02:03.0` from an hour on."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{tenths / 10:04.1f}" if hours else f"{minutes}:{tenths / 10:04.1f}"


def parse_time(text: str) -> float:
    """Seconds from `12.5`, `12,5`, `0:12` or `1:02:03`."""
    fields = [float(field) for field in text.replace(",", ".").split(":")]
    if any(field >= 60 for field in fields[1:]):
        raise InputError(f"{text!r} is not a time, because minutes and seconds stop at 59.")
    return sum(field * 60**power for power, field in enumerate(reversed(fields)))


def parse_spans(text: str) -> list[Span]:
    """Spans as people type them: `12-16`, `0:12 – 0:16`, `12,5 to 16`, or several, as in `1-2; 5-8`."""
    pieces = _RANGE.split(text)
    if not all(_BETWEEN_RANGES.fullmatch(rest) for rest in pieces[::3]):
        raise InputError(
            f"Cannot read the boundary {text.strip()!r}: write it like 12-16 or 0:12-0:16, "
            "with a semicolon between several."
        )
    return [
        checked((parse_time(start), parse_time(end)))
        for start, end in zip(pieces[1::3], pieces[2::3], strict=True)
    ]


def checked(pair: Sequence[float], duration: float = math.inf) -> Span:
    """A user's span, trimmed to the video. One that runs backwards or lies outside the video is refused."""
    try:
        span = Span(*map(float, pair))
    except (TypeError, ValueError):
        raise InputError(f"A span is a pair of seconds, such as (12, 16), and not {pair!r}.") from None
    if not span.start < span.end:
        raise InputError(f"The span {span.start:g}-{span.end:g} must end after it starts.")
    trimmed = span.within(Span(0.0, duration))
    if not trimmed.length:
        raise InputError(f"The span {span.start:g}-{span.end:g} is outside the video (0-{duration:.1f} s).")
    return trimmed
