"""The folder that the page serves files from: uploads, playable copies and downloads. All of it expires."""

import os
import secrets
import shutil
import time
from contextlib import suppress
from pathlib import Path
from tempfile import gettempprefix
from urllib.parse import quote

from locans import limits
from locans.media import files
from locans.media.cache import cache_folder

BUSY_SECONDS = 600  # a file this new is probably in use, so it is never removed to make room
VISITS = "visits"  # holds a folder for each visit, whose files are as old as its last change


def uploads_folder() -> Path:
    """Gradio's own default is shared with every other Gradio app, whose files it would serve too."""
    folder = cache_folder().absolute() / "uploads"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    os.environ["GRADIO_TEMP_DIR"] = str(folder)
    return folder


def new_file(name: str) -> Path:
    """A path that no other visitor can guess."""
    (folder := uploads_folder() / secrets.token_hex(16)).mkdir()
    return folder / name


def adopt(path: Path) -> Path:
    """A copy of an example or a data set's video, where the page may serve it."""
    copy = uploads_folder() / files.digest(path) / path.name
    if not copy.exists():
        copy.parent.mkdir(exist_ok=True)
        Path(shutil.copyfile(path, new_file(path.name))).replace(copy)
    copy.touch()
    return copy


def url(path: Path) -> str:
    return f"gradio_api/file={quote(path.as_posix())}"


def sweep() -> None:
    """Remove the files that have expired or never arrived whole, then the oldest until the rest fit."""
    folder, now, kept = uploads_folder(), time.time(), 0
    found = []
    for path in folder.rglob("*"):
        with suppress(OSError):
            status, parts = path.stat(), path.relative_to(folder).parts
            used = folder.joinpath(*parts[:2]).stat().st_mtime if parts[0] == VISITS else 0.0
            found.append((now - max(status.st_mtime, used), status.st_size, path))
    for age, size, path in sorted(found):
        with suppress(OSError):  # another process got there first, or the folder is not empty
            if path.is_dir():
                if age > BUSY_SECONDS:
                    path.rmdir()
                continue
            kept += size
            crowded = kept > limits.UPLOADS_SIZE.value * 2**20 and age > BUSY_SECONDS
            abandoned = path.parent == folder and path.name.startswith(gettempprefix()) and age > BUSY_SECONDS
            if crowded or abandoned or age > limits.RETENTION.value * 3600:
                path.unlink()
