"""Running model calls on ZeroGPU, where a GPU is lent for one call at a time."""

import os
from collections.abc import Callable
from typing import TypeVar

Function = TypeVar("Function", bound=Callable[..., object])

ZERO_GPU = os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")
GPU_SECONDS = 60  # that one call may take; a longer request waits longer in ZeroGPU's queue

if ZERO_GPU:
    import spaces  # the Space provides it, and it must be imported before torch


def on_gpu(function: Function) -> Function:
    """Mark a module-level function or generator that runs models.

    On ZeroGPU it runs in a forked worker: its arguments and results are pickled, what it changes in memory
    is lost, and its models must have been loaded at start-up. Anywhere else this changes nothing.
    """
    return spaces.GPU(duration=GPU_SECONDS)(function) if ZERO_GPU else function
