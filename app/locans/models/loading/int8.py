"""Linear layers in 8-bit integers on x86: twice the speed of float32, from a quarter of the memory.

One scale for a whole tensor ruins these models, because a few tokens and channels hold huge values.
So each token gets its own scale, and channels are first mixed in blocks by a Hadamard matrix, which
spreads an outlier over its block. The matrix is orthogonal and the weights are mixed alike, so the
product is unchanged. Nothing is calibrated, and no token's result depends on the rest of its batch.
"""

import operator
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, reduce
from typing import Any

import torch
from torch import nn

from locans.models.loading.stored import Tensors

BLOCK = 32  # channels; larger blocks were no more accurate
INPUT_LEVELS = 127  # on either side of zero
ZERO = INPUT_LEVELS + 1  # as an unsigned byte
WEIGHT_LEVELS = 127
PAIR_LEVELS = (2**15 - 1) // (2 * INPUT_LEVELS + 1) - 1  # AVX2 adds two neighbouring products in 16 bits
ROWS = 512  # of weights that are quantised at a time, so that they stay in the processor's cache
FEW_ROWS, PACKING_CALLS = 16, 50  # so many calls on so few tokens lose as much time as packing takes
TINY = 1e-12
RECIPE = (1, BLOCK, INPUT_LEVELS, WEIGHT_LEVELS)  # for cache keys; count the first up when the method changes

HADAMARD = (
    reduce(torch.kron, [torch.tensor([[1.0, 1.0], [1.0, -1.0]])] * (BLOCK.bit_length() - 1)) / BLOCK**0.5
)


def available() -> bool:
    x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return x86 and {"fbgemm", "onednn"} <= set(torch.backends.quantized.supported_engines)


@cache
def has_vnni() -> bool:
    return torch.backends.cpu.get_cpu_capability() == "AVX512" and torch.cpu._is_vnni_supported()


def has_bfloat16() -> bool:
    return has_vnni() and torch.cpu._is_avx512_bf16_supported()


def _mixed(values: torch.Tensor, few: bool = False) -> torch.Tensor:
    """oneDNN is slower to start than a plain product, but faster on many rows."""
    blocks = values.reshape(-1, BLOCK)
    if few:
        return blocks.mm(HADAMARD).view(values.shape)
    return torch.ops.mkldnn._linear_pointwise(blocks, HADAMARD, None, "none", [], "").view(values.shape)


def _peaks(rows: torch.Tensor, few: bool = False) -> torch.Tensor:
    if few:  # in fewer operations, where the other way needs less memory
        return rows.abs().amax(-1, keepdim=True).clamp_min_(TINY)
    return torch.maximum(rows.amax(-1, keepdim=True), -rows.amin(-1, keepdim=True)).clamp_min_(TINY)


def _quantized(weight: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Integers, and each row's step: the finest with which no weight, and no pair's sum, overflows."""
    mixed = _mixed(weight)
    steps = torch.maximum(_peaks(mixed) / WEIGHT_LEVELS, _peaks(mixed[:, ::2] + mixed[:, 1::2]) / PAIR_LEVELS)
    return mixed.div_(steps).round_().to(torch.int8), steps[:, 0]


class Int8Linear(nn.Module):
    """The outputs of one or more linear layers, side by side.

    Three kernels give the same numbers. With VNNI, one reads the weights where they are mapped. Without it,
    oneDNN's needs a copy. FBGEMM's is twice as fast as either on a few tokens, but packing a language model
    for it takes a second, so a layer does that only once it has paid.
    """

    levels: torch.Tensor  # these three come from `fill`
    steps: torch.Tensor
    zeros: torch.Tensor

    def __init__(self, bias: torch.Tensor | None) -> None:
        super().__init__()
        self.bias = bias
        self._plain: torch.Tensor | None = None
        self._packed: torch.ScriptObject | None = None
        self._short_calls = 0

    def pack(self) -> None:
        if self._packed is None:
            warnings.filterwarnings("ignore", "torch.quantize_per_tensor")  # `available` notices its removal
            weight = torch._make_per_channel_quantized_tensor(self.levels, self.steps.double(), self.zeros, 0)
            self._packed = torch.ops.quantized.linear_prepack(weight, None)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        few = inputs.numel() <= FEW_ROWS * inputs.shape[-1]
        mixed = _mixed(inputs, few)
        steps = _peaks(mixed, few).div_(INPUT_LEVELS)
        outputs = self._few(mixed.div_(steps)) if few else self._many(mixed.div_(steps))
        if self.bias is None:
            return outputs.mul_(steps)
        return torch.addcmul(self.bias, outputs, steps, out=outputs)

    def _few(self, levels: torch.Tensor) -> torch.Tensor:
        if self._packed is None:
            self._short_calls += 1
            if self._short_calls <= PACKING_CALLS:
                return self._many(levels)
            self.pack()
        return torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32.default(
            levels, 1.0, ZERO, self._packed
        )

    def _many(self, levels: torch.Tensor) -> torch.Tensor:
        signed = levels.round_().to(torch.int8)
        if has_vnni():
            sums = torch._int_mm(signed.flatten(0, -2), self.levels.T).view(*levels.shape[:-1], -1)
            return sums.view(torch.float32).copy_(sums).mul_(self.steps)
        if (weight := self._plain) is None:
            weight = self._plain = torch.ops.onednn.qlinear_prepack(self.levels, None)
        unsigned = signed.view(torch.uint8).bitwise_xor_(ZERO)
        return torch.ops.onednn.qlinear_pointwise(
            unsigned, 1.0, ZERO, weight, self.steps, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )


def integers(weights: Mapping[str, Sequence[torch.Tensor]]) -> Tensors:
    """What `fill` needs for each name's layers."""

    def joined(name: str) -> Tensors:
        parts = [_quantized(rows.float()) for weight in weights[name] for rows in weight.split(ROWS)]
        levels, steps = map(torch.cat, zip(*parts, strict=True))
        return {name: levels, f"{name} steps": steps}

    return reduce(operator.ior, _side_by_side(joined, weights), {})


def fill(layers: Mapping[str, Int8Linear], tensors: Tensors) -> None:
    for name, layer in layers.items():
        layer.levels, layer.steps = tensors[name], tensors[f"{name} steps"]
        layer.zeros = torch.zeros(len(layer.steps), dtype=torch.long)


def quantize(model: nn.Module, keep: Callable[[Callable[[], Tensors]], Tensors] = operator.call) -> None:
    """Replace the model's linear layers in place. `keep` gets the slow part, whose result it may remember."""
    layers, weights = {}, {}
    for path, child in list(model.named_modules()):
        if type(child) is nn.Linear and child.in_features % BLOCK == 0:
            layers[path] = Int8Linear(None if child.bias is None else child.bias.detach().clone())
            weights[path] = [child.weight.detach()]
            model.set_submodule(path, layers[path])
    fill(layers, keep(lambda: integers(weights)))


def pack(layers: Iterable[object]) -> None:
    """Make a model that will write many tokens fast from its first one."""
    _side_by_side(Int8Linear.pack, [layer for layer in layers if isinstance(layer, Int8Linear)])


def _side_by_side(work: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    with ThreadPoolExecutor(min(4, torch.get_num_threads())) as pool:
        return list(pool.map(work, items))
