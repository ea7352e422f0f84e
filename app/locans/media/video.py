"""Frames at given times from any video file, upright and as a player shows them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc, VideoReformatter

from locans import limits
from locans.errors import InputError
from locans.media import files
from locans.media.container import (
    SLACK,
    FrameIndex,
    damaged,
    index_frames,
    open_container,
    picture_stream,
    stamp,
)
from locans.spans import Span, clock

SEEK_DISTANCE = 30.0  # seconds; over a shorter gap it is as quick to read on
SEEK_MARGIN = 5.0  # seconds; some containers land after the time asked for
MOST_LANES = 4
LANE_MEGAPIXELS = 20  # of all lanes' pictures together, since each decoder holds many frames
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


@dataclass(frozen=True, eq=False)
class VideoFile:
    """A checked video. It holds nothing open, so threads can share it and it pickles."""

    path: Path
    size: Size  # as shown: upright, with square pixels
    index: FrameIndex
    missing: tuple[Span, ...] = ()  # stretches that are known to be lost without decoding

    @classmethod
    def open(cls, path: str | Path) -> "VideoFile":
        path = files.existing(path)
        with open_container(path) as container:
            stream = picture_stream(container, path.name)
            limits.FRAME.check(stream.width * stream.height / 1e6, f"The picture of {path.name}")
            index = index_frames(container, stream, path.name)
            stretch = float(stream.sample_aspect_ratio or 1)
        first = next(_decode(path, index, index.stamps[:1]))
        width, height = round(first.width * stretch), first.height
        limits.FRAME.check(width * height / 1e6, f"The picture of {path.name}")
        return cls(path, (height, width) if _quarter_turns(first) % 2 else (width, height), index)

    @property
    def duration(self) -> float:
        return self.index.duration

    @property
    def whole(self) -> Span:
        return Span(0.0, self.duration)

    @property
    def origin(self) -> float:
        """The first frame's time on the file's own clock, which its sound and subtitles share."""
        return float(self.index.stamps[0] * self.index.tick)

    @property
    def frame_times(self) -> np.ndarray:
        return self.index.seconds(self.index.stamps)

    @cached_property
    def digest(self) -> str:
        return files.digest(self.path)

    @property
    def notes(self) -> tuple[str, ...]:
        """What a user should know about the file."""
        stated = self.index.stated_duration - max(self.origin, 0)
        if stated - self.duration > max(SLACK, 0.02 * stated):
            return (
                f"The file says that it lasts {clock(stated)}, but its picture ends at "
                f"{clock(self.duration)}, so it may be incomplete.",
            )
        return ()

    def fit(self, longest: int) -> Size:
        """The picture's size, shrunk until no side is over `longest`."""
        scale = min(1.0, longest / max(self.size))
        return max(1, round(self.size[0] * scale)), max(1, round(self.size[1] * scale))

    def numbers(self, times: Sequence[float]) -> np.ndarray:
        """Which of `frame_times` is on screen at each time."""
        return (np.searchsorted(self.frame_times, np.asarray(times, dtype=float) + 1e-6, "right") - 1).clip(0)

    def snap(self, times: Sequence[float], tolerance: float = 0.0) -> list[float]:
        """The distinct times of real frames near `times`.

        A key frame within `tolerance` seconds is preferred, as it decodes without the frames before it.
        """
        wanted = np.asarray(times, dtype=float)
        chosen = self.index.seconds(self.index.shown_at(wanted))
        keys = self.index.seconds(self.index.keys).clip(0)
        nearest = keys[np.searchsorted((keys[1:] + keys[:-1]) / 2, wanted)]
        return np.unique(np.where(abs(nearest - wanted) < tolerance, nearest, chosen)).tolist()

    def lanes(self, times: Sequence[float]) -> list[list[float]]:
        """Ascending times in a few runs that can be decoded side by side: no two need the same frames."""
        if not times:
            return []
        keys = self.index.key_before(self.index.shown_at(np.array(times)))
        count = max(1, min(MOST_LANES, int(LANE_MEGAPIXELS * 1e6 / (self.size[0] * self.size[1]))))
        starts = np.unique(np.searchsorted(keys, keys[np.arange(count) * len(keys) // count]))
        return [lane.tolist() for lane in np.split(np.array(times), starts[1:])]

    def retimed(self, packets: Iterable[av.Packet]) -> Iterator[av.Packet]:
        """One stream's packets, of sound or subtitles, with their times moved to the picture's clock."""
        for packet in packets:
            if packet.pts is not None and packet.time_base:
                packet.pts = packet.dts = packet.pts - round(self.origin / packet.time_base)
            yield packet

    def read(self, times: Sequence[float], size: Size | None = None) -> Iterator[np.ndarray | Span]:
        """As `frames`, but a time whose frame cannot be decoded gives the unreadable stretch around it."""
        return self.frames(times, size)

    def frames(self, times: Sequence[float], size: Size | None = None) -> Iterator[np.ndarray]:
        """The RGB frame, (height, width, 3) uint8, that is on screen at each of the ascending `times`."""
        scaler, toner = VideoReformatter(), VideoReformatter()
        for frame in _decode(self.path, self.index, self.index.shown_at(np.asarray(times, dtype=float))):
            turns = _quarter_turns(frame)
            width, height = (size or self.size)[:: -1 if turns % 2 else 1]
            if frame.color_trc in HDR_CURVES:
                frame = scaler.reformat(frame, width, height, "yuv444p10le", interpolation="AREA")
                frame = toner.reformat(
                    frame,
                    format="rgb24",
                    dst_color_trc=ColorTrc.BT709,
                    dst_color_primaries=ColorPrimaries.BT709,
                )
            else:
                frame = scaler.reformat(frame, width, height, "rgb24", interpolation="AREA")
            yield np.ascontiguousarray(np.rot90(frame.to_ndarray(), turns))


def _quarter_turns(frame: av.VideoFrame) -> int:
    return round(frame.rotation / 90) % 4


def _decode(path: Path, index: FrameIndex, targets: np.ndarray) -> Iterator[av.VideoFrame]:
    """One frame for each of the ascending stamps in `targets`."""
    if (np.diff(targets) < 0).any():
        raise ValueError("times must ascend")
    done, frame = 0, None
    tail = index.stamps[-1] - SLACK / index.tick  # a recording that was stopped may end in half a frame
    try:
        for frame in _decode_needed(path, index, targets) if len(targets) else ():
            while done < len(targets) and (frame.pts or 0) >= targets[done]:
                if frame.is_corrupt and targets[done] < tail:
                    raise damaged(path.name, float(index.seconds(targets[done])))
                done += 1
                yield frame
            if done == len(targets):
                return
    except av.FFmpegError:
        if targets[done] < tail:
            raise damaged(path.name, float(index.seconds(targets[done]))) from None
    for target in targets[done:]:  # the last packets of a file need not make frames
        if frame is None:
            raise InputError(
                f"{path.name} has no frame that can be decoded at {clock(float(index.seconds(target)))}."
            )
        yield frame


def _decode_needed(path: Path, index: FrameIndex, targets: np.ndarray) -> Iterator[av.VideoFrame]:
    """Decode from the key frame before each target up to the target, and skip the rest of the file."""
    # The first frame can name its encoder, whose quirks the decoder must know for all the others.
    targets = np.append(index.stamps[0], targets)
    runs: dict[int, set[int]] = {}
    for key, target in zip(index.key_before(targets).tolist(), targets.tolist(), strict=True):
        runs.setdefault(key, set()).add(target)
    wanted = set(targets.tolist())
    with open_container(path) as container:
        stream = picture_stream(container, path.name)
        decoder = stream.codec_context
        decoder.thread_type = "AUTO"
        packets, position = container.demux(stream), int(index.keys[0])
        decoding = False
        for key, missing in runs.items():
            if (key - position) * index.tick > SEEK_DISTANCE:
                yield from decoder.decode(None)
                container.seek(key - round(SEEK_MARGIN / index.tick), stream=stream)
                packets, decoding = container.demux(stream), False
            # With open groups of pictures, the last run may have read past this key frame already.
            started = decoding and position >= key
            for packet in packets if missing else ():
                if not packet.size or (at := stamp(packet)) is None:
                    continue
                position = max(position, at)
                if not started and not (packet.is_keyframe and at >= key):
                    if decoding:
                        yield from decoder.decode(None)
                        decoder.flush_buffers()
                        decoding = False
                    continue
                started = decoding = True
                packet.pts = at
                decoder.skip_frame = "DEFAULT" if at in wanted else "NONREF"
                yield from decoder.decode(packet)
                if at in wanted:
                    runs[int(index.key_before(np.asarray(at)))].discard(at)
                if not missing:
                    break
        yield from decoder.decode(None)
