"""Text features for the LocAns network: BERT, SigLIP2 or GloVe, told apart by their files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Protocol

import numpy as np

from locans.media.files import existing, read_json
from locans.models import hub
from locans.models.device import Runtime
from locans.models.tokens.glove import Glove


class TextEncoder(Protocol):
    width: int

    @property
    def key(self) -> tuple[str, ...]:
        """Identifies it in the cache."""
        ...

    def embed_tokens(self, texts: Sequence[str]) -> list[np.ndarray]:
        """For each text, (tokens, width)."""
        ...


def text_kind(name: str) -> Literal["glove", "siglip", "bert"]:
    if Path(name).expanduser().is_file() or name.lower().endswith((".txt", ".vec")):
        existing(name)
        return "glove"
    return "siglip" if read_json(hub.fetch(name) / "config.json").get("model_type") == "siglip" else "bert"


def load_text_encoder(name: str, runtime: Runtime) -> TextEncoder:
    """`name` is a GloVe file, or a model's folder or hub id."""
    kind = text_kind(name)
    if kind == "glove":
        return Glove(name)
    if kind == "siglip":
        from locans.models.tokens.siglip import SiglipTokens

        return SiglipTokens(name, runtime)
    from locans.models.tokens.bert import Bert

    return Bert(name, runtime)


def plain(text: str) -> str:
    """As the data sets write their questions: lower case, with no closing mark."""
    return " ".join(text.lower().split()).rstrip("?. ")
