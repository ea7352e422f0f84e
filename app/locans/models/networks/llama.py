"""Llama, which is SmolVLM2's language model, on tokens in any order: a mask says which sees which."""

from typing import Any, NamedTuple

import torch
from torch.nn.functional import rms_norm, scaled_dot_product_attention, silu

from locans.models.loading.weights import Layer, Weights

CPU_ROWS = 64  # tokens that attend together, to only those that some of them can see
CPU_INNER_ROWS = 384  # that are widened together, so that they stay in the processor's cache


class _Sight(NamedTuple):
    rows: slice
    columns: torch.Tensor | slice
    mask: torch.Tensor  # added to the scores, and repeated for the query heads that share keys


class Llama:
    def __init__(self, weights: Weights, name: str, head: str, config: dict[str, Any]) -> None:
        def norm(layer: str) -> Layer:
            weight, epsilon = weights[f"{layer}.weight"], config.get("rms_norm_eps", 1e-6)
            return lambda states: rms_norm(states, weight.shape, weight, epsilon)

        rotary = config.get("rope_parameters") or config.get("rope_scaling") or {}
        if rotary.get("rope_type", "default") != "default":
            raise ValueError("its positions are scaled")
        self._on_cpu = weights.runtime.on_cpu
        self.words = weights[f"{name}.embed_tokens.weight"]
        self._heads = config.get("num_attention_heads", 32)
        self._key_heads = config.get("num_key_value_heads") or self._heads
        self._width = config.get("head_dim") or self.words.shape[1] // self._heads
        base = rotary.get("rope_theta") or config.get("rope_theta", 10_000)
        self._rates = (1 / base ** (torch.arange(0, self._width, 2) / self._width)).to(weights.runtime.device)
        self._layers = [
            (
                norm(f"{layer}.input_layernorm"),
                weights.linear(*(f"{layer}.self_attn.{part}_proj" for part in "qkv")),
                weights.linear(f"{layer}.self_attn.o_proj"),
                norm(f"{layer}.post_attention_layernorm"),
                weights.linear(f"{layer}.mlp.gate_proj", f"{layer}.mlp.up_proj"),
                weights.linear(f"{layer}.mlp.down_proj"),
            )
            for layer in weights.numbered(f"{name}.layers")
        ]
        self._norm = norm(f"{name}.norm")
        self._head = weights.linear(head if f"{head}.weight" in weights.published else f"{name}.embed_tokens")

    @property
    def layers(self) -> list[Layer]:
        return [*(part for layer in self._layers for part in layer), self._head]

    def memory(self, room: int) -> torch.Tensor:
        """For the keys and then the values of so many tokens, in each layer."""
        return self.words.new_zeros(len(self._layers), 2 * self._key_heads, room, self._width)

    def __call__(
        self,
        states: torch.Tensor,
        depths: torch.Tensor,
        visible: torch.Tensor,
        wanted: list[int] | None = None,
        memory: torch.Tensor | None = None,
        places: torch.Tensor | None = None,
    ) -> torch.Tensor:
        """The log-probability of each token after the `wanted` ones of (tokens, width) embeddings.

        Those stand at `depths` in their own sequences, and `visible` has a row for each. Its columns are the
        same tokens, or else the first places of a `memory`, in which these tokens take `places`. On a GPU no
        shape depends on a value, and no value leaves the card.
        """
        turned = self._heads + self._key_heads
        (cosines, sines), sights = self._turns(depths), self._sights(visible)
        for number, (attention_norm, projections, output, inner_norm, up, down) in enumerate(self._layers):
            heads = projections(attention_norm(states)).unflatten(-1, (-1, self._width)).transpose(0, 1)
            plain = heads[:turned]
            swapped = plain.roll(self._width // 2, -1)
            plain.mul_(cosines).addcmul_(swapped, sines)
            known = heads[self._heads :]
            if memory is not None and places is not None:
                known = memory[number].index_copy_(1, places, known)
            parts = [self._attend(heads[: self._heads, sight.rows], known, sight) for sight in sights]
            attended = torch.cat(parts) if len(parts) > 1 else parts[0]
            if wanted is not None and number == len(self._layers) - 1:
                attended, states = attended[wanted], states[wanted]
            states = output(attended).add_(states)
            for part in states.tensor_split(-(-len(states) // CPU_INNER_ROWS)) if self._on_cpu else [states]:
                gate, value = up(inner_norm(part)).chunk(2, -1)
                part.add_(down(silu(gate).mul_(value)))
        return self._head(self._norm(states)).float().log_softmax(-1)

    def _turns(self, depths: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        angles = depths[:, None] * self._rates
        cosines, sines = angles.cos().to(self.words.dtype), angles.sin().to(self.words.dtype)
        return torch.cat([cosines, cosines], -1), torch.cat([-sines, sines], -1)

    def _sights(self, visible: torch.Tensor) -> list[_Sight]:
        def sight(rows: slice, columns: torch.Tensor | slice) -> _Sight:
            part = visible[rows][:, columns]
            mask = self.words.new_zeros(part.shape).masked_fill_(~part, -torch.inf)
            return _Sight(rows, columns, mask.repeat(self._heads // self._key_heads, 1)[None, None])

        if not self._on_cpu or len(visible) <= CPU_ROWS:
            return [sight(slice(None), slice(visible.shape[1]))]
        parts = [slice(start, start + CPU_ROWS) for start in range(0, len(visible), CPU_ROWS)]
        return [sight(rows, visible[rows].any(0).nonzero()[:, 0]) for rows in parts]

    def _attend(self, queries: torch.Tensor, known: torch.Tensor, sight: _Sight) -> torch.Tensor:
        """Query heads that share keys become more rows of one head, which every fused kernel takes."""
        keys, values = known[None, :, sight.columns].chunk(2, 1)
        rows = queries.reshape(1, self._key_heads, -1, self._width)
        mixed = scaled_dot_product_attention(rows, keys, values, sight.mask)
        return mixed.reshape(queries.shape).transpose(0, 1).flatten(1)
