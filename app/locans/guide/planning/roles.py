"""What an instruction does in any procedure: switch on, choose a program, enter a value, or start."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from locans.guide import words
from locans.guide.reading.instructions import KEYPAD, Instruction
from locans.guide.reading.mentions import Force
from locans.guide.reading.names import name_of
from locans.media.buttons import Button

UP, DOWN = words.stemset("plus up increase more higher"), words.stemset("minus down decrease less reduce")
UNITS = {words.stem("hour"): 3600, words.stem("minute"): 60, words.stem("second"): 1}  # seconds

_POWER, _CHOOSING = words.kin("power"), words.kin("program")
_ENTERING = UP | DOWN | words.stemset("ok confirm enter set left right") | frozenset(UNITS)
_TURNED = words.stemset(words.TURNED)
_WHOLE = r"(?:it|the power|(?:the|your) (?:\w+ )?(?:machine|appliance|unit|device|oven|\w+[^m]er))"
_SWITCHES_ON = re.compile(
    rf"\b(?:turn|switch|power)\w* (?:on {_WHOLE}|{_WHOLE} on)\b|\bpower (?:on|up)\b|\bwake\b", re.I
)
_STARTS = re.compile(r"\b(?:to|will) (?:start|begin)\b(?! the (?:timer|clock)| later)", re.I)
_UNDOES = re.compile(
    r"\b(?:to|and|will|can) (?:\w+ly )?"
    r"(?:stop|cancel|pause|interrupt|terminate|deactivate|unlock|shut|reset|resume|continue|restart)\b"
    r"|\b(?:turn|switch)\w* (?:\w+ ){0,3}off\b|\bto off\b|\bturns off\b",
    re.I,
)
_HELD = re.compile(
    r"(?<!to )\bhold(?! the (?:heat|temperature))|\blong[- ]press"
    r"|\b(?:for|over|than) (?:\w+\.? ){0,2}(?:[2-9]|two|three|five) ?(?:s|secs?|seconds)\b",
    re.I,
)
_GENERAL = re.compile(
    r"^\W*first\b|\b(?:always|before (?:anything|you)|(?:begin|start) by|everything"
    r"|all set|are (?:ready|done|happy)"
    r"|'re (?:ready|done|happy)|your (?:settings|choices?|selections?)|whatever|whichever)\b",
    re.I,
)
_TOGETHER = re.compile(r"\btogether\b|\bsame time\b|\bsimultaneous|\bboth\b", re.I)
_OPTIONAL = re.compile(
    r"^\W*(?:if|you (?:can|may)|optional|to cancel)\b"
    r"|\bif (?:desired|needed|necessary|required)|\(optional|\balternatively",
    re.I,
)


class Role(Enum):
    ACTION = auto()  # no control: "Close the lid"
    POWER = auto()
    PROGRAM = auto()
    SETTING = auto()
    VALUE = auto()  # enters or confirms a value for the step before
    START = auto()


def roles(instructions: Sequence[Instruction]) -> list[Role]:
    # On a microwave, Power sets the power level.
    levelled = {
        button
        for i in instructions
        for button in i.buttons
        if name_of(button.name)[:1] == ("power",)
        and re.search(r"(?i)power level|\d ?%", i.sentence.text + i.goal)
    }
    found: list[Role] = []
    for n, instruction in enumerate(instructions):
        earlier = zip(instructions[max(0, n - 8) : n], found[max(0, n - 8) :], strict=True)
        under_way = any(i.procedure == instruction.procedure and role != Role.ACTION for i, role in earlier)
        found.append(_role(instruction, under_way, bool(levelled & set(instruction.buttons))))
    return found


def _role(instruction: Instruction, under_way: bool, levelled: bool) -> Role:
    if not instruction.buttons:
        return Role.ACTION
    names = [set(name_of(button.name)) for button in instruction.buttons]
    text, name = instruction.text, names[0]
    if all(map(enters_value, instruction.buttons)):
        return (
            Role.START
            if _STARTS.search(text) and under_way and instruction.buttons != (KEYPAD,)
            else Role.VALUE
        )
    if is_combination(instruction):
        return Role.SETTING
    on = bool(_SWITCHES_ON.search(text))
    plain = not (undoes(instruction) or is_held(instruction))
    if len(names) == 1 and name & _POWER and not levelled:
        if under_way and _STARTS.search(text):
            return Role.START
        return Role.POWER if on or plain else Role.SETTING
    if len(names) == 1 and on and not under_way and not name & words.kin("delay"):
        return Role.POWER
    starting = name & words.stemset("start play go") and not name & words.stemset("delay quick express timer")
    if len(names) == 1 and starting:
        return Role.START if plain or _STARTS.search(text) else Role.SETTING
    if (
        any(name <= _CHOOSING | words.kin("stop") | {"select"} and name & _CHOOSING for name in names)
        and plain
    ):
        return Role.PROGRAM
    if name <= _TURNED:
        return Role.VALUE if under_way and not set(words.stems(text)) & _CHOOSING else Role.PROGRAM
    closing = instruction.seen and (under_way or is_general(instruction))
    return Role.START if closing and _STARTS.search(text) else Role.SETTING


def enters_value(button: Button) -> bool:
    name = {stem for stem in name_of(button.name) if not stem.isdigit()}
    return button == KEYPAD or bool(name & _ENTERING and (name <= _ENTERING or name & (UP | DOWN)))


def undoes(instruction: Instruction) -> bool:
    """Whether it stops, cancels or switches off."""
    return bool(_UNDOES.search(instruction.text)) and not re.search(
        r"(?i)\bon ?(?:/|and|or) ?off\b", instruction.text
    )


def is_held(instruction: Instruction) -> bool:
    """A long press is a button's second function."""
    return bool(_HELD.search(re.sub(r"\(.*?\)", "", instruction.text)))


def is_combination(instruction: Instruction) -> bool:
    together = _TOGETHER.search(instruction.text) or is_held(instruction)
    return len(instruction.buttons) > 1 and not instruction.alternatives and bool(together)


def is_general(instruction: Instruction) -> bool:
    return bool(_GENERAL.search(instruction.sentence.text))


def is_optional(instruction: Instruction) -> bool:
    weak = instruction.force < Force.IMPLIED and bool(instruction.buttons)
    return weak or instruction.sentence.aside or bool(_OPTIONAL.search(instruction.sentence.text))
