"""Moving a span's edges from between two sampled frames to the cut that lies there."""

from dataclasses import replace

import numpy as np
from PIL import Image

from locans.ask.evidence.timeline import Timeline
from locans.ask.locating.locate import Places
from locans.ask.video import Video
from locans.spans import Span

FRAMES, SIZE = 16, (32, 18)  # decoded between the two sampled frames
MOST_REFINED = 8  # matches
UNLIKE = 50  # levels out of 255 by which two pictures differ on average
SUDDEN = 3.0  # times the next largest change between neighbours


def places_at_cuts(places: Places, video: Video, timeline: Timeline) -> Places:
    """Each search decodes frames, so of very many matches only the first are refined."""
    edges = {*places.span, *(time for match in places.matches[:MOST_REFINED] for time in match)}
    moved = {time: _at_cut(time, video, timeline) for time in sorted(edges)}
    span, *matches = (
        Span(*(moved.get(time, time) for time in each)) for each in (places.span, *places.matches)
    )
    return replace(places, span=span, matches=tuple(matches))


def _at_cut(time: float, video: Video, timeline: Timeline) -> float:
    edge = int(np.searchsorted(timeline.edges, time))
    if not (0 < edge < len(timeline.times) and timeline.edges[edge] == time):
        return time
    before, after = timeline.times[edge - 1 : edge + 1].tolist()

    def search() -> float:
        small = [np.asarray(Image.fromarray(p).resize(SIZE), float) for p in video.shown([before, after])]
        if not timeline.cuts[edge] and abs(small[1] - small[0]).mean() < UNLIKE:
            return time
        times = video.file.snap(np.linspace(before, after, FRAMES).tolist())
        read = list(video.file.read(times, SIZE))
        if any(isinstance(frame, Span) for frame in read):
            return time
        frames = np.array(read, float)
        changes = abs(np.diff(frames, axis=0)).mean((1, 2, 3))
        sudden = len(changes) > 1 and changes.max() > SUDDEN * np.sort(changes)[-2]
        return times[changes.argmax() + 1] if sudden else time

    key = ("cut", video.file.digest, before, after, bool(timeline.cuts[edge]))
    return float(video.cache.remember(key, lambda: repr(search()).encode()))
