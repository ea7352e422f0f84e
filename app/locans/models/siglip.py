"""SigLIP2: pictures and sentences as unit vectors in one space."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product
from pathlib import Path

import numpy as np
import torch
from tokenizers import Encoding
from transformers import AutoModel

from locans.errors import LocansError
from locans.media.files import read_json
from locans.models import attention, hub
from locans.models.device import Runtime
from locans.models.loading.vocabulary import Vocabulary
from locans.settings import SIGLIP

CORE_BATCH, CPU_BATCH, GPU_BATCH = 4, 8, 64  # pictures
REGIONS, REGION_SIDE = 3, 0.43  # along each side of a picture, and the share of that side that each covers


class Siglip:
    def __init__(self, name: str | Path = SIGLIP, runtime: Runtime | None = None) -> None:
        folder = hub.fetch(name)
        self.runtime = runtime or Runtime.choose()
        self.key = (hub.fingerprint(folder), self.runtime.key)  # for the cache
        model = self.runtime.load(AutoModel, folder, attn_implementation=attention.for_encoders(self.runtime))
        if model.config.model_type != "siglip":
            raise LocansError(f"{name} is not a SigLIP2 model of fixed resolution.")
        self.scale, self.bias = float(model.logit_scale.exp()), float(model.logit_bias)
        self.width: int = model.config.vision_config.hidden_size
        self.size: tuple[int, int] = (model.config.vision_config.image_size,) * 2
        self.batch = CPU_BATCH if self.runtime.on_cpu else GPU_BATCH
        self._preprocessing = read_json(folder / "preprocessor_config.json")
        self.runtime.place(model)
        self._vision, self._text = model.vision_model, model.text_model
        self._head, self._vision.use_head = self._vision.head, False
        self._regions = _outside_regions(self.size[0] // model.config.vision_config.patch_size)
        self._vocabulary, self._length = Vocabulary(folder), model.config.text_config.max_position_embeddings

    @torch.inference_mode()
    def embed_images(self, images: Iterable[np.ndarray]) -> np.ndarray:
        """RGB uint8 pictures of any size, taken a batch at a time, to (n, width) unit vectors."""
        return self._units([batch[:, 0] for batch in self._pooled(images, self._regions[:1])])

    @torch.inference_mode()
    def embed_regions(self, images: Iterable[np.ndarray]) -> np.ndarray:
        """(n, 1 + regions, width): each whole picture, then overlapping parts of it, from the same pass."""
        return self._units(list(self._pooled(images, self._regions)))

    def _pooled(self, images: Iterable[np.ndarray], hidden: torch.Tensor) -> Iterator[torch.Tensor]:
        def embed(some: list[np.ndarray]) -> torch.Tensor:
            pixels = self.runtime.pixels(some, self._preprocessing, self.size)
            patches = self._vision(pixel_values=pixels).last_hidden_state
            parts = patches.split(1 if self.runtime.on_cpu else len(some))  # so none depends on the others
            return torch.cat([self._pool(part, hidden) for part in parts])

        pictures = iter(images)
        while batch := list(islice(pictures, self.batch)):
            yield self.runtime.in_batches(embed, batch, CORE_BATCH)

    def _pool(self, tokens: torch.Tensor, hidden: torch.Tensor) -> torch.Tensor:
        """The model's own pooling head, once for each row of `hidden`, which marks patches to leave out."""
        head = self._head
        probes = head.probe.expand(len(tokens), len(hidden), -1)
        tokens = tokens.transpose(0, 1).contiguous().transpose(0, 1)  # the attention is 3x faster on this
        pooled = head.attention(probes, tokens, tokens, attn_mask=hidden.to(tokens.device))[0]
        return pooled + head.mlp(head.layernorm(pooled))

    @torch.inference_mode()
    def embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        """(n, width) unit vectors."""
        ids = torch.tensor([encoding.ids for encoding in self._encode(texts)])
        batches = ids.to(self.runtime.device).split(2 * self.batch) if texts else ()
        return self._units([self._text(input_ids=batch).pooler_output for batch in batches])

    def _encode(self, texts: Sequence[str]) -> list[Encoding]:
        """It was trained on lower-case text padded to its full length, and reads the last position."""
        lowered = [text.lower() for text in texts]
        tokenizer = self._vocabulary.tokenizer(lowered)
        tokenizer.encode_special_tokens = True
        tokenizer.enable_truncation(self._length)
        tokenizer.enable_padding(length=self._length, pad_id=tokenizer.token_to_id("<pad>"))
        return [tokenizer.encode(text) for text in lowered]

    def _units(self, batches: list[torch.Tensor]) -> np.ndarray:
        if not batches:
            return np.zeros((0, self.width), np.float32)
        return torch.nn.functional.normalize(torch.cat(batches).float(), dim=-1).cpu().numpy()


def _outside_regions(side: int) -> torch.Tensor:
    """(1 + regions, patches) bool, for a picture of `side` × `side` patches. Row 0 is the whole picture."""
    size = round(REGION_SIDE * side)
    outside = torch.ones(1 + REGIONS**2, side, side, dtype=torch.bool)
    outside[0] = False
    for n, (top, left) in enumerate(product(np.linspace(0, side - size, REGIONS, dtype=int), repeat=2), 1):
        outside[n, top : top + size, left : left + size] = False
    return outside.flatten(1)
