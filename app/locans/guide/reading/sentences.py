"""A manual's sentences, each of which gives an order, warns, or states something."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import dropwhile

from locans.guide import wording
from locans.guide.reading.blocks import Block, Place
from locans.guide.words import CONTROL_NOUNS, GRAMMAR, NEGATIONS, PRESSING, SETTING
from locans.spans import Span
from locans.text.stems import stem, words

ORDER, WARNING, STATEMENT = KINDS = "order", "warning", "statement"
LONGEST_SENTENCE = 600  # characters; a longer run is cut

_SHORTENED = "".join(
    rf"(?<!\b(?i:{word}))" for word in r"fig approx e\.g i\.e no prog temp hr min max".split()
)
_BREAK = re.compile(rf"{_SHORTENED}(?:[.!?]|(?<=[a-z])\.[\"”’)\]])\s+(?=[\"“(*\[]{{0,3}}[A-Z])|[。！？]")
_SECOND_AIM = re.compile(r"[,;] (?=(?:and|or|but) to [^,.]{1,100}, (\w+))")
_OPENING = frozenset(
    "then now next first finally and please just simply also always so lastly second third".split()
)


@dataclass(frozen=True, eq=False)
class Sentence:
    text: str
    kind: str = STATEMENT
    heading: str = ""  # that it stands under
    opens: bool = True  # its paragraph or list item
    item: bool = False  # it is in a list
    number: int | None = None  # of its item
    aside: bool = False  # a note, a tip or a worked example
    places: tuple[Place, ...] = ()
    span: Span | None = None


def sentences_of(
    block: Block, heading: str = "", aside: bool = False, warns: bool = False
) -> Iterator[Sentence]:
    """`warns` says that the block is printed as a warning, whatever its words."""
    starts = [0, *(place.end for place in block.places)]
    for start, end in sentence_ranges(block.text):
        text = block.text[start:end].strip()
        places = tuple(
            p for p, at in zip(block.places, starts, strict=False) if at < end - 1 and p.end > start
        )
        kind = WARNING if warns else kind_of(text)
        yield Sentence(text, kind, heading, not start, block.kind == "item", block.number, aside, places)


def sentence_ranges(text: str) -> Iterator[tuple[int, int]]:
    """Where each sentence starts and ends. "To lock it, hold A, and to dim it, press B" is two."""
    start = 0
    ends = [match.end() for match in _BREAK.finditer(text)]
    ends += [match.end() for match in _SECOND_AIM.finditer(text) if match[1] in PRESSING | SETTING]
    for end in [*sorted(ends), len(text)]:
        while end - start > LONGEST_SENTENCE:
            cut = max(text.rfind(" ", start, start + LONGEST_SENTENCE), start + LONGEST_SENTENCE // 2)
            yield start, cut
            start = cut
        if text[start:end].strip():
            yield start, start + len(text[start:end].rstrip())
        start = end


def kind_of(text: str) -> str:
    return wording.likeliest(KINDS, sentence_features(text))


def sentence_features(text: str) -> dict[str, float]:
    """Its words, and how it and each of its clauses begin. An order begins with a verb."""
    features = {f"has {stem(word)}": 0.6 for word in words(text)}
    for n, clause in enumerate(re.split(r"[,:;]", text)[:4]):
        first, second, *_ = [*dropwhile(_OPENING.__contains__, words(clause)), "", ""]
        where = "clause" if n else "start"
        features[f"{where} {first}"] = features[f"any {first}"] = 1.0
        features[f"{where} {_sort(first)}"] = features[f"{where} {_sort(first)} {_sort(second)}"] = 1.0
    features["asks"], features["negates"] = float(text.endswith("?")), float(bool(NEGATIONS & {*words(text)}))
    return features


def _sort(word: str) -> str:
    """A word's rough part of speech."""
    if word in PRESSING | SETTING:
        return "OPERATE"
    if word in ("the", "a", "an", "your", "all", "any", "it", "them", "both", "this"):
        return "OBJECT"
    if word in ("on", "off", "up", "down", "out", "in", "away", "back"):
        return "PARTICLE"
    if word in CONTROL_NOUNS:
        return "CONTROL"
    if word in GRAMMAR or not word:
        return word
    return next((f"-{ending}" for ending in ("ing", "ed", "ly", "ion", "s") if word.endswith(ending)), "WORD")
