"""The sentences that tell someone to use a control, tied to the panel's buttons."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from locans.guide import words
from locans.guide.reading.mentions import Force, Mention, mentions
from locans.guide.reading.names import Names
from locans.guide.reading.sentence import Sentence, commands, plain
from locans.media.buttons import Button
from locans.spans import Span

KEYPAD = Button("number keys", None)
UNNAMED = Button("the control that is shown", None)

Pointer = Callable[[Span, int], Sequence[Button]]
"""The buttons, up to this many and in order, that a hand touches while these words are spoken."""

_CLAUSE = re.compile(
    r"(?:[,;]\s*(?:and\s+)?|\s+and\s+|\s+)(?=then\b)"
    r"|(?:[,;]\s*(?:and\s+)?|\s+and\s+)(?=(?:finally,? )?(?:press|touch|tap|push|turn|hit)\b)"
)
FOLLOWS = re.compile(
    r"\W*(?:and |now,? )?(?:then|next|after(?:wards| that)?|finally|lastly|second|third|once|when|and)\b",
    re.I,
)
_REMARK = re.compile(r"\b(?:not|non|only the|except|indicator|refer)\b|^\W*(?:if|when|after|once)\b", re.I)
_KEY_FIRST = re.compile(r"(?:\*\*([^*]{1,30})\*\*|([\w/ ]{2,20}?)) (?=[A-Z][a-z]+(?: [a-z]|\.))")
_ABOUT_MORE = re.compile(r"\b(?:panel|using|buttons,|and)\b", re.I)
_THEN_KEY = re.compile(r"then ((?:\S+ ?){1,3}?)(?: to \w+(?: \w+)?)?\.?")
_ANAPHOR = re.compile(r"\bagain\b|\b(?:press|hold|push|tap|touch)\w* (?:it|the button)\b", re.I)


@dataclass(frozen=True)
class Instruction:
    text: str  # the clause
    sentence: Sentence
    buttons: tuple[Button, ...]  # none for a step such as "Close the lid"
    force: Force
    alternatives: bool  # the buttons are joined by "or"
    digits: str  # the number keys that it names
    span: Span | None
    position: int  # of the sentence in the script
    procedure: int = 0
    goal: str = ""  # what the procedure is for: its heading, or its opening sentence
    remark: Sentence | None = None  # the next sentence, if it only says more of this step
    seen: bool = False  # the video showed which button it is

    @property
    def follows(self) -> bool:
        """Whether it says that it comes after the step before."""
        return bool(FOLLOWS.match(self.text)) or not self.sentence.text.startswith(self.text)


def read_instructions(
    sentences: Sequence[Sentence],
    buttons: Sequence[Button],
    given: Mapping[Button, Button],
    pointer: Pointer | None = None,
) -> tuple[list[Instruction], Names]:
    """One instruction for each clause with a control, and for each other order or numbered step."""
    titles = sorted({title for sentence in sentences for title in (sentence.heading, sentence.label)})
    texts = [*(sentence.marked for sentence in sentences), *titles]
    names = Names(buttons, [mention for text in texts for mention in mentions(text)], given)
    found: list[Instruction] = []
    described: set[tuple[int, str]] = set()
    for position, sentence in enumerate(sentences):
        opens = (sentence.section, sentence.label) not in described
        if sentence.text != sentence.label:
            described.add((sentence.section, sentence.label))
        found += _instructions(sentence, position, names, opens)
    if pointer:
        found = _with_hands(found, pointer)
    return _guessed(found, names), names


def _instructions(sentence: Sentence, position: int, names: Names, opens: bool) -> Iterator[Instruction]:
    """`opens` says that this is the first thing said under the sentence's heading or label."""
    clauses: list[tuple[int, int]] = []
    marked, start = sentence.marked, 0
    for cut in _CLAUSE.finditer(marked):
        if all(
            _controls(side, sentence, names) for side in (marked[start : cut.start()], marked[cut.end() :])
        ):
            clauses.append((start, cut.start()))
            start = cut.end()
    for first, after in [*clauses, (start, len(marked))]:
        text = marked[first:after]
        named = _controls(text, sentence, names)
        force = max((mention.force for _, mention in named), default=Force.LISTED)
        buttons = tuple(dict.fromkeys(KEYPAD if m.name.isdigit() else button for button, m in named))
        topic = _topic(sentence.label or ("" if sentence.column else sentence.heading), names)
        if topic and opens and force < Force.TOLD and not sentence.aside:
            buttons, force = (topic,), max(force, Force.DESCRIBED)
        if force < Force.IMPLIED and (
            plain(text) in (sentence.label, sentence.heading) or _is_bare(text, opens and topic)
        ):
            force = Force.LISTED
        if buttons or commands(text) or (sentence.item is not None and not sentence.aside and _orders(text)):
            span = sentence.span and Span(
                *(sentence.span.start + sentence.span.length * at / len(marked) for at in (first, after))
            )
            either = any(mention.alternative for _, mention in named)
            digits = "".join(mention.name for _, mention in named if mention.name.isdigit())
            yield Instruction(plain(text), sentence, buttons, force, either, digits, span, position)


