"""A trained network on disk: safetensors weights, a JSON config and a card. Nothing is ever unpickled."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from locans.errors import InputError
from locans.media.files import read_json, write_atomically
from locans.models import hub
from locans.resources import shipped

if TYPE_CHECKING:  # listing checkpoints, and refusing a bad one, must not wait for torch
    import torch

FORMAT = 1  # raised when an older reader would misread a newer checkpoint
CONFIG, WEIGHTS, CARD = "config.json", "model.safetensors", "README.md"
KINDS = {"locans": "a LocAns checkpoint, for Ask", "aqtc": "an AQTC checkpoint, for the Guide"}


def shipped_names(prefix: str = "") -> list[str]:
    """The checkpoints that come with the code. Their names begin `locans-` or `aqtc-`."""
    return sorted(config.parent.name for config in shipped("checkpoints").glob(f"{prefix}*/{CONFIG}"))


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path
    config: dict[str, Any]

    @classmethod
    def find(cls, name: str | Path, kind: str | None) -> "Checkpoint":
        """A checkpoint of this `kind`, or of any for None, given as a folder, a shipped name or a hub id."""
        folder = _folder(name, kind)
        for file in (CONFIG, WEIGHTS):
            if not (folder / file).is_file():
                raise InputError(f"{name} is not a checkpoint: it has no {file}.")
        config = read_json(folder / CONFIG)
        if not isinstance(config, dict) or config.get("kind") not in list(KINDS):
            raise InputError(f"{name} is not a checkpoint that `locans train` wrote.")
        if config.get("format") != FORMAT:
            raise InputError(
                f"{name} has checkpoint format {config.get('format')}, and this version of locans "
                f"reads format {FORMAT}."
            )
        if kind and config["kind"] != kind:
            raise InputError(f"{name} is {KINDS[config['kind']]}, and this needs {KINDS[kind]}.")
        local = Path(name).expanduser()
        return cls(local.resolve().name if local.is_dir() else str(name), folder, config)

    @property
    def kind(self) -> str:
        return str(self.config["kind"])

    @property
    def trained_on(self) -> str:
        """One plain sentence, for the page."""
        return str(self.config.get("trained_on", ""))

    def weights(self) -> dict[str, "torch.Tensor"]:
        from safetensors import SafetensorError
        from safetensors.torch import load_file

        try:
            return load_file(self.folder / WEIGHTS)
        except SafetensorError:
            raise InputError(f"The weights of {self.name} are incomplete or damaged.") from None

    def load_into(self, network: "torch.nn.Module") -> None:
        try:
            network.load_state_dict(self.weights())
        except RuntimeError:
            raise InputError(f"The weights of {self.name} do not fit the network in its {CONFIG}.") from None

    @contextmanager
    def reading_config(self) -> Iterator[dict[str, Any]]:
        """Around code that builds things from the config, so that a wrong field ends in one sentence."""
        try:
            yield self.config
        except (KeyError, TypeError, AttributeError) as error:
            raise InputError(f"The {CONFIG} of {self.name} has a missing or wrong field: {error}.") from None


@dataclass(frozen=True)
class Card:
    """What someone needs to know before using a checkpoint. The fields are Markdown."""

    title: str
    data: str
    licence: str
    command: str
    results: str

    def __str__(self) -> str:
        return (
            f"# {self.title}\n\n## Data\n\n{self.data}\n\n## Licence\n\n{self.licence}\n\n"
            f"## Command\n\n```sh\n{self.command}\n```\n\n## Results\n\n{self.results}\n"
        )


def save_checkpoint(
    folder: Path, kind: str, config: Mapping[str, Any], weights: Mapping[str, "torch.Tensor"], card: Card
) -> None:
    """The config goes last, so a new folder is a checkpoint only once it is whole."""
    write_tensors(folder / WEIGHTS, weights)
    write_atomically(folder / CARD, str(card).encode())
    text = json.dumps({"format": FORMAT, "kind": kind, **config}, indent=2, ensure_ascii=False)
    write_atomically(folder / CONFIG, f"{text}\n".encode())


def write_tensors(path: Path, tensors: Mapping[str, "torch.Tensor"], **metadata: str) -> None:
    from safetensors.torch import save

    plain = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    write_atomically(path, save(plain, metadata or None))


def _folder(name: str | Path, kind: str | None) -> Path:
    path = Path(name).expanduser()
    if path.is_dir():
        return path
    if path.is_file():
        raise InputError(f"{path.name} is a file: name the checkpoint's folder.")
    if path.name in shipped_names() and path.parent in (Path(), Path("checkpoints")):
        return shipped("checkpoints") / path.name
    if len(path.parts) == 2 and not path.parent.exists():
        return hub.fetch(name)
    names = ", ".join(shipped_names(kind or "")) or "none"
    raise InputError(f"There is no checkpoint {name}: give a folder, a hub id or a shipped name ({names}).")
