"""SigLIP's towers for pictures and for text. SmolVLM2 sees through such a picture tower too."""

from typing import Any

import torch
from torch.nn.functional import conv2d, linear

from locans.models.loading.weights import Weights
from locans.models.networks.encoder import Encoder, Names

NAMES = Names(
    "layer_norm1",
    ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    "self_attn.out_proj",
    "layer_norm2",
    "mlp.fc1",
    "mlp.fc2",
)
USUAL: dict[str, Any] = {"num_attention_heads": 12, "layer_norm_eps": 1e-6, "hidden_act": "gelu_pytorch_tanh"}


def _encoder(weights: Weights, name: str, config: dict[str, Any]) -> Encoder:
    return Encoder(weights, f"{name}.encoder.layers", NAMES, *(config[setting] for setting in USUAL))


class PictureTower:
    def __init__(
        self, weights: Weights, name: str, config: dict[str, Any], side: int | None = None, group: int = 1
    ) -> None:
        """It takes pictures of about `side` pixels, at most its own size, in whole groups of patches."""
        config = USUAL | config
        self._patches = [weights[f"{name}.embeddings.patch_embedding.{part}"] for part in ("weight", "bias")]
        places = weights.published[f"{name}.embeddings.position_embedding.weight"]
        self.width, self._patch, native = (
            places.shape[1],
            self._patches[0].shape[-1],
            round(len(places) ** 0.5),
        )
        self.grid = group * max(1, round(min(side / self._patch if side else native, native) / group))
        self.side = self.grid * self._patch
        nearest = torch.arange(self.grid) * native // self.grid
        self._places = weights.placed(places[(nearest[:, None] * native + nearest).flatten()])
        self._encoder = _encoder(weights, name, config)
        self._norm = weights.norm(f"{name}.post_layernorm", config["layer_norm_eps"])

    def __call__(self, pixels: torch.Tensor) -> torch.Tensor:
        """(batch, patches, width)"""
        patches = conv2d(pixels, self._patches[0], self._patches[1], self._patch).flatten(2).mT
        return self._norm(self._encoder(patches.contiguous() + self._places))


class Pooling:
    """The head that sums a picture's patches up. Its one query is fixed, so no keys need be made."""

    def __init__(self, weights: Weights, name: str, config: dict[str, Any]) -> None:
        config, published = USUAL | config, weights.published
        self._heads = heads = config["num_attention_heads"]
        to_query, to_key, to_value = published[f"{name}.attention.in_proj_weight"].float().chunk(3)
        query_bias, _, value_bias = published[f"{name}.attention.in_proj_bias"].float().chunk(3)
        query = linear(published[f"{name}.probe"].float(), to_query, query_bias).view(heads, 1, -1)
        self._scorers = weights.placed(
            (query @ to_key.unflatten(0, (heads, -1)))[:, 0] / query.shape[-1] ** 0.5
        )
        self._to_value, self._value_bias = weights.placed(to_value), weights.placed(value_bias)
        self._output = weights.linear(f"{name}.attention.out_proj")
        self._norm = weights.norm(f"{name}.layernorm", config["layer_norm_eps"])
        self._up, self._down = weights.linear(f"{name}.mlp.fc1"), weights.linear(f"{name}.mlp.fc2")
        self._activation = weights.activation(config["hidden_act"])

    def __call__(self, patches: torch.Tensor, hidden: torch.Tensor) -> torch.Tensor:
        """(batch, regions, width), for the rows of `hidden`, each of which marks the patches to leave out."""
        to_value, hidden = self._to_value.unflatten(0, (self._heads, -1)).mT, hidden.to(patches.device)
        scores = (self._scorers @ patches.mT)[:, :, None].masked_fill(hidden, -torch.inf)
        sums = (scores.softmax(-1).flatten(1, 2) @ patches).unflatten(1, (self._heads, -1))
        pooled = self._output((sums @ to_value).transpose(1, 2).flatten(2) + self._value_bias)
        return pooled + self._down(self._activation(self._up(self._norm(pooled))))


class TextTower:
    def __init__(self, weights: Weights, name: str, config: dict[str, Any]) -> None:
        config = USUAL | config
        self._words = weights.published[f"{name}.embeddings.token_embedding.weight"]  # too many to move
        self._places = weights[f"{name}.embeddings.position_embedding.weight"]
        self.length = len(self._places)  # tokens
        self._encoder, self._head = _encoder(weights, name, config), weights.linear(f"{name}.head")
        self._norm = weights.norm(f"{name}.final_layer_norm", config["layer_norm_eps"])

    def __call__(self, ids: torch.Tensor) -> torch.Tensor:
        """(batch, 1 + tokens, width): each sentence in the pictures' space, and then its tokens."""
        states = self._norm(
            self._encoder(self._words[ids].to(self._places.device, self._places.dtype) + self._places)
        )
        return torch.cat([self._head(states[:, -1:]), states], 1)
