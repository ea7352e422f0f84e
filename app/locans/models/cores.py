"""Pieces of a model's work on cores of their own.

Threads that share each operation wait for one another hundreds of times in a pass, and all of them stall
whenever a decoder or another program takes one's core.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Barrier
from typing import TypeVar

import torch

MOST_WORKERS = 8

Item = TypeVar("Item")
Value = TypeVar("Value")


def side_by_side(work: Callable[[Item], Value], items: Sequence[Item]) -> list[Value]:
    """Last items that would leave most of the cores idle get all of them, in turn."""
    threads, work = torch.get_num_threads(), torch.inference_mode()(work)
    workers = max(count for count in range(1, MOST_WORKERS + 1) if threads % count == 0)
    left = len(items) % workers
    shared = 0 if workers == 1 else len(items) - (left if 2 * left <= workers else 0)
    values = list(_pool(workers, threads).map(work, items[:shared])) if shared else []
    return values + [work(item) for item in items[shared:]]


@cache
def _pool(workers: int, threads: int) -> ThreadPoolExecutor:
    """PyTorch keeps a count of threads for each thread, and starts a new one with the count last set."""
    pool, started = ThreadPoolExecutor(workers), Barrier(workers)

    def start(_: int) -> None:
        torch.get_num_threads()  # which takes that first count
        started.wait()
        torch.set_num_threads(threads // workers)

    list(pool.map(start, range(workers)))
    torch.set_num_threads(threads)
    return pool


if hasattr(os, "register_at_fork"):  # a child has none of the pool's threads
    os.register_at_fork(after_in_child=_pool.cache_clear)
