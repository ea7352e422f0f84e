"""The phrases in which a sentence names a control: "press DELAY", "with the Spin button", "this one"."""

import re
from dataclasses import dataclass
from enum import IntEnum

from locans.guide import words

LONGEST_NAME = 4  # words

_TOKEN = re.compile(
    r"\*\*([^*]{1,40})\*\*|[\"“]([^\"“”]{1,40})[\"”]|‘([^‘’]{1,30})’"
    r"|\[([^\]]{1,30})\]|<(\w{1,20})>|[^\W_]+|[,;:.!?]"
)
_PRESSING, _SETTING = words.stemset(words.PRESSING), words.stemset(words.SETTING)
_NOUNS = words.stemset(words.CONTROL_NOUNS)
_POINTING = words.wordset("this that these those here")
_BEFORE_NAME = words.wordset(
    "the a on both either and hold holding down long short again repeatedly once twice in"
)
_UNDONE = words.wordset("without before after not never t have no")  # "without pressing" tells of no step
_ENDS_NAME = (words.GRAMMAR - {"on"}) | words.wordset(
    "one two three four five several times will labeled labelled marked called"
)
_JOINING = (",", ";", "and", "or", "the")
_OBLIGED = words.wordset("need have want going sure is")
_SHOWN = words.stemset("will display appear flash show is indicator")  # of '"CLOCK", "00:00" will display'
_KEYPAD = words.stemset("number numeric numerical numeral digit keypad")
_NO_NAME = words.stemset("any same appropriate corresponding control following respective every each touch")


class Force(IntEnum):
    """How plainly a sentence says to use the control."""

    LISTED = 0  # "Timer Control", in a list of parts
    DESCRIBED = 1  # "The Menu button is used to ..."
    IMPLIED = 2  # "Select the bottle"
    TOLD = 3  # "Press Menu"


@dataclass(frozen=True)
class Mention:
    name: str  # empty for "this button"
    force: Force
    noun: str = ""  # the stem of "button" or "dial", if the name has one with it
    sure: bool = True  # whether it must be a control, even if the panel has none by this name
    alternative: bool = False  # joined to the one before by "or"

    @property
    def is_keypad(self) -> bool:
        return bool(_KEYPAD & {*words.stems(self.name), self.noun})


@dataclass(frozen=True)
class _Token:
    text: str
    quoted: bool = False

    @property
    def word(self) -> str:
        return "" if self.quoted else self.text.lower()

    @property
    def stem(self) -> str:
        return words.stem(self.word)

    @property
    def stands_out(self) -> bool:
        return self.quoted or (len(self.text) > 1 and self.text.isupper())

    @property
    def in_name(self) -> bool:
        plain = self.word not in _ENDS_NAME and self.stem not in _NOUNS | _PRESSING and self.text[0].isalnum()
        return plain or self.quoted or (self.stands_out and self.stem not in _NOUNS | _PRESSING)


_END = _Token(".")


def mentions(marked: str) -> list[Mention]:
    """In the order of the sentence."""
    tokens = _tokens(marked)
    found: dict[int, Mention] = {}
    taken: set[int] = set()
    verbs = [i for i, token in enumerate(tokens) if _is_verb(tokens, i)]
    told = any(not _undone(tokens, i) for i in verbs)
    for i in verbs:
        if i in taken:
            continue
        pressed = tokens[i].stem in _PRESSING
        for start, end, mention in _objects(tokens, i + 1, pressed):
            taken.update(range(i, end))
            if not _undone(tokens, i) and (
                mention.sure or tokens[i].stem != "us" or tokens[start].stands_out
            ):
                found[start] = mention
    for i, token in enumerate(tokens):
        if i in taken:
            continue
        if token.stem in _NOUNS and _at(tokens, i + 1).word not in ("panel", "lock"):
            start = i
            while start > max(0, i - LONGEST_NAME) and tokens[start - 1].in_name and start - 1 not in taken:
                start -= 1
            name = " ".join(t.text for t in tokens[start:i])
            means = {t.word for t in tokens[max(0, start - 2) : start]} & {"with", "using", "via"}
            force = Force.TOLD if told and means else Force.DESCRIBED
            if name or _at(tokens, start - 1).word in _POINTING:
                found[start] = Mention(name, force, token.stem, force == Force.TOLD)
            elif token.stem == "keypad" or _at(tokens, i + 1).stands_out:
                found[start] = Mention(
                    token.text if token.stem == "keypad" else tokens[i + 1].text, force, token.stem, False
                )
        elif token.word in ("via", "with", "using") and told:
            for start, end, mention in _objects(tokens, i + 1, False):
                if mention.noun or tokens[start].stands_out:
                    taken.update(range(start, end))
                    found[start] = Mention(
                        mention.name, Force.TOLD, mention.noun, bool(mention.noun), mention.alternative
                    )
    named = [found[start] for start in sorted(found)]
    named = [m for m in named if (m.name.lower(), m.noun) != ("remote", "control")]
    return [m for m in named if not (m.name and set(words.stems(m.name)) <= _NO_NAME)]


def _tokens(marked: str) -> list[_Token]:
    # Of "menu button (Menu) (fig. 7)" the brackets go, but "the (+) button" has nothing else.
    text = re.sub(r"(?i)\b(the|press|or|and)\s+\(([^()]{1,20})\)", r'\1 "\2"', words.spelled(marked))
    text = re.sub(r"\([^()]*\)|(?<=\w)\.(?=\s*(?:[a-z/,]|(?i:button|key)))", " ", text)
    tokens = []
    for match in _TOKEN.finditer(text):
        inner = next((group for group in match.groups() if group), None)
        if inner is None:
            tokens.append(_Token(match[0]))
        elif set(words.stems(inner)) & (_NOUNS | _PRESSING):
            tokens += [_Token(word) for word in re.findall(r"[^\W_]+", inner)]
        elif re.search(r"\w", inner):
            for part in filter(None, (part.strip(" .*") for part in inner.split(","))):
                tokens += [_Token(part, quoted=True), _Token(",")]
            del tokens[-1]
    return tokens


