"""Sharing work out among the processes that `accelerate launch` starts."""

import atexit
import gc
import os
from collections.abc import Callable
from importlib import import_module
from typing import TypeVar

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.utils import broadcast_object_list

from locans.errors import LocansError

Value = TypeVar("Value")


def start_accelerator(mixed_precision: str | None = None) -> Accelerator:
    """This process's place among those that `accelerate launch` started, or on its own."""
    if "RANK" in os.environ:  # imported later, as training does, its default arguments keep the group alive
        import_module("torch.distributed.nn")
    return Accelerator(
        cpu=not torch.accelerator.is_available(),  # only when told so does Accelerate join CPU processes
        mixed_precision=mixed_precision or _default_precision(),
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True, broadcast_buffers=False)],
    )


@atexit.register
def _leave() -> None:
    """End the group's threads while Python still runs. One that frees a tensor later aborts the process."""
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        gc.collect()  # a wrapped model keeps the group alive
        torch.distributed.destroy_process_group()


def on_main_process(accelerator: Accelerator, work: Callable[[], Value]) -> Value:
    """Only the main process does the work. All of them get its result, or its error."""
    outcome: Value | Exception | None = None
    if accelerator.is_main_process:
        try:
            outcome = work()
        except (LocansError, OSError) as error:
            outcome = error
    (shared,) = broadcast_object_list([outcome])
    if isinstance(shared, Exception):
        raise shared
    return shared


def _default_precision() -> str | None:
    if not torch.cuda.is_available() or os.environ.get("ACCELERATE_MIXED_PRECISION", "no") != "no":
        return None
    return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
