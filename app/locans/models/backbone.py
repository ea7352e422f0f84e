"""Frozen image backbones: any timm model, or SigLIP2."""

import copy
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from PIL import Image

from locans.errors import InputError, LocansError
from locans.media.files import read_json
from locans.models import hub
from locans.models.device import Runtime

CPU_BATCH, GPU_BATCH = 4, 64  # pictures


class ImageEncoder(Protocol):
    width: int  # of a feature
    size: tuple[int, int]  # width and height of the pictures that it looks at
    batch: int  # pictures that it takes at a time

    @property
    def key(self) -> tuple[str, ...]:
        """Identifies it in the cache."""
        ...

    def embed_images(self, images: Iterable[np.ndarray]) -> np.ndarray:
        """RGB uint8 pictures of any size to (n, width) float32 features."""
        ...


def load_backbone(name: str | Path, runtime: Runtime | None = None) -> ImageEncoder:
    """A timm or SigLIP2 model, given as a folder or a hub id such as `timm/resnet50.a1_in1k`."""
    if "pretrained_cfg" in read_json(hub.fetch(name) / "config.json"):
        return TimmBackbone(name, runtime)
    from locans.models.siglip import Siglip

    return Siglip(name, runtime)


class TimmBackbone:
    """A timm model's pooled features, preprocessed as its own config says.

    The picture is squeezed to the model's size rather than cropped, so that its edges are seen too.
    """

    def __init__(self, name: str | Path, runtime: Runtime | None = None) -> None:
        import timm

        folder = hub.fetch(name)
        if not (folder / "model.safetensors").is_file():  # timm would go on to look for a pickle
            raise LocansError(f"The model {name} has no model.safetensors.")
        self.runtime = runtime or Runtime.choose()
        self.key: tuple[str, ...] = (hub.fingerprint(folder), self.runtime.key)  # for the cache
        try:
            model: Any = timm.create_model(f"local-dir:{folder}", pretrained=True, num_classes=0)
        except (KeyError, RuntimeError, TypeError) as error:
            cause = str(error).partition("\n")[0].rstrip(".")
            raise LocansError(f"{name} cannot be loaded as a timm model: {cause}.") from error
        config = timm.data.resolve_model_data_config(model)
        self.size: tuple[int, int] = (config["input_size"][2], config["input_size"][1])
        self.width: int = getattr(model, "head_hidden_size", model.num_features)
        self.batch = CPU_BATCH if self.runtime.on_cpu else GPU_BATCH
        self._resample = timm.data.transforms.str_to_pil_interp(config["interpolation"])
        self._scaling = {"image_mean": config["mean"], "image_std": config["std"], "rescale_factor": 1 / 255}
        # Not quantised: some timm models read a linear layer's weight directly.
        self._model = model.eval().requires_grad_(False).to(self.runtime.device, self.runtime.dtype)

    def resized(self, side: int) -> "TimmBackbone":
        """The same model, looking at square pictures of another size. Convolutional networks can."""
        if self._model.pretrained_cfg.get("fixed_input_size") and (side, side) != self.size:
            raise InputError(f"This backbone takes only pictures of {self.size[0]} pixels, not {side}.")
        other = copy.copy(self)
        other.size, other.key = (side, side), (*self.key, f"{side} px")
        other.batch = max(1, self.batch * self.size[0] * self.size[1] // side**2)
        return other

    @torch.inference_mode()
    def embed_images(self, images: Iterable[np.ndarray]) -> np.ndarray:
        """RGB uint8 pictures of any size, taken a batch at a time, to (n, width) float32 features."""
        resized = (Image.fromarray(image).resize(self.size, self._resample) for image in images)
        features = []
        while batch := list(islice(resized, self.batch)):
            features.append(self._model(self.runtime.pixels(np.array(batch), self._scaling)))
        return torch.cat(features).float().cpu().numpy() if features else np.zeros((0, self.width), "float32")
