"""The features of every span that could hold the evidence. `locans fit locator` gives them weights."""

from dataclasses import dataclass

import numpy as np

from locans.ask.evidence.timeline import Timeline
from locans.ask.wording import Wording
from locans.models.fitted import Features

MOST_EDGES = 250  # at which a span may start or end; of a longer video, the likeliest are kept
AROUND = 3  # frames on each side of an edge that show whether a new scene begins there
# The weights were fitted on videos of up to ten minutes. Past these bounds, their trends would run wild.
LONGEST, LEAST_SHARE = 700.0, 1 / 200  # seconds, and a span's share of the video
BLUR = 0.05  # of cosine: frames that differ by less share their relevance
STILL = 0.999  # cosine, from which on two frames are the same picture
LEAST_CHANGE = 0.01  # of cosine; smaller differences between frames are noise

# The curves are standardised, so these also count by how much relevance varies: little means noise.
WITH_SPREAD = (
    *("smooth: mean", "smooth: mass", "picture: mean", "region: mean × root of length", "below the peak"),
    *("change at the edges", "share", "all of it", "length", "length²"),
)
# These also count by how long the video is, and by how often it cuts.
WITH_EDITING = ("from the start", "to the end", "cuts inside", "length")


@dataclass(frozen=True, eq=False)
class Candidates:
    spans: np.ndarray  # (n, 2) seconds
    features: Features  # (n,) each
    offset: np.ndarray  # log-odds, so that closely sampled parts do not count for more


def curves(timeline: Timeline) -> dict[str, np.ndarray]:
    """Several views of how relevant each frame is, each standardised within the video."""
    near = np.exp((timeline.likeness - 1) / BLUR) * timeline.shares
    smooth = timeline.standard(near @ timeline.relevance / near.sum(1))
    regions = timeline.logits[:, 1:]
    return {
        "picture": timeline.standard(timeline.logits[:, 0]),
        "region": timeline.standard((regions - timeline.shares @ regions).max(1)),
        "smooth": smooth,
    }


def candidates(timeline: Timeline, wording: Wording) -> Candidates:
    """Every run of sampled frames."""
    relevant = curves(timeline)
    edges = _likely_edges(timeline, relevant["smooth"], wording)
    first, after = (edges[side] for side in np.triu_indices(len(edges), 1))
    runs = _Runs(timeline, first, after)
    features = runs.extremes() | runs.shots() | runs.scenes() | runs.placing(wording, relevant["smooth"])
    for name, curve in relevant.items():
        features |= {f"{name}: {key}": values for key, values in runs.relevance(curve).items()}
    spread = np.log(timeline.spread(timeline.relevance) + 0.2)
    features |= {f"{name} × spread": features[name] * spread for name in WITH_SPREAD}
    for name, value in {
        "duration": min(timeline.whole.length, LONGEST) / 60,
        "cuts": timeline.cuts.mean() + 0.02,
    }.items():
        features |= {f"{key} × {name}": features[key] * np.log(value) for key in WITH_EDITING}
    room = np.convolve(timeline.shares, [0.5, 0.5])
    return Candidates(
        timeline.edges[np.stack([first, after], 1)], features, np.log(room[first] * room[after])
    )


def _likely_edges(timeline: Timeline, curve: np.ndarray, wording: Wording) -> np.ndarray:
    """Nothing starts or ends while the picture stands still, unless the question says where to look."""
    moves = np.pad(np.diagonal(timeline.likeness, 1) < STILL, 1, constant_values=True)
    promise = np.pad(np.maximum(curve[1:], curve[:-1]) + abs(np.diff(curve)), 1, constant_values=np.inf)
    order = np.argsort(-promise - timeline.cuts, kind="stable")
    return np.sort(order[moves[order] | (wording.place is not None)][:MOST_EDGES])


