"""What a question's wording asks for, and where it says to look.

Times such as "at 1:30" are parsed. The rest is read by two fitted models: one tells the question's kind,
and one gives each word a role. A question in another language passes through whole.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from locans.models.fitted import Features, Fitted, Linear
from locans.models.loader import Models
from locans.spans import Span
from locans.text.language import is_english
from locans.text.quantities import CLOCK, quantities, with_digits

# `times` counts events, and `count` things in view. `said` and `read` are answered by speech and by screen
# text. `next` and `previous` ask what lies beside the last answer.
KINDS = "find duration times count yesno said read summary open next previous".split()
ROLES = "other subject first last start middle end after before not heard".split()
NOBODY = frozenset(["nobody", "no-one", "noone"])
A_PERSON = "a person"
PERSONS = dict.fromkeys(["someone", "somebody", "anyone", "anybody"], A_PERSON)
LOOSE_ENDS = frozenset("a an the is are was were of".split())
EVERY = frozenset("every all each whenever".split())
PLACES = {"start": 0.0, "middle": 0.5, "end": 1.0}
MEANING = 4.0  # the length of a meaning's vector, where each word counts 1
CAUTION = 0.7  # log-odds against a role that moves the span: a wrong one does more harm than a missed one
SOME_CHANCE = 0.02
MOMENT = 2.0  # seconds on each side of "at 1:30"

_WORD = re.compile(r"\w+(?:['’:.-]\w+)*")
_RANGE = re.compile(r"\b(?:between|from) $"), re.compile(r" ?(?:and|to|until|-|–) ?")
_LEADS = re.compile(r"\b(?:(?:in|during) )?(?:the )?(first|last|final|after|before|at|around) (?:about )?$")


@dataclass(frozen=True)
class Wording:
    subject: str  # what the evidence should show or say; empty when the question names nothing
    kind: str = "open"
    place: float | None = None  # "near the end" is 1
    order: int = 0  # "first" is -1, and "last" 1
    during: Span | None = None  # "at 1:30". A start below 0 counts back from the end.
    side: int = 0  # the evidence lies before (-1) or after (1) the subject
    apart: bool = False  # it asks what is shown next to the subject, and not what the subject does next
    negated: bool = False  # it asks where the subject is absent
    heard: bool = False  # it asks where the subject is spoken of
    several: bool = field(default=False, compare=False)  # it expects more places than one
    follows: bool = False  # it cannot be understood without the previous question
    chances: Mapping[str, float] = field(default_factory=dict, compare=False, repr=False)  # of each kind

    @property
    def topic(self) -> str:
        """The subject as speech or writing would hold it: "hurt", where a picture shows "a person hurt"."""
        return self.subject.removeprefix(f"{A_PERSON} ")

    @property
    def named_place(self) -> float | None:
        """`place`, or else the end that "first" or "last" points to."""
        return (self.order + 1) / 2 if self.place is None and self.order else self.place

    @property
    def may_be_fact(self) -> bool:
        """Whether words in the video could answer it, as they do "when is the budget due?"."""
        if self.kind == "find":
            return not (self.heard or self.several) and self.chance("said", "read") > SOME_CHANCE
        return self.kind not in ("yesno", "summary")

    def chance(self, *kinds: str) -> float:
        return sum(self.chances.get(kind, 0.0) for kind in kinds)

    def window(self, duration: float) -> Span:
        """The part of a video that the question's times name. Times that it does not reach name all of it."""
        whole = Span(0.0, duration)
        start, end = self.during or whole
        window = Span(start + duration if start < 0 else start, end).within(whole)
        return window if window.length > 0 else whole


def read(question: str, models: Models) -> Wording:
    if not is_english(question):
        return Wording(question, chances={"open": 1.0})
    text, during = take_times(question.lower())
    words = split(text.replace("no one", "nobody"))
    fitted = Fitted.load("wording", [models.settings.encoder], models.settings.weights)
    # Another encoder's vectors would mean nothing to these weights.
    encoder = models.encoder if fitted.suits else models.default_encoder
    meanings = encoder.embed_words(words)
    features = question_features(words, meanings)
    odds = np.exp([fitted[kind].score(features) for kind in KINDS])
    kind = KINDS[odds.argmax()]
    roles = [role_of(word, fitted.parts) for word in word_features(words, meanings, kind)]
    subject = [  # with the small words between its parts
        word
        for n, (word, role) in enumerate(zip(words, roles, strict=True))
        if role in ("subject", "other") and "subject" in roles[: n + 1] and "subject" in roles[n:]
    ]
    subject = [PERSONS.get(word, word) for word in subject]
    while not LOOSE_ENDS.isdisjoint(subject[-1:]) or (
        subject[-2:-1] in (["is"], ["are"]) and subject[-1] in ("in", "on")
    ):
        subject.pop()  # what is left of "is in view" or "is on screen"
    if (
        kind == "find"
        and 0 < len(subject) <= 2
        and "heard" not in roles
        and words[roles.index("subject") - 1] in ("he", "she")
    ):
        subject = [A_PERSON, *subject]  # "come in" alone is nothing to look at
    if len(subject) > 1 and subject[-1] == "empty":
        thing, *kinds = encoder.embed(
            [subject[-2], "room, street or other place", "glass, box or other container"]
        )
        if thing @ kinds[0] > thing @ kinds[1]:  # an empty place is one with nobody in it
            subject, roles = [A_PERSON], [*roles, "not"]
    if not NOBODY.isdisjoint(words):  # a picture can only be compared with what would be there
        subject, roles = [A_PERSON, *(word for word in subject if word not in NOBODY)], [*roles, "not"]
    beside = next((n for n, role in enumerate(roles) if role in ("after", "before")), None)
    side = 0 if beside is None or not subject else 1 if roles[beside] == "after" else -1
    return Wording(
        "" if kind == "summary" else " ".join(subject),
        kind,
        next((PLACES[role] for role in roles if role in PLACES), None),
        ("last" in roles) - ("first" in roles),
        during,
        side,
        bool(side and beside) and "subject" not in roles[:beside],
        "not" in roles and bool(subject),
        "heard" in roles,
        kind == "times" or not EVERY.isdisjoint(words),
        kind in ("next", "previous") or fitted["follows"].score(features) > 0,
        dict(zip(KINDS, (odds / odds.sum()).tolist(), strict=True)),
    )


