"""Which of the panel's buttons a name in the instructions means. The two are seldom spelled alike."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import cache

from locans.guide.words import CONTROL_NOUNS, TURNED, spelled, stemset
from locans.media.buttons import Button
from locans.text.stems import stem, words

LEAST_MATCH, FIRM, EXACT = 0.45, 0.7, 0.95
SHORTENED, SYNONYM = 0.85, 0.75  # how alike two words are, if one is the other cut short, or means the same

# Each row is what makers call one and the same control.
SYNONYMS = [
    stemset(row)
    for row in (
        "power onoff standby",
        "start play run go",
        "stop cancel clear reset",
        "plus up increase more",
        "minus down decrease less",
        "upper top",
        "lower bottom",
        "program programme menu mode cycle function course",
        "delay preset timer",
        "hour hr",
        "colour color",
        "dial knob selector wheel",
        "ok confirm enter",
    )
]
_NOUNS, _TURNED = stemset(CONTROL_NOUNS), stemset(TURNED)

Name = tuple[str, ...]
"""The stems of a name, without "button"."""


def name_of(text: str) -> Name:
    stems = [stem(word) for word in words(spelled(text)) if word not in ("the", "and", "or", "for", "of")]
    return tuple(word for word in stems if word not in _NOUNS) or tuple(stems)


def synonyms(word: str) -> frozenset[str]:
    """Of a stem, with itself."""
    return frozenset({word}).union(*(row for row in SYNONYMS if word in row))


def alike(first: str, second: str) -> float:
    if first == second:
        return 1.0
    short, long = sorted((first, second), key=len)
    if len(short) >= 3 and long.startswith(short) and not short.isdigit():
        return SHORTENED
    return SYNONYM if any(first in row and second in row for row in SYNONYMS) else 0.0


def match(said: Name, known: Name) -> float:
    """0 to 1: the mean of how much of each name is in the other."""
    if not said or not known:
        return 0.0
    if "".join(said) == "".join(known):  # a photo's spaces are easily lost
        return 1.0
    table = [[alike(a, b) for b in known] for a in said]
    return (sum(map(max, table)) / len(said) + sum(map(max, zip(*table, strict=True))) / len(known)) / 2


class Names:
    """The panel's buttons under their own names, their printed labels, and the manual's longer names."""

    def __init__(self, buttons: Sequence[Button], labels: Mapping[Button, str], said: Iterable[Name]) -> None:
        """`said` has the names by which the manual plainly calls controls."""
        self.own = {b: [name_of(text) for text in (labels.get(b), b.name) if text] for b in buttons}
        self.vocabulary = frozenset(word for names in self.own.values() for name in names for word in name)
        self._longer: dict[Button, list[Name]] = {button: [] for button in buttons}
        said = sorted(set(said), key=lambda name: (-len(name), name))
        self._settled = {
            b for b in buttons if any(match(a, own) >= EXACT for a in said for own in self.own[b])
        }
        # "Automatic Sterilize/Dry" is the button `auto`, so "Sterilize/Dry" is too, and is not `dry`.
        for name in said:
            button = self._best(name, "", LEAST_MATCH)
            if button and not any(set(name) <= set(known) for known in self.of(button)):
                self._longer[button].append(name)
        self.find = cache(self._find)

    def of(self, button: Button) -> list[Name]:
        return [*self.own[button], *self._longer[button]] if button in self.own else [name_of(button.name)]

    def _find(self, said: Name, noun: str = "", least: float = LEAST_MATCH) -> Button | None:
        return self._best(said, noun, least) or self._misheard(said)

    def _misheard(self, said: Name) -> Button | None:
        """A transcript or a photo can get a letter wrong: "Stark", "Prooram"."""
        spellings = {"".join(n): b for b, names in self.own.items() for n in names if b not in self._settled}
        word = "".join(said)
        close = get_close_matches(word, [name for name in spellings if name[:2] == word[:2]], 1, 0.8)
        return spellings[close[0]] if close and len(word) > 3 else None

    def _best(self, said: Name, noun: str, least: float) -> Button | None:
        best, best_key = None, (least, -len(said))
        for button, own in self.own.items():
            for known in (*own, *(name for name in self._longer[button] if set(said) <= set(name))):
                score, chooses = match(said, known), bool(synonyms("program") & set(said))
                if set(known) <= _TURNED and (noun in TURNED or chooses):  # a button named only "dial"
                    score = max(score, 0.8 if chooses or not said else 0.5)
                if known and known[0].isdigit() and known[0] not in said[: 1 + (said[:1] == ("plus",))]:
                    continue
                nested = set(said) <= set(known) or set(known) <= set(said)
                if button in self._settled and not nested and score < FIRM:
                    continue  # the manual has another name for it, so half a likeness is chance
                first = next((i for i, a in enumerate(said) if any(alike(a, b) for b in known)), 0)
                if (key := (round(score, 3), -first)) > best_key:
                    best, best_key = button, key
        return best
