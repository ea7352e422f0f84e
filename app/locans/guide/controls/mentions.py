"""Whatever in a sentence may name a control, and whether the sentence says to operate it.

Candidates are found generously, by their shape. A fitted model then judges each by the words around it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from locans.guide import wording
from locans.guide.controls.names import Name, name_of, synonyms
from locans.guide.words import CONTROL_NOUNS, GRAMMAR, NEGATIONS, PRESSING, SETTING, SYMBOLS, stemset
from locans.text.stems import stem, words

OPERATE, FORBID, MENTION = USES = "operate", "forbid", "mention"
LONGEST_NAME = 4  # words

_VERBS = {**dict.fromkeys(stemset(SETTING), "SET"), **dict.fromkeys(stemset(PRESSING), "PRESS")}
_WORD = re.compile(r"[^\W_](?:[\w/+&-]|\.(?=\w|/))*")
_NOUN = re.compile(
    rf"\.?[\"”’'\])]{{0,2}} ?\b({'|'.join(sorted(CONTROL_NOUNS))})s?\b(?! panel)", re.IGNORECASE
)
_PURPOSE = re.compile(r" for the ((?:\w+ ?){1,2}?)(?= to\b|[.,]|$)")
_QUOTED = re.compile(r"(?:[\"“‘\[<]|(?<!\w)')([^\"“”‘’\[\]<>]{1,28}?)[.,]?[\"”’'\]>](?!\w)")
_SYMBOL = re.compile(
    rf"[{''.join(SYMBOLS)}]|(?<![^\s/])[+＋−](?![^\s/.,])|(?:(?<= or |and |the |ess )|(?<=\+/))[-–](?!\w)"
)
_POINTING = re.compile(
    r"\b(?:this one|that one|this|here|it)\b(?= ?[.,;!]|$| (?:to|for|again|once|twice|and|until|down)\b)",
    re.I,
)
_CLAUSE = re.compile(
    r"[;:(]|\.\s|,(?! (?:and |or )?[\"“A-Z\d])|\b(?:then|but|until|before|after|unless|while|instead)\b"
)
_JOINING = frozenset("and or then the both either followed by nor".split())


@dataclass(frozen=True)
class Mention:
    start: int
    end: int  # after its noun, if it has one
    said: str  # empty in "press this button"
    shape: str  # quoted, capital, symbol, pointing or plain
    noun: str = ""  # such as "knob"

    @property
    def name(self) -> Name:
        return name_of(self.said)

    @property
    def is_plain(self) -> bool:
        """Only a common word, as in "select a program"."""
        return self.shape == "plain" and not self.noun


def mentions(text: str, vocabulary: frozenset[str] = frozenset()) -> list[Mention]:
    """In order. `vocabulary` has the stems in the names of the panel's buttons."""
    found: list[Mention] = []
    for start, end, said, shape in _candidates(text, vocabulary):
        noun = _NOUN.match(text, end)
        end = noun.end() if noun else end
        if noun and not said and (purpose := _PURPOSE.match(text, end)):
            said, end = purpose[1], purpose.end()
        if not any(start < other.end and other.start < end for other in found):
            found.append(Mention(start, end, said, shape, noun[1].lower() if noun else ""))
    return sorted(found, key=lambda mention: mention.start)


def _candidates(text: str, vocabulary: frozenset[str]) -> Iterator[tuple[int, int, str, str]]:
    """Where each starts and ends, what it says, and its shape. The surest shapes come first."""
    yield from ((*match.span(), match[1], "quoted") for match in _QUOTED.finditer(text))
    yield from ((*match.span(), match[0], "symbol") for match in _SYMBOL.finditer(text))
    naming = [word for word in _WORD.finditer(text) if _may_name(word)]
    capital = [word for word in naming if not text.isupper() and _stands_out(text, *word.span())]
    on_panel = [word for word in naming if all(synonyms(part) & vocabulary for part in name_of(word[0]))]
    with_noun = [(start, end) for start, end in _phrases(naming) if _NOUN.match(text, end)]
    for start, end in (*with_noun, *_phrases(capital), *_phrases(on_panel)):
        yield start, end, text[start:end], "capital" if _stands_out(text, start, end) else "plain"
    yield from ((match.start(1), match.start(1), "", "pointing") for match in _NOUN.finditer(text))
    yield from ((*match.span(), "", "pointing") for match in _POINTING.finditer(text))


