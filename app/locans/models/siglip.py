"""SigLIP2: pictures and sentences as unit vectors in one space."""

from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from tokenizers import Tokenizer
from transformers import AutoModel

from locans.errors import LocansError
from locans.media.files import read_json
from locans.models import hub
from locans.models.device import Runtime
from locans.settings import SIGLIP

CPU_BATCH, GPU_BATCH = 4, 64  # pictures; on a CPU, more would leave the processor's cache


class Siglip:
    def __init__(self, name: str | Path = SIGLIP, runtime: Runtime | None = None) -> None:
        folder = hub.fetch(name)
        self.runtime = runtime or Runtime.choose()
        self.key = (hub.fingerprint(folder), self.runtime.key)  # for the cache
        model = self.runtime.load(AutoModel, folder)
        if model.config.model_type != "siglip":
            raise LocansError(f"{name} is not a SigLIP2 model of fixed resolution.")
        self.scale, self.bias = float(model.logit_scale.exp()), float(model.logit_bias)
        self.width: int = model.config.vision_config.hidden_size
        self.size: tuple[int, int] = (model.config.vision_config.image_size,) * 2
        self.batch = CPU_BATCH if self.runtime.on_cpu else GPU_BATCH
        self._preprocessing = read_json(folder / "preprocessor_config.json")
        self.runtime.place(model)
        self._vision, self._text = model.vision_model, model.text_model
        # The head's attention puts tokens first, and is 3x slower unless the memory does too.
        self._vision.head.register_forward_pre_hook(
            lambda _, inputs: inputs[0].transpose(0, 1).contiguous().transpose(0, 1)
        )

        # It was trained on lower-case text padded to its full length, and reads the last position.
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.encode_special_tokens = True
        length = model.config.text_config.max_position_embeddings
        self._tokenizer.enable_truncation(length)
        self._tokenizer.enable_padding(length=length, pad_id=self._tokenizer.token_to_id("<pad>"))

    @torch.inference_mode()
    def embed_images(self, images: Iterable[np.ndarray]) -> np.ndarray:
        """RGB uint8 pictures of any size, taken a batch at a time, to (n, width) unit vectors."""
        resized = (Image.fromarray(i).resize(self.size, self._preprocessing["resample"]) for i in images)
        vectors = []
        while batch := list(islice(resized, self.batch)):
            pixels = self.runtime.pixels(np.array(batch), self._preprocessing)
            vectors.append(self._vision(pixel_values=pixels).pooler_output)
        return self._units(vectors)

    @torch.inference_mode()
    def embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        """(n, width) unit vectors."""
        ids = torch.tensor([e.ids for e in self._tokenizer.encode_batch([text.lower() for text in texts])])
        batches = ids.to(self.runtime.device).split(4 * self.batch) if texts else ()
        return self._units([self._text(input_ids=batch).pooler_output for batch in batches])

    def _units(self, batches: list[torch.Tensor]) -> np.ndarray:
        if not batches:
            return np.zeros((0, self.width), np.float32)
        return torch.nn.functional.normalize(torch.cat(batches).float(), dim=-1).cpu().numpy()
