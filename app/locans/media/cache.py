"""The disk cache: bounded, shared between processes, and disposable, so a fault in it is only a miss."""

import hashlib
import io
import logging
import os
import re
import sqlite3
import zlib
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TypeVar

import diskcache
import numpy as np
import platformdirs
import safetensors.numpy

from locans import limits

LAYOUT = "v1"  # changes whenever an entry's meaning does
CHECKSUM_BYTES = 4
PICTURES_SHARE = 0.25  # of the room

Key = tuple[Hashable, ...]
"""Everything that a value depends on: the kind of value, the file's digest, the model, the settings."""

Item = TypeVar("Item", bound=Hashable)

_DIGEST = re.compile("[0-9a-f]{64}")

log = logging.getLogger(__name__)


def cache_folder() -> Path:
    return Path(os.environ.get("LOCANS_CACHE") or platformdirs.user_cache_dir("locans")).expanduser()


class Cache:
    """Bytes and arrays by key. The oldest entries make room for new ones, and all expire."""

    _subfolder, _share = LAYOUT, 1 - PICTURES_SHARE

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = (folder or cache_folder()) / self._subfolder
        self._opened: diskcache.Cache | None = None

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return type(self), (self.folder.parent,)

    @cached_property
    def pictures(self) -> "Cache":
        """For decoded frames. They are large and quick to make again, so they push out only each other."""
        return _Pictures(self.folder.parent)

    def get(self, key: Key) -> bytes | None:
        entry = None
        with self._forgiving():
            entry = self._store.get(_name(key))
        if isinstance(entry, bytes) and entry[:CHECKSUM_BYTES] == _checksum(entry[CHECKSUM_BYTES:]):
            return entry[CHECKSUM_BYTES:]
        return None

    def put(self, key: Key, value: bytes) -> None:
        with self._forgiving():
            entry = io.BytesIO(_checksum(value) + value)  # plain bytes would be written line by line
            source = next((part for part in key if isinstance(part, str) and _DIGEST.fullmatch(part)), None)
            self._store.set(_name(key), entry, expire=limits.RETENTION.value * 3600, read=True, tag=source)

    def remember(self, key: Key, compute: Callable[[], bytes]) -> bytes:
        value = self.get(key)
        if value is None:
            self.put(key, value := compute())
        return value

    def remember_each(
        self, kind: Key, items: Sequence[Item], compute: Callable[[list[Item]], Iterable[np.ndarray]]
    ) -> list[np.ndarray]:
        """An array for each item. `compute` gets the missing ones, and each is kept as soon as it is made."""
        stored = {item: self.get_arrays((*kind, item)) for item in dict.fromkeys(items)}
        values = {item: arrays["value"] for item, arrays in stored.items() if arrays}
        missing = [item for item in stored if item not in values]
        for item, value in zip(missing, compute(missing) if missing else (), strict=True):
            self.put_arrays((*kind, item), value=value)
            values[item] = value
        return [values[item] for item in items]

    def get_arrays(self, key: Key) -> dict[str, np.ndarray] | None:
        value = self.get(key)
        return None if value is None else safetensors.numpy.load(value)

    def put_arrays(self, key: Key, **arrays: np.ndarray) -> None:
        self.put(key, safetensors.numpy.save({name: np.ascontiguousarray(a) for name, a in arrays.items()}))

    def forget(self, digest: str) -> None:
        """Delete what was computed from a file: each entry whose key has this as its first digest."""
        for part in (self, self.pictures):
            with part._forgiving():
                part._store.evict(digest)

    def sweep(self) -> None:
        """Delete what has expired."""
        for part in (self, self.pictures):
            with part._forgiving():
                part._store.expire()

    @property
    def _store(self) -> diskcache.Cache:
        if self._opened is None:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Every value is a file of its own, since SQLite would keep traces of deleted ones.
            room = int(self._share * limits.CACHE_SIZE.value * 2**20)
            self._opened = diskcache.Cache(self.folder, size_limit=room, disk_min_file_size=0)
            self._opened.expire()
        return self._opened

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.OperationalError, diskcache.Timeout) as error:
            _warn_once(f"Going on without the cache in {self.folder}: {getattr(error, 'strerror', error)}.")
            self._opened = None  # in case its folder was deleted
        except sqlite3.DatabaseError:
            log.warning("The cache in %s was damaged, and starts again empty.", self.folder)
            self._opened = None
            for file in [*self.folder.glob("cache.db*"), *self.folder.rglob("*.val")]:
                file.unlink(missing_ok=True)


class _Pictures(Cache):
    _subfolder, _share = f"{LAYOUT}-pictures", PICTURES_SHARE


@lru_cache(16)
def _warn_once(message: str) -> None:
    log.warning(message)


def _name(key: Key) -> str:
    return hashlib.sha256(repr(key).encode()).hexdigest()


def _checksum(value: bytes) -> bytes:
    return zlib.crc32(value).to_bytes(CHECKSUM_BYTES)
