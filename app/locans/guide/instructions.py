"""The sentences that tell someone to use a control, tied to the panel's buttons and grouped in procedures."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from locans.guide import words
from locans.guide.mentions import Force, Mention, mentions
from locans.guide.names import Names
from locans.guide.passages import Sentence, commands, plain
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
_FOLLOWS = re.compile(
    r"\W*(?:and |now,? )?(?:then|next|after(?:wards| that)?|finally|lastly|second|third|once|when|and)\b",
    re.I,
)
_OPENS = re.compile(
    r"\W*(?:(?:now|next|so|and|ok(?:ay)?|finally|lastly|also),? )*"
    r"(?:(?:in order )?to \w+|if you|when(?:ever)? you (?:want|need)|for \w+[^,]*,"
    r"|let'?s|let us|how (?:to|do)|here(?:'s| is) how"
    r"|you can also|want to|need to|i(?:'ll| will) show|we(?:'ll| will| are going))",
    re.I,
)
_REMARK = re.compile(r"\b(?:not|non|only the|except|indicator|refer)\b|^\W*(?:if|when|after|once)\b", re.I)
_ANAPHOR = re.compile(r"\bagain\b|\b(?:press|hold|push|tap|touch)\w* (?:it|the button)\b", re.I)
_AIM = re.compile(r".{8,}?(?=,\s|\s(?:press|touch|tap|push)\b)|.*")
_ONWARD = (  # aims that carry a procedure on
    "(?:confirm|start|begin|finish|save|set|select|choose|pick|adjust|enter|input"
    "|increase|decrease|add|raise|lower|reduce|change)"
)
_FINISHES = re.compile(r"\W*(?:\w+,? )?to (?:confirm|start|begin|finish|save)(?: \w+){0,2},", re.I)
_OWN_PURPOSE = re.compile(rf"\bto (?!{_ONWARD}\b|the\b|a\b|your\b|\d)[a-z]+ \w", re.I)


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
    seen: bool = False  # the video showed which button it is

    @property
    def follows(self) -> bool:
        """Whether it says that it comes after the step before."""
        return bool(_FOLLOWS.match(self.text)) or not self.sentence.text.startswith(self.text)


def read_instructions(
    sentences: Sequence[Sentence],
    buttons: Sequence[Button],
    labels: Mapping[Button, str],
    pointer: Pointer | None = None,
) -> tuple[list[Instruction], Names]:
    """One instruction for each clause with a control, and for each other order or numbered step."""
    titles = sorted({title for sentence in sentences for title in (sentence.heading, sentence.label)})
    texts = [*(sentence.marked for sentence in sentences), *titles]
    names = Names(buttons, [mention for text in texts for mention in mentions(text)], labels)
    found: list[Instruction] = []
    described: set[tuple[int, str]] = set()
    for position, sentence in enumerate(sentences):
        opens = (sentence.section, sentence.label) not in described
        if sentence.text != sentence.label:
            described.add((sentence.section, sentence.label))
        found += _instructions(sentence, position, names, opens)
    if pointer:
        found = _with_hands(found, pointer)
    return _in_procedures(_guessed(found, names), sentences), names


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
        topic = names.titled(sentence.label or ("" if sentence.column else sentence.heading))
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


def _is_bare(text: str, defines: object) -> bool:
    """Whether a text is too short to say anything of its control."""
    return len(re.findall(r"[^\W\d]{2,}", text)) <= (1 if defines else 5)


def _controls(text: str, sentence: Sentence, names: Names) -> list[tuple[Button, Mention]]:
    """The buttons of a clause that are named most plainly."""
    said = [m for m in mentions(text) if m.force != Force.IMPLIED or _orders(text)]
    if _REMARK.search(text):
        said = [mention for mention in said if mention.force != Force.DESCRIBED]
    found = [(button, mention) for mention in said if (button := _button(mention, sentence, names))]
    force = max((mention.force for _, mention in found), default=Force.LISTED)
    return [(button, mention) for button, mention in found if mention.force == force]


def _orders(text: str) -> bool:
    return any(map(commands, re.split(r"(?i)[,:]|\b(?:then|and|now|just|you can)\b", text)))


def _button(mention: Mention, sentence: Sentence, names: Names) -> Button | None:
    if mention.is_keypad or mention.name.isdigit():
        return KEYPAD if mention.force == Force.TOLD else None
    if not mention.name:
        for title in (sentence.label, sentence.heading):
            own = next((m for m in mentions(title) if m.name and m.noun), None)
            if button := (own and names.find(own.name, own.noun)) or names.titled(title):
                return button
        return names.find("", mention.noun) or (UNNAMED if mention.force == Force.TOLD else None)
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


def _in_procedures(found: list[Instruction], sentences: Sequence[Sentence]) -> list[Instruction]:
    """A numbered list is one procedure. In prose and speech, a new one opens where a new aim is stated."""
    at = {position: list(group) for position, group in groupby(found, key=lambda i: i.position)}
    result: list[Instruction] = []
    count, goal, acted = 0, "", False
    lists: dict[int, int] = {}
    for position, sentence in enumerate(sentences):
        here = at.get(position, [])
        pressed = any(i.buttons for i in here)
        if sentence.item is not None:
            if sentence.block not in lists:
                lists[sentence.block] = count = count + 1
            result += [replace(i, procedure=lists[sentence.block], goal=sentence.heading) for i in here]
            continue
        before = sentences[position - 1] if position else None
        aim = bool(_OPENS.match(sentence.text)) and not _FINISHES.match(sentence.text)
        apart = acted and pressed and not _FOLLOWS.match(sentence.text) and _OWN_PURPOSE.search(sentence.text)
        if (
            before is None
            or before.block != sentence.block
            or before.item is not None
            or (aim and acted)
            or apart
        ):
            count, goal, acted = count + 1, sentence.label or sentence.heading, False
        if aim and not acted:
            goal = _AIM.findall(sentence.text)[0]
        elif sentence.span and not acted and not here:
            goal = sentence.text
        acted |= pressed
        result += [replace(i, procedure=count, goal=goal) for i in here]
    return result
