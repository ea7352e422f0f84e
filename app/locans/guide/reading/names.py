"""Which of the panel's buttons a name in the instructions means. The two are seldom spelled alike."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from difflib import get_close_matches

from locans.guide import words
from locans.guide.reading.mentions import Force, Mention, mentions
from locans.guide.reading.sentence import Sentence
from locans.media.buttons import Button

LEAST_MATCH = 0.45
EXACT = 0.95
KIN_ONLY = 0.8  # no word scores more than this by kinship alone

_NOUNS, _TURNED = words.stemset(words.CONTROL_NOUNS), words.stemset(words.TURNED)
_CHOOSING = words.kin("program")
_LOOSE = _CHOOSING | words.kin("lower") | words.kin("upper") | words.kin("power") | words.kin("time")
_SPARE = words.stemset("function setting option only select selection size level onoff time adjustment hour")

Name = tuple[str, ...]
"""The stems of a name, without "button"."""


def name_of(text: str) -> Name:
    stems = [words.stem(word) for word in words.split(text) if word not in ("the", "and", "or", "for", "of")]
    return tuple(stem for stem in stems if stem not in _NOUNS) or tuple(stems)


def match(said: Name, known: Name) -> float:
    """0 to 1: the mean of how much of each name is in the other."""
    if not said or not known:
        return 0.0
    if "".join(said) == "".join(known):  # a photo's spaces are easily lost
        return 1.0
    table = [[words.alike(a, b) for b in known] for a in said]
    return (sum(map(max, table)) / len(said) + sum(map(max, zip(*table, strict=True))) / len(known)) / 2


class Names:
    """The panel's buttons under their own names, their printed labels, and the manual's longer names."""

    def __init__(
        self, buttons: Sequence[Button], mentions: Iterable[Mention], given: Mapping[Button, Button]
    ) -> None:
        """`given` has, for a button that is called by its label, the same as the user named it: "button3"."""
        self.buttons, self.given = list(buttons), given
        self.known = {
            b: [name_of(b.name), *([name_of(given[b].name)] if b in given else [])] for b in buttons
        }
        self._own = {button: list(names) for button, names in self.known.items()}
        self._memory: dict[tuple[Name, str], Button | None] = {}
        said = {
            name_of(m.name): m.noun for m in mentions if m.name and (m.noun or m.sure) and not m.is_keypad
        }
        self._settled = {
            b for b in buttons if any(match(name, known) >= EXACT for name in said for known in self.known[b])
        }
        # "Automatic Sterilize/Dry" is the button `auto`, so "Sterilize/Dry" is too, and is not `dry`.
        for name in sorted(said, key=len, reverse=True):
            button = self._best(name, said[name])
            if button and not any(set(name) <= set(known) for known in self.known[button]):
                self.known[button].append(name)
        self._memory.clear()

    def find(self, text: str, noun: str = "") -> Button | None:
        key = (name_of(text), noun)
        if key not in self._memory:
            self._memory[key] = self._best(*key) or self._misheard(key[0])
        return self._memory[key]

    def within(self, text: str, loosely: bool = True) -> Button | None:
        """The button whose name is part of a phrase, as `upper` is of "the upper heating element"."""
        said = name_of(text)
        scored = [(self._inside(said, b, loosely), -n, b) for n, b in enumerate(self.buttons)]
        score, _, button = max(scored, default=(0, 0, None), key=lambda entry: entry[:2])
        return button if score else None

    def titled(self, title: str) -> Button | None:
        """The button that a title is the name of, with no word to spare."""
        title = re.sub(r"\(.*?\)", "", title)
        said, button = name_of(title), self.find(title)
        known = [stem for name in self.known[button] for stem in name] if button else []
        shared = [stem for stem in said if any(words.alike(stem, other) > KIN_ONLY for other in known)]
        return button if shared and set(said) - set(shared) <= _SPARE and not known[0].isdigit() else None

    def _inside(self, said: Name, button: Button, loosely: bool) -> float:
        best = 0.0
        for known in self.known[button]:
            shares = [max((words.alike(a, b) for a in said), default=0) for b in known]
            # Kinship alone is too loose here, except between the many words for a program or a position.
            firm = min(shares, default=0) > KIN_ONLY or (loosely and set(known) <= _LOOSE)
            if firm and shares and min(shares) and not known[0].isdigit():
                best = max(best, match(said, known))
        return best

    def _misheard(self, said: Name) -> Button | None:
        """A transcript or a photo can get a letter wrong: "Stark", "Prooram"."""
        spelled = {
            "".join(name): b for b, names in self._own.items() for name in names if b not in self._settled
        }
        word = "".join(said)
        close = get_close_matches(word, [name for name in spelled if name[:2] == word[:2]], 1, 0.8)
        return spelled[close[0]] if close and len(word) > 3 else None

    def _best(self, said: Name, noun: str) -> Button | None:
        best, best_key = None, (LEAST_MATCH, -len(said))
        for button, names in self.known.items():
            for known in names:
                if known not in self._own[button] and not set(said) <= set(known):
                    continue  # "lower element" is not another way to say "upper element"
                score = match(said, known)
                if noun in _TURNED and set(known) <= _TURNED:  # a button named only "dial"
                    score = max(score, 0.8 if _CHOOSING & set(said) or not said else 0.5)
                if known and known[0].isdigit() and known[0] not in said[: 1 + (said[:1] == ("plus",))]:
                    continue
                nested = set(said) <= set(known) or set(known) <= set(said)
                if button in self._settled and not nested and score < 0.7:
                    continue  # the manual has another name for it, so half a likeness is chance
                first = next((i for i, a in enumerate(said) if any(words.alike(a, b) for b in known)), 0)
                if (key := (round(score, 3), -first)) > best_key:
                    best, best_key = button, key
        return best


def spoken_of(sentences: Sequence[Sentence]) -> Callable[[str], float]:
    """How surely, from 0 to 1, these instructions call a control by a given name."""
    texts = {text for sentence in sentences for text in (sentence.marked, sentence.heading, sentence.label)}
    said = {name_of(m.name) for text in texts for m in mentions(text) if m.force != Force.IMPLIED or m.sure}
    titles = {name_of(title) for sentence in sentences for title in (sentence.heading, sentence.label)}

    def surety(label: str) -> float:
        name = name_of(label)
        best = max((match(other, name) for other in said), default=0.0)
        return max(best if best >= LEAST_MATCH else 0.0, 0.6 * (name in titles))

    return surety
