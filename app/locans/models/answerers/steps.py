"""A Llama model's tokens, one at a time, over memory of a fixed size, so that CUDA can replay each step.

On a GPU, launching a step's thousand small kernels from Python takes several times as long as running them.
"""

import logging
from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention

WARMING_STEPS = 2  # before a capture, in which the libraries choose their kernels and reserve memory

log = logging.getLogger(__name__)


class Steps:
    """Writes one reply at a time, of at most `room` tokens with its prompt. Use it in inference mode."""

    def __init__(self, model: Any, head: Any, room: int, graph: bool = False) -> None:
        self._model, self._head = model, head
        like = model.embed_tokens.weight
        self._places = torch.arange(room, device=like.device)
        self._turns = torch.stack(model.rotary_emb(like, self._places[None]))[:, 0]  # cosines, and sines
        heads, width = model.config.num_key_value_heads, self._turns.shape[-1]
        self._past = like.new_zeros(len(model.layers), 2, heads, room, width)
        self._token, self._place = self._places[:1].clone(), self._places[:1].clone()
        self._score = like.new_zeros(1, dtype=torch.float32)
        self._graph = self._captured() if graph else None

    def start(self, prompt: torch.Tensor) -> tuple[int, float]:
        """The likeliest token after a prompt of (tokens, width) embeddings, and its log-probability."""
        self._take(prompt, self._places[: len(prompt)], len(prompt))
        return int(self._token), float(self._score)

    def next(self) -> tuple[int, float]:
        """The same, after the token that was given last."""
        if self._graph:
            self._graph.replay()
        else:
            self._step()
        return int(self._token), float(self._score)

    def _step(self) -> None:
        self._take(self._model.embed_tokens(self._token), self._place, len(self._places))

    def _take(self, state: torch.Tensor, places: torch.Tensor, reach: int) -> None:
        """No shape here depends on a value, and no value leaves the device."""
        config = self._model.config
        later = self._places[:reach] > places[:, None]
        mask = state.new_zeros(later.shape).masked_fill_(later, -torch.inf)
        mask = mask.repeat(config.num_attention_heads // config.num_key_value_heads, 1)
        turns = self._turns.index_select(1, places)
        for layer, past in zip(self._model.layers, self._past, strict=True):
            state = state + _attend(layer.self_attn, layer.input_layernorm(state), past, places, turns, mask)
            state = state + layer.mlp(layer.post_attention_layernorm(state))
        score, token = self._head(self._model.norm(state[-1:])).float().log_softmax(-1).max(-1)
        self._score.copy_(score)
        self._token.copy_(token)
        self._place.copy_(places[-1:] + 1)

    def _captured(self) -> "torch.cuda.CUDAGraph | None":
        try:
            with torch.cuda.device(self._past.device):
                graph, aside = torch.cuda.CUDAGraph(), torch.cuda.Stream()
                aside.wait_stream(torch.cuda.current_stream())
                # The outer context restores the stream, which a failed capture leaves switched.
                with torch.cuda.stream(aside):
                    for _ in range(WARMING_STEPS):
                        self._step()
                    with torch.cuda.graph(graph, stream=aside, capture_error_mode="thread_local"):
                        self._step()
                torch.cuda.current_stream().wait_stream(aside)
        except (RuntimeError, ValueError) as error:
            log.warning("Writing without a CUDA graph, which is slower: %s", str(error).partition("\n")[0])
            return None
        return graph


def _attend(
    attention: Any,
    state: torch.Tensor,
    past: torch.Tensor,
    places: torch.Tensor,
    turns: torch.Tensor,
    mask: torch.Tensor,
) -> torch.Tensor:
    """Query heads that share keys are laid out as more rows of one head, which every fused kernel takes."""
    (heads, _, width), reach = past[0].shape, mask.shape[1]
    queries, keys, values = (
        part(state).unflatten(-1, (-1, width)).transpose(0, 1)
        for part in (attention.q_proj, attention.k_proj, attention.v_proj)
    )
    past[0].index_copy_(1, places, _turned(keys, turns))
    past[1].index_copy_(1, places, values)
    rows = _turned(queries, turns).reshape(1, heads, -1, width)
    mixed = scaled_dot_product_attention(rows, past[:1, :, :reach], past[1:, :, :reach], mask[None, None])
    return attention.o_proj(mixed.reshape(-1, len(state), width).transpose(0, 1).flatten(1))


def _turned(heads: torch.Tensor, turns: torch.Tensor) -> torch.Tensor:
    first, second = heads.chunk(2, -1)
    return heads * turns[0] + torch.cat([-second, first], -1) * turns[1]
