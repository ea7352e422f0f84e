"""Sharing work out among the processes that `accelerate launch` starts."""

import os
from collections.abc import Callable
from typing import TypeVar

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.utils import broadcast_object_list

from locans.errors import LocansError

Value = TypeVar("Value")


def start_accelerator(mixed_precision: str | None = None) -> Accelerator:
    """This process's place among those that `accelerate launch` started, or on its own."""
    return Accelerator(
        cpu=not torch.accelerator.is_available(),  # only when told so does Accelerate join CPU processes
        mixed_precision=mixed_precision or _default_precision(),
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True, broadcast_buffers=False)],
    )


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
