"""SmolVLM2's language model, transformers' Llama, on tokens in any order."""

from typing import Any, NamedTuple

import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from locans.models.attention import of_any_length

ATTENTION = "locans_by_sight"
CPU_ROWS = 64  # tokens that attend together, to only those that some of them can see


class _Sight(NamedTuple):
    rows: slice
    columns: torch.Tensor | slice
    mask: torch.Tensor  # added to the scores, and repeated for the query heads that share keys


class Llama:
    def __init__(self, model: Any, head: Any) -> None:
        """`model` must have been loaded with `ATTENTION`."""
        self._model, self._head, self._config = model, head, model.config
        self.words: torch.Tensor = model.embed_tokens.weight

    def memory(self, room: int) -> torch.Tensor:
        """For the keys and the values of so many tokens, in each layer."""
        heads, width = self._config.num_key_value_heads, self._config.head_dim
        return self.words.new_zeros(len(self._model.layers), 2, 1, heads, room, width)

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
        with of_any_length(states.device):
            last = self._model(
                inputs_embeds=states[None],
                position_ids=depths[None],
                use_cache=False,
                sights=self._sights(visible),
                kept=None if memory is None else (memory, places),
            ).last_hidden_state[0]
        return self._head(last if wanted is None else last[wanted]).float().log_softmax(-1)

    def _sights(self, visible: torch.Tensor) -> list[_Sight]:
        sharing = self._config.num_attention_heads // self._config.num_key_value_heads

        def sight(rows: slice, columns: torch.Tensor | slice) -> _Sight:
            part = visible[rows][:, columns]
            mask = self.words.new_zeros(part.shape).masked_fill_(~part, -torch.inf)
            return _Sight(rows, columns, mask.repeat(sharing, 1)[None, None])

        if visible.device.type != "cpu" or len(visible) <= CPU_ROWS:
            return [sight(slice(None), slice(visible.shape[1]))]
        parts = [slice(start, start + CPU_ROWS) for start in range(0, len(visible), CPU_ROWS)]
        return [sight(rows, visible[rows].any(0).nonzero()[:, 0]) for rows in parts]


def _attend(
    layer: Any,
    *parts: torch.Tensor,
    scaling: float,
    sights: list[_Sight],
    kept: tuple[torch.Tensor, torch.Tensor] | None,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    """Query heads that share keys become more rows of one head, which every fused kernel takes."""
    queries, keys, values = parts[:3]
    if kept:
        memory, places = kept[0][layer.layer_idx], kept[1]
        keys, values = memory[0].index_copy_(2, places, keys), memory[1].index_copy_(2, places, values)
    mixed = []
    for rows, columns, mask in sights:
        asking = queries[:, :, rows]
        stacked = asking.reshape(1, keys.shape[1], -1, keys.shape[3])
        told = scaled_dot_product_attention(
            stacked, keys[:, :, columns], values[:, :, columns], mask, scale=scaling
        )
        mixed.append(told.reshape(asking.shape).transpose(1, 2))
    return torch.cat(mixed, 1), None


AttentionInterface.register(ATTENTION, _attend)
