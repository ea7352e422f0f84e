"""A video's sampled frames in order, each with the time that it stands for and its match to one question."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from locans.spans import Span

SOFTNESS = 2.0  # logits; see `soft_peak`
SAME_SHOT, NEW_SHOT = 0.1, 0.3  # cosine distance between neighbouring frames
LEAST_SPREAD = 0.1  # logits; a curve that varies less is not stretched further


def soft_peak(logits: np.ndarray) -> np.ndarray:
    """Along the last axis, a value between the mean and the largest."""
    return SOFTNESS * np.log(np.exp(logits / SOFTNESS).mean(-1))


def pooled(logits: np.ndarray) -> np.ndarray:
    """(n, 1 + regions) to (n,): the whole picture and its best parts together."""
    return (logits[:, 0] + soft_peak(logits[:, 1:])) / 2


def cuts_between(embeddings: np.ndarray) -> np.ndarray:
    """From 0 to 1, how much the step from each frame to the next looks like a cut."""
    distance = 1 - (embeddings[1:] * embeddings[:-1]).sum(1)
    return ((distance - SAME_SHOT) / (NEW_SHOT - SAME_SHOT)).clip(0, 1)


@dataclass(frozen=True, eq=False)
class Timeline:
    times: np.ndarray  # (n,) seconds
    edges: np.ndarray  # (n + 1,) seconds; frame i stands for the time from edge i to edge i + 1
    embeddings: np.ndarray  # (n, 1 + regions, width): each whole picture, and then its parts
    logits: np.ndarray  # (n, 1 + regions): how much more each resembles the question than just any sentence
    halves: np.ndarray  # (n, 2): `relevance` to the first and to the second half of the subject

    @property
    def whole(self) -> Span:
        return Span(0.0, float(self.edges[-1]))

    @cached_property
    def shares(self) -> np.ndarray:
        """Of the video's length, that each frame stands for."""
        return np.diff(self.edges) / self.edges[-1]

    @cached_property
    def regional(self) -> np.ndarray:
        """Each frame's logit in the parts that match best, which shows small things."""
        return soft_peak(self.logits[:, 1:])

    @cached_property
    def relevance(self) -> np.ndarray:
        """Each frame's logit, from the whole picture and its parts together."""
        return pooled(self.logits)

    @cached_property
    def likeness(self) -> np.ndarray:
        """(n, n) cosines between the frames."""
        return self.embeddings[:, 0] @ self.embeddings[:, 0].T

    @cached_property
    def cuts(self) -> np.ndarray:
        """How much each edge looks like a cut. The video's own ends count as half."""
        return np.pad(cuts_between(self.embeddings[:, 0]), 1, constant_values=0.5)

    def spread(self, curve: np.ndarray) -> float:
        return float(np.sqrt(self.shares @ (curve - self.shares @ curve) ** 2))

    def standard(self, curve: np.ndarray, least_spread: float = LEAST_SPREAD) -> np.ndarray:
        """A curve with mean 0 and standard deviation 1 over the video's time."""
        return (curve - self.shares @ curve) / max(self.spread(curve), least_spread)

    def during(self, span: Span) -> np.ndarray:
        """The numbers of the frames in a span, or else of the one that stands for its middle."""
        inside = np.flatnonzero((span.start <= self.times) & (self.times < span.end))
        return inside if len(inside) else np.searchsorted(self.edges[1:-1], [span.middle], "right")

    def span(self, first: int, after: int) -> Span:
        return Span(float(self.edges[first]), float(self.edges[after]))