class _Runs:
    """Runs of frames, each from frame `first` up to, but without, frame `after`."""

    def __init__(self, timeline: Timeline, first: np.ndarray, after: np.ndarray) -> None:
        self.timeline, self.first, self.after = timeline, first, after
        self.share = self.total(timeline.shares)

    def total(self, values: np.ndarray) -> np.ndarray:
        sums = np.concatenate([[0], np.cumsum(values, dtype=float)])
        return sums[self.after] - sums[self.first]

    def mean(self, values: np.ndarray) -> np.ndarray:
        return self.total(values * self.timeline.shares) / self.share

    def largest(self, values: np.ndarray) -> np.ndarray:
        later = np.triu(np.ones((len(values),) * 2, bool))
        return np.maximum.accumulate(np.where(later, values, -np.inf), 1)[self.first, self.after - 1]

    def relevance(self, curve: np.ndarray) -> dict[str, np.ndarray]:
        """How a curve stands inside each run, against outside it and at its edges."""
        mean, padded = self.mean(curve), np.pad(curve, 1, mode="edge")
        mass = np.exp(2 * curve) * self.timeline.shares
        held = self.total(mass / mass.sum())
        steps = padded[self.first + 1] - padded[self.first] + padded[self.after] - padded[self.after + 1]
        return {
            "mean": mean,
            "mean × root of length": mean * np.sqrt(self.share),
            "mass": held,
            "log mass": np.log(held + 1e-3),
            "steps at the edges": steps.clip(-4, 4),
        }

    def extremes(self) -> dict[str, np.ndarray]:
        """Whether each run holds the best frame and no poor one, and leaves nothing as good beside it."""
        timeline, first, after, half = self.timeline, self.first, self.after, self.share / 2
        curve = timeline.standard(timeline.relevance)
        before, beyond = (np.maximum.accumulate(np.append(-2, curve[::way]))[::way] for way in (1, -1))
        at, area = timeline.edges / timeline.edges[-1], np.append(0, np.cumsum(curve * timeline.shares))
        left = (area[first] - np.interp(at[first] - half, at, area)) / half
        right = (np.interp(at[after] + half, at, area) - area[after]) / half
        high = (timeline.relevance - timeline.relevance.max()).clip(-6) / 6
        padded = np.pad(high, 1, constant_values=-1)
        return {
            "best inside": (self.largest(curve) - curve.max()).clip(-4),
            "worst inside": -self.largest(-curve).clip(-3, 3),
            "best outside": (np.maximum(before[first], beyond[after]) - curve.max()).clip(-4),
            "flanks": (left + right).clip(-5, 5),
            "higher flank": (np.maximum(left, right) - self.mean(curve)).clip(-4, 4),
            "below the peak": self.mean(high),
            "ends below the best inside": high[first] + high[after - 1] - 2 * self.largest(high),
            "peak goes on outside": padded[first] + padded[after + 1],
        }

    def shots(self) -> dict[str, np.ndarray]:
        """Whether each run starts and ends at a change of picture, and holds none."""
        timeline, first, after = self.timeline, self.first, self.after
        change = np.log(1 - np.diagonal(timeline.likeness, 1).clip(max=1) + LEAST_CHANGE)
        change = np.pad(change - (change.mean() if len(change) else 0), 1)
        cuts = timeline.cuts
        crossed = self.total(cuts[:-1]) - cuts[first]
        return {
            "cuts at the edges": cuts[first] + cuts[after],
            "change at the edges": change[first] + change[after],
            "change at the weaker edge": np.minimum(change[first], change[after]),
            "cuts inside": np.log1p(crossed.clip(0)),
            "cuts just inside": (cuts[first + 1] + cuts[after - 1]) * (after - first > 1),
        }

    def scenes(self) -> dict[str, np.ndarray]:
        """How alike each run's frames are, and how unlike those around it."""
        first, after, count = self.first, self.after, len(self.timeline.times)
        sums = np.pad(self.timeline.likeness.astype(float).cumsum(0).cumsum(1), ((1, 0), (1, 0)))

        def likeness(one: tuple[np.ndarray, np.ndarray], other: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
            """The mean cosine between the frames of two runs, or 0 if one is empty."""
            (a, b), (c, d) = one, other
            return (sums[b, d] - sums[a, d] - sums[b, c] + sums[a, c]) / np.maximum((b - a) * (d - c), 1)

        edges = np.arange(count + 1)
        left, right = ((edges - AROUND).clip(0), edges), (edges, (edges + AROUND).clip(max=count))
        novelty = np.sqrt((likeness(left, left) + likeness(right, right) - 2 * likeness(left, right)).clip(0))
        novelty[[0, -1]] = 0
        inside = likeness((first, after), (first, after))
        before = np.where(first > 0, likeness((first, after), (left[0][first], first)) - inside, -0.1)
        beyond = np.where(after < count, likeness((first, after), (after, right[1][after])) - inside, -0.1)
        return {
            "alike inside": inside,
            "new scene at the edges": novelty[first] + novelty[after],
            "newest scene at the edges": (novelty[first] + novelty[after]) / (novelty.max() + LEAST_CHANGE),
            "like its surroundings": before + beyond,
        }

    def placing(self, wording: Wording, curve: np.ndarray) -> dict[str, np.ndarray]:
        """Each run's length and place, alone and against the question's wording."""
        timeline, size = self.timeline, np.log(self.share.clip(LEAST_SHARE))
        duration = timeline.whole.length
        centre = (timeline.edges[self.first] + timeline.edges[self.after]) / 2 / duration
        mass = np.exp(2 * curve) * timeline.shares
        peak = mass @ timeline.times / mass.sum() / duration
        return {
            "share": self.share,
            "all of it": 1.0 * (self.share > 0.999),
            "length": size,
            "length²": size**2,
            "length × words": size * np.log((1 + len(wording.subject.split())) / 8),
            "length × find": size * wording.chance("find"),
            "length × named place": size * (wording.place is not None),
            "centre": centre,
            "off centre": (centre - 0.5) ** 2,
            "centre × time words": centre * (wording.side + wording.order),
            "from the start": 1.0 * (self.first == 0),
            "to the end": 1.0 * (self.after == len(timeline.times)),
            "away from the named place": abs(centre - (wording.place or 0)) * (wording.place is not None),
            "on the named side": wording.side * np.tanh(4 * (centre - peak)),
        }
