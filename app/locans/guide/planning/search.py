"""How well a part of a question matches each instruction."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from locans.guide.planning.request import Part

WORDS, MEANING, NAMED = 0.55, 0.45, 0.22  # weights in a score
SAME_MEANING = 0.75  # a cosine above this counts twice


@dataclass(frozen=True, eq=False)
class Search:
    """A part of a question against every instruction."""

    part: Part
    words: tuple[str, ...]
    weights: np.ndarray  # (words,), larger for the rarer
    found: np.ndarray  # (instructions, words), 0 to 1: how well each instruction has each word
    in_goal: np.ndarray  # the same, for the procedure's goal alone
    in_name: np.ndarray  # the same, for the buttons' names alone
    named: np.ndarray  # (instructions,): how much of a button's name the part says
    meaning: np.ndarray  # (instructions,), cosines
    prior: np.ndarray  # (instructions,)

    def share(self, found: np.ndarray) -> np.ndarray:
        return found @ self.weights / max(self.weights.sum(), 1e-9)

    @cached_property
    def scores(self) -> np.ndarray:
        meaning = self.meaning + np.maximum(0, self.meaning - SAME_MEANING)
        return WORDS * self.share(self.found) + MEANING * meaning + NAMED * self.named + self.prior
