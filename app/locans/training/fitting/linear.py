"""Fitting a `Linear`: to yes-or-no labels, or to choose among candidates."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from locans.models.fitted import BIAS, Features, Linear


def fit_logistic(
    rows: Sequence[Features], labels: Sequence[bool], l2: float = 1.0, weights: Sequence[float] | None = None
) -> Linear:
    """Features are not scaled, so give them sizes of about 1."""
    vectors = DictVectorizer(sparse=False)
    model = LogisticRegression(C=1 / l2, max_iter=1000)
    model.fit(vectors.fit_transform(rows), labels, sample_weight=weights)
    fitted = zip(vectors.feature_names_, model.coef_[0].tolist(), strict=True)
    return Linear({BIAS: float(model.intercept_[0]), **dict(fitted)})


@dataclass(frozen=True, eq=False)
class Choice:
    """Candidates of which one is wanted."""

    features: Features  # an array each, with a value for every candidate
    wanted: np.ndarray  # how much each is, summing to 1
    offset: np.ndarray | float = 0.0  # added to the scores as it is
    weight: float = 1.0


def fit_choice(choices: Sequence[Choice], l2: float) -> Linear:
    """Cross-entropy between the softmax of the scores and what is wanted. Features are standardised."""
    names, sizes = list(choices[0].features), [len(choice.wanted) for choice in choices]
    table = np.concatenate([np.stack([c.features[n] for n in names], 1, dtype=np.float32) for c in choices])
    spread = table.std(0) + 1e-6
    table = (table - table.mean(0)) / spread
    offsets = np.concatenate([np.broadcast_to(c.offset, len(c.wanted)) for c in choices])
    shares = np.array([choice.weight for choice in choices]) / sum(choice.weight for choice in choices)
    wanted = np.concatenate([choice.wanted for choice in choices]) * shares.repeat(sizes)
    starts = np.cumsum([0, *sizes[:-1]])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = table @ weights.astype(np.float32) + offsets
        scores -= np.maximum.reduceat(scores, starts).repeat(sizes)
        scores -= np.log(np.add.reduceat(np.exp(scores), starts)).repeat(sizes)
        errors = (np.exp(scores) * shares.repeat(sizes) - wanted).astype(np.float32)
        return -wanted @ scores + l2 * weights @ weights, errors @ table + 2 * l2 * weights

    best = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", options={"ftol": 1e-6}).x
    return Linear(dict(zip(names, (best / spread).tolist(), strict=True)))


def folds(groups: Sequence[Hashable], count: int = 5) -> np.ndarray:
    """A fold for each item, such that items of one group, such as a video, share theirs."""
    numbers = {group: n % count for n, group in enumerate(dict.fromkeys(groups))}
    return np.array([numbers[group] for group in groups])
