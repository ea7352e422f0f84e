"""A belief about where the evidence lies, and the span that is worth most under it.

A span is worth its expected IoU with the evidence, so a sharp belief gives a tight span and a vague one a
cautious span.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from locans.ask.locating.features import Candidates
from locans.models.fitted import Linear
from locans.spans import Span

DRAWS = 500  # spans that stand for the whole belief


def overlaps(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    """(m, n) IoUs of (m, 2) spans with (n, 2) others."""
    starts, ends = others.T
    shared = (np.minimum(some[:, 1:], ends) - np.maximum(some[:, :1], starts)).clip(0)
    return shared / (np.diff(some) + ends - starts - shared)


@dataclass(frozen=True, eq=False)
class Belief:
    spans: np.ndarray  # (n, 2) seconds
    weights: np.ndarray  # (n,), summing to 1

    @classmethod
    def of(cls, spans: Sequence[Span], odds: Sequence[float] = (1.0,)) -> "Belief":
        return cls(np.array(spans, float), np.array(odds) / sum(odds))

    def worth(self, spans: np.ndarray) -> np.ndarray:
        """The expected IoU of each of (m, 2) spans."""
        return overlaps(spans, self.spans) @ self.weights

    def best(self) -> Span:
        return Span(*self.spans[self.worth(self.spans).argmax()].tolist())


def believe(candidates: Candidates, weights: Linear, window: Span) -> Belief:
    """Features times weights, for the candidates as far as they lie in `window`."""
    spans = candidates.spans.clip(*window)
    inside = (np.diff(spans) / np.diff(candidates.spans))[:, 0]
    scores = np.where(
        inside >= min(inside.max(), 0.5), weights.score(candidates.features) + candidates.offset, -np.inf
    )
    order = np.argsort(-scores, kind="stable")
    total = np.cumsum(np.exp(scores[order] - scores.max()))
    drawn = np.searchsorted(total, (np.arange(DRAWS) + 0.5) / DRAWS * total[-1])
    kept, counts = np.unique(order[drawn], return_counts=True)
    return Belief(spans[kept], counts / DRAWS)
