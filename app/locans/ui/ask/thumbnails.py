"""Small pictures of a video's frames, as files beside it, so that a browser fetches each only once."""

import base64
import io
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image

from locans.ask.result import Result
from locans.media.files import write_atomically
from locans.spans import Span
from locans.ui.ask.visit import Screening

SIDE = 240  # pixels at most
STRIP_FRAMES = 10


def inline(picture: np.ndarray) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(_jpeg(picture)).decode()}"


def at(screening: Screening, times: Sequence[float]) -> list[tuple[float, Path]]:
    paths = {time: screening.path.parent / "frames" / f"{time:.3f}.jpg" for time in times}
    if missing := sorted(time for time, path in paths.items() if not path.exists()):
        for time, picture in zip(missing, screening.video.shown(missing), strict=True):
            with suppress(OSError):  # on a full disk, the answer still shows
                write_atomically(paths[time], _jpeg(picture))
    return [(time, paths[time]) for time in times]


def strip(screening: Screening) -> list[tuple[float, Path]]:
    file, parts = screening.video.file, screening.window.split(STRIP_FRAMES)
    return at(screening, [file.snap([part.middle], part.length / 4)[0] for part in parts])


def of_matches(screening: Screening, result: Result) -> list[tuple[Span, Path]]:
    """Each match with its most relevant frame."""
    curve = [
        pair for level in result.location.levels for pair in zip(level.relevance, level.times, strict=True)
    ]
    best = [
        max((pair for pair in curve if match.start <= pair[1] < match.end), default=(0, match.middle))[1]
        for match in result.matches
    ]
    return [(match, path) for match, (_, path) in zip(result.matches, at(screening, best), strict=True)]


def _jpeg(picture: np.ndarray) -> bytes:
    image, buffer = Image.fromarray(picture), io.BytesIO()
    image.thumbnail((SIDE, SIDE))
    image.save(buffer, "JPEG", quality=78)
    return buffer.getvalue()
