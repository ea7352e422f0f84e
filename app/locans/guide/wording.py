"""The models that judge by words alone. `locans fit guide` fits them on the labelled sentences."""

from collections.abc import Sequence
from functools import cache

from locans.models.fitted import Features, Fitted

WEIGHTS = "guide-wording"


@cache
def fitted() -> Fitted:
    return Fitted.load(WEIGHTS)


def likeliest(classes: Sequence[str], features: Features) -> str:
    """Each class has a model of its own, against all the others."""
    return max(classes, key=lambda name: fitted()[name].score(features))
