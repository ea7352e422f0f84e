"""When each frame is shown, from the packets themselves: headers misstate counts and durations."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from locans import limits
from locans.errors import InputError
from locans.media.container import (
    list_packets,
    open_container,
    picture_stream,
    stated_duration,
)
from locans.spans import Span, merged

JUMP, STEP_BACK = 10.0, 0.1  # seconds by which an MPEG clock must move for FFmpeg to take it as a new one
PADDING = 0.25  # seconds by which encoders make the sound longer than the picture, at either end
SLACK = 1.0  # seconds by which a header's length may be off
MOST_LAG = 4  # packets by which the times of decoding that FFmpeg works out can lag
PACKET_HEADER, TAGS = 64, 1024  # the most bytes that a container adds to a packet, and puts between two
SILENT = ("matroska,webm", "flv")  # formats whose readers pass over a hole without a word
PACKED = re.compile(rb"DivX\d+(b|Build)\d+p")  # DivX and Xvid say so when they put two frames in a packet
JOINABLE = ("mpegts", "mpeg")
UNORDERED = ("avi", "asf", "h264", "hevc")  # formats that do not say in which order frames are shown


class Piece(NamedTuple):
    """One of the recordings that a file was joined from. Most files have one."""

    first_byte: int  # of its first and last packets of picture
    last_byte: int
    span: Span  # of its picture, on its own clock
    shift: float  # seconds from that clock to ours


@dataclass(frozen=True, eq=False)
class FrameIndex:
    """Frames are numbered as they are shown, and packets as they are stored. Times are seconds from 0."""

    times: np.ndarray  # of each frame, ascending
    packets: np.ndarray  # the packet of each frame
    starts: np.ndarray  # the packet that decoding starts from, for each frame
    table: np.ndarray  # `PACKET` for each packet, with its times on our clock
    codec: str
    reordered: int  # places by which frames may be out of the order of `packets`, which only decoding tells
    pieces: tuple[Piece, ...]
    duration: float
    missing: tuple[Span, ...]

    def shift(self, position: int, time: float) -> float:
        """What to add to a `time` that was read at a byte's `position`, to put it on the picture's clock."""
        number = max(bisect_right(self.pieces, position, key=lambda piece: piece.first_byte) - 1, 0)
        piece, after = self.pieces[number], self.pieces[min(number + 1, len(self.pieces) - 1)]
        leads = position > piece.last_byte and -PADDING < after.span.start - time < JUMP
        return (
            after.shift
            if leads and abs(time - after.span.start) < abs(time - piece.span.end)
            else piece.shift
        )

    def span(self, begin: int, end: int) -> Span:
        """The time that is filled by the frames from `begin` to before `end`."""
        return Span(*(float(self.times[n]) if n < len(self.times) else self.duration for n in (begin, end)))


def index_frames(path: Path) -> FrameIndex:
    with open_container(path) as container:
        stream = picture_stream(container, path.name)
        limits.FRAME.check(stream.width * stream.height / 1e6, f"The picture of {path.name}")
        table, sound, others = list_packets(container, stream, path.name)
        kind, stated = container.format.name, stated_duration(container, stream)
        codec = stream.codec_context.name
        silent = kind in SILENT and "alpha_mode" not in map(
            str.lower, stream.metadata
        )  # stored beside packets
        reordered = (
            stream.codec_context.reorder_depth if kind in UNORDERED and codec in ("h264", "hevc") else 0
        )
        if codec == "mpeg4" and PACKED.search(stream.codec_context.extradata or b""):
            reordered, table["start"], table["closed"] = 1, np.sort(table["start"]), False
            table["key"] &= table["size"] > PACKET_HEADER  # the others only hold a place
    table["key"][0] |= not table["key"].any()
    flagged = table["corrupt"] | np.roll(table["corrupt"], 1)  # the flag can come a packet early
    broken = _passed_over(table, np.append(sound, others)) if silent else flagged
    key = int(table["key"].argmax())
    sound = sound[~sound["hidden"]]
    parts = np.split(table, _joins(table, sound) if kind in JOINABLE else [])
    parts[0]["hidden"][key:] |= (
        parts[0]["start"][key:] < table["start"][key]
    )  # they refer to what was cut off
    pieces, duration = _pieces(parts, sound, kind in JOINABLE)
    for part, piece in zip(parts, pieces, strict=True):  # they are views of the table
        part["start"] += piece.shift
        part["due"] += piece.shift

    shown = key + np.flatnonzero(~table["hidden"][key:])
    if not len(shown):
        raise InputError(f"{path.name} has no picture that can be decoded.")
    times, firsts = np.unique(table["start"][shown].round(7), return_index=True)
    packets, headless = shown[firsts], not table["hidden"][:key].all()  # it begins without a key frame
    times[0] *= headless  # if only the sound begins earlier, players hold the first frame
    keys = np.flatnonzero(table["key"])
    before = np.searchsorted(keys, packets, "right") - 1
    # In an open group of pictures, those shown before the key frame refer to the group before.
    latest = table[keys[before]]
    before -= ~latest["closed"] if reordered else table["start"][packets] < latest["start"]
    starts = np.minimum.accumulate(keys[before.clip(0)][::-1])[::-1]

    limits.DURATION.check(duration / 60, path.name)
    missing = _holes(table, pieces, broken, duration)
    if headless:
        missing.append(Span(0.0, float(times[0])))
    stated += min(pieces[0].shift, 0)  # some formats count from their clock's zero
    read_until = max(duration, _ends(others).max(initial=0) + pieces[0].shift)
    if stated - read_until > max(SLACK, 0.02 * stated):
        missing.append(Span(pieces[-1].span.end + pieces[-1].shift, stated))
    return FrameIndex(
        times, packets, starts, table, codec, reordered, tuple(pieces), duration, merged(missing)
    )


def _ends(table: np.ndarray) -> np.ndarray:
    return table["start"] + table["length"]


def _joins(table: np.ndarray, sound: np.ndarray) -> list[int]:
    """The packets at which the clock restarts or jumps. It has not jumped if the sound runs on meanwhile."""
    steps = np.diff(table["due"])
    joins: list[int] = []
    for number in np.flatnonzero((steps < -STEP_BACK) | (steps > JUMP)).tolist():
        last, first = table[number : number + 2]
        between = sound[(sound["position"] > last["position"]) & (sound["position"] < first["position"])]
        if steps[number] < 0 or _runs_until(last["due"], between) < first["due"] - JUMP:
            # Where a stream gives no times of decoding, FFmpeg's own lag a few packets behind.
            late = table[max(joins[-1] if joins else 0, number - MOST_LAG) + 1 : number + 1]
            ahead = late["key"] & (late["start"] - late["due"] > JUMP)
            joins.append(number + 1 - (len(late) - int(ahead.argmax()) if ahead.any() else 0))
    return joins


def _runs_until(time: float, sound: np.ndarray) -> float:
    """Where the sound that goes on after `time` ends, or its clock jumps."""
    ends = np.sort(np.append(_ends(sound)[_ends(sound) > time], time))
    return float(ends[np.append(np.diff(ends) > JUMP, True).argmax()])


def _pieces(parts: list[np.ndarray], sound: np.ndarray, joinable: bool) -> tuple[list[Piece], float]:
    """Recordings laid end to end from time 0, and where the last one ends, in picture or in sound."""
    pieces: list[Piece] = []
    reached = 0.0
    for part, following in zip(parts, [*parts[1:], None], strict=True):
        shown = part if part["hidden"].all() else part[~part["hidden"]]
        span = Span(float(shown["start"].min()), float(shown["start"].max() + shown["length"][-1]))
        first, last = part["position"][[0, -1]].tolist()
        until = np.inf if following is None else following["position"][0]
        own = sound[(sound["position"] >= (first if pieces else 0)) & (sound["position"] < until)]
        early = span.start - own["start"].min(initial=np.inf)
        lead = float(early) if not pieces and PADDING < early < (JUMP if joinable else np.inf) else 0.0
        pieces.append(Piece(first, last, span, reached + lead - span.start))
        heard = _runs_until(span.end, own) if joinable else float(_ends(own).max(initial=span.end))
        reached = round((heard if heard > span.end + PADDING else span.end) + pieces[-1].shift, 7)
    return pieces, reached


def _passed_over(table: np.ndarray, rest: np.ndarray) -> np.ndarray:
    """Whether the reader left out bytes after each packet, in a format that lays packets end to end."""
    every = np.sort(np.concatenate([table, rest])[["position", "size"]], order="position")
    read = np.append(0, np.cumsum(every["size"] + PACKET_HEADER))
    return np.diff(table["position"] - read[np.searchsorted(every["position"], table["position"])]) > TAGS


def _holes(table: np.ndarray, pieces: list[Piece], broken: np.ndarray, duration: float) -> list[Span]:
    """Gaps in time where the container is `broken`. Any other gap is a picture that stands still."""
    gap = np.diff(table["due"]) > 1.5 * table["length"][:-1]
    begun = np.searchsorted(table["position"], [piece.first_byte for piece in pieces[1:]])
    gap[begun - 1] = False
    lasts = [n for n in np.flatnonzero(broken) if gap[n : n + MOST_LAG].any()]
    lasts += [first - 1 for first in begun if not table["key"][first]]
    keys = np.flatnonzero(table["key"])
    mended = np.append(table["start"][keys], duration)[np.searchsorted(keys, lasts, "right")]
    return [Span(max(float(table["due"][n]), 0.0), float(end)) for n, end in zip(lasts, mended, strict=True)]
