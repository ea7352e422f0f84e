"""Typed or pasted text made plain, and the check that every question passes."""

import re
import unicodedata

from locans import limits
from locans.errors import InputError

_INVISIBLE = re.compile("[\x00-\x1f\x7f\ufeff]")
_UNPRINTABLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\ufeff]")


def tidy(text: str) -> str:
    """One line, without stray spaces, control characters or bytes that were not text."""
    text = _INVISIBLE.sub(" ", text).encode(errors="replace").decode()
    return " ".join(unicodedata.normalize("NFC", text).split())


def printable(text: str) -> str:
    """Without the codes that a terminal would act on, and the invisible marks that split words."""
    return _UNPRINTABLE.sub("", text)


def checked_question(question: str | None) -> str:
    limits.QUESTION.check(len(question := question or ""), "The question")
    if not any(character.isalnum() for character in question):
        raise InputError("The question is empty: type what you want to know.")
    return tidy(question)
