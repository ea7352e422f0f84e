"""Attention for transformers' encoders of pictures and sound, in which every token sees all others."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from locans.models.device import Runtime

FUSED = "locans_fused"
MOST_SCORES = 2**21  # at a time, so that they stay in the processor's cache
UNPLANNED = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


def for_encoders(runtime: Runtime) -> str:
    """The name that transformers takes as `attn_implementation`. It takes no mask, so no padding."""
    return "locans_rounded" if runtime.rounds_attention else FUSED


def of_any_length(device: torch.device) -> AbstractContextManager[Any]:
    """Keeps cuDNN's kernel out, which makes a slow plan for each new shape."""
    return sdpa_kernel(UNPLANNED) if device.type == "cuda" else nullcontext()


def _fused(_: Any, *parts: torch.Tensor, scaling: float, **__: Any) -> tuple[torch.Tensor, None]:
    queries, keys, values = parts[:3]
    with of_any_length(queries.device):
        return scaled_dot_product_attention(queries, keys, values, scale=scaling).transpose(1, 2), None


def _rounded(_: Any, *parts: torch.Tensor, scaling: float, **__: Any) -> tuple[torch.Tensor, None]:
    """Plain products, since PyTorch's fused attention does not use a CPU's bfloat16 instructions."""
    queries, keys, values = parts[:3]
    centred = keys - keys.mean(2, keepdim=True)  # the same weights, from smaller scores that round less
    some = max(1, MOST_SCORES // (queries.shape[2] * keys.shape[2]))
    rounded = [
        part.to(torch.bfloat16, memory_format=torch.contiguous_format).flatten(0, 1).split(some)
        for part in (queries, centred, values)
    ]
    mixed = torch.empty(queries.shape, dtype=torch.bfloat16)
    for asking, known, told, out in zip(*rounded, mixed.flatten(0, 1).split(some), strict=True):
        scores = torch.bmm(asking * scaling, known.mT)
        torch.bmm(torch.softmax(scores, -1, out=scores), told, out=out)
    return mixed.transpose(1, 2).to(queries.dtype, memory_format=torch.contiguous_format), None


AttentionInterface.register(FUSED, _fused)
AttentionInterface.register("locans_rounded", _rounded)
