"""SmolVLM2: frames to tokens once, then text written or scored from any few of them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from tokenizers import Tokenizer
from transformers import AutoModelForImageTextToText, DynamicCache

from locans.errors import LocansError
from locans.media.files import read_json
from locans.models import hub
from locans.models.answerers.prefix_tree import PrefixTree
from locans.models.device import Runtime
from locans.settings import SMOLVLM

END = "<end_of_utterance>"
CPU_BATCH, GPU_BATCH = 1, 32  # frames
CPU_SIDE = 384  # pixels; larger frames gained little on a CPU
MOST_TOKENS = 2048  # in one pass, whose attention grows with their square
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
        if config.model_type != "smolvlm":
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

    @torch.inference_mode()
    def see(self, frames: Iterable[np.ndarray]) -> np.ndarray:
        """RGB uint8 frames to (n, tokens, width) float32. The tokens do not depend on any question."""
        size, resample = (self.side, self.side), self._preprocessing["resample"]
        resized = np.array([Image.fromarray(frame).resize(size, resample) for frame in frames])
        parts = self._model.model
        batches = self.runtime.pixels(resized, self._preprocessing).split(self.batch)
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
        cache = DynamicCache(config=self._model.config.text_config)
        inputs, written = self._embed(self.prompt(frames, exchange), frames), []
        for _ in range(most_tokens):
            hidden = self._model.model.text_model(inputs_embeds=inputs, cache=cache, use_cache=True)
            score, token = (
                self._model.lm_head(hidden.last_hidden_state[:, -1:]).float().log_softmax(-1).max(-1)
            )
            written.append(int(token))
            if written[-1] == self._end:
                return
            yield self._plain.decode(written), float(score)
            inputs = self._model.get_input_embeddings()(token)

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
