"""Means with 95% confidence intervals.

Questions about one video tend to go right or wrong together, so the bootstrap resamples whole videos. With
few videos, or none that went wrong, a bootstrap is too narrow. So an interval is also never narrower than
the one that independent questions would have.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

Z = 1.96
TAILS = (0.025, 0.975)
RESAMPLES = 2000


@dataclass(frozen=True)
class Estimate:
    """A mean in percent, with its interval."""

    value: float
    low: float
    high: float
    n: int

    def __str__(self) -> str:
        return f"{self.value:.1f} ({self.low:.0f}–{self.high:.0f})"


@dataclass(frozen=True)
class Difference(Estimate):
    """Between two means on the same questions, in points."""

    @property
    def clear(self) -> bool:
        """Whether the interval leaves out zero."""
        return self.low > 0 or self.high < 0

    def __str__(self) -> str:
        return f"{self.value:+.1f} ({self.low:+.1f} to {self.high:+.1f})"


def estimate(values: Sequence[float], videos: Sequence[str] | None = None) -> Estimate:
    """Of values from 0 to 1. `videos` names each one's video; without it they count as independent."""
    independent = _wilson(values) if set(values) <= {0, 1} else _normal(values)
    low, high = _widest(independent, _bootstrap(values, videos) if videos else independent)
    return Estimate(100 * float(np.mean(values)), 100 * max(0.0, low), 100 * min(1.0, high), len(values))


def paired_difference(first: Sequence[float], second: Sequence[float], videos: Sequence[str]) -> Difference:
    """The second's mean less the first's. Each video is resampled with both of its results."""
    changes = np.subtract(second, first, dtype=float).tolist()
    # Bonett and Price's interval for paired rates adds one question won and one lost.
    padding = [1.0, -1.0] if {*first, *second} <= {0, 1} else []
    low, high = _widest(_normal(changes + padding), _bootstrap(changes, videos))
    return Difference(100 * float(np.mean(changes)), 100 * max(-1.0, low), 100 * min(1.0, high), len(changes))


def _widest(first: tuple[float, float], second: tuple[float, float]) -> tuple[float, float]:
    return min(first[0], second[0]), max(first[1], second[1])


def _wilson(values: Sequence[float]) -> tuple[float, float]:
    n, mean = len(values), float(np.mean(values))
    centre = (mean + Z**2 / (2 * n)) / (1 + Z**2 / n)
    half = Z * math.sqrt(mean * (1 - mean) / n + Z**2 / (4 * n**2)) / (1 + Z**2 / n)
    return centre - half, centre + half


def _normal(values: Sequence[float]) -> tuple[float, float]:
    n, mean = len(values), float(np.mean(values))
    half = Z * float(np.std(values, ddof=1)) / math.sqrt(n) if n > 1 else math.inf
    return mean - half, mean + half


def _bootstrap(values: Sequence[float], videos: Sequence[str]) -> tuple[float, float]:
    _, video_of = np.unique(videos, return_inverse=True)
    sums, counts = np.bincount(video_of, np.asarray(values, float)), np.bincount(video_of)
    if len(counts) < 2:  # one video says nothing about how videos differ
        return -math.inf, math.inf
    draws = _draws(len(counts))
    low, high = np.quantile(draws @ sums / (draws @ counts), TAILS)
    return float(low), float(high)


@lru_cache(1)
def _draws(videos: int) -> np.ndarray:
    """(RESAMPLES, videos): how often each resample holds each video. Seeded, so that a report repeats."""
    return np.random.default_rng(0).multinomial(videos, np.full(videos, 1 / videos), RESAMPLES).astype(float)