def role_of(word: Features, weights: Mapping[str, Linear]) -> str:
    """A missed negation gives the opposite answer, as a wrong one does, so it needs no caution."""
    caution = {role: 0 if role in ("subject", "other", "not") else CAUTION for role in ROLES}
    return max(ROLES, key=lambda role: weights[f"role {role}"].score(word) - caution[role])


def split(text: str) -> list[str]:
    return _WORD.findall(text.lower().replace("’", "'"))


def question_features(words: Sequence[str], meanings: np.ndarray) -> Features:
    """Its runs of words, and its meaning. `meanings` are what the encoder's `embed_words` gives."""
    padded = ["^", *words, "$"]
    runs = [" ".join(padded[n : n + size]) for size in (1, 2, 3) for n in range(len(padded) + 1 - size)]
    with_start = [f"{padded[1]} … {word}" for word in words[2:]]
    stems = [f"{word[:4]}~" for word in words if len(word) > 3]  # which also survive most slips of the finger
    return dict.fromkeys([*runs, *with_start, *stems, f"#{min(len(words), 8)}"], 1.0) | _meaning(meanings, 0)


def word_features(words: Sequence[str], meanings: np.ndarray, kind: str) -> list[Features]:
    """For each word, itself and its neighbours."""
    padded = ["^", "^", "^", *words, "$", "$", "$"]
    rows: list[Features] = []
    for n, word in enumerate(words):
        far_left, second_left, left, _, right, second_right, far_right = padded[n : n + 7]
        names = [
            *(word, f"{word[:4]}~", f"~{word[-3:]}", f"{left} _", f"_ {right}"),
            *(f"{second_left} . _", f"_ . {second_right}", f"{far_left} . . _", f"_ . . {far_right}"),
            *(
                f"{left} [{word}]",
                f"[{word}] {right}",
                f"[{word}] . {second_right}",
                f"[{word}] . . {far_right}",
            ),
            *(f"_ {right} {second_right}", f"{second_left} {left} _", f"{kind}:", f"{kind}: {word}"),
            f"{words[0]} … _",
        ]
        rows.append(dict.fromkeys(names, 1.0) | _meaning(meanings, 1 + n))
    return rows


def _meaning(meanings: np.ndarray, row: int) -> dict[str, float]:
    return {f"@{n}": value for n, value in enumerate((MEANING * meanings[row]).tolist())}


def take_times(question: str) -> tuple[str, Span | None]:
    """The question without its phrase about the video's own clock, and the stretch that the phrase names."""
    text = with_digits(question)
    found = quantities(text)
    for earlier, time in zip([None, *found], found, strict=False):
        seconds = time.amount if time.unit == CLOCK else time.to("s")
        before, rest = text[: time.start], text[time.end :]
        if seconds is None or re.match(r" ?[ap]\.?m\b", rest):
            continue
        opening = (
            earlier and _RANGE[1].fullmatch(before[earlier.end :]) and _RANGE[0].search(text[: earlier.start])
        )
        if earlier and opening:
            other = earlier._replace(unit=earlier.unit or time.unit)  # "between 10 and 20 seconds"
            if (start := other.amount if other.unit == CLOCK else other.to("s")) is not None:
                return text[: opening.start()] + rest, Span(*sorted((start, seconds)))
        if lead := _LEADS.search(before):
            stretch = {
                "first": Span(0, seconds),
                "before": Span(0, seconds),
                "after": Span(seconds, math.inf),
                "last": Span(-seconds, math.inf),
                "final": Span(-seconds, math.inf),
            }.get(lead[1], Span(max(0, seconds - MOMENT), seconds + MOMENT))
            return before[: lead.start()] + rest, stretch
    return question, None
