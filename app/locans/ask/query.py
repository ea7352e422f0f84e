"""A question and its options, checked and tidied. This is all of a user's text that a model sees."""

import re
import string
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from locans import limits
from locans.errors import InputError
from locans.text.tidy import checked_question, tidy

_MARKER = re.compile(r"\(?([a-z]|\d{1,2})(?:\)\s*|[.:]\s+)(?=\S)", re.IGNORECASE)
_BULLET = re.compile(r"[-*•]\s+(?=\S)")


@dataclass(frozen=True)
class Query:
    question: str
    options: tuple[str, ...] = ()  # exactly as given

    @classmethod
    def of(cls, question: str, options: Sequence[str] | str | None = None) -> "Query":
        """Options come as a list, or as text with one on each line. Blank ones are dropped."""
        if not isinstance(question, str | None):
            raise InputError("The question must be text.")
        question = checked_question(question)
        listed: object = (
            options.splitlines() if isinstance(options, str) else () if options is None else options
        )
        given: list[Any] = (
            list(listed) if isinstance(listed, Iterable) and not isinstance(listed, Mapping) else [listed]
        )
        if not all(isinstance(option, str) for option in given):
            raise InputError("The options must be a list of texts, or text with one on each line.")
        kept = tuple(option for option in given if tidy(option))
        limits.OPTIONS.check(len(kept), "The number of options")
        limits.OPTION_TEXT.check(sum(map(len, kept)), "The options' text")
        if len(kept) == 1:
            raise InputError("There is only one option: give two or more, each on its own, or none.")
        return cls(question, kept)

    @property
    def choices(self) -> tuple[str, ...]:
        """The options as the models read them, without the `A)`, `1.` or `-` of a list."""
        texts = [tidy(option) for option in self.options]
        markers = [marker for text in texts if (marker := _MARKER.match(text) or _BULLET.match(text))]
        labels = {marker.group(1).lower() if marker.groups() else "-" for marker in markers}
        count = len(texts)
        lists = [set(string.ascii_lowercase[:count]), {str(i + 1) for i in range(count)}, {"-"}]
        if len(markers) == count and labels in lists:  # "J. Smith" and "K. Jones" are no list
            return tuple(text[marker.end() :] for text, marker in zip(texts, markers, strict=True))
        return tuple(texts)
