"""From each frame's relevance to a belief about where the evidence lies, and from that to a span.

Every run of sampled frames is a hypothesis. A span is worth its expected IoU with the evidence, so sharp
relevance gives a tight span and vague relevance a cautious one. Relevance is in SigLIP2's logits, which
are added to the log-odds as they are.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from locans.ask.wording import Wording
from locans.spans import Span

SOFTNESS = 2.0  # logits; a run's relevance lies between its mean and its peak
CONTRAST, MOST_CONTRAST = (
    0.25,
    2.0,
)  # log-odds for each logit, up to so many, that a run stands above its neighbours

SAME_SHOT, NEW_SHOT = 0.1, 0.3  # cosine distance between neighbouring frames
ENDS_AT_CUT, CROSSES_CUT = 2.0, -1.0  # log-odds
SAME_SCENE = 0.75  # cosine between any two frames

USUAL_LENGTH = 7.0  # seconds, about a fifth of a typical NExT-GQA video
LENGTH_SPREAD = 0.8  # of the length's logarithm
PLACE_SPREAD = 0.15  # of the video's length, around "the middle" or "the end"
OUTSIDE = 5.0  # log-odds for each second beyond the times that the question gives
ORDER = 4.0  # log-odds from one end of the video to the other, for "first" and "last"

LONGEST_RUN = 96  # frames
KEPT = 300  # hypotheses; the rest hold next to no belief


def cuts_between(embeddings: np.ndarray) -> np.ndarray:
    """From 0 to 1, how much the step from each frame to the next looks like a cut."""
    distance = 1 - (embeddings[1:] * embeddings[:-1]).sum(1)
    return ((distance - SAME_SHOT) / (NEW_SHOT - SAME_SHOT)).clip(0, 1)


@dataclass(frozen=True, eq=False)
class Evidence:
    """Sampled frames in order. Each stands for the time up to halfway to its neighbours."""

    times: np.ndarray
    relevance: np.ndarray
    embeddings: np.ndarray
    duration: float

    @cached_property
    def edges(self) -> np.ndarray:
        return np.concatenate([[0], (self.times[1:] + self.times[:-1]) / 2, [self.duration]])

    @cached_property
    def cuts(self) -> np.ndarray:
        """How much each edge looks like a cut. The video's own ends count as half."""
        return np.pad(cuts_between(self.embeddings), 1, constant_values=0.5)

    @property
    def surprise(self) -> float:
        """The best relevance, less what trying many different scenes would give by luck."""
        scenes = (1 / (self.embeddings @ self.embeddings.T > SAME_SCENE).sum(1)).sum()
        return float(self.relevance.max() - np.log(scenes))


@dataclass(frozen=True, eq=False)
class Belief:
    spans: np.ndarray  # (n, 2) seconds
    weights: np.ndarray  # (n,), summing to 1

    @classmethod
    def certain(cls, span: Span) -> "Belief":
        return cls(np.array([span]), np.ones(1))

    def worth(self, candidates: np.ndarray) -> np.ndarray:
        """The expected IoU of each of (m, 2) spans."""
        starts, ends = self.spans.T
        shared = (np.minimum(candidates[:, 1:], ends) - np.maximum(candidates[:, :1], starts)).clip(0)
        return shared / (np.diff(candidates) + ends - starts - shared) @ self.weights

    def best(self, near: Span) -> Span:
        """The hypothesis of most worth, among those centred in `near`, or failing that, touching it."""
        middles = self.spans.mean(1)
        centred = (near.start <= middles) & (middles <= near.end)
        touching = (near.start < self.spans[:, 1]) & (self.spans[:, 0] < near.end)
        return Span(*self.spans[(self.worth(self.spans) + centred + touching).argmax()].tolist())


def believe(evidence: Evidence, wording: Wording, through: int | None = None) -> Belief:
    """Weigh every run of frames, or only those `through` one frame."""
    edges, cuts, count = evidence.edges, evidence.cuts, len(evidence.times)
    first, size = np.mgrid[:count, 1 : LONGEST_RUN + 1].reshape(2, -1)
    possible = first + size <= count
    if through is not None:
        possible &= (first <= through) & (through < first + size)
    first, after = first[possible], (first + size)[possible]
    spans, widths = np.stack([edges[first], edges[after]], 1), np.diff(edges)
    lengths = spans[:, 1] - spans[:, 0]

    def total(values: np.ndarray) -> np.ndarray:
        sums = np.concatenate([[0], np.cumsum(values, dtype=float)])
        return sums[after] - sums[first]

    relevance = evidence.relevance - evidence.relevance.max()
    odds = SOFTNESS * np.log(total(np.exp(relevance / SOFTNESS) * widths).clip(1e-30) / lengths)
    mean, padded = total(relevance * widths) / lengths, np.pad(relevance, 1, mode="edge")
    for neighbour in (padded[first], padded[after + 1]):
        odds += CONTRAST * (mean - neighbour).clip(-MOST_CONTRAST, MOST_CONTRAST)
    odds += ENDS_AT_CUT * (cuts[first] + cuts[after]) + CROSSES_CUT * (total(cuts[:-1]) - cuts[first])

    # Each edge stands for a stretch of time, so closely sampled parts must not count for more.
    room = np.convolve(widths, [0.5, 0.5])
    odds += np.log(room[first] * room[after]) + _prior(spans, evidence.duration, wording)
    kept = np.argsort(-odds, kind="stable")[:KEPT]
    weights = np.exp(odds[kept] - odds.max())
    return Belief(spans[kept], weights / weights.sum())


def _prior(spans: np.ndarray, duration: float, wording: Wording) -> np.ndarray:
    """The log-density of each span before any frame is seen."""
    lengths, centres = spans[:, 1] - spans[:, 0], spans.mean(1) / duration
    odds = -np.log(lengths) - (np.log(lengths / USUAL_LENGTH) / LENGTH_SPREAD) ** 2 / 2
    start, end = wording.window(duration)
    odds -= OUTSIDE * ((start - spans[:, 0]).clip(0) + (spans[:, 1] - end).clip(0))
    if wording.place is not None:
        odds -= ((centres - wording.place) / PLACE_SPREAD) ** 2 / 2
    return odds + ORDER * wording.order * centres
