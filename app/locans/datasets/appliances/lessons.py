"""An appliance's narration, and questions about it with AssistQ's multiple-choice steps."""

import random
from dataclasses import dataclass

from locans.datasets.appliances.camera import Touch
from locans.datasets.appliances.catalogue import Role
from locans.datasets.appliances.design import Appliance, Control, of_role
from locans.media.script import Line
from locans.spans import Span

SENTENCE = 2  # seconds
QUESTIONS = 10  # at most, for an appliance
CANDIDATES = (4, 19)  # for a step, where the panel allows; AssistQ has 2 to 19
POINTING = 0.08  # of sentences say "this one" instead of a label
CYCLE = (Role.PROGRAM, Role.SETTING, Role.OPTION)
WORDINGS = ("bare", "bare", "purpose", "quoted")  # of an appliance's candidates


@dataclass(frozen=True)
class Choice:
    """One step of an answer."""

    control: Control
    candidates: tuple[str, ...]
    correct: int  # from 0


@dataclass(frozen=True)
class Lesson:
    script: tuple[Line, ...]
    touches: tuple[Touch, ...]
    names: dict[Control, str]  # as AssistQ names them: button1, knob2
    questions: dict[str, tuple[Choice, ...]]
    wording: str

    @property
    def duration(self) -> float:
        return SENTENCE * len(self.script)


def write_lesson(appliance: Appliance, rng: random.Random) -> Lesson:
    sleeps = rng.random() < 0.6  # only the script tells whether a task begins with the power button
    in_order = sorted(appliance.controls, key=lambda control: control.function.role.value)
    sentences = {control: _sentence(control, sleeps, rng) for control in in_order}
    texts = [f"Here is how to use this {appliance.kind.name}.", *sentences.values()]
    script = tuple(Line(text, Span(SENTENCE * i, SENTENCE * (i + 1))) for i, text in enumerate(texts))
    touches = tuple(
        Touch(
            control, Span(SENTENCE * i + 0.7, SENTENCE * i + 1.6), rng.choice(control.function.values or [""])
        )
        for i, control in enumerate(in_order, 1)
    )
    names: dict[Control, str] = {}
    for kind in ("button", "knob"):  # numbered at random, so that a number says nothing
        controls = [control for control in appliance.controls if control.knob == (kind == "knob")]
        names |= {c: f"{kind}{i}" for i, c in enumerate(rng.sample(controls, len(controls)), 1)}

    wording, questions = rng.choice(WORDINGS), {}
    cycle, asked = of_role(appliance, *CYCLE), of_role(appliance, *CYCLE, Role.ALONE, Role.HELD)
    tasks = [[control] for control in rng.sample(asked, min(len(asked), QUESTIONS - 3))]
    pairs = [[a, b] for a in cycle for b in cycle if a.function.role.value < b.function.role.value]
    for task in tasks + rng.sample(pairs, min(len(pairs), 3)):
        values = {control: rng.choice(control.function.values or [""]) for control in task}
        wishes = " and ".join(_wish(control, values[control], rng) for control in task)
        first, last = of_role(appliance, Role.POWER) * sleeps, of_role(appliance, Role.START)
        questions[rng.choice(["How do I {}?", "How to {}?"]).format(wishes)] = tuple(
            _choice(control, values.get(control, ""), names, wording, sentences[control], rng)
            for control in ([*first, *task, *last] if task[0] in cycle else task)
        )
    return Lesson(script, touches, names, questions, wording)


def _verb(control: Control) -> str:
    return "turn" if control.knob else "hold" if control.function.role is Role.HELD else "press"


def _sentence(control: Control, sleeps: bool, rng: random.Random) -> str:
    role, purpose = control.function.role, rng.choice(control.function.purposes)
    name = (
        f"the {control.label} knob"
        if control.knob
        else rng.choice([control.label, f"the {control.label} button"])
    )
    action = f"{_verb(control)} {'this one' if rng.random() < POINTING else name}"
    if role is Role.POWER:
        return (
            f"First, {action} to {purpose}." if sleeps else f"It is always ready. To switch it off, {action}."
        )
    if role is Role.START:
        return f"When everything is set, {action} to {purpose}."
    return rng.choice([f"To {purpose}, {action}.", f"{action[0].upper()}{action[1:]} to {purpose}."])


def _wish(control: Control, value: str, rng: random.Random) -> str:
    if not value:
        return rng.choice(control.function.purposes)
    purpose = control.function.purposes[0]
    return f"{purpose} {'to' if purpose.startswith('set') else 'by'} {value}"


def _choice(
    control: Control, value: str, names: dict[Control, str], wording: str, sentence: str, rng: random.Random
) -> Choice:
    """Wrong candidates name another control of the same kind, another value, or another action."""
    role = control.function.role

    def candidate(target: Control, verb: str, value: str) -> str:
        action = f"{verb.capitalize()} <{names[target]}>"
        if value:
            return f"{action} {'to' if control.knob else 'until it shows'} {value}."
        if wording == "quoted" and verb == _verb(control):  # as the Guide words its planned steps
            return f"{sentence} <{names[target]}>"
        return f"{action} to {control.function.purposes[0]}." if wording != "bare" else f"{action}."

    verbs = ["press", "hold"] if role in (Role.ALONE, Role.HELD) and wording != "quoted" else [_verb(control)]
    right = candidate(control, _verb(control), value)
    wrong = [
        text
        for other in names
        for verb in verbs
        for each in control.function.values or [""]
        if other.knob == control.knob and (text := candidate(other, verb, each)) != right
    ]
    candidates = [right, *rng.sample(wrong, min(len(wrong), rng.randint(*CANDIDATES) - 1))]
    rng.shuffle(candidates)
    return Choice(control, tuple(candidates), candidates.index(right))
