"""Frames at given times from any video file, upright and as a player shows them."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Protocol

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc, VideoReformatter

from locans import limits
from locans.errors import InputError
from locans.media import files
from locans.media.decoding import Decoded, decode
from locans.media.index import JUMP, FrameIndex, index_frames
from locans.spans import Span, clock, merged

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
MOST_LANES = min(CORES, 16)
LANE_MEGAPIXELS = 35  # of all lanes' pictures together, since each decoder holds many frames
SAME_SHAPE = 0.03  # the share by which shapes may differ through rounding
HDR_CURVES = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)

Size = tuple[int, int]
"""Width and height in pixels."""


class FrameSource(Protocol):
    """A reader of frames by time."""

    @property
    def duration(self) -> float: ...

    def frames(self, times: Sequence[float], size: Size | None = None) -> Iterator[np.ndarray]:
        """The RGB frame, (height, width, 3) uint8, that is on screen at each of the ascending `times`."""
        ...


def sample_times(window: Span, count: int) -> list[float]:
    """The middles of `count` equal parts."""
    return [part.middle for part in window.split(count)]


class Turn(NamedTuple):
    """One of the eight ways to set a stored picture upright."""

    transposed: bool = False
    across: int = 1  # -1 mirrors it, after any transposing
    down: int = 1

    @classmethod
    def of(cls, frame: av.VideoFrame) -> "Turn":
        if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
            return cls()
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()  # x, y go to ax + cy, bx + dy
        transposed = abs(b) > abs(a)
        return cls(transposed, *(-1 if n < 0 else 1 for n in ((c, b) if transposed else (a, d))))

    def size(self, width: int, height: int) -> Size:
        return (height, width) if self.transposed else (width, height)

    def upright(self, pixels: np.ndarray) -> np.ndarray:
        return (pixels.swapaxes(0, 1) if self.transposed else pixels)[:: self.down, :: self.across]


@dataclass(frozen=True, eq=False)
class VideoFile:
    """A checked video. It holds nothing open, so threads can share it and it pickles."""

    path: Path
    digest: str  # of its content when it was opened
    size: Size  # as shown: upright, with square pixels
    turn: Turn
    index: FrameIndex
    missing: tuple[Span, ...]  # stretches that are known to be lost before any frame is asked for
    _state: tuple[int, ...]

    @classmethod
    def open(cls, path: str | Path) -> "VideoFile":
        path = files.existing(path)
        state, index = _state(path), index_frames(path)
        missing, number = list(index.missing), 0
        while isinstance(first := next(decode(path, index, [number])), Span):
            missing.append(first)
            # In ever longer steps, so that a file with nothing to show is refused quickly.
            number = max(number * 5 // 4 + 1, int(np.searchsorted(index.times, first.end)))
            if number >= len(index.times):
                raise InputError(f"{path.name} has no picture that can be decoded.")
        limits.FRAME.check(first.width * first.frame.height / 1e6, f"The picture of {path.name}")
        turn, digest = Turn.of(first.frame), files.digest(path)
        if _state(path) != state:
            raise InputError(f"{path.name} is still being written: wait until it is whole.")
        return cls(
            path, digest, turn.size(first.width, first.frame.height), turn, index, merged(missing), state
        )

    @property
    def duration(self) -> float:
        """Seconds until both picture and sound have ended."""
        return self.index.duration

    @property
    def whole(self) -> Span:
        return Span(0.0, self.duration)

    @property
    def origin(self) -> float:
        """What the file's own clock shows at our time 0."""
        return -self.index.pieces[0].shift

    @property
    def frame_times(self) -> np.ndarray:
        """When each frame appears. It stands until the next one, and the last until the end."""
        return self.index.times

    @property
    def notes(self) -> tuple[str, ...]:
        """What a user should know about the file."""
        if self.missing and self.missing[-1].end > self.duration:
            return (
                f"The file says that it lasts {clock(self.missing[-1].end)}, but it ends at "
                f"{clock(self.duration)}, so it may be incomplete.",
            )
        return ()

    def check_unchanged(self) -> None:
        """Call this after reading the file, so that nothing from another file passes under its digest."""
        if (state := _state(self.path)) != self._state and _digest_when(self.path, state) != self.digest:
            raise InputError(f"{self.path.name} has changed since it was opened: open it again.")

    def fit(self, longest: int) -> Size:
        """The picture's size, shrunk until no side is over `longest`."""
        scale = min(1.0, longest / max(self.size))
        return max(1, round(self.size[0] * scale)), max(1, round(self.size[1] * scale))

    def numbers(self, times: Sequence[float]) -> np.ndarray:
        """Which of `frame_times` is on screen at each time."""
        return (np.searchsorted(self.frame_times, np.asarray(times, dtype=float) + 1e-6, "right") - 1).clip(0)

    def snap(self, times: Sequence[float], tolerance: float = 0.0) -> list[float]:
        """The distinct times of real frames near `times`. A time at which frames are missing stays.

        A key frame within `tolerance` seconds is preferred, as it decodes without the frames before it.
        """
        wanted = np.asarray(times, dtype=float)
        keys = self.frame_times[np.unique(self.index.starts, return_index=True)[1]]
        nearest = keys[np.searchsorted((keys[1:] + keys[:-1]) / 2, wanted)]
        chosen = np.where(
            [self._lost(time) is not None for time in times], wanted, self.frame_times[self.numbers(times)]
        )
        return np.unique(np.where(abs(nearest - wanted) < tolerance, nearest, chosen)).tolist()

    def lanes(self, times: Sequence[float]) -> list[list[float]]:
        """Ascending times in a few runs that can be decoded side by side: no two need the same frames."""
        if not times:
            return []
        keys = self.index.starts[self.numbers(times)]
        count = max(1, min(MOST_LANES, int(LANE_MEGAPIXELS * 1e6 / (self.size[0] * self.size[1]))))
        starts = np.unique(np.searchsorted(keys, keys[np.arange(count) * len(keys) // count]))
        return [lane.tolist() for lane in np.split(np.array(times), starts[1:])]

    def retimed(self, packets: Iterable[av.Packet]) -> Iterator[av.Packet]:
        """One stream's packets, of sound or subtitles, with their times moved to the picture's clock."""
        position = 0
        for packet in packets:
            self.check_unchanged()
            position = packet.pos or position
            if packet.pts is not None and (tick := packet.time_base):
                time = packet.pts * tick.numerator / tick.denominator
                shift = self.index.shift(position, time)
                if len(self.index.pieces) > 1 and time + shift > self.duration + JUMP:
                    continue  # a straggler from the piece before
                packet.pts = packet.dts = packet.pts + round(shift * tick.denominator / tick.numerator)
            yield packet

    def frames(self, times: Sequence[float], size: Size | None = None) -> Iterator[np.ndarray]:
        """The RGB frame, (height, width, 3) uint8, that is on screen at each of the ascending `times`.

        One that is missing or cannot be decoded raises `InputError`. `read` goes on instead.
        """
        for frame in self.read(times, size):
            if isinstance(frame, Span):
                raise InputError(f"{self.path.name} is damaged at {frame}, where its picture cannot be read.")
            yield frame

    def readable(
        self, times: Sequence[float], size: Size | None = None
    ) -> Iterator[tuple[float, np.ndarray]]:
        """Those of the ascending `times` that can be read, each with its frame."""
        pairs = zip(times, self.read(times, size), strict=True)
        return ((time, frame) for time, frame in pairs if not isinstance(frame, Span))

    def read(
        self, times: Sequence[float], size: Size | None = None, lanes: int = 1
    ) -> Iterator[np.ndarray | Span]:
        """As `frames`, but a time whose frame cannot be decoded gives the unreadable stretch around it.

        `lanes` is the number of readers that share the cores.
        """
        if (np.diff(times) < 0).any():
            raise ValueError("times must ascend")
        self.check_unchanged()
        lost, scalers = [self._lost(time) for time in times], (VideoReformatter(), VideoReformatter())
        numbers = [n for n, hole in zip(self.numbers(times).tolist(), lost, strict=True) if hole is None]
        with closing(decode(self.path, self.index, numbers, max(1, MOST_LANES // lanes))) as decoded:
            for hole in lost:
                try:
                    frame = hole or next(decoded)
                finally:
                    self.check_unchanged()
                yield frame if isinstance(frame, Span) else self._pixels(frame, size or self.size, *scalers)

    def _lost(self, time: float) -> Span | None:
        time = min(max(time, 0), self.duration - 2e-6) + 1e-6
        return next((span for span in self.missing if span.start <= time < span.end), None)

    def _pixels(
        self, decoded: Decoded, size: Size, scaler: VideoReformatter, toner: VideoReformatter
    ) -> np.ndarray:
        """Upright RGB. A frame of another shape than the first gets black bars, as in a player."""
        frame, own = decoded.frame, self.turn.size(decoded.width, decoded.frame.height)
        wider = own[0] / own[1] / (self.size[0] / self.size[1])
        wider = 1.0 if abs(wider - 1) < SAME_SHAPE else wider
        inner = max(1, round(size[0] * min(wider, 1))), max(1, round(size[1] / max(wider, 1)))
        width, height = self.turn.size(*inner)
        if frame.color_trc in HDR_CURVES:
            frame = scaler.reformat(frame, width, height, "yuv444p10le", interpolation="AREA")
            frame = toner.reformat(
                frame, format="rgb24", dst_color_trc=ColorTrc.BT709, dst_color_primaries=ColorPrimaries.BT709
            )
        else:
            frame = scaler.reformat(frame, width, height, "rgb24", interpolation="AREA")
        pixels = self.turn.upright(frame.to_ndarray())
        if inner != tuple(size):
            across, down = size[0] - inner[0], size[1] - inner[1]
            pixels = np.pad(
                pixels, [(down // 2, down - down // 2), (across // 2, across - across // 2), (0, 0)]
            )
        return np.ascontiguousarray(pixels)


def _state(path: Path) -> tuple[int, ...]:
    """What changes whenever a file is written to or replaced, and also when it is only touched."""
    try:
        status = path.stat()
    except OSError:
        raise InputError(f"{path.name} is no longer there.") from None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@lru_cache(64)
def _digest_when(path: Path, state: tuple[int, ...]) -> str:
    return files.digest(path)
