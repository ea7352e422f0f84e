"""Instructions made searchable: how well each one answers a part of a question, by words and by meaning."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from locans.guide import words
from locans.guide.planning import roles
from locans.guide.planning.request import Lexicon, Part
from locans.guide.planning.roles import Role
from locans.guide.planning.search import Search
from locans.guide.reading.instructions import KEYPAD, UNNAMED, Instruction
from locans.guide.reading.mentions import Force
from locans.guide.reading.names import Names, name_of
from locans.guide.reading.procedures import in_procedures
from locans.guide.reading.sentence import Sentence
from locans.media.buttons import Button

Embed = Callable[[Sequence[str]], np.ndarray]
"""Texts to unit vectors, (n, width)."""

# How much a word counts for an instruction, by where it stands.
IN_NAME, IN_TEXT, IN_GOAL, IN_VALUE_STEP, AS_CHOICE, NEARBY, IN_SECTION = 1.0, 0.9, 0.85, 0.7, 0.7, 0.6, 0.35
NEARBY_SENTENCES = 3
# How far a word stands for another.
KIN, PREFIX = 0.8, 0.6
LEAST_COSINE, BY_MEANING = 0.56, 0.62  # two words this alike begin to count, and count this much at best
IMPLIED = 0.6  # of a word's weight, when only a value suggests it
CHATTER = 0.3  # of its weight, in a long request, when the instructions lack it
# What is taken off a score, whatever the question.
FORCE = {Force.TOLD: 0.0, Force.IMPLIED: -0.02, Force.DESCRIBED: -0.05, Force.LISTED: -0.2}
SIDE_ISSUE = 0.07  # taken off for each sign that an instruction is not the usual way

_CHOICE = re.compile(r"((?:[\w'’-]+ ){1,2})(?:program|programme|mode|cycle|menu|course)s?\b", re.I)
_EXCLUDES = re.compile(r"\b(?:not|except)\b", re.I)
_OCCASION = re.compile(r"^(?:when|after|once) (?!you (?:want|need))[^,]*,", re.I)
_UNDOING = words.stemset(
    "stop cancel pause interrupt terminate deactivate unlock off end quit disable resume shut reset abort"
)
_FAULT = re.compile(r"\bif (?:the|this|there|it)\b|\bremote\b|\bduring (?!standby)|\bin \w+ing state\b", re.I)


class Manual:
    def __init__(
        self,
        sentences: Sequence[Sentence],
        instructions: Sequence[Instruction],
        names: Names,
        printed: dict[Button, list[str]],
        embed: Embed,
    ) -> None:
        """`printed` holds the words on the panel around each button, such as the programs above Program."""
        self.instructions = instructions = in_procedures(instructions, sentences)
        self.names = names
        self.roles = roles.roles(instructions)
        self.procedures: dict[int, list[int]] = defaultdict(list)
        for n, instruction in enumerate(instructions):
            self.procedures[instruction.procedure].append(n)
        self._counts = Counter(stem for s in sentences for stem in set(words.stems(f"{s.label} {s.text}")))
        self._sentences = len(sentences)
        self._spelling: dict[str, str] = {}
        self._printed = self._bag(*(text for texts in printed.values() for text in texts)) - set(self._counts)
        self._goals = [self._bag(i.goal, i.sentence.label) for i in instructions]
        self._names = [[self._stems(n) for n in self._names_of(i)] for i in instructions]
        self.lexicon = self._lexicon(sentences)
        self._places = self._index(sentences, printed)
        self._vocabulary = sorted(self._spelling)
        vectors = embed([*(self._spelling[stem] for stem in self._vocabulary), *map(_gist, instructions)])
        self._word_vectors, self._vectors = np.split(vectors, [len(self._vocabulary)])

    @cached_property
    def functions(self) -> frozenset[str]:
        """The stems that name a button."""
        return frozenset(stem for names in self._names for name in names for stem in name)

    def _lexicon(self, sentences: Sequence[Sentence]) -> Lexicon:
        said: dict[bool, set[str]] = {True: set(), False: set()}
        for instruction, role in zip(self.instructions, self.roles, strict=True):
            if instruction.buttons:
                said[role == Role.POWER].update(
                    words.stems(f"{instruction.text} {instruction.sentence.label}")
                )
        skipped = (word for sentence in sentences for word in re.findall(r"(?i)\bno (\w+)", sentence.text))
        names = [*(name for known in self.names.known.values() for name in known)]
        names += [name_of(heading) for heading in {sentence.heading for sentence in sentences}]
        pairs = frozenset(pair for name in names for pair in pairwise(name))
        topics = self.functions | (said[False] - said[True])
        return Lexicon(self.functions, topics, frozenset(map(words.stem, skipped)), pairs)

    def having(self, *wanted: Role) -> np.ndarray:
        """Which instructions have one of these roles."""
        return np.array([role in wanted for role in self.roles], bool)

    def search(self, parts: Sequence[Part], embed: Embed, several: bool = False) -> list[Search]:
        asked = list(dict.fromkeys(word for part in parts for word in (*part.words, *part.implied)))
        vectors = embed([*asked, *(" ".join([part.text, *part.implied]) for part in parts)])
        likes = {word: self._likes(word, vector) for word, vector in zip(asked, vectors, strict=False)}
        return [
            self._search(p, likes, vector, several)
            for p, vector in zip(parts, vectors[len(asked) :], strict=True)
        ]

    def _search(
        self, part: Part, likes: dict[str, dict[str, float]], vector: np.ndarray, several: bool
    ) -> Search:
        said = (*part.words, *part.implied)
        weights = np.array(
            [self._weight(word, likes[word]) * (IMPLIED if word in part.implied else 1) for word in said]
        )
        found, in_goal, in_name = np.zeros((3, len(self.instructions), len(said)))
        named = np.zeros(len(self.instructions))
        for column, word in enumerate(said):
            for stem, likeness in likes[word].items():
                for n, place in self._places[stem].items():
                    found[n, column] = max(found[n, column], likeness * place)
                    if stem in self._goals[n]:
                        in_goal[n, column] = max(in_goal[n, column], likeness)
                    if any(stem in name for name in self._names[n]):
                        in_name[n, column] = max(in_name[n, column], likeness)
        for n in np.flatnonzero(in_name.any(1)).tolist():
            shares = [
                np.mean([max(likes[w].get(stem, 0) for w in said) for stem in name])
                for name in self._names[n]
                if name
            ]
            named[n] = max(shares) ** 2
        if several:  # a long request gives its reasons too, "for lunch", which no instruction has
            weights *= np.where(found.max(0, initial=0) < NEARBY * KIN, CHATTER, 1)
        undoing = bool(_UNDOING & set(words.stems(part.text))) and "delay" not in part.implied
        prior = self._priors + SIDE_ISSUE * np.array([(1 if undoing else -1) * u for u in self._undoes])
        return Search(part, said, weights, found, in_goal, in_name, named, self._vectors @ vector, prior)

    def _likes(self, word: str, vector: np.ndarray) -> dict[str, float]:
        """The manual's words that this one can stand for, and how far."""
        stem, cosines = words.stem(word), self._word_vectors @ vector
        likes = {
            self._vocabulary[n]: BY_MEANING * min(1.0, 0.7 + 2 * float(cosines[n] - LEAST_COSINE))
            for n in np.flatnonzero(cosines > LEAST_COSINE)
        }
        for other in self._printed:  # a photo's words run together: "JEANSWOOL"
            if len(stem) > 3 and stem in other:
                likes[other] = 1.0
        for other in self.functions:
            if min(len(stem), len(other)) > 2 and words.alike(stem, other) > KIN:
                likes[other] = max(likes.get(other, 0), PREFIX)
        likes |= dict.fromkeys(words.kin(stem), KIN) | {stem: 1.0}
        return {other: likeness for other, likeness in likes.items() if other in self._places}

    def _weight(self, word: str, likes: dict[str, float]) -> float:
        near = (self._counts[other] for other, likeness in likes.items() if likeness >= KIN)
        count = self._counts[words.stem(word)] or min(near, default=0)
        return math.log(1 + (self._sentences + 1) / (count + 1))

    @cached_property
    def _undoes(self) -> list[bool]:
        return [
            roles.undoes(i) and role != Role.POWER
            for i, role in zip(self.instructions, self.roles, strict=True)
        ]

    @cached_property
    def _priors(self) -> np.ndarray:
        priors = []
        for i in self.instructions:
            signs = [
                i.sentence.aside,
                i.sentence.example,
                roles.is_held(i) or len([b for b in i.buttons if not roles.enters_value(b)]) > 1,
                bool(_FAULT.search(i.sentence.text)),
                any(b.box is None and b != KEYPAD for b in i.buttons),
            ]
            priors.append(FORCE[i.force] - SIDE_ISSUE * sum(signs) + 0.03 * (i.sentence.item is not None))
        return np.array(priors)

    def _names_of(self, instruction: Instruction) -> list[tuple[str, ...]]:
        own = [b for b in instruction.buttons if b not in (KEYPAD, UNNAMED)]
        return [name for b in own for name in self.names.known.get(b, [name_of(b.name)])]

    def _stems(self, name: tuple[str, ...]) -> frozenset[str]:
        kept = [stem for stem in name if not stem[0].isdigit() and stem != "only"]
        for stem in kept:
            self._spelling.setdefault(stem, stem)
        return frozenset(kept)

    def _bag(self, *texts: str) -> frozenset[str]:
        found = {words.stem(word): word for text in texts for word in words.topical(text)}
        self._spelling |= found
        return frozenset(found)

    def _index(
        self, sentences: Sequence[Sentence], printed: dict[Button, list[str]]
    ) -> dict[str, dict[int, float]]:
        """For each stem, the instructions that it bears on, and how much."""
        places: dict[str, dict[int, float]] = defaultdict(dict)

        def add(n: int, stems: frozenset[str], weight: float) -> None:
            for stem in stems:
                places[stem][n] = max(places[stem].get(n, 0), weight)

        pressed = {i.position for i in self.instructions if i.buttons}
        sections: dict[int, set[str]] = defaultdict(set)
        for position, sentence in enumerate(sentences):
            if position not in pressed and sentence.heading:
                sections[sentence.section] |= set(words.stems(sentence.text))
        choices = self._choices(sentences, printed)
        for n, instruction in enumerate(self.instructions):
            add(n, self._bag(_OCCASION.sub("", instruction.text)), IN_TEXT)
            add(n, self._goals[n], IN_GOAL)
            add(n, self._bag(instruction.sentence.heading, instruction.sentence.text), NEARBY)
            if not instruction.buttons:
                continue
            add(n, frozenset().union(*self._names[n]), IN_NAME)
            add(n, frozenset(sections[instruction.sentence.section]), IN_SECTION)
            if not (roles.is_held(instruction) or roles.is_combination(instruction) or self._undoes[n]):
                add(n, frozenset().union(*(choices[b] for b in instruction.buttons)), AS_CHOICE)
            if (
                self.roles[n] == Role.VALUE
                and n
                and self.instructions[n - 1].procedure == instruction.procedure
            ):
                add(n - 1, self._bag(instruction.text), IN_VALUE_STEP)
            before = sentences[instruction.position - 1]
            introduces = instruction.position and instruction.position - 1 not in pressed
            if introduces and before.span and before.block == instruction.sentence.block:
                remark = n and self.instructions[n - 1].remark is before
                add(n, frozenset() if remark else self._bag(before.text), NEARBY)
            for position in range(instruction.position + 1, len(sentences))[:NEARBY_SENTENCES]:
                later, own = sentences[position], instruction.sentence
                if (
                    position in pressed
                    or later.section != own.section
                    or (own.item or later.item) != later.item
                ):
                    break
                if (not later.span or instruction.remark is later) and not _EXCLUDES.search(later.text):
                    add(n, self._bag(later.text), NEARBY if later.block == own.block else IN_SECTION)
        return dict(places)

    def _choices(
        self, sentences: Sequence[Sentence], printed: dict[Button, list[str]]
    ) -> dict[Button, set[str]]:
        """The things that each button chooses among, wherever the manual or the panel lists them."""
        choices: dict[Button, set[str]] = defaultdict(set)
        choosers = {
            b
            for i, role in zip(self.instructions, self.roles, strict=True)
            if role == Role.PROGRAM
            for b in i.buttons
        }
        for sentence in sentences:
            if _EXCLUDES.search(sentence.text):
                continue
            if sentence.column or sentence.label or len(sentence.text.split()) < 4:
                button = self.names.within(sentence.column or sentence.heading)
                if button and (sentence.column or sentence.label or button in choosers):
                    choices[button] |= self._bag(
                        sentence.text if sentence.column else sentence.label or sentence.text
                    )
            for button in choosers if len(choosers) == 1 else ():
                choices[button] |= self._bag(*_CHOICE.findall(sentence.text)) - self.functions
        for button in set(choices) - choosers:
            choices[button] -= set().union(*(choices[chooser] for chooser in choosers))
        for button, texts in printed.items():
            choices[button] |= self._bag(*texts) - self.functions
        return choices


def _gist(instruction: Instruction) -> str:
    """What is embedded: the instruction after its goal."""
    title = instruction.sentence.label or instruction.goal
    return instruction.text if title in instruction.text else f"{title}: {instruction.text}"
