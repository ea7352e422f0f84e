"""Several token sequences laid out as one, so that a language model reads their common starts once."""

import numpy as np

ROOT = -1


class PrefixTree:
    def __init__(self) -> None:
        self.tokens: list[int] = []
        self.depths: list[int] = []  # each token's position in its own sequence
        self._nodes: dict[tuple[int, int], int] = {}  # (parent, token) to its place in `tokens`

    def add(self, sequence: list[int], parent: int = ROOT) -> list[int]:
        """Where in `tokens` each token of `sequence` stands. It goes on from the token at `parent`."""
        places = []
        for depth, token in enumerate(sequence, 0 if parent == ROOT else self.depths[parent] + 1):
            parent = self._nodes.setdefault((parent, token), len(self.tokens))
            if parent == len(self.tokens):
                self.tokens.append(token)
                self.depths.append(depth)
            places.append(parent)
        return places

    def mask(self) -> np.ndarray:
        """(n, n) bool: a token attends to itself and to those before it in its own sequence."""
        mask = np.eye(len(self.tokens), dtype=bool)
        for (parent, _), place in self._nodes.items():
            if parent != ROOT:
                mask[place] |= mask[parent]
        return mask
