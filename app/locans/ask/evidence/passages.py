"""How well each spoken line or screen of text matches a question, by its words and by its meaning."""

from collections.abc import Sequence

import numpy as np

from locans.ask.result import SCREEN, Quote
from locans.media.cache import Cache
from locans.models.loader import Models
from locans.text.stems import stem, stems, words

SHORTEST_WORD = 4  # letters; shorter words, such as "the" and "of", count for little


def match_features(
    passages: Sequence[Quote], asked: str, models: Models, cache: Cache
) -> dict[str, np.ndarray]:
    """An array each, with a value for every passage. A screen matches as well as its best line does."""
    pieces = [{passage.text, *passage.text.splitlines()} for passage in passages]
    rows = sorted(set().union(*pieces))
    cosines = dict(zip(rows, _meanings(rows, models, cache) @ models.encoder.embed([asked])[0], strict=True))
    meaning = np.array([max(cosines[row] for row in own) for own in pieces])
    worth = {
        stem(word): 1.0 if len(word) >= SHORTEST_WORD or word.isdigit() else 0.2 for word in words(asked)
    }
    shared = [sum(worth.get(word, 0) for word in set(stems(passage.text))) for passage in passages]
    share = np.array(shared) / max(sum(worth.values()), 0.2)
    return {
        "meaning": 4 * meaning,
        "meaning below the best": 4 * (meaning - meaning.max()),
        "words": 2 * share,
        "nearly every word": 1.0 * (share > 0.75),
        "on screen": np.array([1.0 * (passage.source == SCREEN) for passage in passages]),
    }


def _meanings(texts: Sequence[str], models: Models, cache: Cache) -> np.ndarray:
    encoder = models.encoder
    return np.stack(cache.remember_each(("meaning", *encoder.key), texts, encoder.embed))
