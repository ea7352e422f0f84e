"""Which instructions belong together. A numbered list says so; prose and speech have to be read."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from locans.guide.planning import roles
from locans.guide.reading.instructions import FOLLOWS, Instruction
from locans.guide.reading.sentence import Sentence

LOOK_AHEAD = 4  # instructions within which a task's last press is expected

_OPENS = re.compile(
    r"\W*(?:(?:now|next|so|and|ok(?:ay)?|finally|lastly|also),? )*"
    r"(?:(?:in order )?to \w+|if you|when(?:ever)? you (?:want|need)|for \w+[^,]*,|let'?s|let us"
    r"|how (?:to|do)|here(?:'s| is) how|you can (?:also )?(?!press)|want to|need to"
    r"|i(?:'ll| will) show|we(?:'ll| will| are going))",
    re.I,
)
_INTRODUCES = re.compile(
    r"\W*(?:\w+ing (?:the|a|your|it)|another|there(?: is|'s| are))\b|.*\b(?:also|should)\b", re.I
)
_AIM = re.compile(r".{8,}?(?=,\s|\s(?:press|touch|tap|push)\b)|.*")
_PURPOSE = re.compile(r"\bto (?!the\b|a\b|your\b)[a-z]+ \w|\bfor (?:a |the )?[a-z]+", re.I)
_ADJUSTS = re.compile(
    r"\bto (?:set|select|choose|pick|adjust|enter|input|increase|decrease|add|change)\b", re.I
)
_CLOSES = re.compile(
    r"\bto (?:confirm|start|begin|finish|save it)(?: (?:it|the \w+|\w+ing))?\s*(?:[,.]|$)"
    r"|\b(?:press|push|tap|touch|hit) (?:the )?(?:start|ok|enter|confirm)\b",
    re.I,
)
_SAYS_MORE = re.compile(
    r"\W*(?:each|every|with each|the (?:display|screen|indicator)|it (?:will|goes)|\()", re.I
)


def in_procedures(instructions: Sequence[Instruction], sentences: Sequence[Sentence]) -> list[Instruction]:
    """The same instructions, each with its procedure and that procedure's goal."""
    at = {position: list(group) for position, group in groupby(instructions, key=lambda i: i.position)}
    result: list[Instruction] = []
    lists: dict[int, int] = {}
    count, goal, acted = 0, "", False
    for position, sentence in enumerate(sentences):
        here = _with_remark(at, position, sentences)
        if sentence.item is not None:
            if sentence.block not in lists:
                lists[sentence.block] = count = count + 1
            result += [replace(i, procedure=lists[sentence.block], goal=sentence.heading) for i in here]
            continue
        before = sentences[position - 1]
        fresh = position == 0 or before.block != sentence.block or before.item is not None
        pressed = any(i.buttons for i in here)
        aim = bool(_OPENS.match(sentence.text)) and not _CLOSES.search(_AIM.findall(sentence.text)[0] + ",")
        ahead = instructions[len(result) : len(result) + LOOK_AHEAD + 1]
        moves_on = (
            acted and sentence.span and not here and (_ends(result[-1]) or _INTRODUCES.match(sentence.text))
        )
        moves_on = moves_on and result[-1].remark is not sentence
        if fresh or moves_on or (acted and (aim or (pressed and _stands_alone(ahead, result[-1], goal)))):
            count, goal, acted = count + 1, sentence.label or sentence.heading, False
        if aim and not acted:
            goal = _AIM.findall(sentence.text)[0]
        elif sentence.span and not acted and not here:
            goal = sentence.text
        acted |= pressed
        result += [replace(i, procedure=count, goal=goal) for i in here]
    return result


def _ends(instruction: Instruction) -> bool:
    return bool(_CLOSES.search(instruction.text)) or instruction.text.lower().startswith(
        ("finally", "lastly")
    )


def _stands_alone(ahead: Sequence[Instruction], before: Instruction, goal: str) -> bool:
    """Whether the first of these has an aim of its own, and is no further step towards `goal`."""
    own = ahead[0]
    if own.span and (roles.is_general(own) and _CLOSES.search(own.text)):
        return True
    closes = bool(_CLOSES.search(own.text))
    if (
        FOLLOWS.match(own.text)
        or closes
        or own.buttons == before.buttons
        or all(map(roles.enters_value, own.buttons))
    ):
        return False
    if not _PURPOSE.search(own.text):
        return _ends(before)
    ends = next((i for i in ahead[1:] if _CLOSES.search(i.text) or _OPENS.match(i.text)), None)
    in_task = goal and ends and _CLOSES.search(ends.text) and not roles.is_general(ends)
    return not (_ADJUSTS.search(own.text) and (in_task or own.sentence.heading))


def _with_remark(
    at: dict[int, list[Instruction]], position: int, sentences: Sequence[Sentence]
) -> list[Instruction]:
    here, own = at.get(position, []), sentences[position]
    for later in sentences[position + 1 : position + 2] if here and position + 1 not in at else ():
        if (later.block, later.item) == (own.block, own.item) and _SAYS_MORE.match(later.text):
            return [*here[:-1], replace(here[-1], remark=later)]
    return here
