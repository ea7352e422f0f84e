"""BERT and RoBERTa."""

from collections.abc import Sequence
from pathlib import Path

import torch
from tokenizers import Encoding

from locans.media.files import read_json
from locans.models import hub
from locans.models.loading.weights import Weights
from locans.models.networks.encoder import Encoder, Names

NAMES = Names(
    "attention.output.LayerNorm",
    ("attention.self.query", "attention.self.key", "attention.self.value"),
    "attention.output.dense",
    "output.LayerNorm",
    "intermediate.dense",
    "output.dense",
    norm_first=False,
)


def is_bert(folder: Path) -> bool:
    """Any other family of text encoders is left to transformers."""
    plain = hub.model_type(folder) in ("bert", "roberta")
    return plain and read_json(folder / "config.json").get("hidden_act") == "gelu"


def inputs(encodings: Sequence[Encoding], device: torch.device) -> dict[str, torch.Tensor]:
    """Texts of one length, under transformers' names. Most families of one text type take no types."""
    fields = {"input_ids": "ids", "attention_mask": "attention_mask"}
    if any(any(encoding.type_ids) for encoding in encodings):
        fields["token_type_ids"] = "type_ids"
    rows = torch.tensor([[getattr(each, field) for each in encodings] for field in fields.values()])
    return dict(zip(fields, rows.to(device), strict=True))


class Bert:
    def __init__(self, weights: Weights) -> None:
        config, family = weights.config, weights.config["model_type"]
        root = "" if "embeddings.word_embeddings.weight" in weights.published else f"{family}."
        self._words, self._places, self._types = (
            weights[f"{root}embeddings.{kind}_embeddings.weight"]
            for kind in ("word", "position", "token_type")
        )
        self._first = config["pad_token_id"] + 1 if family == "roberta" else 0  # of the places
        epsilon, heads = config["layer_norm_eps"], config["num_attention_heads"]
        self._norm = weights.norm(f"{root}embeddings.LayerNorm", epsilon)
        self._encoder = Encoder(weights, f"{root}encoder.layer", NAMES, heads, epsilon, config["hidden_act"])

    def __call__(
        self, input_ids: torch.Tensor, attention_mask: torch.Tensor, token_type_ids: torch.Tensor | int = 0
    ) -> torch.Tensor:
        """(batch, tokens, width)"""
        places = self._places[self._first : self._first + input_ids.shape[1]]
        states = self._words[input_ids] + self._types[token_type_ids] + places
        return self._encoder(self._norm(states), attention_mask.bool())
