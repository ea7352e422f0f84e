"""A stack of transformer layers in which every token sees all others, as pictures, sound and BERT use."""

from typing import NamedTuple

import torch
from torch.nn.functional import scaled_dot_product_attention

from locans.models.loading.weights import Weights

MOST_SCORES = 2**21  # of attention at a time, so that they stay in the processor's cache


class Names(NamedTuple):
    """What a family calls the parts of a layer."""

    attention_norm: str
    projections: tuple[str, str, str]  # to queries, keys and values
    output: str
    inner_norm: str
    up: str
    down: str
    norm_first: bool = True


class Encoder:
    def __init__(
        self, weights: Weights, name: str, names: Names, heads: int, epsilon: float, activation: str
    ) -> None:
        self._heads, self._norm_first, self._activation = (
            heads,
            names.norm_first,
            weights.activation(activation),
        )
        self._rounded = weights.runtime.rounds_attention
        self._layers = [
            (
                weights.norm(f"{layer}.{names.attention_norm}", epsilon),
                weights.linear(*(f"{layer}.{part}" for part in names.projections)),
                weights.linear(f"{layer}.{names.output}"),
                weights.norm(f"{layer}.{names.inner_norm}", epsilon),
                weights.linear(f"{layer}.{names.up}"),
                weights.linear(f"{layer}.{names.down}"),
            )
            for layer in weights.numbered(name)
        ]

    def __call__(self, states: torch.Tensor, present: torch.Tensor | None = None) -> torch.Tensor:
        """`states` is (batch, tokens, width). `present` is (batch, tokens), and false for padding."""
        for attention_norm, projections, output, inner_norm, up, down in self._layers:
            if self._norm_first:
                states = output(self._attend(projections(attention_norm(states)), present)).add_(states)
                states = down(self._activation(up(inner_norm(states)))).add_(states)
            else:
                states = attention_norm(output(self._attend(projections(states), present)).add_(states))
                states = inner_norm(down(self._activation(up(states))).add_(states))
        return states

    def _attend(self, projected: torch.Tensor, present: torch.Tensor | None) -> torch.Tensor:
        parts = projected.unflatten(-1, (3, self._heads, -1)).permute(2, 0, 3, 1, 4)
        if self._rounded and present is None:
            return _in_bfloat16(parts).flatten(2)
        mask = None if present is None else present[:, None, None]
        return scaled_dot_product_attention(parts[0], parts[1], parts[2], mask).transpose(1, 2).flatten(2)


def _in_bfloat16(parts: torch.Tensor) -> torch.Tensor:
    """Plain products, since PyTorch's fused attention does not use a CPU's bfloat16 instructions."""
    _, batch, heads, tokens, width = parts.shape
    parts[1] -= parts[1].mean(2, keepdim=True)  # the same weights, from smaller scores that round less
    rounded = parts.to(torch.bfloat16, memory_format=torch.contiguous_format).flatten(1, 2)
    mixed, some = torch.empty_like(rounded[0]), max(1, MOST_SCORES // tokens**2)
    for (queries, keys, values), out in zip(rounded.split(some, 1), mixed.split(some), strict=True):
        scores = torch.bmm(queries * width**-0.5, keys.mT)
        torch.bmm(torch.softmax(scores, -1, out=scores), values, out=out)
    by_token = mixed.unflatten(0, (batch, heads)).transpose(1, 2)
    return by_token.to(parts.dtype, memory_format=torch.contiguous_format)
