"""An opened video: its file, its words, and whatever has been computed from its frames."""

import json
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from locans.media.cache import Cache, Key
from locans.media.video import Size, VideoFile
from locans.progress import Progress, silent
from locans.spans import UNCLEAR, Span, listed, merged

if TYPE_CHECKING:
    from locans.media.script import Line
    from locans.models.speech.whisper import Transcript

PICTURE_SIDE = 640  # pixels; enough for the answerer, so a frame is decoded only once
MEGAPIXELS_AHEAD = 60  # that are decoded before they are read, at most: 260 frames of a wide video
PIXELS = b"RGB:"
NOTHING = np.zeros(0, np.float32)  # the output for a frame that cannot be decoded
DAMAGED = "The picture cannot be read at {}, so only the rest of it is used."

Listening = Callable[[Span, Progress], "Transcript"]


@dataclass(frozen=True, eq=False)
class Video:
    """All its state follows from the file, so threads and processes can share it."""

    file: VideoFile
    cache: Cache
    lines: tuple["Line", ...] = ()  # subtitles, or the transcript of a short video
    listening: Listening | None = None  # for a long video, whose speech is heard when it is needed
    speaks: bool = False  # whether speech was noticed; in a long video, only samples are tried
    reads_screens: bool = True  # false where a GPU is paid for by the second, which reading does not use
    remarks: tuple[str, ...] = ()  # on its speech
    surveys: dict[Key, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)  # if the disk is full
    _undecodable: set[Span] = field(default_factory=set)
    _unclear: set[Span] = field(default_factory=set)

    @property
    def duration(self) -> float:
        return self.file.duration

    @property
    def unreadable(self) -> tuple[Span, ...]:
        """The stretches that are missing, or where a frame that was asked for could not be decoded."""
        return merged([*self.file.missing, *self._undecodable])

    @property
    def notes(self) -> tuple[str, ...]:
        """What a user should know about the file, as far as it has been read."""
        lost = [span for span in self.unreadable if span.start < self.duration]
        gaps = {DAMAGED: lost, UNCLEAR: merged(self._unclear)}
        return (
            *self.file.notes,
            *self.remarks,
            *(note.format(listed(at)) for note, at in gaps.items() if at),
        )

    def pictures(
        self, times: Sequence[float], side: int = PICTURE_SIDE
    ) -> Generator[np.ndarray | None, None, None]:
        """RGB frames at ascending times, with None for each that cannot be decoded.

        The cache keeps every pixel, so it changes no result.
        """
        width, height = size = self.file.fit(side)
        ahead = max(1, int(MEGAPIXELS_AHEAD * 1e6 / (width * height)))
        for start in range(0, len(times), ahead):
            with closing(self._entries(times[start : start + ahead], size)) as entries:
                for entry in entries:
                    if entry.startswith(PIXELS):
                        yield np.frombuffer(entry, np.uint8, offset=len(PIXELS)).reshape(height, width, 3)
                    else:
                        self._undecodable.add(Span(*json.loads(entry)))
                        yield None

    def _entries(self, times: Sequence[float], size: Size) -> Generator[bytes, None, None]:
        keys, cache = {t: (size, self.file.digest, round(float(t), 6)) for t in times}, self.cache.pictures
        entries = {time: entry for time, key in keys.items() if (entry := cache.get(key))}
        lanes = self.file.lanes([time for time in keys if time not in entries])
        with ExitStack() as decoders:  # they work ahead of the reader, and stop when it does
            coming: dict[float, Future[bytes]] = {}
            for lane in lanes:
                decoder, frames = ThreadPoolExecutor(1), self.file.read(lane, size, len(lanes))
                decoders.callback(decoder.shutdown, wait=False, cancel_futures=True)
                coming |= {time: decoder.submit(_next_entry, frames) for time in lane}
            for time in times:
                if time not in entries:
                    entries[time] = coming[time].result()
                    cache.put(keys[time], entries[time])
                yield entries[time]

    def shown(self, times: Sequence[float]) -> Iterator[np.ndarray]:
        """`pictures` for people to look at, where one that cannot be decoded is hatched."""
        for picture in self.pictures(times):
            yield _hatched(*self.file.fit(PICTURE_SIDE)) if picture is None else picture

    def strip(self, window: Span, count: int) -> Iterator[tuple[Span, np.ndarray]]:
        """`count` equal parts of a window, each with a picture from near its middle."""
        parts = window.split(count)
        times = [self.file.snap([part.middle], part.length / 4)[0] for part in parts]
        return zip(parts, self.shown(times), strict=True)

    def said(self, span: Span, progress: Progress = silent) -> list["Line"]:
        """The lines that touch a span. Those of a long video are listened to now, unless they were before."""
        lines: Sequence[Line] = self.lines
        if self.listening:
            transcript = self.listening(span, progress)
            self._unclear.update(transcript.unheard)
            lines = transcript.lines
        return [line for line in lines if line.span and line.span.overlap(span)]

    def encoded(
        self,
        times: Sequence[float],
        model: Key,
        encode: Callable[[list[np.ndarray]], np.ndarray],
        batch: int,
        progress: Progress = silent,
        stage: str = "Watching the video",
        side: int = PICTURE_SIDE,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Those of the ascending times whose frames can be read, and `encode`'s output for each of them.

        Each is computed once for each `model`.
        """

        def compute(missing: list[float]) -> Iterator[np.ndarray]:
            with closing(self.pictures(missing, side)) as pictures:
                for start in range(0, len(missing), batch):
                    progress(stage, start / len(missing))
                    some = list(islice(pictures, batch))
                    readable = [picture for picture in some if picture is not None]
                    outputs = iter(encode(readable) if readable else ())
                    yield from (NOTHING if picture is None else next(outputs) for picture in some)

        asked = np.asarray(times, dtype=float)
        rows = self.cache.remember_each((*model, self.file.digest), asked.tolist(), compute)
        read = np.array([row.size > 0 for row in rows], dtype=bool)
        list(self.pictures(asked[~read].tolist()))  # which notes their stretches, if the cache had the rows
        return asked[read], np.stack([row for row in rows if row.size]) if read.any() else NOTHING


def _next_entry(frames: Iterator[np.ndarray | Span]) -> bytes:
    """What the cache keeps for a time: its pixels, or its unreadable stretch as JSON."""
    frame = next(frames)
    return json.dumps(frame).encode() if isinstance(frame, Span) else PIXELS + frame.tobytes()


def _hatched(width: int, height: int) -> np.ndarray:
    stripes = np.add.outer(np.arange(height), np.arange(width)) * 16 // max(width, height) % 2
    return np.repeat((110 + 40 * stripes).astype(np.uint8)[..., None], 3, axis=2)
