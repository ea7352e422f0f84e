"""Linear layers in 8-bit integers on x86: twice the speed of float32, from a quarter of the memory.

One scale for a whole tensor ruins these models, because a few tokens and channels hold huge values.
So each token gets its own scale, and channels are first mixed in blocks by a Hadamard matrix, which
spreads an outlier over its block. The matrix is orthogonal and the weights are mixed alike, so the
product is unchanged. Nothing is calibrated, and no token's result depends on the rest of its batch.
"""

import threading
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import reduce

import torch
from torch import nn

BLOCK = 32  # channels; larger blocks were no more accurate
INPUT_LEVELS = 127  # on either side of zero
WEIGHT_LEVELS = 127
PAIR_LEVELS = (2**15 - 1) // (2 * INPUT_LEVELS + 1) - 1  # AVX2 adds two neighbouring products in 16 bits
ROWS = 512  # of weights that are quantised at a time, so that they stay in the processor's cache
TINY = 1e-12
RECIPE = (1, BLOCK, INPUT_LEVELS, WEIGHT_LEVELS)  # for cache keys; count the first up when the method changes

HADAMARD = (
    reduce(torch.kron, [torch.tensor([[1.0, 1.0], [1.0, -1.0]])] * (BLOCK.bit_length() - 1)) / BLOCK**0.5
)

# Layers that read the same input, in the order that their parent calls them. They run as one.
ATTENTION = ("q_proj", "k_proj", "v_proj")
SIBLINGS = {
    "SiglipAttention": ATTENTION,
    "SmolVLMVisionAttention": ATTENTION,
    "LlamaAttention": ATTENTION,
    "LlamaMLP": ("gate_proj", "up_proj"),
}


def available() -> bool:
    x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return x86 and "fbgemm" in torch.backends.quantized.supported_engines


def _mixed(values: torch.Tensor) -> torch.Tensor:
    return (values.reshape(-1, BLOCK) @ HADAMARD).view(values.shape)


def _peaks(rows: torch.Tensor) -> torch.Tensor:
    return torch.maximum(rows.amax(-1, keepdim=True), -rows.amin(-1, keepdim=True)).clamp_min_(TINY)


def _quantized(weight: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Integers, and each row's step: the finest with which no weight, and no pair's sum, overflows."""
    mixed = _mixed(weight)
    steps = torch.maximum(_peaks(mixed) / WEIGHT_LEVELS, _peaks(mixed[:, ::2] + mixed[:, 1::2]) / PAIR_LEVELS)
    return mixed.div_(steps).round_().to(torch.int8), steps[:, 0].double()


class Int8Linear(nn.Module):
    """The outputs of one or more linear layers, side by side."""

    def __init__(self, linears: Sequence[nn.Linear]) -> None:
        super().__init__()
        parts = [_quantized(rows) for linear in linears for rows in linear.weight.detach().split(ROWS)]
        levels, steps = map(torch.cat, zip(*parts, strict=True))
        weight = torch._make_per_channel_quantized_tensor(levels, steps, torch.zeros_like(steps).long(), 0)
        self.packed = torch.ops.quantized.linear_prepack(weight, None)
        self.widths = [linear.out_features for linear in linears]
        self.bias = None if linears[0].bias is None else torch.cat([each.bias.detach() for each in linears])

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        peaks = _peaks(mixed := _mixed(inputs))
        outputs = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32(
            mixed.div_(peaks), 1 / INPUT_LEVELS, INPUT_LEVELS + 1, self.packed
        )
        if self.bias is None:
            return outputs.mul_(peaks)
        return torch.addcmul(self.bias, outputs, peaks, out=outputs)


class Sibling(nn.Module):
    """One layer's share of an `Int8Linear`. The first sibling runs it, and leaves the others their shares."""

    _left = threading.local()

    def __init__(self, whole: Int8Linear | None) -> None:
        super().__init__()
        self.whole = whole

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        if self.whole is not None:
            self._left.inputs, self._left.shares = (
                inputs,
                list(self.whole(inputs).split(self.whole.widths, -1)),
            )
        assert inputs is self._left.inputs, "siblings must read the same input"
        return self._left.shares.pop(0)


def quantize(model: nn.Module) -> None:
    """Replace the model's linear layers in place."""

    def replace(parent: nn.Module, names: Sequence[str]) -> None:
        whole = Int8Linear([getattr(parent, name) for name in names])
        setattr(parent, names[0], whole if len(names) == 1 else Sibling(whole))
        for name in names[1:]:
            setattr(parent, name, Sibling(None))

    groups = []
    for parent in model.modules():
        siblings = SIBLINGS.get(type(parent).__name__, ())
        for name, child in list(parent.named_children()):
            if type(child) is nn.Linear and child.in_features % BLOCK == 0 and name not in siblings[1:]:
                groups.append((child.weight.numel(), parent, siblings if name in siblings else (name,)))
            elif type(child).__name__ == "GELUTanh":
                setattr(parent, name, nn.GELU())  # equal within rounding, and 3x faster on a CPU
    groups.sort(key=lambda group: -group[0])
    with warnings.catch_warnings(), ThreadPoolExecutor(min(4, torch.get_num_threads())) as pool:
        warnings.filterwarnings("ignore", "torch.quantize_per_tensor")  # `available` notices its removal
        for job in [pool.submit(replace, parent, names) for _, parent, names in groups]:
            job.result()
