"""Long work as a generator, so that a page can show its progress and abandon it."""

from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from threading import Thread
from typing import TypeVar

from locans.progress import Progress
from locans.ui.serving.turns import Turn, TurnQueue

PATIENCE = 1.0  # seconds that work keeps its turn while nobody reads

Item = TypeVar("Item")


@dataclass(frozen=True)
class Stage:
    name: str
    fraction: float = 0.0


class _Abandoned(BaseException):
    """Unwinds the work, past any `except Exception` in it."""


def relay(
    work: Callable[[Progress], Iterable[Item]], turn: Turn | None = None
) -> Generator[Item | Stage, None, None]:
    """Yield `work`'s items and its progress reports. With a `turn`, it can give way at each of them.

    The work runs one step ahead of the reader. Once nobody reads, as when a visitor leaves, it stops.
    """
    steps: SimpleQueue[Item | Stage | BaseException | None] = SimpleQueue()
    wanted: SimpleQueue[bool] = SimpleQueue()
    held = turn or Turn(line=TurnQueue())

    def is_wanted() -> bool:
        try:
            return wanted.get(timeout=PATIENCE)
        except Empty:
            with held.aside():
                return wanted.get()

    def hand_over(step: Item | Stage) -> None:
        if not is_wanted():
            raise _Abandoned
        steps.put(step)
        held.give_way()

    def run() -> None:
        try:
            with held:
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
