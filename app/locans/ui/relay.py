"""Long work as a generator, so that a page can show its progress and abandon it."""

from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from queue import SimpleQueue
from threading import Thread
from typing import TypeVar

from locans.progress import Progress

Item = TypeVar("Item")


@dataclass(frozen=True)
class Stage:
    name: str
    fraction: float = 0.0


class _Abandoned(BaseException):
    """Unwinds the work, past any `except Exception` in it."""


def relay(work: Callable[[Progress], Iterable[Item]]) -> Generator[Item | Stage, None, None]:
    """Yield `work`'s items and its progress reports.

    The work runs one step ahead of the reader. Once nobody reads, as when a visitor leaves, it stops.
    """
    steps: SimpleQueue[Item | Stage | BaseException | None] = SimpleQueue()
    wanted: SimpleQueue[bool] = SimpleQueue()

    def hand_over(step: Item | Stage) -> None:
        if not wanted.get():
            raise _Abandoned
        steps.put(step)

    def run() -> None:
        try:
            for item in work(lambda name, fraction: hand_over(Stage(name, fraction))):
                hand_over(item)
            steps.put(None)
        except BaseException as error:
            steps.put(error)

    Thread(target=run, daemon=True).start()
    try:
        while True:
            wanted.put(True)
            if (step := steps.get()) is None:
                return
            if isinstance(step, BaseException):
                raise step
            yield step
    finally:
        wanted.put(False)
