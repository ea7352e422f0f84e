"""The answerer's work on one question from several views: each is done once, and SmolVLM2's together."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from copy import copy
from itertools import tee
from typing import Any

from locans.models.answerers.interface import Answerer, Reply, View, Weighing
from locans.models.answerers.tuned import TunedAnswerer


class Batch:
    """Asking only notes a view. It is answered when that is read, along with others that were noted."""

    def __init__(self) -> None:
        self._waiting: dict[Hashable, dict[Hashable, View]] = {}  # by what is asked, and by what is shown
        self._done: dict[Hashable, Any] = {}

    def weigh(
        self, answerer: Answerer, view: View, question: str, options: Sequence[str]
    ) -> Callable[[], Weighing]:
        def weigh(views: list[View]) -> Iterable[Weighing]:
            if isinstance(answerer, TunedAnswerer):
                return answerer.weigh_each(views, question, options)
            return [answerer.weigh(each, question, options) for each in views]

        return self._later(answerer, ("weigh", question, *options), view, weigh)

    def write(self, answerer: Answerer, view: View, question: str) -> Callable[[], Iterator[Reply]]:
        if not isinstance(answerer, TunedAnswerer):
            return lambda: answerer.write(view, question)

        def write(views: list[View]) -> list[Iterator[Reply]]:
            return [tee(replies, 1)[0] for replies in answerer.write_each(views, question)]

        replies = self._later(answerer, ("write", question), view, write)
        return lambda: copy(replies())  # each reader starts from the first word

    def verify(self, answerer: Answerer, views: Sequence[View], question: str) -> list[float]:
        def verify(views: list[View]) -> list[float]:
            if isinstance(answerer, TunedAnswerer):
                return answerer.verify_each(views, question)
            return [answerer.verify(each, question) for each in views]

        noted = [self._later(answerer, ("verify", question), view, verify) for view in views]
        return [verdict() for verdict in noted]

    def _later(
        self, answerer: Answerer, asked: Hashable, view: View, work: Callable[[list[View]], Iterable[Any]]
    ) -> Callable[[], Any]:
        waiting, shown = self._waiting.setdefault(asked, {}), _shown(view)
        if (asked, shown) not in self._done:
            waiting[shown] = view

        def unlike(other: View) -> tuple[bool, ...]:
            """Views that start with the same frames share the work on those."""
            return _shown(other) != shown, *(other.times[:n] != view.times[:n] for n in (1, 2))

        def result() -> Any:
            if shown in waiting:
                most = answerer.views if isinstance(answerer, TunedAnswerer) else 1
                views = sorted(waiting.values(), key=unlike)[:most]
                for each, value in zip(views, work(views), strict=True):
                    self._done[asked, _shown(each)] = value
                    del waiting[_shown(each)]
            return self._done[asked, shown]

        return result


def _shown(view: View) -> Hashable:
    return view.video, view.times, view.speech, view.passages
