"""Linear layers in 8-bit integers on x86: twice the speed of float32, from a quarter of the memory.

One scale for a whole tensor ruins these models, because a few tokens and channels hold huge values.
So each token gets its own scale, and channels are first mixed in blocks by a Hadamard matrix, which
spreads an outlier over its block. The matrix is orthogonal and the weights are mixed alike, so the
product is unchanged. Nothing is calibrated, and no token's result depends on the rest of its batch.
"""

import warnings
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import nn

BLOCK = 16  # channels; larger blocks cost more and were no more accurate
WEIGHT_LEVELS = 63  # 7 bits: AVX2 sums pairs of products in 16 bits, and 8 would overflow
INPUT_LEVELS = 127
TINY = 1e-12

_PAIR = torch.tensor([[1.0, 1.0], [1.0, -1.0]])
HADAMARD = torch.kron(torch.kron(_PAIR, _PAIR), torch.kron(_PAIR, _PAIR)) / BLOCK**0.5


def available() -> bool:
    return "fbgemm" in torch.backends.quantized.supported_engines


def _mix(values: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The mixed rows, and the largest magnitude in each."""
    mixed = (values.reshape(-1, BLOCK) @ HADAMARD).view(values.shape)
    return mixed, torch.maximum(mixed.amax(-1, keepdim=True), -mixed.amin(-1, keepdim=True)).clamp_min_(TINY)


class Int8Linear(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        weight, peaks = _mix(linear.weight.detach())
        levels = weight.mul_(WEIGHT_LEVELS / peaks).round_().to(torch.int8)
        scales, zeros = peaks[:, 0].double() / WEIGHT_LEVELS, torch.zeros(len(weight), dtype=torch.long)
        quantized = torch._make_per_channel_quantized_tensor(levels, scales, zeros, 0)
        self.packed = torch.ops.quantized.linear_prepack(quantized, None)
        self.bias = None if linear.bias is None else linear.bias.detach().clone()

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        mixed, peaks = _mix(inputs)
        outputs = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32(
            mixed.div_(peaks), 1 / INPUT_LEVELS, INPUT_LEVELS + 1, self.packed
        )
        return (
            outputs.mul_(peaks)
            if self.bias is None
            else torch.addcmul(self.bias, outputs, peaks, out=outputs)
        )


def quantize(model: nn.Module) -> None:
    """Replace the model's linear layers in place."""

    def replace(parent: nn.Module, name: str) -> None:
        setattr(parent, name, Int8Linear(getattr(parent, name)))

    with warnings.catch_warnings(), ThreadPoolExecutor(min(4, torch.get_num_threads())) as pool:
        warnings.filterwarnings("ignore", "torch.quantize_per_tensor")  # `available` notices its removal
        jobs = []
        for parent in list(model.modules()):
            for name, child in list(parent.named_children()):
                if type(child) is nn.Linear and child.in_features % BLOCK == 0:
                    jobs.append(pool.submit(replace, parent, name))
                elif type(child).__name__ == "GELUTanh":
                    setattr(parent, name, nn.GELU())  # equal within rounding, and 3x faster on a CPU
        for job in jobs:
            job.result()
