"""What is written on screen. Only frames that look like writing, and differ from those read, are read."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from locans.ask.evidence.timeline import Timeline
from locans.ask.result import SCREEN, Quote
from locans.ask.video import Video
from locans.errors import LocansError
from locans.models.loader import Models
from locans.progress import Progress

if TYPE_CHECKING:
    from locans.models.ocr import Text

SIDE = 960  # pixels, at which small captions can be read
SAME = 0.96  # cosine, in every region, between frames that hold the same writing
ROW_GAP = 2.0  # heights of a letter, within which pieces of print on one row belong together


class Unread(LocansError):
    """The frames at the times in `args[0]` are needed, and this process is not to read them."""


def read_screens(
    video: Video, timeline: Timeline, wanted: Sequence[int], most: int, models: Models, progress: Progress
) -> list[Quote]:
    """The writing in the first `most` different ones of the `wanted` frames, and how long each stays."""
    stays: dict[int, np.ndarray] = {}  # the frames that look as each chosen one does
    for frame in wanted:
        if len(stays) < most and not any(alike[frame] for alike in stays.values()):
            stays[frame] = (timeline.embeddings * timeline.embeddings[frame]).sum(-1).min(1) >= SAME
    frames = {float(timeline.times[frame]): frame for frame in sorted(stays)}
    if not frames:
        return []
    screens: list[Quote] = []
    for time, row in zip(*read_frames(video, list(frames), models, progress), strict=True):
        text = row.tobytes().decode().strip("\0")
        if len(text) > 1 or text.isdigit():  # a lone letter is nearly always a shape that was taken for one
            edges = np.flatnonzero(np.diff(np.pad(stays[frames[time]], 1))).reshape(-1, 2)
            screens += [Quote(SCREEN, text, timeline.span(first, after)) for first, after in edges]
    return _joined(sorted(screens, key=lambda screen: screen.span))


def read_frames(
    video: Video, times: Sequence[float], models: Models, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """Those of the ascending times that can be decoded, and the text of each as bytes. Each is read once."""

    def read(pictures: list[np.ndarray]) -> np.ndarray:
        if not video.reads_screens:
            raise Unread(times)
        return np.array([_as_bytes(_in_reading_order(models.ocr.read(picture))) for picture in pictures])

    return video.encoded(
        times, ("screen", SIDE, models.ocr.key), read, 1, progress, "Reading the screen", SIDE
    )


def _in_reading_order(texts: Sequence["Text"]) -> str:
    """A line for each row of print."""
    lines: list[list[Text]] = []
    for text in sorted(texts, key=lambda text: text.box.x):
        box = text.box
        for line in lines:
            last = line[-1].box
            if (
                abs(last.y + last.h / 2 - box.y - box.h / 2) < box.h / 2
                and box.x - last.right < ROW_GAP * box.h
            ):
                line.append(text)
                break
        else:
            lines.append([text])
    lines.sort(key=lambda line: line[0].box.y)
    return "\n".join(" ".join(text.text for text in line) for line in lines)


def _as_bytes(text: str) -> np.ndarray:
    """As the cache's rows of one length."""
    kept = text.encode()[:4096].decode(errors="ignore").encode()
    return np.frombuffer(kept.ljust(4096, b"\0"), np.uint8)


def _joined(screens: list[Quote]) -> list[Quote]:
    """Neighbours with the same words, as one."""
    joined: list[Quote] = []
    for screen in screens:
        if joined and joined[-1].text == screen.text and screen.span.start <= joined[-1].span.end:
            last = joined.pop().span
            screen = screen._replace(span=last._replace(end=max(last.end, screen.span.end)))
        joined.append(screen)
    return joined
