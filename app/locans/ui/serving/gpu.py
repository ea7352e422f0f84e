"""Running model calls on ZeroGPU, where a GPU is lent for seconds at a time, out of the visitor's quota."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

from locans import limits
from locans.errors import LocansError
from locans.models.loader import LOADING
from locans.progress import Progress
from locans.settings import ZERO_GPU as ZERO_GPU
from locans.settings import Settings
from locans.ui.serving.relay import Stage, relay
from locans.ui.serving.turns import MODELS, SLICE, Turn

Item = TypeVar("Item")

WORKING = 0.5  # the share of a call after which it ends at the next stage; the rest is for that and start-up
LONGER = 2  # times the first call's seconds, for each call that goes on with long work
MOST_CALLS = 12
TOO_LONG = "This takes more GPU time than one request gets here. What is done is kept: ask again to go on."


class _Failed(NamedTuple):
    """A worker passes on only Gradio's errors, so ours cross as values."""

    error: Exception


class _Paused(LocansError):
    """The call's time is nearly up, and all that it did is in the cache."""


def off_gpu(settings: Settings) -> Settings:
    """For models that are small enough to spare the visitor's quota."""
    return replace(settings, device="cpu", precision=None) if ZERO_GPU else settings


def on_gpu(
    work: Callable[..., Iterable[Item]], *arguments: Any, turn: float = SLICE
) -> Iterator[Item | Stage]:
    """Relay `work(progress, *arguments)`, a module-level function, in turns of `turn` seconds.

    On ZeroGPU it runs in a forked worker: its arguments and items are pickled, what it changes in memory is
    lost, and its models must have been loaded at start-up. Long work is ended where it reports progress, and
    started again in a new call. So it must cache as it goes, and its first items may come twice.
    """
    if not ZERO_GPU:
        yield from relay(lambda progress: work(progress, *arguments), Turn(turn))
        return
    for count in range(MOST_CALLS):
        last = None
        for last in _call(limits.GPU_CALL.value * (LONGER if count else 1), work, arguments):
            if not isinstance(last, _Failed):
                yield last
        if not isinstance(last, _Failed):
            return
        if not isinstance(last.error, _Paused):
            raise last.error
    raise LocansError(TOO_LONG)


def _call(seconds: float, work: Callable[..., Iterable[Any]], arguments: tuple[Any, ...]) -> Iterator[Any]:
    """All work goes through this one function, since ZeroGPU keeps a warm worker for each function."""
    deadline = time.monotonic() + WORKING * seconds

    def in_time(progress: Progress, stage: str, fraction: float) -> None:
        if time.monotonic() > deadline:
            raise _Paused
        progress(stage, fraction)

    try:
        yield from relay(lambda progress: work(partial(in_time, progress), *arguments), Turn())
    except (LocansError, OSError) as error:
        yield _Failed(error)


if ZERO_GPU:
    import spaces  # the Space provides it, and it must be imported before torch

    _call = spaces.GPU(_call, duration=lambda seconds, *_: seconds)
    # A worker must not inherit a lock or a turn from a thread that it does not have.
    os.register_at_fork(
        before=LOADING.acquire, after_in_parent=LOADING.release, after_in_child=LOADING.release
    )
    os.register_at_fork(after_in_child=MODELS.reset)