def _at(tokens: list[_Token], i: int) -> _Token:
    return tokens[i] if 0 <= i < len(tokens) else _END


def _is_verb(tokens: list[_Token], i: int) -> bool:
    token, before = tokens[i], _at(tokens, i - 1).word
    if token.stem not in _PRESSING | _SETTING or before in (
        "the",
        "a",
        "each",
        "every",
        "one",
        "last",
        "be",
        "is",
        "are",
    ):
        return False
    if before == "to" and token.stem == "hold" and _at(tokens, i - 2).word not in _OBLIGED:
        return False  # "to hold the heat"
    if token.word.endswith("ed") or (token.word.startswith("setting") and before != "by"):
        return False
    return token.stem in _PRESSING or _at(tokens, i + 1).stem not in _NOUNS


def _undone(tokens: list[_Token], i: int) -> bool:
    return (
        bool(_UNDONE & {token.word for token in tokens[max(0, i - 2) : i]} - {"after"})
        or _at(tokens, i - 1).word == "after"
    )


def _objects(tokens: list[_Token], i: int, pressed: bool) -> list[tuple[int, int, Mention]]:
    """What a verb acts on, from token `i`: a name, or several joined by commas, "and" and "or"."""
    opening = i == 1 or (_at(tokens, i - 2).word == ":" and tokens[i - 1].word == "press")
    while _at(tokens, i).word in _BEFORE_NAME and (pressed or _at(tokens, i).word in ("the", "a", "both")):
        if _at(tokens, i).word == "down" and _at(tokens, i - 1).stem not in _PRESSING:
            break  # "the down arrow"
        i += 1
    bare = opening and _at(tokens, i).word in ("to", "for", "until")  # "Press to start", under the key's name
    if pressed and (bare or _at(tokens, i).word == "it"):
        return [(i, i + 1, Mention("", Force.TOLD))]
    if _at(tokens, i).word in _POINTING and not _at(tokens, i + 1).stands_out:
        end = i + 1
        while _at(tokens, end).in_name and end - i < LONGEST_NAME:
            end += 1
        noun = _at(tokens, end).stem if _at(tokens, end).stem in _NOUNS else ""
        if not (noun or pressed or _at(tokens, i + 1).word in ("one", "here")):
            return []
        named = " ".join(t.text for t in tokens[i + 1 : end]) if noun else ""
        return [(i, end + 1, Mention(named, Force.TOLD, noun))]
    leading = ""
    if _at(tokens, i).stem in _NOUNS:  # "the button marked MODE", or just "the button"
        leading, i = tokens[i].stem, i + 1
        i += _at(tokens, i).word in ("labeled", "labelled", "marked", "called")
        if not (
            _at(tokens, i).stands_out or _at(tokens, i).text[0].isupper() or _at(tokens, i).text.isdigit()
        ):
            definite = _at(tokens, i - 2).word == "the" and _at(tokens, i).word != "panel"
            definite &= pressed or leading != "arrow"  # "to move the arrow", on the display
            return [(i - 1, i, Mention("", Force.TOLD, leading))] if definite else []
    names: list[tuple[int, int, str, bool]] = []
    joined = ""
    while True:
        start = i
        while _at(tokens, i).in_name and i - start < LONGEST_NAME and not _name_ends(tokens, start, i):
            i += 1
        if i == start or (names and _at(tokens, i).stem in _SHOWN):
            break
        noun = ""
        end = i
        while _at(tokens, i).stem in _NOUNS and _at(tokens, i + 1).word != "panel":
            noun, i = tokens[i].stem, i + 1
        names.append((start, end, noun, joined == "or"))
        joined = ""
        while _at(tokens, i).word in _JOINING or (
            pressed and _at(tokens, i).word in ("then", "followed", "by")
        ):
            joined, i = tokens[i].word if tokens[i].word != "the" else joined, i + 1
        if not joined or (not _at(tokens, i).stands_out and _at(tokens, i).stem in _SETTING):
            break
    shared = next((noun for _, _, noun, _ in reversed(names) if noun), leading)
    last_noun = max((n for n, name in enumerate(names) if name[2]), default=-1)
    found = []
    for n, (start, end, noun, alternative) in enumerate(names):
        marked = tokens[start].stands_out or tokens[start].text[0].isupper()
        sure = (
            n <= last_noun or bool(leading) or (pressed and marked and (n == 0 or tokens[start].stands_out))
        )
        force = Force.TOLD if pressed or sure else Force.IMPLIED
        name = " ".join(token.text for token in tokens[start:end])
        if n == 0 or sure or end - start <= 3:
            found.append(
                (
                    start,
                    end + bool(noun),
                    Mention(name, force, noun or (shared if sure else ""), sure, alternative),
                )
            )
    return found


def _name_ends(tokens: list[_Token], start: int, i: int) -> bool:
    """A name in quotes or capitals ends where they do, and a count is no part of it."""
    if i == start:
        return False
    counted = tokens[i].text.isdigit() and _at(tokens, i + 1).word.startswith(("time", "sec"))
    return (
        counted
        or tokens[i].word == "on"
        or tokens[i - 1].quoted
        or (tokens[start].stands_out and tokens[i].text.islower())
    )
