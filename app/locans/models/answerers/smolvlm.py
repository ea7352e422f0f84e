"""SmolVLM2: frames to tokens once, then text written or scored from any few of them."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import AutoModelForImageTextToText

from locans.errors import LocansError
from locans.media.files import read_json
from locans.models import hub
from locans.models.answerers.prefix_tree import PrefixTree
from locans.models.answerers.steps import Steps
from locans.models.device import Runtime
from locans.models.loading import int8
from locans.settings import SMOLVLM

END = "<end_of_utterance>"
CPU_BATCH, GPU_BATCH = 1, 32  # frames
CPU_SIDE = 384  # pixels; larger frames gained little on a CPU
MOST_TOKENS = 2048  # in one pass, whose attention grows with their square
CPU_ROOM, GPU_ROOM = 256, 1024  # tokens that a usual prompt and its reply fit in
MOST_IDLE = 2  # `Steps` of each size
FRAME_MARKS = "<fake_token_around_image><global-img>", "<fake_token_around_image>"


@dataclass(frozen=True)
class Exchange:
    """A user's request, and a reply to it whose first words, `opening`, are given."""

    request: str
    opening: str = ""
    reply: str = ""


class SmolVlm:
    def __init__(
        self, name: str | Path = SMOLVLM, runtime: Runtime | None = None, side: int | None = None
    ) -> None:
        """`side` is the frames' size in pixels, rounded to whole tokens and capped at the model's own."""
        folder = hub.fetch(name)
        self.runtime = runtime or Runtime.choose()
        model = self.runtime.load(AutoModelForImageTextToText, folder)
        config = model.config
        if (config.model_type, config.get_text_config().model_type) != ("smolvlm", "llama"):
            raise LocansError(f"{name} is not a SmolVLM2 model.")
        token_side = config.vision_config.patch_size * config.scale_factor
        native = config.vision_config.image_size
        self.side: int = max(1, round(min(side or native, native) / token_side)) * token_side
        self.key = (hub.fingerprint(folder), self.runtime.key, self.side)  # for the cache
        self.batch = CPU_BATCH if self.runtime.on_cpu else GPU_BATCH
        self._model = self.runtime.place(model)
        self._preprocessing = read_json(folder / "preprocessor_config.json")
        self._markup, self._plain = (Tokenizer.from_file(str(folder / "tokenizer.json")) for _ in range(2))
        self._plain.encode_special_tokens = True  # so a user's "<image>" is only text
        self._end = self._markup.token_to_id(END)
        self._idle: dict[int, deque[Steps]] = {}

    @torch.inference_mode()
    def see(self, frames: Iterable[np.ndarray]) -> np.ndarray:
        """RGB uint8 frames to (n, tokens, width) float32. The tokens do not depend on any question."""
        parts = self._model.model
        batches = self.runtime.pixels(list(frames), self._preprocessing, (self.side, self.side)).split(
            self.batch
        )
        tokens = [parts.connector(parts.vision_model(batch).last_hidden_state) for batch in batches]
        return torch.cat(tokens).float().cpu().numpy()

    @torch.inference_mode()
    def log_likelihoods(self, frames: np.ndarray, exchanges: Sequence[Exchange]) -> list[np.ndarray]:
        """The log-probability of each token of each reply, all in one pass that reads shared text once."""
        tree, positions, targets = PrefixTree(), [], []
        replies = [self._ids(exchange.reply) for exchange in exchanges]
        for exchange, reply in zip(exchanges, replies, strict=True):
            positions += tree.add(self.prompt(frames, exchange) + reply[:-1])[-len(reply) :]
            targets += reply
        if len(tree.tokens) > MOST_TOKENS and len(exchanges) > 1 and len(tree.tokens) > 2 * max(tree.depths):
            half = len(exchanges) // 2
            return self.log_likelihoods(frames, exchanges[:half]) + self.log_likelihoods(
                frames, exchanges[half:]
            )
        device = self.runtime.device
        hidden = self._model.model.text_model(
            inputs_embeds=self._embed(tree.tokens, frames),
            attention_mask=torch.from_numpy(tree.mask()).to(device)[None, None],
            position_ids=torch.tensor([tree.depths], device=device),
            use_cache=False,
        ).last_hidden_state[0]
        distinct, rows = np.unique(positions, return_inverse=True)
        scores = self._model.lm_head(hidden[distinct]).float().log_softmax(-1)[rows, targets]
        return np.split(scores.cpu().numpy(), np.cumsum([len(reply) for reply in replies])[:-1])

    @torch.inference_mode()
    def write(self, frames: np.ndarray, exchange: Exchange, most_tokens: int) -> Iterator[tuple[str, float]]:
        """The likeliest reply so far after each of its tokens, and that token's log-probability."""
        prompt, written = self._embed(self.prompt(frames, exchange), frames)[0], []
        with self._steps(len(prompt) + most_tokens) as steps:
            for count in range(most_tokens):
                token, score = steps.next() if count else steps.start(prompt)
                if token == self._end:
                    return
                written.append(token)
                yield self._plain.decode(written), score

    def warm(self, frames: int) -> None:
        """Do now what would slow the first answer from so many frames: packing, or a GPU's first launches."""
        int8.pack(self._model.model.text_model)
        int8.pack(self._model.lm_head)
        if self.runtime.has_graphs:
            seen = self.see(np.zeros((frames, self.side, self.side, 3), np.uint8))
            self.log_likelihoods(seen, [Exchange("Why?", reply=" Yes")])
            list(self.write(seen, Exchange("Why?"), 2))

    @contextmanager
    def _steps(self, tokens: int) -> Iterator[Steps]:
        """One with room for the tokens, that no other reply is using. It is kept for the next."""
        room = max(CPU_ROOM if self.runtime.on_cpu else GPU_ROOM, 1 << (tokens - 1).bit_length())
        idle = self._idle.setdefault(room, deque(maxlen=MOST_IDLE))
        try:
            steps = idle.pop()
        except IndexError:
            steps = Steps(self._model.model.text_model, self._model.lm_head, room, self.runtime.has_graphs)
        try:
            yield steps
        finally:
            idle.append(steps)

    def prompt(self, frames: np.ndarray, exchange: Exchange) -> list[int]:
        """Token ids in the model's chat format. The frames' own tokens are numbered -1, -2 and so on."""
        before, after = (self._marks(text) for text in FRAME_MARKS)
        ids, each = self._marks("<|im_start|>User:"), frames.shape[1]
        for i in range(len(frames)):
            ids += [*before, *range(-1 - i * each, -1 - (i + 1) * each, -1), *after]
        return (
            ids
            + self._ids(exchange.request)
            + self._marks(f"{END}\nAssistant:")
            + self._ids(exchange.opening)
        )

    def _embed(self, ids: list[int], frames: np.ndarray) -> torch.Tensor:
        index = torch.tensor(ids, device=self.runtime.device)
        words = self._model.get_input_embeddings()(index.clamp_min(0))
        seen = torch.from_numpy(frames).to(words).flatten(0, 1)[(-1 - index).clamp_min(0)]
        return torch.where(index[:, None] < 0, seen, words)[None]

    def _marks(self, text: str) -> list[int]:
        return self._markup.encode(text, add_special_tokens=False).ids

    def _ids(self, text: str) -> list[int]:
        return self._plain.encode(text, add_special_tokens=False).ids
