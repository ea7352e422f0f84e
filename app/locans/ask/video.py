"""An opened video: its file, its words, and whatever has been computed from its frames."""

import io
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from locans.media.cache import Cache, Key
from locans.media.video import VideoFile
from locans.progress import Progress, silent
from locans.spans import Span

if TYPE_CHECKING:
    from locans.media.script import Line

PICTURE_SIDE = 640  # pixels; enough for the answerer, so a frame is decoded only once
JPEG_QUALITY = 92


@dataclass(frozen=True, eq=False)
class Video:
    """All its state follows from the file, so threads and processes can share it."""

    file: VideoFile
    cache: Cache
    lines: tuple["Line", ...] = ()  # subtitles or a transcript
    surveys: dict[Key, tuple[np.ndarray, np.ndarray]] = field(
        default_factory=dict
    )  # in case the disk is full

    @property
    def duration(self) -> float:
        return self.file.duration

    def pictures(self, times: Sequence[float]) -> Generator[np.ndarray, None, None]:
        """RGB frames at ascending times. New ones pass through JPEG too, so the cache changes no result."""
        keys = {
            time: ("picture", PICTURE_SIDE, JPEG_QUALITY, self.file.digest, round(float(time), 4))
            for time in times
        }
        jpegs = {time: jpeg for time, key in keys.items() if (jpeg := self.cache.get(key))}
        with ExitStack() as decoders:  # they work ahead of the reader, and stop when it does
            coming: dict[float, Future[bytes]] = {}
            for lane in self.file.lanes([time for time in keys if time not in jpegs]):
                decoder, frames = ThreadPoolExecutor(1), self.file.frames(lane, self.file.fit(PICTURE_SIDE))
                decoders.callback(decoder.shutdown, wait=False, cancel_futures=True)
                coming |= {time: decoder.submit(_next_as_jpeg, frames) for time in lane}
            for time in times:
                if time not in jpegs:
                    jpegs[time] = coming[time].result()
                    self.cache.put(keys[time], jpegs[time])
                yield np.asarray(Image.open(io.BytesIO(jpegs[time])))

    def strip(self, window: Span, count: int) -> Iterator[tuple[Span, np.ndarray]]:
        """`count` equal parts of a window, each with a picture from near its middle."""
        parts = window.split(count)
        times = [self.file.snap([part.middle], part.length / 4)[0] for part in parts]
        return zip(parts, self.pictures(times), strict=True)

    def said(self, span: Span) -> list["Line"]:
        return [line for line in self.lines if line.span and line.span.overlap(span)]

    def encoded(
        self,
        times: Sequence[float],
        model: Key,
        encode: Callable[[list[np.ndarray]], np.ndarray],
        batch: int,
        progress: Progress = silent,
        stage: str = "Watching the video",
    ) -> np.ndarray:
        """`encode`'s output for the frame at each ascending time, computed once for each `model`."""

        def compute(missing: list[float]) -> Iterator[np.ndarray]:
            with closing(self.pictures(missing)) as pictures:
                for start in range(0, len(missing), batch):
                    progress(stage, start / len(missing))
                    yield from encode(list(islice(pictures, batch)))

        return np.stack(self.cache.remember_each((*model, self.file.digest), [*map(float, times)], compute))


def _next_as_jpeg(frames: Iterator[np.ndarray]) -> bytes:
    Image.fromarray(next(frames)).save(buffer := io.BytesIO(), "JPEG", quality=JPEG_QUALITY)
    return buffer.getvalue()
