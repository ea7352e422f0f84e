"""Precomputed video features: those that `locans features` writes, and other people's."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open

from locans.errors import InputError
from locans.media.files import read_json

RECIPE, SUFFIX = "recipe.json", ".safetensors"
H5_SUFFIXES = (".h5", ".hdf5")


@dataclass(frozen=True)
class VideoFeatureRecipe:
    """How features were made: `backbone` on the frames in the middles of `frames` equal parts."""

    backbone: str
    frames: int

    @classmethod
    def read(cls, folder: Path) -> "VideoFeatureRecipe | None":
        if not (folder / RECIPE).is_file():
            return None
        try:
            values = read_json(folder / RECIPE)
            return cls(str(values["backbone"]), int(values["frames"]))
        except (KeyError, TypeError):
            raise InputError(f"{folder / RECIPE} must have a backbone and a number of frames.") from None

    def __bytes__(self) -> bytes:
        return json.dumps(asdict(self), indent=2).encode()


class Features(NamedTuple):
    rows: np.ndarray  # (steps, width) float32, evenly spaced in time
    duration: float | None = None  # seconds, where the file says


class FeatureFiles:
    """Features by video id, from an h5 file, or a folder of h5, `.npy` or `locans features` files."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        if not self.path.exists():
            raise InputError(f"There are no features at {self.path}.")
        self.recipe = VideoFeatureRecipe.read(self.path)
        self._readers: dict[str, Callable[[], Features]] = {}
        for file in sorted(self.path.glob("[!.]*")) if self.path.is_dir() else [self.path]:
            with _reading(file.name):
                for name, reader in _index(file):
                    if self._readers.setdefault(name, reader) is not reader:
                        raise InputError(f"{self.path} has two sets of features for {name}: keep one kind.")
        if not self._readers:
            raise InputError(f"{self.path} has no features: give h5, .npy or `locans features` files.")

    def __contains__(self, video_id: str) -> bool:
        return video_id in self._readers

    def __getitem__(self, video_id: str) -> Features:
        with _reading(f"The entry for {video_id} in {self.path}"):
            rows, duration = self._readers[video_id]()
            rows = np.asarray(rows, np.float32)
        if rows.ndim < 2 or not rows.size or not np.isfinite(rows).all():
            raise InputError(f"The features of {video_id} must be (steps, width), and all finite.")
        return Features(rows.reshape(-1, rows.shape[-1]), duration)  # clips x frames are steps too


def _index(file: Path) -> Iterator[tuple[str, Callable[[], Features]]]:
    suffix = file.suffix.lower()
    if suffix == SUFFIX:
        yield file.stem, partial(_read_own, file)
    elif suffix == ".npy":
        yield file.stem, lambda: Features(np.load(file, allow_pickle=False))
    elif suffix in H5_SUFFIXES:
        yield from _index_h5(file)


def _read_own(file: Path) -> Features:
    with safe_open(file, "np") as stored:
        return Features(stored.get_tensor("features"), float(stored.metadata()["duration"]))


def _index_h5(file: Path) -> Iterator[tuple[str, Callable[[], Features]]]:
    """NExT-QA's `ids` beside one array, or an entry for each video, as ActivityNet's C3D file has."""
    import h5py

    def only_array(group: Any) -> Any:
        if isinstance(group, h5py.Dataset):
            return group
        (name,) = (name for name in group if name != "ids")
        return group[name]

    root = h5py.File(file, "r")  # stays open for as long as its readers live
    if "ids" in root:
        table = only_array(root)
        for row, name in zip(range(len(table)), root["ids"][:].tolist(), strict=True):
            key = name.decode() if isinstance(name, bytes) else str(int(name))
            yield key, partial(lambda row: Features(table[row]), row)
    else:
        for name in root:
            yield name, partial(lambda name: Features(only_array(root[name])[:]), name)


@contextmanager
def _reading(what: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, EOFError, SafetensorError):
        raise InputError(f"{what} is damaged, or is not one array of numbers for each video.") from None
