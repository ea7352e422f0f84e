"""SmolVLM2: frames to tokens once, then text written or scored from any few of them."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import tee
from operator import itemgetter
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import AutoModelForImageTextToText

from locans.errors import LocansError
from locans.media.files import read_json
from locans.models import attention, hub
from locans.models.answerers import llama
from locans.models.answerers.prefix_tree import PrefixTree
from locans.models.answerers.steps import Chosen, Steps
from locans.models.device import Runtime
from locans.models.loading import int8
from locans.settings import SMOLVLM

END = "<end_of_utterance>"
CPU_BATCH, GPU_BATCH = 2, 32  # frames
CPU_SIDE = 384  # pixels; larger frames gained little on a CPU
MOST_TOKENS = 4096  # in one pass, whose mask grows with their square
CPU_ROOM, GPU_ROOM = 256, 1024  # tokens that a usual prompt and its reply fit in
MOST_IDLE = 2  # `Steps` of each size
MARKS = (  # before and after a frame, before and after a request, and after a reply
    *("<fake_token_around_image><global-img>", "<fake_token_around_image>"),
    *("<|im_start|>User:", f"{END}\nAssistant:", END),
)

Writing = Iterator[tuple[str, float]]
"""The likeliest reply so far after each of its tokens, and that token's log-probability."""


@dataclass(frozen=True)
class Exchange:
    """A user's request, and a reply to it whose first words, `opening`, are given."""

    request: str
    opening: str = ""
    reply: str = ""
    shown: tuple[int, ...] | None = None  # the numbers of the frames that come with it, unless all do


