"""Words, and their English stems, for matching a question with a text."""

import re
from functools import lru_cache

import snowballstemmer

_WORD = re.compile(r"[^\W_]+")


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


@lru_cache(2**16)
def stem(word: str) -> str:
    return snowballstemmer.stemmer("english").stemWord(word)  # a stemmer keeps state, so threads share none


def stems(text: str) -> list[str]:
    return [stem(word) for word in words(text)]
