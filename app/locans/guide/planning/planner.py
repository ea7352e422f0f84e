"""From a question to steps: locate an instruction for each part, then complete and order their procedures."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from locans.guide.planning import roles, values
from locans.guide.planning.locate import NAMES_IT, Anchor, locate
from locans.guide.planning.manual import Embed, Manual
from locans.guide.planning.request import Request, parse_request
from locans.guide.planning.roles import Role
from locans.guide.planning.search import Search
from locans.guide.reading.instructions import KEYPAD, UNNAMED
from locans.guide.reading.mentions import Force
from locans.guide.result import Candidate, Step
from locans.media.buttons import Button

RUNNERS_UP = 4
SHARPNESS = 12.0  # turns scores into shares that sum to 1


def plan_steps(question: str, manual: Manual, embed: Embed) -> tuple[list[Step], list[str]]:
    """The steps, and a note for each part of the question that the instructions do not cover."""
    request = parse_request(question, manual.lexicon)
    searches = manual.search(request.parts, embed, request.several) if manual.instructions else []
    anchors, missed = locate(manual, request, searches)
    if request.parts and not anchors and not (request.power and request.start):
        return [], []
    chosen = _ordered(manual, request, anchors)
    steps = [step for step in _steps(manual, request, anchors, chosen) if step]
    notes = [f"The instructions say nothing about “{part.text}”." for part in missed if steps]
    for asked, role, what in (
        (request.power, Role.POWER, "switch it on"),
        (request.start, Role.START, "start it"),
    ):
        if steps and asked and role not in (manual.roles[n] for n in chosen):
            notes.append(f"The instructions name no button to {what}.")
    return steps, notes


def _procedure(manual: Manual, request: Request, anchor: Anchor, located: set[int]) -> list[int]:
    """The steps of the anchor's procedure that this request needs, up to the one that starts it."""
    instruction = manual.instructions[anchor.n]
    members = manual.procedures[instruction.procedure]
    starts = [
        n for n in members if manual.roles[n] == Role.START and not roles.is_optional(manual.instructions[n])
    ]
    first = max((n + 1 for n in starts if n < anchor.n), default=0)
    last = min((n for n in starts if n >= anchor.n), default=members[-1])
    listed = instruction.sentence.item is not None
    if not anchor.whole and (
        roles.undoes(instruction) or manual.roles[anchor.n] == Role.POWER or (listed and first)
    ):
        return [anchor.n]
    whole = anchor.whole and len(request.parts) < 3
    kept: list[int] = []
    latest = None  # the last step with a control, whether kept or not
    for n in (n for n in members if first <= n <= last):
        step, role = manual.instructions[n], manual.roles[n]
        continues = latest is not None and latest in kept and manual.roles[latest] != Role.POWER
        if n in located:
            keep = True
            if role == Role.VALUE and latest is not None and not continues and not listed:
                kept.append(latest)
        elif role == Role.VALUE:
            keep = (continues and (not listed or _serves(manual, latest, n))) or (
                whole and not roles.is_optional(step)
            )
            keep &= step.force >= Force.IMPLIED and not step.sentence.aside
        elif (
            roles.is_optional(step)
            or roles.undoes(step)
            or step.sentence.example != instruction.sentence.example
        ) or (not listed and roles.is_combination(step) and not step.follows):
            keep = False
        elif role == Role.ACTION:
            keep = whole and (listed or not instruction.buttons or step.span is not None)
        elif role in (Role.POWER, Role.PROGRAM):
            keep = whole or n < anchor.n
        elif role == Role.START:
            keep = n > anchor.n
        else:
            again = listed and any(step.buttons == manual.instructions[m].buttons for m in kept) and continues
            onward = not listed and n > anchor.n and continues and step.follows
            called = anchor.search.in_name[n].max(initial=0) >= NAMES_IT or roles.is_optional(instruction)
            opens = (
                listed
                and called
                and n < anchor.n
                and all(manual.roles[m] != Role.SETTING for m in members if m < n)
            )
            keep = whole or again or opens or (onward and step.span is not None)
        if keep:
            kept.append(n)
        if step.buttons and not step.sentence.example > instruction.sentence.example:
            latest = n
    return kept


def _serves(manual: Manual, owner: int | None, n: int) -> bool:
    """Whether a step enters the value of the step before, and is no setting of its own."""
    text = manual.instructions[n].text.lower()
    return owner is not None and ("delay" not in text or "delay" in manual.instructions[owner].text.lower())


def _ordered(manual: Manual, request: Request, anchors: Sequence[Anchor]) -> list[int]:
    """Power, the settings in the order of the procedure that has most of them, start, and what follows it."""
    instructions = manual.instructions
    uses = Counter(instructions[a.n].procedure for a in anchors)
    kept: list[Anchor] = []
    for anchor in sorted(anchors, key=lambda a: (-uses[instructions[a.n].procedure], -a.search.scores[a.n])):
        if not any(_same_use(manual, anchor.n, other.n) for other in kept):
            kept.append(anchor)
    located = {anchor.n for anchor in kept}
    late = [a.n for a in kept if a.search.part.after_start and roles.is_held(instructions[a.n])]
    groups: dict[int, list[int]] = {}
    for anchor in kept:
        taken = [n for group in groups.values() for n in group]
        own = instructions[anchor.n].procedure
        for n in _procedure(manual, request, anchor, located):
            repeats = any(
                instructions[m].procedure != own and _same_use(manual, n, m) for m in [*taken, *located]
            )
            if n not in taken and (n in located or not repeats or manual.roles[n] == Role.VALUE):
                groups.setdefault(own, []).append(n)
    asked = [instructions[anchor.n].procedure for anchor in anchors]
    chosen = [n for own in sorted(groups, key=asked.index) for n in sorted(groups[own])]
    for role, wanted in ((Role.POWER, request.power), (Role.START, request.start)):
        if wanted and role not in (manual.roles[n] for n in chosen):
            chosen += _usual(manual, role)
    chosen += _always(manual, [n for n in chosen if n in located], {manual.roles[n] for n in chosen})
    if request.start is False:
        chosen = [n for n in chosen if manual.roles[n] != Role.START]
    if len({instructions[n].procedure for n in chosen}) == 1:
        return sorted(chosen)
    rank = {Role.POWER: 0, Role.START: 3}
    first = {own: manual.roles[min(group)] for own, group in groups.items()}
    return sorted(
        chosen,
        key=lambda n: (
            4
            if n in late
            else rank.get(
                manual.roles[n],
                1 if Role.PROGRAM in (manual.roles[n], first.get(instructions[n].procedure)) else 2,
            )
        ),
    )