def _stands_out(text: str, start: int, end: int) -> bool:
    """In capitals, or with a capital that does not just open a sentence."""
    opens = re.search(r"(?:^|[:;!?\[–—])[\W\d]*$", text[:start])
    return text[start:end].isupper() or (not opens and any(map(str.isupper, text[start:end])))


def _may_name(word: re.Match[str]) -> bool:
    """Not grammar, "button" or a verb, though there can be a "Select" button and a "set" key."""
    text, said = word.string, word[0].lower()
    if said in GRAMMAR or said.removesuffix("s") in CONTROL_NOUNS:
        return False
    is_verb = stem(said) in _VERBS and (
        said in PRESSING or text.isupper() or not _stands_out(text, *word.span())
    )
    follows = re.search(r"(?:\bthe|[A-Z]\w+(?<!Press)(?<!PRESS)) $", text[: word.start()])
    return not is_verb or bool(follows and _NOUN.match(text, word.end()))


def _phrases(found: Sequence[re.Match[str]]) -> Iterator[tuple[int, int]]:
    """Where each run of these words starts and ends, of those that have only spaces between them."""
    runs: list[list[re.Match[str]]] = []
    for word in found:
        if not runs or word.string[runs[-1][-1].end() : word.start()] not in (" ", " / ", " & "):
            runs.append([])
        runs[-1].append(word)
    return ((run[-LONGEST_NAME:][0].start(), run[-1].end()) for run in runs)


def mention_features(text: str, found: Sequence[Mention], n: int, on_panel: bool) -> dict[str, float]:
    """The words around the nth mention. In "press A and B", B has the words before A, and A those after B."""
    mention, first, last = found[n], n, n
    while first and _only_joins(text[found[first - 1].end : found[first].start]):
        first -= 1
    while last + 1 < len(found) and _only_joins(text[found[last].end : found[last + 1].start]):
        last += 1
    opening = text[: found[first].start]
    clause = words(_CLAUSE.split(opening)[-1])
    before = [
        "^",
        "^",
        *(word for word in clause if word not in ("the", "a", "an", "both", "this", "your", "desired")),
    ]
    after = [*words(text[found[last].end :])[:4], "$", "$"]
    verbs = [word for word in before if stem(word) in _VERBS]
    verb = f"{_VERBS[stem(verbs[-1])]}{_ending(verbs[-1])}" if verbs else "none"
    distance = min(before[::-1].index(verbs[-1]), 3) if verbs else 0
    lead = before[-2 - before[::-1].index(verbs[-1])] if verbs else ""
    shape = "noun" if mention.noun else mention.shape
    sort = "control" if mention.noun or (on_panel and not mention.is_plain) else f"{shape} {on_panel}"
    negation = next(
        (f"{word} {[*clause, ''][at + 1]}" for at, word in enumerate(clause) if word in NEGATIONS), ""
    )
    names = [
        f"shape {shape}",
        f"verb {verb} at {distance}",
        f"{sort} after {verb} at {distance}",
        f"{sort} after {before[-1]}",
        f"{sort} {verb} led by {lead}",
        f"led by {lead}",
        f"before {before[-1]}",
        f"before {before[-2]} {before[-1]}",
        f"after {after[0]}",
        f"after {after[0]} {after[1]}",
        f"clause opens {before[2] if len(before) > 2 else ''}",
        f"joined by {[*_CLAUSE.findall(opening)][-1:]}",
        *(f"in clause {word}" for word in clause if word in ("if", "when", "each", "every", "to", "you")),
        *(["negated", f"negated {verb}", f"negated by {negation.split(' ')[1]}"] if negation else []),
        *(["negated earlier"] if NEGATIONS & {*words(opening)} and not negation else []),
        *(["negated after"] if NEGATIONS & {*after} else []),
        *(["operated after"] if any(stem(word) in _VERBS and _ending(word) for word in after) else []),
        *([f"{mention.said.lower()} after {before[-1]}", f"is {mention.name}"] if mention.is_plain else []),
    ]
    return dict.fromkeys(names, 1.0)


def use_of(text: str, found: Sequence[Mention], n: int, on_panel: bool) -> str:
    return wording.likeliest(USES, mention_features(text, found, n, on_panel))


def _only_joins(between: str) -> bool:
    return set(words(between)) <= _JOINING and not re.search(r"[;:(]|^\.? ?$", between)


def _ending(verb: str) -> str:
    return next((f"-{ending}" for ending in ("ing", "ed", "es") if verb.endswith(ending)), "")