def _topic(title: str, names: Names) -> Button | None:
    """The button that a heading or a label is about."""
    own = next((m for m in mentions(title) if m.name and m.noun), None) if not commands(title) else None
    whole = own and len(title.split()) <= len(own.name.split()) + 5 and not _ABOUT_MORE.search(title)
    return (names.find(own.name, own.noun) if own and whole else None) or names.titled(title)


def _leading(text: str, sentence: Sentence, names: Names) -> list[tuple[Button, Mention]]:
    """A terse manual prints the key and then its effect, "**On/Off** Turn the power on", or the key alone."""
    match = _KEY_FIRST.match(text)
    if match and (sentence.item is not None or match[1]) and (button := names.titled(match[1] or match[2])):
        return [(button, Mention(button.name, Force.TOLD))]
    if len(text.split()) <= 4 and not sentence.span and (button := names.titled(text)):
        step = sentence.item is not None and text.rstrip("*").endswith(".")
        return [(button, Mention(button.name, Force.IMPLIED if step else Force.LISTED))]
    return []


def _is_bare(text: str, defines: object) -> bool:
    """Whether a text is too short to say anything of its control."""
    return len(re.findall(r"[^\W\d]{2,}", text)) <= (1 if defines else 5)


def _controls(text: str, sentence: Sentence, names: Names) -> list[tuple[Button, Mention]]:
    """The buttons of a clause that are named most plainly."""
    if (short := _THEN_KEY.fullmatch(text)) and names.titled(short[1]):  # "... and then Start"
        text = f"press {short[1]}"
    said = [m for m in mentions(text) if m.force != Force.IMPLIED or _orders(text)]
    if _REMARK.search(text):
        said = [mention for mention in said if mention.force != Force.DESCRIBED]
    found = [(button, mention) for mention in said if (button := _button(mention, sentence, names))]
    force = max((mention.force for _, mention in found), default=Force.LISTED)
    if force < Force.TOLD and (leading := _leading(text, sentence, names)) and leading[0][1].force >= force:
        return leading
    return [(button, mention) for button, mention in found if mention.force == force]


def _orders(text: str) -> bool:
    return any(map(commands, re.split(r"(?i)[,:]|\b(?:then|and|now|just|you can)\b", text)))


def _button(mention: Mention, sentence: Sentence, names: Names) -> Button | None:
    if mention.name.isdigit() and not mention.sure and not any(b.name.isdigit() for b in names.buttons):
        return None
    if mention.is_keypad or mention.name.isdigit():
        return KEYPAD if mention.force == Force.TOLD else None
    if not mention.name:
        topic = _topic(sentence.label, names) or _topic(sentence.heading, names)
        return topic or names.find("", mention.noun) or (UNNAMED if mention.force == Force.TOLD else None)
    if mention.force == Force.IMPLIED:
        return names.within(mention.name)
    button = names.find(mention.name, mention.noun)
    if button is None and mention.force == Force.TOLD and (mention.sure or sentence.span):
        return Button(mention.name.lower().replace("onoff", "on/off"), None)
    return button


def _with_hands(found: list[Instruction], pointer: Pointer) -> list[Instruction]:
    """Where the words do not say which button, the video does. A name seen once is known from then on."""
    learned: dict[Button, Button] = {}
    result = []
    for instruction in found:
        unknown = [b for b in instruction.buttons if b.box is None and b != KEYPAD]
        if unknown and instruction.span:
            touched = pointer(instruction.span, len(instruction.buttons))
            others = [button for button in touched if button not in instruction.buttons]
            shown = dict(zip(unknown, others, strict=False))
            learned |= {said: button for said, button in shown.items() if said != UNNAMED}
            buttons = tuple(shown.get(button, button) for button in instruction.buttons)
            instruction = replace(instruction, buttons=buttons, seen=bool(shown))
        result.append(instruction)
    return [replace(i, buttons=tuple(learned.get(b, b) for b in i.buttons)) for i in result]


def _guessed(found: list[Instruction], names: Names) -> list[Instruction]:
    """With no picture to go by, "press it again" is about the last button, and "to set the timer, press this"
    about the one named timer."""
    result: list[Instruction] = []
    for instruction in found:
        if instruction.buttons == (UNNAMED,):
            if _ANAPHOR.search(instruction.text) and result and result[-1].buttons:
                instruction = replace(instruction, buttons=result[-1].buttons[-1:])
            elif button := names.within(" ".join(words.topical(instruction.text)), loosely=False):
                instruction = replace(instruction, buttons=(button,))
        result.append(instruction)
    return result
