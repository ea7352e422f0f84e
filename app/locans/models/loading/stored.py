"""What is derived from a model's files and slow to make, kept on disk so that later loads only map it."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError

from locans import limits
from locans.media.cache import Key, cache_folder

CHECK = "checksums"

Tensors = dict[str, torch.Tensor]


def stored(key: Key, compute: Callable[[], Tensors]) -> Tensors:
    """A file that is missing or damaged is made again. Those unused for longest make room for it."""
    path = cache_folder() / "models" / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:32]}.safetensors"
    if (tensors := _read(path)) is None:
        tensors = compute()
        with suppress(OSError, SafetensorError):  # a full or read-only disk only costs time
            _write(path, tensors)
        tensors = _read(path) or tensors  # mapped pages are shared, and the system can drop them
    return tensors


def _read(path: Path) -> Tensors | None:
    try:
        tensors = safetensors.torch.load_file(path)
    except (OSError, RuntimeError, SafetensorError):
        return None
    with suppress(OSError):
        os.utime(path)
    return tensors if torch.equal(tensors.pop(CHECK, torch.zeros(0).long()), _checksums(tensors)) else None


def _write(path: Path, tensors: Tensors) -> None:
    room = limits.MODELS_SIZE.value * 2**20 - sum(tensor.nbytes for tensor in tensors.values())
    if room < 0:
        return
    path.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    for other in sorted(path.parent.iterdir(), key=lambda file: -file.stat().st_mtime):
        if (room := room - other.stat().st_size) < 0:
            other.unlink()
    handle, draft = tempfile.mkstemp(dir=path.parent)
    os.close(handle)
    try:
        safetensors.torch.save_file({**tensors, CHECK: _checksums(tensors)}, draft)
        Path(draft).replace(path)  # whole or not at all, and a process that maps the old one keeps it
    finally:
        Path(draft).unlink(missing_ok=True)


def _checksums(tensors: Tensors) -> torch.Tensor:
    """Each tensor's bytes, added eight at a time, which is as fast as reading them."""
    sums = []
    for name in sorted(tensors):
        data = tensors[name].numpy().reshape(-1).view("u1")
        whole = len(data) // 8 * 8
        sums.append(int(data[:whole].view("i8").sum()) ^ int(data[whole:].sum()))
    return torch.tensor(sums, dtype=torch.long)
