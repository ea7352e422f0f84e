"""Word vectors from a GloVe text file. Only the words that are asked for are ever parsed."""

import codecs
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from locans.errors import InputError
from locans.media.files import existing

_WORD = re.compile(r"\w+(?=n't\b)|n't\b|'\w+|\w+")  # split as in GloVe's own corpus: "is", "n't", "'s"


class Glove:
    """Lines of a word and its numbers. A word that the file lacks is all zeros."""

    def __init__(self, path: str | Path) -> None:
        self.path = existing(path)
        self.key = (str(self.path), str(self.path.stat().st_mtime_ns))  # for the cache
        self.width = 0
        self._places: dict[bytes, tuple[int, int]] = {}  # each word's line number and offset
        self._vectors: dict[str, np.ndarray] = {}
        with self.path.open("rb") as file:  # the files run to gigabytes, so they are not read as one text
            offset = file.seek(len(codecs.BOM_UTF8) if file.read(3) == codecs.BOM_UTF8 else 0)
            for number, line in enumerate(file, 1):
                if not self.width and len(line.split()) > 2:  # word2vec's header has two fields
                    self.width = len(self._parse(line, number))
                if self.width and not line.isspace():
                    self._places.setdefault(line.split(maxsplit=1)[0], (number, offset))
                offset += len(line)
        if not self.width:
            raise InputError(f"{self.path.name} is not a GloVe file: each line needs a word and its numbers.")

    def embed_tokens(self, texts: Sequence[str]) -> list[np.ndarray]:
        """For each text, (words, width) float32."""
        words = [_WORD.findall(text.lower().replace("’", "'")) or [""] for text in texts]
        return [np.stack([self._vector(word) for word in sentence]) for sentence in words]

    def _vector(self, word: str) -> np.ndarray:
        if word not in self._vectors:
            if not (place := self._places.get(word.encode())):
                return np.zeros(self.width, np.float32)
            with self.path.open("rb") as file:
                file.seek(place[1])
                self._vectors[word] = self._parse(file.readline(), place[0])
        return self._vectors[word]

    def _parse(self, line: bytes, number: int) -> np.ndarray:
        try:
            vector = np.array(line.split()[1:], np.float32)
            if np.isfinite(vector).all() and self.width in (0, len(vector)):
                return vector
        except ValueError:
            pass
        raise InputError(
            f"{self.path.name}, line {number}, is not a word and {self.width or 'its'} numbers in UTF-8."
        )
