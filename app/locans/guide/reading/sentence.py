"""A sentence of the instructions, and where it stands in them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from locans.guide import words
from locans.spans import Span

LONGEST_SENTENCE = 600  # characters; a longer run is cut
_SHORTENED = "".join(rf"(?<!\b(?i:{word}))" for word in r"fig approx e\.g i\.e no prog temp hr min".split())
_BREAK = re.compile(
    rf"{_SHORTENED}(?:[.!?]|(?<=[a-z])\.[\"”’)]|\.\*\*)\s+(?=[\"“(*\[]*[A-Z])|[。！？]|;\s(?=press )"
)


# "To lock it, hold A, and to dim it, press B" is two instructions.
_SECOND_AIM = re.compile(r"[,;] (?=((?:and|or|but) to [^,.]{1,100}), (.{1,40}))")


@dataclass(frozen=True)
class Sentence:
    marked: str  # with its **emphasis**, which tells a button's name from a common word
    heading: str = ""
    label: str = ""  # what its own item or table row is called, as in "MODE: selects ..."
    section: int = 0  # counts the headings
    block: int = 0  # counts the lists and paragraphs
    item: int | None = None  # counts the items of numbered lists; None in prose
    aside: bool = False  # a note or a warning
    example: bool = False  # a worked example, whose values are not the user's
    column: str = ""  # for a table's cell, the head of its column
    span: Span | None = None

    @property
    def text(self) -> str:
        return plain(self.marked)


def plain(marked: str) -> str:
    return " ".join(re.sub(r"\*{1,3}|`|__", "", marked).split())


def commands(text: str) -> bool:
    """Whether the text opens as an order does: "Press ...", or a verb and its object, "Close the lid"."""
    first, second, *_ = [*words.split(re.sub(r"(?<=\w)-(?=\w)", "", text)), "", ""]
    known = first in words.PRESSING | words.SETTING and second not in words.CONTROL_NOUNS | {""}
    verb = first not in words.GRAMMAR and not first.endswith("ing")
    return known or (verb and second in ("the", "your", "a", "all", "in", "out", "it", "them"))


def split_sentences(text: str) -> Iterator[tuple[int, int]]:
    """Where each sentence starts and ends."""
    start = 0
    ends = [match.end() for match in _BREAK.finditer(text)]
    ends += [match.start(1) for match in _SECOND_AIM.finditer(text) if commands(match[2])]
    for end in [*sorted(ends), len(text)]:
        while end - start > LONGEST_SENTENCE:
            cut = max(text.rfind(" ", start, start + LONGEST_SENTENCE), start + LONGEST_SENTENCE // 2)
            yield start, cut
            start = cut
        if text[start:end].strip():
            yield start, start + len(text[start:end].rstrip())
        start = end
