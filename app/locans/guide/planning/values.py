"""Which of a step's buttons to press for this request: its digits, its direction, or the one it names."""

import re
from collections.abc import Sequence

from locans.guide import words
from locans.guide.planning import roles
from locans.guide.planning.request import Kind, Part, Value
from locans.guide.reading.instructions import KEYPAD, Instruction
from locans.guide.reading.names import Names, name_of
from locans.media.buttons import Button

# What a step on the number keys asks for, and the kinds of value that fit it.
_ASKS: list[tuple[str, tuple[Kind, ...]]] = [
    (r"\bpower\b|\blevel\b|%", ("percent", "count")),
    (r"\bweight\b|\boz\b|\bquantity\b|\bamount\b", ("weight", "count")),
    (r"\btemperature\b", ("temperature",)),
    (r"\bclock\b|\bcurrent time\b|\btime of day\b", ("clock",)),
    (r"\btimer?\b|\bminutes?\b", ("duration", "clock")),
]
_MORE, _LESS = (
    words.kin("plus") | words.stemset("hotter warmer later extend"),
    words.kin("minus") | words.stemset("lower colder cooler"),
)


def value_for(instruction: Instruction, before: Instruction | None, parts: Sequence[Part]) -> Value | None:
    """The value in the request that this step enters, judged by the step's words or the step before's."""
    values = [value for part in parts for value in part.values]
    if len(instruction.digits) == 1 and not any(re.search(ask, instruction.text, re.I) for ask, _ in _ASKS):
        return None  # "Press 2 for soup" names a key, and not a value
    texts = [instruction.text, " ".join(b.name for b in before.buttons) if before else "", instruction.goal]
    for text in texts:
        asks = [
            (match.start(), kinds) for pattern, kinds in _ASKS if (match := re.search(pattern, text, re.I))
        ]
        if asks:
            kinds = min(asks)[1]
            return next((value for kind in kinds for value in values if value.kind == kind), None)
    return next(iter(values), None)


def digits(value: Value) -> str:
    """As a keypad takes it: 90 seconds is 1, 3, 0, and 70% is level 7."""
    if value.kind == "duration":
        minutes, seconds = divmod(round(value.amount), 60)
        return str(100 * minutes + seconds)
    if value.kind == "percent":
        return str(round(value.amount / 10))
    return f"{value.amount:g}".replace(".", "")


def number_keys(keys: str, names: Names) -> tuple[Button, ...]:
    """These keys in order, or with none given the whole keypad."""
    pad = {name[0]: b for b in names.buttons if (name := name_of(b.name)) and re.fullmatch(r"\d", name[0])}
    pad = {digit: b for digit, b in pad.items() if not set(name_of(b.name)) & set(roles.UNITS)}
    if not keys:
        return tuple(pad.values()) or (KEYPAD,)
    return tuple(pad.get(key, Button(key, None)) for key in keys)


def narrowed(
    instruction: Instruction, parts: Sequence[Part], whole: bool, names: Names
) -> tuple[Button, ...]:
    """Of the buttons that a sentence offers, those that the request calls for.

    With `whole`, the sentence's procedure is what was asked for, so only its alternatives are narrowed.
    """
    buttons = instruction.buttons
    if roles.is_combination(instruction) or re.search(r"(?i)\bthen\b|followed by", instruction.text[6:]):
        return buttons
    said = {
        stem
        for part in parts
        for word in (*part.words, *part.implied)
        for stem in words.kin(words.stem(word))
    }
    arrows = [b for b in buttons if roles.enters_value(b)]
    others = [b for b in buttons if b not in arrows]
    if len(others) > 1 and (instruction.alternatives or not whole):
        named = [
            b for b in others if any(set(name[:1]) & said for name in names.known.get(b, [name_of(b.name)]))
        ]
        choosing = [b for b in others if set(name_of(b.name)) & (words.kin("program") | words.kin("dial"))]
        others = named or choosing or others
    arrows = _units(_direction(instruction, arrows, parts), parts)
    return tuple(button for button in buttons if button in arrows or button in others)


def _direction(instruction: Instruction, arrows: list[Button], parts: Sequence[Part]) -> list[Button]:
    ups, downs = ([b for b in arrows if set(name_of(b.name)) & way] for way in (roles.UP, roles.DOWN))
    if not (ups and downs):
        return arrows
    said = {stem for part in parts for stem in words.stems(part.text)}
    if bool(said & _MORE) != bool(said & _LESS):
        return [b for b in arrows if b not in (downs if said & _MORE else ups)]
    # A delay counts up from none. Any other value can lie on either side of what the display shows.
    topic = " ".join(
        [instruction.text, instruction.goal, *(w for part in parts for w in (*part.words, *part.implied))]
    )
    rises = instruction.alternatives or re.search(r"(?i)\bdelay|\b(?:increase|add)\b", instruction.text)
    return [b for b in arrows if b not in downs] if rises and "delay" in topic.lower() else arrows


def _units(keys: list[Button], parts: Sequence[Part]) -> list[Button]:
    """Of keys such as Hour, 10 Min and 1 Min, those that add up to the time that is asked for."""
    durations = [value.amount for part in parts for value in part.values if value.kind == "duration"]
    sizes = {key: size for key in keys if (size := _seconds(key))}
    if len(durations) != 1 or not sizes:
        return keys
    left, unused = durations[0], set()
    if max(sizes.values()) < 3600 and not any(name_of(key.name)[0].isdigit() for key in sizes):
        left %= 3600  # the hours have a key of their own, in another step
    for key in sorted(sizes, key=sizes.__getitem__, reverse=True):
        count, left = divmod(left, sizes[key])
        if not count:
            unused.add(key)
    return [key for key in keys if key not in unused]


def _seconds(key: Button) -> int:
    name = name_of(key.name)
    count = int(name[0]) if name and name[0].isdecimal() else 1
    return count * max((roles.UNITS.get(stem, 0) for stem in name), default=0)
