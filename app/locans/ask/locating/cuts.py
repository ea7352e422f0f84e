"""Moving a span's edges from between two sampled frames to the cut that lies there."""

import numpy as np
from PIL import Image

from locans.ask.locating.belief import Evidence
from locans.ask.video import Video
from locans.spans import Span

FRAMES, SIZE = 16, (32, 18)  # decoded between the two sampled frames
UNLIKE = 50  # levels out of 255 by which two pictures differ on average
SUDDEN = 3.0  # times the next largest change between neighbours


def at_cuts(span: Span, video: Video, evidence: Evidence) -> Span:
    return Span(*(_at_cut(time, video, evidence) for time in span))


def _at_cut(time: float, video: Video, evidence: Evidence) -> float:
    edge = int(np.searchsorted(evidence.edges, time))
    if not (0 < edge < len(evidence.times) and evidence.edges[edge] == time):
        return time
    before, after = evidence.times[edge - 1 : edge + 1].tolist()

    def search() -> float:
        small = [np.asarray(Image.fromarray(p).resize(SIZE), float) for p in video.shown([before, after])]
        if not evidence.cuts[edge] and abs(small[1] - small[0]).mean() < UNLIKE:
            return time
        times = video.file.snap(np.linspace(before, after, FRAMES).tolist())
        read = list(video.file.read(times, SIZE))
        if any(isinstance(frame, Span) for frame in read):
            return time
        frames = np.array(read, float)
        changes = abs(np.diff(frames, axis=0)).mean((1, 2, 3))
        sudden = len(changes) > 1 and changes.max() > SUDDEN * np.sort(changes)[-2]
        return times[changes.argmax() + 1] if sudden else time

    key = ("cut", video.file.digest, before, after, bool(evidence.cuts[edge]))
    return float(video.cache.remember(key, lambda: repr(search()).encode()))
