"""Linear layers in 8-bit integers on x86: twice the speed of float32, from a quarter of the memory.

One scale for a whole tensor ruins these models, because a few tokens and channels hold huge values.
So each token gets its own scale, and channels are first mixed in blocks by a Hadamard matrix, which
spreads an outlier over its block. The matrix is orthogonal and the weights are mixed alike, so the
product is unchanged. Nothing is calibrated, and no token's result depends on the rest of its batch.
"""

import operator
import threading
import warnings
from collections.abc import Callable, Iterable, Sequence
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
RECIPE = (2, BLOCK, INPUT_LEVELS, WEIGHT_LEVELS)  # for cache keys; count the first up when the method changes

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

    def __init__(self, linears: Sequence[nn.Linear], levels: torch.Tensor, steps: torch.Tensor) -> None:
        super().__init__()
        self.levels, self.steps, self.zeros = levels, steps, torch.zeros(len(steps), dtype=torch.long)
        self.widths = [linear.out_features for linear in linears]
        self.bias = None if linears[0].bias is None else torch.cat([each.bias.detach() for each in linears])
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


def quantize(model: nn.Module, keep: Callable[[Callable[[], Tensors]], Tensors] = operator.call) -> None:
    """Replace the model's linear layers in place. `keep` gets the slow part, whose result it may remember."""
    groups: dict[str, tuple[nn.Module, Sequence[str]]] = {}
    for path, parent in model.named_modules():
        siblings = SIBLINGS.get(type(parent).__name__, ())
        for name, child in list(parent.named_children()):
            if type(child) is nn.Linear and child.in_features % BLOCK == 0 and name not in siblings[1:]:
                groups[f"{path}.{name}"] = parent, siblings if name in siblings else (name,)
            elif type(child).__name__ == "GELUTanh":
                setattr(parent, name, nn.GELU())  # equal within rounding, and 3x faster on a CPU
    linears = {path: [getattr(parent, name) for name in names] for path, (parent, names) in groups.items()}

    def integers(path: str) -> Tensors:
        parts = [_quantized(rows) for each in linears[path] for rows in each.weight.detach().split(ROWS)]
        levels, steps = map(torch.cat, zip(*parts, strict=True))
        return {path: levels, f"{path} steps": steps}

    tensors = keep(lambda: reduce(operator.ior, _side_by_side(integers, groups), {}))
    for path, (parent, names) in groups.items():
        whole = Int8Linear(linears[path], tensors[path], tensors[f"{path} steps"])
        setattr(parent, names[0], whole if len(names) == 1 else Sibling(whole))
        for name in names[1:]:
            setattr(parent, name, Sibling(None))


def pack(model: nn.Module) -> None:
    """Make a model that will write many tokens fast from its first one."""
    _side_by_side(Int8Linear.pack, [layer for layer in model.modules() if isinstance(layer, Int8Linear)])


def _side_by_side(work: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    with ThreadPoolExecutor(min(4, torch.get_num_threads())) as pool:
        return list(pool.map(work, items))