def _same_use(manual: Manual, n: int, m: int) -> bool:
    first, second = manual.instructions[n], manual.instructions[m]
    if manual.roles[n] == manual.roles[m] and manual.roles[n] in (Role.POWER, Role.START):
        return True
    same = first.buttons == second.buttons and first.buttons not in ((), (UNNAMED,))
    return n == m or (
        same and roles.is_held(first) == roles.is_held(second) and manual.roles[n] == manual.roles[m]
    )


def _always(manual: Manual, located: Sequence[int], present: set[Role]) -> list[int]:
    """A talk says once how every use begins and ends: "First, ...", "When everything is set, ..."."""
    settings = [n for n in located if manual.roles[n] in (Role.PROGRAM, Role.SETTING, Role.VALUE)]
    settings = [
        n
        for n in settings
        if not roles.is_held(manual.instructions[n]) and not roles.undoes(manual.instructions[n])
    ]
    if not settings:
        return []
    general = [
        n for n, i in enumerate(manual.instructions) if i.sentence.item is None and roles.is_general(i)
    ]
    starts = [n for n in general if manual.roles[n] == Role.START and n > max(settings)]
    powers = [n for n in general if manual.roles[n] == Role.POWER and n < min(settings) and starts]
    return [n for n in (*powers[:1], *starts[:1]) if manual.roles[n] not in present]


def _usual(manual: Manual, role: Role) -> list[int]:
    """The plainest instruction that switches on, or starts."""

    def plainness(n: int) -> tuple[bool, ...]:
        i = manual.instructions[n]
        placed = all(button.box for button in i.buttons)
        return (
            placed,
            i.force > Force.LISTED,
            not roles.is_optional(i),
            i.force == Force.TOLD,
            i.sentence.item is not None,
        )

    having = [n for n, own in enumerate(manual.roles) if own == role]
    return [max(having, key=plainness)] if having else []


def _steps(
    manual: Manual, request: Request, anchors: Sequence[Anchor], chosen: Sequence[int]
) -> Iterator[Step | None]:
    for position, n in enumerate(chosen):
        instruction = manual.instructions[n]
        own = [a for a in anchors if a.n == n or _same_use(manual, a.n, n)]
        near = own or [a for a in anchors if manual.instructions[a.n].procedure == instruction.procedure]
        parts = [a.search.part for a in near] or list(request.parts)
        buttons = values.narrowed(instruction, parts, any(a.whole for a in own), manual.names)
        notes = []
        if KEYPAD in buttons:
            before = manual.instructions[chosen[position - 1]] if position else None
            value = values.value_for(instruction, before, request.parts)
            literal = "" if instruction.sentence.example else instruction.digits
            keys = values.digits(value) if value else literal
            at = buttons.index(KEYPAD)
            buttons = (*buttons[:at], *values.number_keys(keys, manual.names), *buttons[at + 1 :])
            notes += [f"For your value, press {', '.join(keys)}."] if value else []
        if instruction.buttons and not buttons:
            continue
        unplaced = list(dict.fromkeys(b.name for b in buttons if b.box is None and b != UNNAMED))
        if UNNAMED in buttons:
            notes.append("The instructions do not name this button, so it cannot be placed on the photo.")
        elif unplaced:
            notes.append(f"“{'” and “'.join(unplaced)}” cannot be placed on the photo.")
        elif instruction.seen:
            notes.append("This is the button that the hand touches in the video.")
        sentence, span, remark = instruction.sentence, instruction.span, instruction.remark
        if span and remark and remark.span:
            span = span._replace(end=max(span.end, remark.span.end))
        step = Step(
            instruction.text[:1].upper() + instruction.text[1:],
            tuple(manual.names.given.get(button, button) for button in buttons if button != UNNAMED),
            span,
            sentence.label or sentence.heading,
            " ".join(notes),
            detail=remark.text if remark else "",
            source=sentence.text,
        )
        yield replace(step, candidates=_candidates(manual, own[0].search, step)) if own else step


def _candidates(manual: Manual, search: Search, step: Step) -> tuple[Candidate, ...]:
    """Each button's share of the match with a part, by its best instruction."""
    best: dict[Button, float] = {}
    for n in np.argsort(search.scores):
        best |= {
            manual.names.given.get(b, b): search.scores[n] for b in manual.instructions[n].buttons if b.box
        }
    if len(best) < 2 or max(best, key=best.__getitem__) not in step.buttons:
        return ()  # it was chosen for one word of the part, which these scores do not show
    shares = np.exp(SHARPNESS * np.array(list(best.values())))
    ranked = sorted(zip(best, (shares / shares.sum()).tolist(), strict=True), key=lambda pair: -pair[1])
    return tuple(Candidate(button, share) for button, share in ranked[:RUNNERS_UP])
