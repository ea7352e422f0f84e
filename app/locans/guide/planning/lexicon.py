"""Matching a question's words with a manual's, where "quick" counts for most of "speedy"."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from locans.guide.words import stemset, topical
from locans.text.stems import stem

UNRELATED, SAME = 0.45, 0.8  # cosines between two words, at which one counts for none and all of the other
NEIGHBOURS = 8
SYNONYM = 0.85  # how much a word counts for another in its line of the thesaurus

_LINES = Path(__file__).with_name("thesaurus.txt").read_text(encoding="utf-8").splitlines()
THESAURUS = [stemset(line) for line in _LINES if not line.startswith("#")]

Embed = Callable[[Sequence[str]], np.ndarray]


def stems_of(text: str) -> frozenset[str]:
    return frozenset(map(stem, topical(text)))


@dataclass(frozen=True)
class Term:
    """A word of a question."""

    stem: str
    rarity: float  # in the manual: its inverse document frequency
    likeness: dict[str, float]  # of the manual's nearest stems, from 0 to 1

    def found(self, stems: Set[str]) -> float:
        near = (share for other, share in self.likeness.items() if other in stems)
        return 1.0 if self.stem in stems else max(near, default=0.0)


def coverage(terms: Sequence[Term], stems: Set[str]) -> float:
    """The share of a question that a text has words for. Rare words count for more."""
    total = sum(term.rarity for term in terms)
    return sum(term.rarity * term.found(stems) for term in terms) / total if total else 0.0


class Lexicon:
    def __init__(self, texts: Sequence[str], embed: Embed) -> None:
        self._texts = len(texts)
        self._counts = Counter(word for text in texts for word in stems_of(text))
        usual = Counter(word for text in texts for word in topical(text) if word.isalpha() and len(word) > 2)
        self._spellings = {stem(word): word for word, _ in reversed(usual.most_common())}
        self._stems, self._vectors = list(self._spellings), embed(list(self._spellings.values()))
        self.stems = self._counts.keys()

    def terms(self, text: str, embed: Embed) -> list[Term]:
        said = {stem(word): word for word in topical(text)}
        terms = []
        for own, cosines in zip(said, embed(list(said.values())) @ self._vectors.T, strict=True):
            shares = ((cosines - UNRELATED) / (SAME - UNRELATED)).clip(0, 0.9) * own.isalpha()
            likeness = {
                self._stems[n]: float(shares[n]) for n in np.argsort(-shares)[:NEIGHBOURS] if shares[n]
            }
            likeness |= dict.fromkeys(self._synonyms(own), SYNONYM)
            nearly = sum(self._counts[other] * share for other, share in likeness.items())
            count: float = self._counts.get(own, nearly)
            terms.append(Term(own, math.log(1 + self._texts / (1 + count)), likeness))
        return terms

    def reworded(self, text: str) -> str:
        """With the manual's own word in place of each that it does not use."""

        def own(word: re.Match[str]) -> str:
            said = stem(word[0].lower())
            others = [] if said in self._counts else self._synonyms(said)
            return (
                self._spellings.get(max(others, key=self._counts.__getitem__), word[0]) if others else word[0]
            )

        return re.sub(r"\w+", own, text)

    def _synonyms(self, word: str) -> list[str]:
        return sorted(
            {other for line in THESAURUS if word in line for other in line if other in self._counts}
        )
