"""Frozen BERT: a feature for each token of a sentence."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from locans.models import hub
from locans.models.device import Runtime
from locans.settings import BERT

MAX_TOKENS = 128
CPU_BATCH, GPU_BATCH = 32, 256  # sentences


class Bert:
    """BERT, or another encoder that transformers loads alike, such as MiniLM."""

    def __init__(self, name: str | Path = BERT, runtime: Runtime | None = None) -> None:
        folder = hub.fetch(name)
        self.runtime = runtime or Runtime.choose()
        self.key = (hub.fingerprint(folder), self.runtime.key)  # for the cache
        self._model = self.runtime.place(self.runtime.load(AutoModel, folder))
        self._tokenizer = AutoTokenizer.from_pretrained(folder, split_special_tokens=True)
        self.width: int = self._model.config.hidden_size
        self.batch = CPU_BATCH if self.runtime.on_cpu else GPU_BATCH

    @torch.inference_mode()
    def embed_tokens(self, texts: Sequence[str]) -> list[np.ndarray]:
        """For each text, (tokens, width) float32 from the last layer. Row 0 is `[CLS]`."""
        by_length = sorted(set(texts), key=lambda text: (len(text), text))  # so that little is padding
        found: dict[str, np.ndarray] = {}
        for start in range(0, len(by_length), self.batch):
            batch = by_length[start : start + self.batch]
            inputs = self._tokenizer(
                batch, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt"
            )
            lengths = inputs["attention_mask"].sum(1).tolist()
            states = self._model(**inputs.to(self.runtime.device)).last_hidden_state.float().cpu().numpy()
            found |= {text: rows[:n].copy() for text, rows, n in zip(batch, states, lengths, strict=True)}
        return [found[text] for text in texts]
