"""SigLIP2: pictures and sentences as unit vectors in one space."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product
from pathlib import Path

import numpy as np
import torch
from tokenizers import Encoding

from locans.errors import LocansError
from locans.media.files import read_json
from locans.models import hub
from locans.models.device import Runtime
from locans.models.loading.vocabulary import Vocabulary
from locans.models.loading.weights import reading
from locans.models.networks.towers import PictureTower, Pooling, TextTower
from locans.settings import SIGLIP

CORE_BATCH, CPU_BATCH, GPU_BATCH = 4, 8, 64  # pictures
REGIONS, REGION_SIDE = 3, 0.43  # along each side of a picture, and the share of that side that each covers


class Siglip:
    def __init__(self, name: str | Path = SIGLIP, runtime: Runtime | None = None) -> None:
        folder = hub.fetch(name)
        self.runtime = runtime or Runtime.choose()
        self.key = (hub.fingerprint(folder), self.runtime.key)  # for the cache
        if hub.model_type(folder) != "siglip":
            raise LocansError(f"{name} is not a SigLIP2 model of fixed resolution.")
        with reading(folder, self.runtime) as weights:
            vision, text = (weights.config.get(f"{part}_config") or {} for part in ("vision", "text"))
            self._vision = PictureTower(weights, "vision_model", vision)
            self._pool = Pooling(weights, "vision_model.head", vision)
            self._text = TextTower(weights, "text_model", text)
            self.scale = float(weights.published["logit_scale"].float().exp())
            self.bias = float(weights.published["logit_bias"])
        self.width: int = self._vision.width
        self.size: tuple[int, int] = (self._vision.side,) * 2
        self.batch = CPU_BATCH if self.runtime.on_cpu else GPU_BATCH
        self._preprocessing = read_json(folder / "preprocessor_config.json")
        self._regions = _outside_regions(self._vision.grid)
        self._vocabulary, self._length = Vocabulary(folder), self._text.length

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
            patches = self._vision(self.runtime.pixels(some, self._preprocessing, self.size))
            parts = patches.split(1 if self.runtime.on_cpu else len(some))  # so none depends on the others
            return torch.cat([self._pool(part, hidden) for part in parts])

        pictures = iter(images)
        while batch := list(islice(pictures, self.batch)):
            yield self.runtime.in_batches(embed, batch, CORE_BATCH)

    @torch.inference_mode()
    def embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        """(n, width) unit vectors."""
        ids = torch.tensor([encoding.ids for encoding in self._encode(texts)])
        batches = ids.split(2 * self.batch) if texts else ()
        return self._units([self._text(batch)[:, 0] for batch in batches])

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
