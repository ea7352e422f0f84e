"""A PDF's pages: their text with its places and sizes, their ruled lines, and pictures of them."""

import io
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from locans import limits
from locans.errors import InputError
from locans.media import files
from locans.media.buttons import Box
from locans.media.cache import Cache

WORKER = Path(__file__).with_name("worker.py")
LOCKED = 3  # the worker's exit code for a file that needs a password


class Run(NamedTuple):
    """A stretch of text on one line."""

    text: str
    box: Box  # in points from the page's top left
    size: float  # of the type, in points
    bold: bool = False
    order: int = 0  # in which the page draws it; always 0 on a scan


class Rule(NamedTuple):
    """A level line, or the edge of a shaded area."""

    left: float
    y: float
    right: float


class Page(NamedTuple):
    number: int  # from 1
    size: tuple[float, float]  # points
    runs: list[Run]
    rules: list[Rule]
    ink: float  # the share of it that is sharp edges, as of print


def is_pdf(path: str | Path) -> bool:
    with files.existing(path).open("rb") as file:
        return b"%PDF-" in file.read(1024)


@dataclass(frozen=True)
class PdfFile:
    path: Path
    digest: str

    @classmethod
    def open(cls, path: str | Path) -> "PdfFile":
        path = files.existing(path)
        limits.UPLOAD.check(path.stat().st_size / 2**20, path.name)
        pdf = cls(path, files.digest(path))
        limits.PDF_PAGES.check(int(pdf._work("count")), path.name)
        return pdf

    def pages(self, cache: Cache) -> list[Page]:
        text = cache.remember(("pdf", self.digest, files.digest(WORKER)), lambda: self._work("text"))
        return [
            Page(
                number,
                tuple(page["size"]),
                [Run(r["text"], Box(*r["box"]), r["size"], r["bold"], n) for n, r in enumerate(page["runs"])],
                [Rule(*rule) for rule in page["rules"]],
                page["ink"],
            )
            for number, page in enumerate(map(json.loads, text.splitlines()), 1)
        ]

    def jpeg(self, page: int, side: int) -> bytes:
        """A picture of a page, `side` pixels along its longer side."""
        return self._work("picture", page, side)

    def pixels(self, page: int, side: int) -> np.ndarray:
        return np.asarray(Image.open(io.BytesIO(self.jpeg(page, side))))

    def _work(self, command: str, *numbers: int) -> bytes:
        name, seconds = self.path.name, limits.PDF_SECONDS
        try:
            done = subprocess.run(
                [sys.executable, "-P", WORKER, command, self.path, *map(str, numbers)],
                capture_output=True,
                timeout=seconds.value,
                env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},  # each thread counts against its memory
            )
        except subprocess.TimeoutExpired:
            raise InputError(
                f"Reading {name} took over {seconds.value:g} seconds ({seconds.variable} sets the limit)."
            ) from None
        if done.returncode == LOCKED:
            raise InputError(f"{name} needs a password: open it, and print it to a new PDF.")
        if done.returncode:
            raise InputError(f"{name} is a damaged PDF, or one that takes too much memory to read.")
        if files.digest(files.existing(self.path)) != self.digest:
            raise InputError(f"{name} was changed after it was opened: open it again.")
        return done.stdout
