"""Models that do each piece of work once. Cross-validation asks the same of them in every fold."""

import json
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from locans.media.cache import Cache, Key
from locans.models.answerers.interface import Answerer, Reply, View, Weighing
from locans.models.reader import Extract, Reader


@dataclass
class RememberingAnswerer:
    answerer: Answerer
    cache: Cache
    key: Key  # of the model
    frames: int

    def write(self, view: View, question: str) -> Iterator[Reply]:
        yield Reply(
            *self._once(view, ("write", question), lambda: list(self.answerer.write(view, question))[-1])
        )

    def weigh(self, view: View, question: str, options: Sequence[str]) -> Weighing:
        asked = "weigh", question, tuple(options)
        return self._once(
            view, asked, lambda: np.asarray(self.answerer.weigh(view, question, options)).tolist()
        )

    def verify(self, view: View, question: str) -> float:
        return self._once(view, ("verify", question), lambda: self.answerer.verify(view, question))

    def _once(self, view: View, asked: Hashable, compute: Callable[[], Any]) -> Any:
        return _once(
            self.cache, (*self.key, view.video, view.times, view.speech, asked, *view.passages), compute
        )


@dataclass
class RememberingReader:
    reader: Reader
    cache: Cache
    key: Key

    def read(self, question: str, text: str) -> Extract:
        return Extract(
            *_once(self.cache, (*self.key, question, text), lambda: self.reader.read(question, text))
        )


def _once(cache: Cache, key: Key, compute: Callable[[], Any]) -> Any:
    return json.loads(cache.remember(("fitting", *key), lambda: json.dumps(compute()).encode()))
