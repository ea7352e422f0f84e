"""NExT-QA's accuracy and NExT-GQA's grounding metrics, each with a confidence interval."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from locans.spans import Span, iop, iou, proposals

Z = 1.96  # for 95% intervals
THRESHOLDS = (0.3, 0.5)
GROUNDED = 0.5  # the IoP that Acc@GQA asks for
ROUNDING = 1e-9

# The columns of the paper's Table I. TP is counted with TN, as NExT-QA does.
QUESTION_TYPES = {
    "Causal: why": {"CW"},
    "Causal: how": {"CH"},
    "Causal": {"CW", "CH"},
    "Temporal: before and after": {"TN", "TP"},
    "Temporal: present": {"TC"},
    "Temporal": {"TN", "TP", "TC"},
    "Descriptive: count": {"DC"},
    "Descriptive: location": {"DL"},
    "Descriptive: other": {"DO"},
    "Descriptive": {"DC", "DL", "DO"},
}

# Guesses that never look at the video. Where there are several spans, their results are averaged.
FLOORS: dict[str, Callable[[Span], list[Span]]] = {
    "whole video": lambda whole: [whole],
    "middle fifth": lambda whole: [whole.split(5)[2]],
    "random proposal": lambda whole: [proposal.span for proposal in proposals(whole)],
}


@dataclass(frozen=True)
class Outcome:
    """One question's prediction beside its labels."""

    kind: str
    correct: bool
    span: Span
    duration: float
    boundaries: tuple[Span, ...]

    @property
    def grounded(self) -> bool:
        return iop(self.span, self.boundaries) >= GROUNDED - ROUNDING


@dataclass(frozen=True)
class Estimate:
    """A mean in percent, with its 95% interval."""

    value: float
    low: float
    high: float
    n: int

    def __str__(self) -> str:
        return f"{self.value:.1f} ({self.low:.0f}–{self.high:.0f})"


def estimate(values: Sequence[float]) -> Estimate:
    """Wilson's interval for outcomes of 0 or 1, and the normal one for other values between them."""
    n, mean = len(values), float(np.mean(values))
    if set(values) <= {0, 1}:
        centre = (mean + Z**2 / (2 * n)) / (1 + Z**2 / n)
        half = Z * math.sqrt(mean * (1 - mean) / n + Z**2 / (4 * n**2)) / (1 + Z**2 / n)
    else:
        centre, half = mean, Z * float(np.std(values, ddof=1)) / math.sqrt(n) if n > 1 else 1.0
    return Estimate(100 * mean, 100 * max(0.0, centre - half), 100 * min(1.0, centre + half), n)


def accuracy(outcomes: Sequence[Outcome]) -> dict[str, Estimate]:
    groups = {name: [o for o in outcomes if o.kind in kinds] for name, kinds in QUESTION_TYPES.items()}
    groups["All"] = list(outcomes)
    return {name: estimate([o.correct for o in group]) for name, group in groups.items() if group}


def grounding(outcomes: Sequence[Outcome]) -> dict[str, dict[str, Estimate]]:
    """By locator, then by metric, on the questions with boundaries. The floors keep the model's answers."""
    labelled = [outcome for outcome in outcomes if outcome.boundaries]
    if not labelled:
        return {}
    guesses = {"predicted": [[o.span] for o in labelled]}
    guesses |= {name: [guess(Span(0, o.duration)) for o in labelled] for name, guess in FLOORS.items()}
    table = {}
    for name, spans in guesses.items():
        rows = [_measures(outcome, guess) for outcome, guess in zip(labelled, spans, strict=True)]
        table[name] = {metric: estimate([row[metric] for row in rows]) for metric in rows[0]}
    return table


def _measures(outcome: Outcome, spans: list[Span]) -> dict[str, float]:
    overlaps = {
        name: np.array([measure(span, outcome.boundaries) for span in spans])
        for name, measure in (("IoP", iop), ("IoU", iou))
    }
    values: dict[str, Any] = {"Acc@GQA": (overlaps["IoP"] >= GROUNDED - ROUNDING) * outcome.correct}
    for name, overlap in overlaps.items():
        values |= {f"m{name}": overlap} | {f"{name}@{t}": overlap >= t - ROUNDING for t in THRESHOLDS}
    return {metric: float(np.mean(value)) for metric, value in values.items()}
