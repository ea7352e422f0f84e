"""What Ask needs from a model that answers from frames."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from locans.media.cache import Key

Encode = Callable[[list[np.ndarray]], np.ndarray]
"""From RGB pictures to an array with a row for each."""


@dataclass(frozen=True)
class View:
    """What an answerer is shown of a video."""

    video: str  # a digest of its file
    times: tuple[float, ...]  # of its frames, in seconds
    pictures: Callable[[], list[np.ndarray]]  # those frames, as RGB uint8
    encoded: Callable[[Key, Encode, int], np.ndarray]  # the same through the cache: (key, encode, batch)
    speech: str = ""  # what is said meanwhile


class Reply(NamedTuple):
    text: str
    log_probability: float | None = None  # the mean over its tokens, if the model tells


class Answerer(Protocol):
    frames: int  # that it should be shown

    def write(self, view: View, question: str) -> Iterator[Reply]:
        """A short answer as it grows. The last one is complete."""
        ...

    def weigh(self, view: View, question: str, options: Sequence[str]) -> np.ndarray:
        """Each option's log-odds."""
        ...

    def verify(self, view: View, question: str) -> float:
        """The log-odds of yes against no."""
        ...
