"""A sentence encoder: texts as unit vectors that lie close when they mean the same."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import AutoModel

from locans.media.cache import Cache
from locans.models import hub
from locans.models.attention import of_any_length
from locans.models.device import Runtime
from locans.settings import MINILM

LONGEST = 96  # tokens
BATCH, CORE_BATCH = 64, 2000  # texts; and characters, whose activations stay in a core's cache


class Sentences:
    def __init__(self, name: str | Path = MINILM, runtime: Runtime | None = None) -> None:
        folder = hub.fetch(name)
        self.runtime = runtime or Runtime.choose()
        self.key = (hub.fingerprint(folder), self.runtime.key)  # for the cache
        self._model = self.runtime.place(self.runtime.load(AutoModel, folder))
        self.width: int = self._model.config.hidden_size
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.encode_special_tokens = True
        self._tokenizer.enable_truncation(LONGEST)
        self._tokenizer.enable_padding(pad_id=self._model.config.pad_token_id)

    @torch.inference_mode()
    def embed_words(self, words: Sequence[str]) -> np.ndarray:
        """(1 + words, width) unit vectors: the sentence, and then each word as it is used there."""
        encoded = self._tokenizer.encode(list(words), is_pretokenized=True)
        ids = torch.tensor([encoded.ids], device=self.runtime.device)
        tokens = self._tokens(input_ids=ids)[0].cpu()
        rows = torch.tensor([0 if word is None else 1 + word for word in encoded.word_ids])
        sums = torch.zeros(1 + len(words), self.width).index_add(0, rows, tokens)
        sums[0] = tokens.sum(0)
        return torch.nn.functional.normalize(sums, dim=-1).numpy()

    def embed_once(self, texts: Sequence[str], cache: Cache) -> np.ndarray:
        """`embed`, kept in the cache for these texts together."""
        return cache.remember_each(("sentences", *self.key), [tuple(texts)], lambda _: [self.embed(texts)])[0]

    @torch.inference_mode()
    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """(n, width) unit vectors: the mean of each text's tokens."""
        vectors = np.zeros((len(texts), self.width), np.float32)
        room = CORE_BATCH if self.runtime.on_cpu else np.inf
        batches: list[list[int]] = []
        for n in sorted(range(len(texts)), key=lambda i: len(texts[i])):  # so that they need little padding
            if not batches or len(batches[-1]) == BATCH or len(batches[-1]) * len(texts[n]) > room:
                batches.append([])
            batches[-1].append(n)
        results = self.runtime.each(self._means, [[texts[n] for n in batch] for batch in batches])
        for batch, rows in zip(batches, results, strict=True):
            vectors[batch] = rows
        return vectors

    def _means(self, texts: list[str]) -> np.ndarray:
        encoded = self._tokenizer.encode_batch(texts)
        ids = torch.tensor([e.ids for e in encoded], device=self.runtime.device)
        mask = torch.tensor([e.attention_mask for e in encoded], device=self.runtime.device)
        total = (self._tokens(input_ids=ids, attention_mask=mask) * mask[..., None]).sum(1)
        return torch.nn.functional.normalize(total, dim=-1).cpu().numpy()

    def _tokens(self, **inputs: torch.Tensor) -> torch.Tensor:
        with of_any_length(self.runtime.device):
            return self._model(**inputs).last_hidden_state.float()
