"""All that a killed run needs to go on, in one safetensors file that is replaced atomically."""

import json
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open

from locans.errors import InputError
from locans.models.checkpoint import CARD, CONFIG, WEIGHTS, write_tensors

STATE = "resume.safetensors"
DESCRIPTION = "trained_on"  # a sentence for people, which another release may word differently


@dataclass(frozen=True)
class Epoch:
    epoch: int  # 0 is before training
    phase: str
    losses: dict[str, float]  # means over the training examples
    measures: dict[str, float]  # on the validation examples, afterwards


@dataclass
class RunState:
    path: Path
    settings: dict[str, Any]
    network: torch.nn.Module
    optimizer: torch.optim.Optimizer
    scaler: torch.amp.GradScaler | None  # for float16
    history: list[Epoch] = field(default_factory=list)
    step: int = 0  # steps done of the epoch after those in `history`
    losses: dict[str, float] = field(default_factory=dict)  # of those steps
    best_weights: dict[str, torch.Tensor] = field(default_factory=dict)

    @classmethod
    def open(
        cls,
        folder: Path,
        settings: dict[str, Any],
        network: torch.nn.Module,
        optimizer: torch.optim.Optimizer,
        scaler: torch.amp.GradScaler | None,
    ) -> "RunState":
        """A new state, or the one in `folder`, loaded into the network and the optimiser."""
        state = cls(folder / STATE, json.loads(json.dumps(settings)), network, optimizer, scaler)
        if state.path.exists():
            for left_by_a_kill in folder.glob(".*.partial"):
                left_by_a_kill.unlink(missing_ok=True)
            state._load()
        elif taken := [name for name in (CONFIG, WEIGHTS, CARD) if (folder / name).exists()]:
            raise InputError(f"Training would overwrite {folder / taken[0]}: choose another folder.")
        return state

    def best(self, score: str) -> Epoch:
        """The earliest trained epoch with the highest score."""
        return max(self.history[1:], key=lambda epoch: epoch.measures[score])

    def save(self) -> None:
        parts = {"network": self.network.state_dict(), "best": self.best_weights}
        parts |= {str(index): moments for index, moments in self.optimizer.state_dict()["state"].items()}
        tensors = {f"{p}/{k}": v for p, part in parts.items() for k, v in part.items() if v is not None}
        run = {
            "settings": self.settings,
            "history": [asdict(epoch) for epoch in self.history],
            "step": self.step,
            "losses": self.losses,
            "scaler": self.scaler.state_dict() if self.scaler else None,
        }
        write_tensors(self.path, tensors, run=json.dumps(run))

    def _load(self) -> None:
        parts: dict[str, dict[str, torch.Tensor]] = defaultdict(dict)
        try:
            with safe_open(self.path, "pt") as file:
                run = json.loads(file.metadata()["run"])
                for key in file.keys():  # noqa: SIM118 (it is not a dict)
                    part, _, name = key.partition("/")
                    parts[part][name] = file.get_tensor(key).clone()
        except (SafetensorError, KeyError, TypeError, ValueError):
            raise InputError(f"{self.path} is damaged: train into another folder.") from None
        if changed := _differences(run["settings"], self.settings):
            raise InputError(
                f"{self.path.parent} holds a run that differs in {', '.join(changed[:3])}: "
                "repeat its command to go on with it, or choose another folder."
            )
        self.network.load_state_dict(parts.pop("network"))
        self.best_weights = parts.pop("best", {})
        moments = {int(index): part for index, part in parts.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
        if self.scaler and run["scaler"]:
            self.scaler.load_state_dict(run["scaler"])
        self.history = [Epoch(**epoch) for epoch in run["history"]]
        self.step, self.losses = run["step"], run["losses"]


def _differences(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    names = []
    for name in [name for name in old | new if name != DESCRIPTION]:
        if isinstance(old.get(name), dict) and isinstance(new.get(name), dict):
            names += _differences(old[name], new[name])
        elif old.get(name) != new.get(name):
            names.append(name)
    return names
