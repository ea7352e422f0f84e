"""Moving a span's edges from between two sampled frames to the cut that lies there."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain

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
    times = {*places.span, *(time for match in places.matches[:MOST_REFINED] for time in match)}
    edges = [n for n in range(1, len(timeline.times)) if timeline.edges[n] in times]
    gaps = {n: (float(timeline.times[n - 1]), float(timeline.times[n])) for n in edges}
    small = _thumbnails(video, [time for n in edges if not timeline.cuts[n] for time in gaps[n]])
    edges = [
        n for n in edges if timeline.cuts[n] or abs(small[gaps[n][1]] - small[gaps[n][0]]).mean() >= UNLIKE
    ]
    cuts = video.cache.remember_each(
        ("cuts", video.file.digest), [gaps[n] for n in edges], lambda missing: _search(video, missing)
    )
    moved = {timeline.edges[n]: float(cut[0]) for n, cut in zip(edges, cuts, strict=True) if cut.size}
    span, *matches = (
        Span(*(moved.get(time, time) for time in each)) for each in (places.span, *places.matches)
    )
    return replace(places, span=span, matches=tuple(matches))


def _thumbnails(video: Video, times: list[float]) -> dict[float, np.ndarray]:
    def shrink(pictures: list[np.ndarray]) -> np.ndarray:
        return np.array([Image.fromarray(picture).resize(SIZE, reducing_gap=2) for picture in pictures])

    read, small = video.encoded(sorted(set(times)), ("thumbnail", SIZE), shrink, MOST_REFINED)
    return dict(zip(read.tolist(), small.astype(float), strict=True))


def _search(video: Video, gaps: list[tuple[float, float]]) -> Iterator[np.ndarray]:
    """For each gap its cut's time, or nothing. One pass serves them all, so no frame is decoded twice."""
    file, each = video.file, [video.file.snap(np.linspace(*gap, FRAMES).tolist()) for gap in gaps]
    wanted = sorted(set(chain(*each)))
    lanes = file.lanes(wanted)
    with ThreadPoolExecutor(len(lanes)) as pool:
        read = pool.map(lambda lane: list(file.read(lane, SIZE, len(lanes))), lanes)
        frames = dict(zip(wanted, chain(*read), strict=True))
    for times in each:
        whole = not any(isinstance(frames[time], Span) for time in times)
        pictures = np.array([frames[time] for time in times if whole], float)
        changes = abs(np.diff(pictures, axis=0)).mean((1, 2, 3)) if whole else np.zeros(0)
        sudden = len(changes) > 1 and changes.max() > SUDDEN * np.sort(changes)[-2]
        yield np.array([times[changes.argmax() + 1]] if sudden else [])
