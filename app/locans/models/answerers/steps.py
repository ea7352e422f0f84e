"""Llama's replies, a token at a time, over memory of a fixed size, so that CUDA can replay each step.

On a GPU, launching a step's many small kernels from Python takes several times as long as running them.
"""

import logging

import torch

from locans.models.answerers.llama import Llama

WARMING_STEPS = 2  # before a capture, in which the libraries choose their kernels and reserve memory

log = logging.getLogger(__name__)

Chosen = list[tuple[int, float]]
"""For each reply, its likeliest next token and that token's log-probability."""


class Steps:
    """Writes some replies side by side, in `room` tokens with their prompts. Use it in inference mode."""

    def __init__(self, model: Llama, room: int, replies: int = 1, graph: bool = False) -> None:
        self._model, self._memory, self._used = model, model.memory(room), 0
        device = self._memory.device
        self._tokens, self._depths, self._places = (torch.arange(replies, device=device) for _ in range(3))
        self._scores = torch.zeros(replies, device=device)
        self._visible = torch.zeros(replies, room, dtype=torch.bool, device=device)
        self._graph = self._captured() if graph else None

    def start(
        self, prompts: torch.Tensor, depths: torch.Tensor, visible: torch.Tensor, ends: list[int]
    ) -> Chosen:
        """The prompts are given as `Llama` takes them. `ends` is the last token of each."""
        self._used, replies = len(prompts), len(ends)
        places = torch.arange(self._used + replies, device=prompts.device)
        self._choose(self._model(prompts, depths, visible, ends, self._memory, places[:-replies]))
        self._visible.zero_()[:, : self._used] = visible[ends]
        self._depths.copy_(depths[ends] + 1)
        self._places.copy_(places[-replies:])
        return self._chosen()

    def next(self) -> Chosen:
        """After the tokens that were given last."""
        self._used += len(self._tokens)
        if self._graph:
            self._graph.replay()
        else:
            self._step(self._used)
        return self._chosen()

    def _step(self, reach: int | None = None) -> None:
        """All that changes from step to step stays on the device, in the same memory."""
        visible = self._visible.scatter_(1, self._places[:, None], True)[:, :reach]
        states = self._model.words.index_select(0, self._tokens)
        self._choose(self._model(states, self._depths, visible, None, self._memory, self._places))
        self._depths += 1
        self._places += len(self._places)

    def _choose(self, chances: torch.Tensor) -> None:
        torch.max(chances, -1, out=(self._scores, self._tokens))

    def _chosen(self) -> Chosen:
        return list(zip(self._tokens.tolist(), self._scores.tolist(), strict=True))

    def _captured(self) -> "torch.cuda.CUDAGraph | None":
        try:
            with torch.cuda.device(self._memory.device):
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
