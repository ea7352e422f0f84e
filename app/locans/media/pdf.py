"""The text of a PDF manual."""

import logging
import re
import unicodedata
from pathlib import Path

from locans import limits
from locans.errors import InputError

WRAPPED = 0.8  # a PDF line this near to the longest on its page ran out of room


def pdf_text(path: Path) -> str:
    import pypdf

    limits.UPLOAD.check(path.stat().st_size / 2**20, path.name)
    logging.getLogger("pypdf").setLevel(logging.ERROR)  # it reports each oddity that it repairs
    pages, characters = [], 0
    try:
        for page in pypdf.PdfReader(path).pages:
            pages.append(_unwrapped(unicodedata.normalize("NFKC", page.extract_text())))  # ligatures
            limits.SCRIPT.check(characters := characters + len(pages[-1]), path.name)
    except InputError:
        raise
    except (pypdf.errors.FileNotDecryptedError, pypdf.errors.DependencyError):
        raise InputError(f"{path.name} is encrypted: print it to a new PDF, or copy its text.") from None
    except Exception:  # pypdf raises many kinds on a damaged file
        raise InputError(f"{path.name} is a damaged PDF.") from None
    if not any(page.strip() for page in pages):
        raise InputError(f"{path.name} has only pictures of pages, with no text to read.")
    return "\n\n".join(pages)


def _unwrapped(page: str) -> str:
    """A page's text, with the lines that the margin broke in mid-sentence joined again."""
    rows = [row.rstrip() for row in page.splitlines()]
    full = WRAPPED * max(map(len, rows), default=0)
    text = ""
    for row, following in zip(rows, [*rows[1:], ""], strict=False):
        broken = len(row) >= full and row[-1:] not in ".!?:" and re.match(r"[A-Za-z\"“(]", following)
        text += row + (" " if broken else "\n")
    return text
