"""Reading a manual that is no PDF, and saying what to do with a file that cannot be one."""

import mimetypes
import zipfile
from pathlib import Path

from locans.errors import InputError
from locans.media.script import Line, read_script

WORD_PROCESSED = (".doc", ".docx", ".odt", ".rtf", ".pages", ".epub")


def read_manual(path: Path) -> tuple[Line, ...]:
    if path.suffix.lower() in WORD_PROCESSED or zipfile.is_zipfile(path):
        raise InputError(
            f"{path.name} cannot be read as it is. Save or print it as a PDF, or paste its text."
        )
    if (mimetypes.guess_type(path)[0] or "").startswith("image/"):
        raise InputError(f"{path.name} is a picture. Scan the manual's pages to a PDF, or paste their text.")
    return tuple(read_script(path))
