"""An object detector, for counting everyday things: people, cars, animals, furniture."""

from functools import cache
from pathlib import Path

import numpy as np
import torch

from locans.media.files import read_json
from locans.models import hub
from locans.models.device import Runtime

LEAST_CHANCE = 0.9


@cache
def labels(name: str | Path) -> list[str]:
    """The things that a detector knows, in the order of its outputs. This loads no weights."""
    known = read_json(hub.fetch(name) / "config.json")["id2label"]
    return [known[number] for number in sorted(known, key=int)]


class Detector:
    def __init__(self, name: str | Path, runtime: Runtime) -> None:
        from transformers import AutoModelForObjectDetection  # which imports timm, and takes a second

        folder = hub.fetch(name)
        self.runtime, self.key = runtime, (hub.fingerprint(folder), runtime.key)
        # Not quantised: nearly all its work is in convolutions.
        self._model = runtime.load(AutoModelForObjectDetection, folder).to(runtime.device)
        self._preprocessing = {"rescale_factor": 1 / 255} | read_json(folder / "preprocessor_config.json")

    @torch.inference_mode()
    def count(self, pictures: list[np.ndarray]) -> np.ndarray:
        """(pictures, labels): how many things of each kind are in each of some RGB pictures of one size."""
        logits = self._model(pixel_values=self.runtime.pixels(np.array(pictures), self._preprocessing)).logits
        return (
            (logits.float().softmax(-1)[..., :-1] > LEAST_CHANCE).sum(1).cpu().numpy()
        )  # the last is "nothing"
