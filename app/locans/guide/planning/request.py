"""A question cut into the things that it asks for, each with its words and its values."""

import re
from dataclasses import dataclass
from typing import Literal

from locans.guide import words

Kind = Literal["duration", "clock", "percent", "weight", "temperature", "speed", "count"]

_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()
_TENS = {"fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "ninety": 90}
_UNITS: list[tuple[str, Kind, int]] = [
    (r"h|hrs?|hours?", "duration", 3600),
    (r"mins?|minutes?", "duration", 60),
    (r"s|secs?|seconds?", "duration", 1),
    (r"%|percent|per cent", "percent", 1),
    (r"(?:fl[- .]*)?oz|ounces?|lbs?|pounds?|g|grams?|kg|ml", "weight", 1),
    (r"°\s*[cf]?|[℃℉]|degrees?", "temperature", 1),
    (r"rpm", "speed", 1),
]
_VALUE = re.compile(
    rf"(?<![\w.])(?:(\d\d?):(\d\d)|(\d{{1,6}}(?:\.\d+)?)\+?[- ]*"
    rf"(?:({'|'.join(u for u, _, _ in _UNITS)})(?![a-z]))?)"
)
# What a value is about, though the question does not say it.
_IMPLIED = {
    "duration": "time",
    "clock": "clock",
    "weight": "size",
    "temperature": "temperature",
    "speed": "speed",
}
_LATER = re.compile(
    r"\b(?:in|after) (?:about )?\d[\d.]*[- ]*(?:h|min)|from now|\btomorrow\b|in the morning|overnight"
)

_VERBS = "|".join(
    sorted(
        words.SETTING
        | words.PRESSING
        | words.wordset("start begin run make switch activate enable finish keep add delay")
    )
)
_PARTS = re.compile(
    rf"(?<!\d)[,.](?!\d)|[,.](?=\s|$)|[;?!]|\b(?:and )?then\b"
    rf"|\band (?=(?:{_VERBS}|the|a|an|also)\b|\d(?![\d.]*[- ]*(?:sec|min)))"
    r"|\bwith\b|\busing\b|\bafter that\b"
)
_IT = r"(?:it|everything|(?:the|my|this|your) \w+(?: \w+){0,2}?)"
_ASKING = r"(?:(?:how|where|what) (?:\w+ ){1,3}?(?:to )?|please |first |and |i (?:want|need) to |can i )*"
_POWER_ON = re.compile(
    rf"{_ASKING}(?:(?:turn|switch|power) (?:(?:on|up)(?: (?P<after>{_IT}))?|(?P<before>{_IT}) (?:on|up))"
    rf"|(?P<plain>activate|enable|start(?: up)?|wake(?: up)?) (?P<object>{_IT}))(?: and\b|$)"
)
_START = re.compile(
    rf"{_ASKING}(?:finally )?(?:(?:press |hit )?(?:start|begin|run|commence)"
    rf"(?: (?P<object>{_IT}|\w+ing|process|cycle|now))?"
    r"|get it (?:going|running|started))(?: running| up)?"
)
_NO_START = re.compile(r"(?:but |and )?\b(?:without|do not|don'?t) start(?:ing)?(?: it)?(?: yet)?")
_WITHOUT = re.compile(r"\b(?:without|but not|but no) (?:the |any |a )?(\w+)")
_APPLIANCES = words.wordset(
    """it everything machine appliance device unit power maker cooker oven microwave washer dryer dishwasher
    dehumidifier humidifier purifier sterilizer steriliser warmer heater conditioner fryer toaster
    kettle blender"""
)
_WORK = words.stemset("process cycle program function operation wash")
_TIME_OF_DAY = re.compile(r"\btime of day\b|\bcurrent time\b")


@dataclass(frozen=True)
class Lexicon:
    """What a question's reading depends on in the instructions, as stems."""

    names: frozenset[str] = frozenset()  # of the buttons
    topics: frozenset[str] = frozenset()  # what buttons do: "turn on the light" is then not about power
    skippable: frozenset[str] = frozenset()  # stages that a button leaves out, as "no spin" shows
    pairs: frozenset[tuple[str, str]] = frozenset()  # words that a name joins: "Sterilize/Dry"


@dataclass(frozen=True)
class Value:
    kind: Kind
    amount: float  # seconds for a duration; hours × 100 + minutes on a clock


@dataclass(frozen=True)
class Part:
    """One thing that is asked for."""

    text: str
    words: tuple[str, ...]
    implied: tuple[str, ...]  # what its values are about: "in two hours" is about a delay
    values: tuple[Value, ...]
    after_start: bool = False
    acts: bool = False  # its first word is a verb with an object, as in "wash my jeans"


@dataclass(frozen=True)
class Request:
    text: str
    parts: tuple[Part, ...]
    power: bool  # it asks to switch the appliance on
    start: bool | None  # it asks to start, or not to; None when it does not say

    @property
    def several(self) -> bool:
        return len(self.parts) + self.power + bool(self.start) > 1


def parse_request(question: str, lexicon: Lexicon) -> Request:
    text, refused = _NO_START.subn("", _with_digits(question.lower().replace("’", "'")))
    text = _WITHOUT.sub(lambda match: match[0] if words.stem(match[1]) in lexicon.skippable else "", text)
    parts: list[Part] = []
    power = started = False
    pieces = [piece for run in _PARTS.split(text) if run.strip() for piece in _at_ands(run.strip(), lexicon)]
    functions = lexicon.topics
    for n, piece in enumerate(pieces):
        match = _POWER_ON.match(piece) if n == 0 else None
        if match and _is_appliance(match["after"] or match["before"] or match["object"] or "", functions):
            power = not (match["plain"] == "start" and len(pieces) == 1 and match.end() == len(piece))
            piece = piece[match.end() :].strip() if power else piece
        if (match := _START.fullmatch(piece)) and _is_appliance(match["object"] or "", functions, n > 0):
            started = True
        elif part := _part(piece, started, lexicon):
            parts.append(part)
    return Request(question, tuple(parts), power, False if refused else started or None)


def _at_ands(text: str, lexicon: Lexicon) -> list[str]:
    """Two requests are cut apart, but not "pots and pans", nor a pair that the manual has as one thing."""
    pieces: list[str] = []
    for piece in text.split(" and "):
        left, right = words.stems(pieces[-1]) if pieces else [], words.stems(piece)
        joined = min(len(left), len(right)) < 2 or right[0].isdigit() or (left[-1], right[0]) in lexicon.pairs
        pieces.append(f"{pieces.pop()} and {piece}" if pieces and joined else piece)
    return pieces


def _is_appliance(phrase: str, functions: frozenset[str], working: bool = False) -> bool:
    """Whether the phrase is the whole appliance or its work, and not one function of it."""
    stems = words.stems(phrase)
    if not stems or words.split(phrase)[-1] in _APPLIANCES:
        return True
    if working and (phrase.endswith("ing") or (stems[-1] in _WORK and len(stems) <= 2)):
        return True
    return stems[-1] not in functions and not (
        len(stems) > 2 and set(stems) & (functions | words.kin("program"))
    )


def _part(text: str, after_start: bool, lexicon: Lexicon) -> Part | None:
    values = _values(text)
    implied = [_IMPLIED[value.kind] for value in values if value.kind in _IMPLIED]
    if _LATER.search(text) or (values and "delay" in text):
        implied = ["delay", *(word for word in implied if word != "time")]
    topic = words.topical(_VALUE.sub(" ", _TIME_OF_DAY.sub("clock", text)))
    topic = [word for word in topic if word not in ("times", "pm", "am")]
    topic = [word for word in topic if word != "add"] or topic  # only in "add 30 seconds" is it the topic
    topic += [
        word for word in ("option", "feature") if word in text.split() and words.stem(word) in lexicon.names
    ]
    if (
        "off" in topic
        and len(topic) <= 2
        and not values
        and re.search(r"\b(?:turn|switch) (?:it )?off$", text)
    ):
        implied.append("power")
    if not topic and not implied and not any(value.kind == "percent" for value in values):
        return None
    unsaid = [word for word in implied if word not in topic]
    acts = bool(
        topic and re.match(rf"{_ASKING}{re.escape(topic[0])} (?!(?:time|for|speed|at|to|it)\b)", text)
    )
    return Part(text, tuple(dict.fromkeys(topic)), tuple(dict.fromkeys(unsaid)), values, after_start, acts)


def _values(text: str) -> tuple[Value, ...]:
    values: list[Value] = []
    end = 0
    for match in _VALUE.finditer(text):
        if match[1]:
            value = Value("clock", 100 * int(match[1]) + int(match[2]))
        else:
            units = ((kind, size) for unit, kind, size in _UNITS if re.fullmatch(unit, match[4] or ""))
            kind, size = next(units, ("count", 1))
            value = Value(kind, float(match[3]) * size)
        joined = values and text[end : match.start()].strip() in ("", "and")
        if joined and value.kind == values[-1].kind == "duration":  # "1 minute 30 seconds"
            value = Value("duration", values.pop().amount + value.amount)
        values.append(value)
        end = match.end()
    return tuple(values)


def _with_digits(text: str) -> str:
    """ "Two hours" as "2 hours"."""
    text = re.sub(r"\bhalf an hour\b", "30 minutes", text)
    text = re.sub(r"\ban? (?=hour|minute)", "1 ", text)
    amounts = {**{word: n for n, word in enumerate(_NUMBERS)}, **_TENS}
    return re.sub(
        rf"\b({'|'.join(amounts)})(?:[- ]({'|'.join(_NUMBERS[1:10])}))?( and a half)?\b",
        lambda m: f"{amounts[m[1]] + amounts.get(m[2], 0) + (0.5 if m[3] else 0):g}",
        text,
    )
