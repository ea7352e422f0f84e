"""One visitor's work uses the models at a time, and long work gives way to whoever is waiting."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition

SLICE = 8.0  # seconds; an ordinary question fits in one


class TurnQueue:
    """Turns in the order that they were asked for. The first one is in progress."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.turns: deque[Turn] = deque()
        self.moved = Condition()


MODELS = TurnQueue()


class Turn:
    """A context that is entered when everyone ahead has left."""

    def __init__(self, seconds: float = SLICE, line: TurnQueue = MODELS) -> None:
        self._seconds, self._line, self._began = seconds, line, 0.0

    def __enter__(self) -> None:
        with self._line.moved:
            self._line.turns.append(self)
            self._line.moved.wait_for(lambda: self._line.turns[0] is self)
        self._began = time.monotonic()

    def __exit__(self, *_: object) -> None:
        with self._line.moved:
            self._line.turns.remove(self)
            self._line.moved.notify_all()

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Leave the line, and join its end again afterwards."""
        self.__exit__()
        try:
            yield
        finally:
            self.__enter__()

    def give_way(self) -> None:
        """Once the time is up, let all who are waiting go first."""
        if time.monotonic() - self._began >= self._seconds and len(self._line.turns) > 1:
            with self.aside():
                pass
