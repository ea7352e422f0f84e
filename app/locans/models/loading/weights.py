"""A model's published tensors as layers, in one runtime's precision and on its device."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch.nn import functional

from locans.media.files import read_json
from locans.models import hub
from locans.models.device import Runtime, loading_explained
from locans.models.loading import int8
from locans.models.loading.stored import Tensors, stored

Layer = Callable[[torch.Tensor], torch.Tensor]

OLD_NAMES = {"gamma": "weight", "beta": "bias"}


class Weights:
    """The files are mapped, so a tensor that nothing uses is never read."""

    def __init__(self, folder: Path, runtime: Runtime) -> None:
        self.runtime, self.published = runtime, _mapped(folder)
        self.config: dict[str, Any] = read_json(folder / "config.json")
        self.quantized: dict[tuple[str, ...], int8.Int8Linear] = {}

    def placed(self, tensor: torch.Tensor) -> torch.Tensor:
        return tensor.to(self.runtime.dtype).to(self.runtime.device)

    def __getitem__(self, name: str) -> torch.Tensor:
        return self.placed(self.published[name])

    def numbered(self, name: str) -> list[str]:
        """The names of the layers `name.0`, `name.1` and so on."""
        numbers = {
            key[len(name) + 1 :].partition(".")[0] for key in self.published if key.startswith(f"{name}.")
        }
        if not numbers:
            raise KeyError(name)
        return [f"{name}.{number}" for number in range(len(numbers))]

    def linear(self, *names: str) -> Layer:
        """The outputs of linear layers that read the same input, side by side."""
        weights = [self.published[f"{name}.weight"].flatten(1) for name in names]
        bias = None
        if any(f"{name}.bias" in self.published for name in names):
            pairs = zip(names, weights, strict=True)
            parts = [self.published.get(f"{name}.bias", torch.zeros(len(weight))) for name, weight in pairs]
            bias = self.placed(torch.cat(parts))
        if self.runtime.precision == "int8" and weights[0].shape[1] % int8.BLOCK == 0:
            return self.quantized.setdefault(names, int8.Int8Linear(bias))
        weight = self.placed(torch.cat(weights) if len(weights) > 1 else weights[0])
        return partial(functional.linear, weight=weight, bias=bias)

    def norm(self, name: str, epsilon: float) -> Layer:
        weight, bias = self[f"{name}.weight"], self[f"{name}.bias"]
        return lambda states: functional.layer_norm(states, weight.shape, weight, bias, epsilon)

    def activation(self, name: str) -> Layer:
        """The two forms of GELU differ by less than int8's rounding, and the plain one is quicker."""
        form = {"gelu": "none", "gelu_pytorch_tanh": "tanh", "gelu_new": "tanh"}[name]
        return partial(torch.ops.aten.gelu_, approximate="none" if self.runtime.precision == "int8" else form)


@contextmanager
def reading(folder: Path, runtime: Runtime) -> Iterator[Weights]:
    """Make the layers inside this block. They can run once it has ended."""
    with loading_explained(folder):
        yield (weights := Weights(folder, runtime))
        if layers := {" ".join(names): layer for names, layer in weights.quantized.items()}:

            def integers() -> Tensors:
                exact = _mapped(folder)  # a mapping of its own, whose pages are freed after this
                return int8.integers(
                    {
                        " ".join(names): [exact[f"{name}.weight"] for name in names]
                        for names in weights.quantized
                    }
                )

            int8.fill(layers, stored(("int8", hub.fingerprint(folder), *layers, int8.RECIPE), integers))


def _mapped(folder: Path) -> Tensors:
    tensors: Tensors = {}
    for file in folder.glob("*.safetensors"):
        for name, tensor in safetensors.torch.load_file(file).items():
            layer, dot, part = name.rpartition(".")
            tensors[layer + dot + OLD_NAMES.get(part, part)] = tensor
    return tensors
