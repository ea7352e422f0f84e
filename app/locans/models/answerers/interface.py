"""What Ask needs from a model that answers from frames."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from locans.media.cache import Key
from locans.progress import Progress, silent

Encode = Callable[[list[np.ndarray]], np.ndarray]
"""From RGB pictures to an array with a row for each."""

Weighing = np.ndarray | Sequence[float] | int | None
"""Each option's log-odds. A model that tells none gives its option's index, or None if it chose none."""


class Passage(NamedTuple):
    source: str  # speech or screen
    text: str
    time: float  # seconds, at its start


@dataclass(frozen=True)
class View:
    """What an answerer is shown of a video."""

    video: str  # a digest of its file
    times: tuple[float, ...]  # of its frames, in seconds
    pictures: Callable[[], list[np.ndarray]]  # those frames, as RGB uint8
    encoded: Callable[[Key, Encode, int], np.ndarray]  # the same through the cache: (key, encode, batch)
    speech: str = ""  # the little of what is said that SmolVLM2 can use
    passages: tuple[Passage, ...] = ()  # for every other model: what is said and written, in time order
    progress: Progress = silent  # to call during long work. It raises once the user has cancelled
    notes: list[str] = field(default_factory=list)  # add sentences for the user here


class Reply(NamedTuple):
    text: str
    log_probability: float | None = None  # the mean over its tokens, if the model tells


@runtime_checkable
class Answerer(Protocol):
    """Threads may call one at the same time."""

    frames: int  # that it should be shown

    def write(self, view: View, question: str) -> Iterator[Reply]:
        """A short answer as it grows. The last one is complete."""
        ...

    def weigh(self, view: View, question: str, options: Sequence[str]) -> Weighing:
        """How well each option answers."""
        ...

    def verify(self, view: View, question: str) -> float:
        """The log-odds of yes against no: infinite for a plain yes or no, and 0 for neither."""
        ...
