"""An opened video: its file, its words, and whatever has been computed from its frames."""

import io
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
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

    def pictures(self, times: Sequence[float]) -> Iterator[np.ndarray]:
        """RGB frames at ascending times. New ones pass through JPEG too, so the cache changes no result."""
        kind = ("picture", PICTURE_SIDE, JPEG_QUALITY)
        known = [self.cache.get(self._key(kind, time)) for time in times]
        missing = [time for time, jpeg in zip(times, known, strict=True) if jpeg is None]
        decoded = self.file.frames(missing, self.file.fit(PICTURE_SIDE))
        for time, jpeg in zip(times, known, strict=True):
            if jpeg is None:
                Image.fromarray(next(decoded)).save(buffer := io.BytesIO(), "JPEG", quality=JPEG_QUALITY)
                self.cache.put(self._key(kind, time), jpeg := buffer.getvalue())
            yield np.asarray(Image.open(io.BytesIO(jpeg)))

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
        stored = {time: self.cache.get_arrays(self._key(model, time)) for time in times}
        values = {time: arrays["value"] for time, arrays in stored.items() if arrays}
        missing = [time for time in stored if time not in values]
        pictures = self.pictures(missing)
        with ThreadPoolExecutor(1) as decoder:  # decodes the next batch while this one is encoded
            ahead = decoder.submit(lambda: list(islice(pictures, batch)))
            for start in range(0, len(missing), batch):
                progress(stage, start / len(missing))
                frames, ahead = ahead.result(), decoder.submit(lambda: list(islice(pictures, batch)))
                for time, value in zip(missing[start : start + batch], encode(frames), strict=True):
                    self.cache.put_arrays(self._key(model, time), value=value)
                    values[time] = value
        return np.stack([values[time] for time in times])

    def _key(self, kind: Key, time: float) -> Key:
        return (*kind, self.file.digest, round(float(time), 4))
