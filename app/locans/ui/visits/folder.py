"""One visit's own files. No other visit shares any, so forgetting it can delete them all."""

import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gradio_client.utils import strip_invalid_filename_characters

from locans.errors import InputError
from locans.ui.serving import uploads


class Folder:
    """Each file lies in a subfolder that nobody can guess, with whatever is made from it."""

    def __init__(self, name: str) -> None:
        self.path = uploads.uploads_folder() / uploads.VISITS / name

    def new_file(self, name: str) -> Path:
        (folder := self.path / secrets.token_hex(16)).mkdir(parents=True)
        return folder / (strip_invalid_filename_characters(name).lstrip(". ") or "file")

    def copy(self, path: Path) -> Path:
        """Of an example or a data set's video, where the page may serve it."""
        return Path(shutil.copyfile(path, self.new_file(path.name)))

    @contextmanager
    def received(self, receipt: object) -> Iterator[Path]:
        """The upload that the browser got this receipt for. It is deleted if it turns out to be of no use."""
        known = isinstance(receipt, str) and re.fullmatch("[0-9a-f]{32}", receipt)
        path = next((self.path / str(receipt)).glob("*"), None) if known else None
        if path is None:
            raise InputError("The file did not arrive: add it again.")
        try:
            yield path
        except Exception:
            self.discard(path)
            raise

    def discard(self, path: Path | None) -> None:
        """Delete a file, and what was made from it."""
        if path and path.parent.parent == self.path:
            shutil.rmtree(path.parent, ignore_errors=True)

    def clear(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
