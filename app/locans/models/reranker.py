"""A cross-encoder: how well a passage answers a question, judged by reading the two together."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import AutoModelForSequenceClassification

from locans.models import hub
from locans.models.device import Runtime
from locans.settings import RERANKER

LONGEST = 160  # tokens of a question and a passage
BATCH = 4  # pairs; passages differ in length, and a small batch needs little padding


class Reranker:
    def __init__(self, name: str | Path = RERANKER, runtime: Runtime | None = None) -> None:
        folder = hub.fetch(name)
        self.runtime = runtime or Runtime.choose()
        self.key = (hub.fingerprint(folder), self.runtime.key)  # for the cache
        self._model = self.runtime.place(self.runtime.load(AutoModelForSequenceClassification, folder))
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.encode_special_tokens = True
        self._tokenizer.enable_truncation(LONGEST)
        self._tokenizer.enable_padding(pad_id=self._model.config.pad_token_id)

    @torch.inference_mode()
    def score(self, question: str, passages: Sequence[str]) -> np.ndarray:
        """A logit for each passage."""
        order = sorted(range(len(passages)), key=lambda i: len(passages[i]))
        pairs = [(question, passages[i]) for i in order]
        batches = [pairs[start : start + BATCH] for start in range(0, len(pairs), BATCH)]
        logits = np.zeros(len(passages), np.float32)
        logits[order] = [logit for some in self.runtime.each(self._logits, batches) for logit in some]
        return logits

    def _logits(self, pairs: list[tuple[str, str]]) -> list[float]:
        encoded = self._tokenizer.encode_batch(pairs)
        fields = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
        inputs = {
            name: torch.tensor([getattr(pair, field) for pair in encoded], device=self.runtime.device)
            for name, field in fields.items()
        }
        return self._model(**inputs).logits[:, -1].float().tolist()
