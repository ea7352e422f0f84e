"""Errors whose message is one sentence for the user, shown without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class LocansError(Exception):
    """Something the user can put right, such as a model that cannot be downloaded."""


class InputError(LocansError, ValueError):
    """A file, question or setting that cannot be used."""


@contextmanager
def out_of_memory_explained() -> Iterator[None]:
    """CUDA and MPS both say so in a RuntimeError. What was cached before it stays cached."""
    try:
        yield
    except RuntimeError as error:
        if "out of memory" not in str(error):
            raise
        raise LocansError("The GPU ran out of memory: use fewer --frames, or --device cpu.") from None
