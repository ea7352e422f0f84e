"""The small fitted models: weights for named features, in JSON files that `locans fit` writes.

A file holds one entry for each set of pretrained models that it was fitted for.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from locans.errors import InputError
from locans.media.files import read_json, write_atomically
from locans.resources import PACKAGE

SHIPPED = PACKAGE / "weights"
BIAS = "bias"

Features = Mapping[str, Any]
"""By name, a number each, or arrays of one length to score many things at once."""


@dataclass(frozen=True)
class Linear:
    """A weighted sum. A feature without a weight counts for nothing."""

    weights: Mapping[str, float]

    def score(self, features: Features) -> Any:
        known = (value * self.weights[name] for name, value in features.items() if name in self.weights)
        return sum(known, self.weights.get(BIAS, 0.0))

    def chance(self, features: Features) -> Any:
        """The score, read as log-odds."""
        return (1 + np.tanh(self.score(features) / 2)) / 2


@dataclass(frozen=True)
class Fitted:
    parts: Mapping[str, Linear]
    fitted_for: str  # the pretrained models' names
    suits: bool = True  # false when other models were asked for, and there were no weights for those

    def __getitem__(self, part: str) -> Linear:
        return self.parts[part]

    @classmethod
    def load(cls, name: str, models: Sequence[str] = (), folder: str | Path | None = None) -> "Fitted":
        """The entry for `models`, from the user's `folder` or else the package's. Failing that, the first."""
        if folder and not Path(folder).expanduser().is_dir():
            raise InputError(f"There is no folder {folder} with fitted weights.")
        paths = [Path(place).expanduser() / f"{name}.json" for place in (SHIPPED, folder) if place]
        entries: dict[str, dict[str, Linear]] = {}
        for path in filter(Path.is_file, paths):
            entries |= _entries(path, path.stat().st_mtime_ns)
        key = _key(models) if _key(models) in entries else next(iter(entries))
        return cls(entries[key], key, key == _key(models))


def save(name: str, models: Sequence[str], parts: Mapping[str, Linear], folder: Path) -> Path:
    """Add or replace the entry for `models`, and keep the file's others."""
    path = folder / f"{name}.json"
    entries = {**(_entries(path, path.stat().st_mtime_ns) if path.is_file() else {}), _key(models): parts}
    plain = {
        key: {
            part: {n: round(w, 2 if len(linear.weights) > 100 else 3) for n, w in linear.weights.items()}
            for part, linear in entry.items()
        }
        for key, entry in entries.items()
    }
    text = json.dumps(plain, ensure_ascii=False, separators=(",", ":"))
    write_atomically(path, (text.replace("},", "},\n") + "\n").encode())
    return path


@lru_cache(32)
def _entries(path: Path, changed: int) -> dict[str, dict[str, Linear]]:
    try:
        return {
            key: {part: Linear({n: float(w) for n, w in weights.items()}) for part, weights in entry.items()}
            for key, entry in read_json(path).items()
        }
    except (AttributeError, TypeError, ValueError):
        raise InputError(f"{path} is not a file of weights that `locans fit` wrote.") from None


def _key(models: Sequence[str]) -> str:
    return " + ".join(map(str, models)) or "any"