class SmolVlm:
    def __init__(
        self, name: str | Path = SMOLVLM, runtime: Runtime | None = None, side: int | None = None
    ) -> None:
        """`side` is the frames' size in pixels, rounded to whole tokens and capped at the model's own."""
        folder = hub.fetch(name)
        self.runtime = runtime or Runtime.choose()
        ways = {"vision_config": attention.for_encoders(self.runtime), "text_config": llama.ATTENTION}
        model = self.runtime.load(AutoModelForImageTextToText, folder, attn_implementation=ways)
        config = model.config
        if (config.model_type, config.get_text_config().model_type) != ("smolvlm", "llama"):
            raise LocansError(f"{name} is not a SmolVLM2 model.")
        token_side = config.vision_config.patch_size * config.scale_factor
        native = config.vision_config.image_size
        self.side: int = max(1, round(min(side or native, native) / token_side)) * token_side
        self._model = self.runtime.place(model)
        self._llama = llama.Llama(model.model.text_model, model.lm_head)
        self.key = (hub.fingerprint(folder), self.runtime.key, self.side)  # for the cache
        self.batch = CPU_BATCH if self.runtime.on_cpu else GPU_BATCH
        self._preprocessing = read_json(folder / "preprocessor_config.json")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._before, self._after, self._user, self._assistant, (self._end,) = map(self._ids, MARKS)
        self._tokenizer.encode_special_tokens = True  # so from now on a user's "<image>" is only text
        self._idle: dict[int, deque[Steps]] = {}

    @torch.inference_mode()
    def see(self, frames: Iterable[np.ndarray]) -> np.ndarray:
        """RGB uint8 frames to (n, tokens, width) float32. The tokens do not depend on any question."""
        pictures = list(frames)
        batches = (pictures[start : start + self.batch] for start in range(0, len(pictures), self.batch))
        return torch.cat([self.runtime.in_batches(self._tokens, b) for b in batches]).float().cpu().numpy()

    def _tokens(self, pictures: list[np.ndarray]) -> torch.Tensor:
        pixels, parts = (
            self.runtime.pixels(pictures, self._preprocessing, (self.side, self.side)),
            self._model.model,
        )
        return parts.connector(parts.vision_model(pixels).last_hidden_state)

    @torch.inference_mode()
    def log_likelihoods(self, frames: np.ndarray, exchanges: Sequence[Exchange]) -> list[np.ndarray]:
        """The log-probability of each token of each reply, all in one pass that reads shared text once."""
        tree, ends = self._tree(frames, exchanges)
        replies, positions = [self._ids(exchange.reply) for exchange in exchanges], []
        for end, reply in zip(ends, replies, strict=True):
            positions += [end, *tree.add(reply[:-1], end)]
        if _too_large(tree):
            half = len(exchanges) // 2
            parts = exchanges[:half], exchanges[half:]
            return [scores for part in parts for scores in self.log_likelihoods(frames, part)]
        distinct, rows = np.unique(positions, return_inverse=True)
        chances = self._llama(*self._inputs(tree, frames), distinct.tolist())
        scores = chances[rows, np.concatenate(replies)].cpu().numpy()
        return np.split(scores, np.cumsum([len(reply) for reply in replies])[:-1])

    def write(self, frames: np.ndarray, exchanges: Sequence[Exchange], most_tokens: int) -> list[Writing]:
        """Replies that are written side by side, for as long as any of them is read."""
        tree, ends = self._tree(frames, exchanges)
        if _too_large(tree):
            half = len(exchanges) // 2
            parts = exchanges[:half], exchanges[half:]
            return [writing for part in parts for writing in self.write(frames, part, most_tokens)]
        copies = tee(self._choices(tree, frames, ends, most_tokens), len(ends))
        return [self._writing(map(itemgetter(number), copy)) for number, copy in enumerate(copies)]

    @torch.inference_mode()
    def _choices(self, tree: PrefixTree, frames: np.ndarray, ends: list[int], most: int) -> Iterator[Chosen]:
        with self._steps(len(tree.tokens) + most * len(ends), len(ends)) as steps:
            for count in range(most):
                yield steps.next() if count else steps.start(*self._inputs(tree, frames), ends)

    def _writing(self, choices: Iterator[tuple[int, float]]) -> Writing:
        written = []
        for token, score in choices:
            if token == self._end:
                return
            written.append(token)
            yield self._tokenizer.decode(written), score

    def warm(self, frames: int) -> None:
        """Do now what would slow the first answer from so many frames: packing, or a GPU's first launches."""
        int8.pack(self._model.model.text_model)
        int8.pack(self._model.lm_head)
        if self.runtime.has_graphs:
            seen = self.see(np.zeros((frames, self.side, self.side, 3), np.uint8))
            self.log_likelihoods(seen, [Exchange("Why?", reply=" Yes")])
            list(self.write(seen, [Exchange("Why?")], 2)[0])

    @contextmanager
    def _steps(self, tokens: int, replies: int) -> Iterator[Steps]:
        """With room for the tokens, and in no other use. Those of a lone reply are kept for the next."""
        if replies > 1:
            yield Steps(self._llama, tokens, replies)
            return
        room = max(CPU_ROOM if self.runtime.on_cpu else GPU_ROOM, 1 << (tokens - 1).bit_length())
        idle = self._idle.setdefault(room, deque(maxlen=MOST_IDLE))
        try:
            steps = idle.pop()
        except IndexError:
            steps = Steps(self._llama, room, graph=self.runtime.has_graphs)
        try:
            yield steps
        finally:
            idle.append(steps)

    def prompt(self, frames: np.ndarray, exchange: Exchange) -> list[int]:
        """Token ids in the model's chat format. The frames' own tokens are numbered -1, -2 and so on."""
        ids, each = [*self._user], frames.shape[1]
        for i in range(len(frames)) if exchange.shown is None else exchange.shown:
            ids += [*self._before, *range(-1 - i * each, -1 - (i + 1) * each, -1), *self._after]
        return ids + self._ids(exchange.request) + self._assistant + self._ids(exchange.opening)

    def _tree(self, frames: np.ndarray, exchanges: Sequence[Exchange]) -> tuple[PrefixTree, list[int]]:
        """The prompts, and where each one ends."""
        tree, asked = PrefixTree(), [replace(exchange, reply="") for exchange in exchanges]
        ends = {each: tree.add(self.prompt(frames, each))[-1] for each in dict.fromkeys(asked)}
        return tree, [ends[each] for each in asked]

    def _inputs(
        self, tree: PrefixTree, frames: np.ndarray
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        ids, depths = torch.tensor([tree.tokens, tree.depths], device=self.runtime.device)
        words = self._llama.words[ids.clamp_min(0)]
        seen = torch.from_numpy(frames).to(words.device, words.dtype).flatten(0, 1)[(-1 - ids).clamp_min(0)]
        return (
            torch.where(ids[:, None] < 0, seen, words),
            depths,
            torch.from_numpy(tree.mask()).to(ids.device),
        )

    def _ids(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False).ids


def _too_large(tree: PrefixTree) -> bool:
    """For one pass, where two would be much smaller."""
    return len(tree.tokens) > max(MOST_TOKENS, 2 * max(tree.depths))
