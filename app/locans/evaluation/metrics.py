"""Accuracy by question type, and the grounding metrics of NExT-GQA and of moment retrieval."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from locans.evaluation.intervals import Estimate, estimate
from locans.spans import Span, iop, iou, proposals
from locans.text.quantities import with_digits
from locans.text.stems import stems

THRESHOLDS = {"IoP": (0.3, 0.5), "IoU": (0.3, 0.5, 0.7)}  # the share that reaches one for IoU is R@1
GROUNDED = 0.5  # the IoP that Acc@GQA asks for
ROUNDING = 1e-9
ARTICLES = {"a", "an", "the"}
ALL, PREDICTED = "All", "predicted"

# The columns of the paper's Table I. TP is counted with TN, as NExT-QA does. Only NExT-OE has DB.
QUESTION_TYPES = {
    "Causal: why": {"CW"},
    "Causal: how": {"CH"},
    "Causal": {"CW", "CH"},
    "Temporal: before and after": {"TN", "TP"},
    "Temporal: present": {"TC"},
    "Temporal": {"TN", "TP", "TC"},
    "Descriptive: yes or no": {"DB"},
    "Descriptive: count": {"DC"},
    "Descriptive: location": {"DL"},
    "Descriptive: other": {"DO"},
    "Descriptive": {"DB", "DC", "DL", "DO"},
}

# Guesses that never look at the video. Where there are several spans, their results are averaged.
BASELINES: dict[str, Callable[[Span], list[Span]]] = {
    "whole video": lambda whole: [whole],
    "middle fifth": lambda whole: [whole.split(5)[2]],
    "random proposal": lambda whole: [proposal.span for proposal in proposals(whole)],
}


@dataclass(frozen=True)
class Outcome:
    """One question's prediction beside its labels."""

    kind: str
    correct: bool | None  # None where no right answer is known
    span: Span
    duration: float
    boundaries: tuple[Span, ...]
    video: str  # its id
    word_f1: float | None = None  # of an open answer

    @property
    def grounded(self) -> bool:
        return iop(self.span, self.boundaries) >= GROUNDED - ROUNDING


def types_of(kind: str) -> list[str]:
    """The rows of a table that a question counts in. A type that is not NExT-QA's has a row of its own."""
    return [name for name, kinds in QUESTION_TYPES.items() if kind in kinds] or [kind] * bool(kind)


def by_type(outcomes: Sequence[Outcome]) -> dict[str, list[int]]:
    """The positions of each type's outcomes, and last those of all."""
    types = {kind: types_of(kind) for kind in sorted({outcome.kind for outcome in outcomes})}
    groups: dict[str, list[int]] = {name: [] for names in (QUESTION_TYPES, *types.values()) for name in names}
    for position, outcome in enumerate(outcomes):
        for name in types[outcome.kind]:
            groups[name].append(position)
    return {name: group for name, group in (groups | {ALL: list(range(len(outcomes)))}).items() if group}


def mean_by_type(outcomes: Sequence[Outcome], value: Callable[[Outcome], Any]) -> dict[str, Estimate]:
    """Over the outcomes whose value is not None."""
    known = [outcome for outcome in outcomes if value(outcome) is not None]
    return {
        name: estimate([value(known[i]) for i in group], [known[i].video for i in group])
        for name, group in by_type(known).items()
    }


def accuracy(outcomes: Sequence[Outcome]) -> dict[str, Estimate]:
    return mean_by_type(outcomes, lambda outcome: outcome.correct)


def grounding(outcomes: Sequence[Outcome]) -> dict[str, dict[str, Estimate]]:
    """By locator, then by metric, on the questions with boundaries.

    A baseline replaces only the span. Its Acc@GQA counts the model's own answers.
    """
    labelled = [outcome for outcome in outcomes if outcome.boundaries]
    if not labelled:
        return {}
    guesses = {PREDICTED: [[o.span] for o in labelled]}
    guesses |= {name: [guess(Span(0, o.duration)) for o in labelled] for name, guess in BASELINES.items()}
    table = {}
    for name, spans in guesses.items():
        rows = [grounding_scores(outcome, guess) for outcome, guess in zip(labelled, spans, strict=True)]
        fullest = max(rows, key=len)  # a question without a right answer has no Acc@GQA
        table[name] = {metric: _mean_of(metric, rows, labelled) for metric in fullest}
    return table


def grounding_scores(outcome: Outcome, spans: Sequence[Span]) -> dict[str, float]:
    """Each metric on one question that has boundaries, as a mean over the spans."""
    overlaps = {
        name: np.array([measure(span, outcome.boundaries) for span in spans])
        for name, measure in (("IoP", iop), ("IoU", iou))
    }
    values = {}
    if outcome.correct is not None:
        values["Acc@GQA"] = (overlaps["IoP"] >= GROUNDED - ROUNDING) * outcome.correct
    for name, overlap in overlaps.items():
        values |= {f"m{name}": overlap} | {f"{name}@{t}": overlap >= t - ROUNDING for t in THRESHOLDS[name]}
    return {metric: float(value.mean()) for metric, value in values.items()}


def word_f1(answer: str, right_answers: Iterable[str]) -> float:
    """The overlap of words, as SQuAD defines it, with the right answer that fits best."""
    given = _answer_words(answer)
    return max(
        2 * (given & right).total() / (given.total() + right.total() or 1)
        for right in map(_answer_words, right_answers)
    )


def _answer_words(text: str) -> Counter[str]:
    """Stems, with numbers in digits and no articles: "Two dogs" has the same words as "2 dog"."""
    return Counter(word for word in stems(with_digits(text)) if word not in ARTICLES)


def _mean_of(metric: str, rows: Sequence[dict[str, float]], outcomes: Sequence[Outcome]) -> Estimate:
    known = [i for i, row in enumerate(rows) if metric in row]
    return estimate([rows[i][metric] for i in known], [outcomes[i].video for i in known])
