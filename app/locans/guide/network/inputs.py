"""One appliance with all its questions, as tensors for the context grounding network."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from locans.datasets.assistq import ChoiceStep, Sample, control_key, named_controls, plain_text
from locans.guide.network.features import Extractor
from locans.media.buttons import Box
from locans.media.photo import Photo
from locans.media.video import VideoFile

LATER_CONTROL = 0.5  # weight of a candidate's next control against the one before, so that their order counts
UNKNOWN = -100  # a step's right candidate; cross-entropy ignores it


class Option(NamedTuple):
    """A candidate for a step."""

    text: str
    controls: tuple[
        int | None, ...
    ]  # that it names, counted through all the panels; None for one without a box


class Choice(NamedTuple):
    """A step of an answer."""

    options: tuple[Option, ...]
    correct: int | None = None


class Problem(NamedTuple):
    """What the network is asked about one appliance."""

    questions: Sequence[tuple[str, Sequence[Choice]]]
    panels: Sequence[tuple[Photo, Sequence[Box]]]
    script: Sequence[str]
    video: VideoFile | None


@dataclass(frozen=True)
class Inputs:
    """Nothing is padded: the candidates of all steps lie end to end, and indices say what belongs to what."""

    frames: Tensor  # (frames, frame width); there may be none
    script: Tensor  # (sentences, text width)
    tokens: Tensor  # (tokens, text width), of all questions
    controls: Tensor  # (controls, control width), of all photos
    texts: Tensor  # (distinct candidate texts, text width)
    token_question: Tensor  # (tokens,)
    candidate_text: Tensor  # (candidates,)
    candidate_controls: Tensor  # (candidates, controls): weights of the controls that it names
    candidate_step: Tensor  # (candidates,)
    candidate_slot: Tensor  # (candidates,): its position among its step's
    step_question: Tensor  # (steps,)
    correct: Tensor  # (steps,): the right slot, or UNKNOWN
    # For every question's first step, then every second step, ...: those steps, and their candidates.
    turns: tuple[tuple[Tensor, Tensor], ...]
    sizes: tuple[tuple[int, ...], ...]  # for each question, each step's number of candidates

    def to(self, device: torch.device) -> "Inputs":
        moved = {f.name: v.to(device) for f in fields(self) if isinstance(v := getattr(self, f.name), Tensor)}
        turns = tuple((steps.to(device), candidates.to(device)) for steps, candidates in self.turns)
        return Inputs(**moved, turns=turns, sizes=self.sizes)

    def nested(self, scores: Tensor) -> list[list[list[float]]]:
        """The network's (steps, slots) scores as a list for each candidate of each step of each question."""
        rows = iter(scores.tolist())
        return [[next(rows)[:size] for size in question] for question in self.sizes]


def sample_inputs(extractor: Extractor, sample: Sample) -> Inputs:
    return make_inputs(extractor, problem_of(sample))


def problem_of(sample: Sample) -> Problem:
    """AssistQ's candidates name their controls by tags, which its buttons.csv gives a box on each photo."""
    panels, columns = [], dict[tuple[str, str], int]()
    for image in sample.images:
        photo, buttons = sample.panel(image)
        boxes = {control_key(button.name): button.box for button in buttons if button.box}
        columns |= {(image, key): n for n, key in enumerate(boxes, len(columns))}
        panels.append((photo, list(boxes.values())))

    def choice(step: ChoiceStep) -> Choice:
        options = (
            Option(plain_text(text), tuple(columns.get((step.image, key)) for key in named_controls(text)))
            for text in step.candidates
        )
        return Choice(tuple(options), step.correct)

    questions = [(question.text, [choice(step) for step in question.steps]) for question in sample.questions]
    return Problem(questions, panels, [line.text for line in sample.script], VideoFile.open(sample.video))


def make_inputs(extractor: Extractor, problem: Problem) -> Inputs:
    questions, panels, script, video = problem
    steps = [(q, turn, step) for q, (_, answer) in enumerate(questions) for turn, step in enumerate(answer)]
    candidates = [
        (s, slot, one) for s, (*_, step) in enumerate(steps) for slot, one in enumerate(step.options)
    ]
    texts = {text: i for i, text in enumerate(dict.fromkeys(option.text for *_, option in candidates))}
    weights = np.zeros((len(candidates), sum(len(boxes) for _, boxes in panels)), np.float32)
    for row, (*_, option) in enumerate(candidates):
        for place, column in enumerate(option.controls):
            if column is not None:
                weights[row, column] += LATER_CONTROL**place

    controls = [extractor.controls(photo, boxes) for photo, boxes in panels]
    tokens = extractor.tokens([text for text, _ in questions])
    step_turn, candidate_step = torch.tensor([s[1] for s in steps]), torch.tensor([c[0] for c in candidates])
    return Inputs(
        frames=torch.tensor(extractor.frames(video)),
        script=torch.tensor(extractor.sentences([text for text in script if text.strip()])),
        tokens=torch.tensor(np.concatenate(tokens)),
        controls=torch.tensor(np.concatenate(controls)),
        texts=torch.tensor(extractor.sentences(list(texts))),
        token_question=torch.tensor([q for q, states in enumerate(tokens) for _ in states]),
        candidate_text=torch.tensor([texts[option.text] for *_, option in candidates]),
        candidate_controls=torch.tensor(weights / weights.sum(1, keepdims=True).clip(1e-6)),
        candidate_step=candidate_step,
        candidate_slot=torch.tensor([slot for _, slot, _ in candidates]),
        step_question=torch.tensor([q for q, _, _ in steps]),
        correct=torch.tensor([UNKNOWN if step.correct is None else step.correct for *_, step in steps]),
        turns=tuple(
            (torch.where(step_turn == turn)[0], torch.where(step_turn[candidate_step] == turn)[0])
            for turn in range(int(step_turn.max()) + 1)
        ),
        sizes=tuple(tuple(len(step.options) for step in answer) for _, answer in questions),
    )
