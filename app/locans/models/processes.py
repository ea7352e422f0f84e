"""Sharing work out among the processes that `accelerate launch` starts."""

import os

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs


def start_accelerator(mixed_precision: str | None = None) -> Accelerator:
    """This process's place among those that `accelerate launch` started, or on its own."""
    return Accelerator(
        cpu=not torch.accelerator.is_available(),  # only when told so does Accelerate join CPU processes
        mixed_precision=mixed_precision or _default_precision(),
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True, broadcast_buffers=False)],
    )


def _default_precision() -> str | None:
    if not torch.cuda.is_available() or os.environ.get("ACCELERATE_MIXED_PRECISION", "no") != "no":
        return None
    return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
