import errno
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import diskcache
import numpy as np
import pytest

from locans.media.cache import Cache

WRITER = """
import sys
from pathlib import Path
from locans.media.cache import Cache
cache = Cache(Path(sys.argv[1]))
for i in range(int(sys.argv[2])):
    cache.put((i % 50,), bytes([i % 50]) * 100_000)
    if i == 60:
        print(flush=True)
"""


def test_arrays_come_back_in_another_instance(tmp_path):
    Cache(tmp_path).put_arrays(("a", 1), value=np.eye(3)[:, ::2])
    assert (Cache(tmp_path).get_arrays(("a", 1))["value"] == np.eye(3)[:, ::2]).all()
    assert Cache(tmp_path).get_arrays(("a", 2)) is None


def test_its_size_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setenv("LOCANS_CACHE_MB", "2")
    cache = Cache(tmp_path)
    for i in range(100):
        cache.put((i,), bytes(100_000))
    assert sum(file.stat().st_size for file in tmp_path.rglob("*.val")) < 2.2 * 2**20
    assert cache.get((99,)) and not cache.get((0,))


def test_entries_expire_and_leave_the_disk(tmp_path, monkeypatch):
    cache = Cache(tmp_path)
    cache.put(("small",), b"a private remark")
    cache.put(("large",), b"a private remark" * 10_000)
    tomorrow = time.time() + 25 * 3600
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    cache.sweep()
    assert cache.get(("small",)) is None
    assert not any(b"private" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


def test_a_damaged_entry_is_computed_again(tmp_path):
    cache = Cache(tmp_path)
    cache.put(("a",), bytes(100_000))
    next(tmp_path.rglob("*.val")).write_bytes(bytes(50_000))
    assert cache.remember(("a",), lambda: b"fresh") == b"fresh"


def test_a_damaged_database_starts_again(tmp_path):
    (cache := Cache(tmp_path)).folder.mkdir()
    (cache.folder / "cache.db").write_bytes(os.urandom(10_000))
    assert cache.get(("a",)) is None
    cache.put(("a",), b"value")
    assert cache.get(("a",)) == b"value"


def test_its_folder_can_be_deleted_while_it_is_in_use(tmp_path):
    (cache := Cache(tmp_path)).put(("a",), b"old")
    shutil.rmtree(cache.folder)
    with ThreadPoolExecutor(1) as another_thread:
        another_thread.submit(cache.remember, ("a",), lambda: b"new").result()
    assert cache.get(("a",)) == b"new"


def test_a_full_disk_only_costs_the_caching(tmp_path, monkeypatch):
    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(diskcache.Disk, "store", full)
    assert Cache(tmp_path).remember(("a",), lambda: b"value") == b"value"


def test_two_writers_of_which_one_is_killed_leave_only_whole_entries(tmp_path):
    killed, steady = (
        subprocess.Popen([sys.executable, "-c", WRITER, tmp_path, count], stdout=subprocess.PIPE)
        for count in ("1000000", "300")
    )
    killed.stdout.readline()
    killed.kill()
    killed.communicate()
    steady.communicate()
    assert steady.returncode == 0
    assert all(Cache(tmp_path).get((i,)) == bytes([i]) * 100_000 for i in range(50))


def test_only_missing_arrays_are_computed_and_an_interruption_keeps_the_finished(tmp_path):
    asked = []

    def squares(numbers):
        asked.append(numbers)
        for number in numbers:
            yield np.array([[1, 4, 9][number - 1]])

    with pytest.raises(IndexError):
        Cache(tmp_path).remember_each(("square",), [2, 7], squares)
    assert Cache(tmp_path).remember_each(("square",), [3, 2, 3], squares) == [9, 4, 9]
    assert asked == [[2, 7], [3]]
