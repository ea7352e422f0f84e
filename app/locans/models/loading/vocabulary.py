"""Tokenizing with a very large vocabulary, without the second or two that it takes to build its tokenizer.

Byte-pair encoding can only make pieces that occur in the text. So a tokenizer that has just those pieces,
and the merges that lead to them, gives the same tokens.
"""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer

from locans.models import hub
from locans.models.loading.stored import Tensors, stored


class Vocabulary:
    def __init__(self, folder: Path) -> None:
        parts = stored(("vocabulary", hub.fingerprint(folder)), lambda: _taken_apart(folder))
        self._layout, self._pieces = json.loads(parts["text"].numpy().tobytes())
        self._merges = parts["merges"].numpy()
        self._ids = dict(zip(self._pieces, range(len(self._pieces)), strict=True))
        self._longest = max(map(len, self._pieces), default=0)

    def tokenizer(self, texts: Sequence[str]) -> Tokenizer:
        """One that is right for these texts."""
        layout = self._layout
        if self._pieces:
            wanted = {token["content"] for token in layout["added_tokens"]} | {layout["model"]["unk_token"]}
            wanted |= {f"<0x{byte:02X}>" for byte in range(256)}
            for text in texts:
                text = text.replace(
                    layout["normalizer"]["pattern"]["String"], layout["normalizer"]["content"]
                )
                wanted |= {text[i : i + 1 + n] for i in range(len(text)) for n in range(self._longest)}
            vocab = {piece: self._ids[piece] for piece in wanted if piece in self._ids}
            kept = np.zeros(len(self._pieces), bool)
            kept[list(vocab.values())] = True
            pairs = self._merges[kept[self._merges[:, 2]]]
            pairs = pairs[kept[pairs].all(1)]
            merges = [[self._pieces[left], self._pieces[right]] for left, right, _ in pairs.tolist()]
            layout = {**layout, "model": {**layout["model"], "vocab": vocab, "merges": merges}}
        return Tokenizer.from_str(json.dumps(layout))


def _taken_apart(folder: Path) -> Tensors:
    """The layout, the pieces by id, and the merges as rows of (left, right, both).

    Only a tokenizer of Gemma's kind, which changes nothing but spaces, is taken apart. Any other stays whole.
    """
    layout = json.loads((folder / "tokenizer.json").read_bytes())
    model, normalizer, pieces, merges = layout["model"], layout["normalizer"] or {}, [], []
    if model["type"] == "BPE" and model["byte_fallback"] and normalizer.get("pattern") == {"String": " "}:
        ids = model.pop("vocab")
        pieces = sorted(ids, key=ids.get)
        pairs = (pair.split(" ") if isinstance(pair, str) else pair for pair in model.pop("merges"))
        merges = [(ids[left], ids[right], ids[left + right]) for left, right in pairs]
    text = bytearray(json.dumps([layout, pieces], ensure_ascii=False).encode())
    return {
        "text": torch.frombuffer(text, dtype=torch.uint8),
        "merges": torch.from_numpy(np.array(merges, np.int32).reshape(-1, 3)),
    }
