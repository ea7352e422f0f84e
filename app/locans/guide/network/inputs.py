"""One appliance with all its questions, as tensors for the context grounding network."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields

import numpy as np
import torch
from torch import Tensor

from locans.datasets.assistq import Question, Sample, control_key, named_controls, plain_text
from locans.guide.network.features import Extractor
from locans.media.buttons import Button
from locans.media.photo import Photo
from locans.media.script import Line
from locans.media.video import VideoFile

LATER_CONTROL = 0.5  # weight of a candidate's next control against the one before, so that their order counts
UNKNOWN = -100  # a step's right candidate; cross-entropy ignores it

Panel = tuple[Photo, Sequence[Button]]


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
    panels = {image: sample.panel(image) for image in sample.images}
    return make_inputs(extractor, sample.questions, panels, sample.script, VideoFile.open(sample.video))


def make_inputs(
    extractor: Extractor,
    questions: Sequence[Question],
    panels: Mapping[str, Panel],
    script: Sequence[Line],
    video: VideoFile | None,
) -> Inputs:
    """`panels` has each step's image. A control without a box there adds nothing to its candidate."""
    steps = [
        (q, turn, step) for q, question in enumerate(questions) for turn, step in enumerate(question.steps)
    ]
    candidates = [
        (s, slot, text) for s, (_, _, step) in enumerate(steps) for slot, text in enumerate(step.candidates)
    ]
    texts = {text: i for i, text in enumerate(dict.fromkeys(plain_text(text) for *_, text in candidates))}
    boxes = {
        image: {control_key(b.name): b.box for b in buttons if b.box}
        for image, (_, buttons) in panels.items()
    }
    columns = {name: i for i, name in enumerate((image, key) for image in boxes for key in boxes[image])}
    weights = np.zeros((len(candidates), len(columns)), np.float32)
    for row, (s, _, text) in enumerate(candidates):
        for place, key in enumerate(named_controls(text)):
            if (column := columns.get((steps[s][2].image, key))) is not None:
                weights[row, column] += LATER_CONTROL**place

    controls = [extractor.controls(panels[image][0], list(boxes[image].values())) for image in boxes]
    tokens = extractor.tokens([question.text for question in questions])
    step_turn, candidate_step = torch.tensor([s[1] for s in steps]), torch.tensor([c[0] for c in candidates])
    return Inputs(
        frames=torch.tensor(extractor.frames(video)),
        script=torch.tensor(extractor.sentences([line.text for line in script if line.text.strip()])),
        tokens=torch.tensor(np.concatenate(tokens)),
        controls=torch.tensor(np.concatenate(controls)),
        texts=torch.tensor(extractor.sentences(list(texts))),
        token_question=torch.tensor([q for q, states in enumerate(tokens) for _ in states]),
        candidate_text=torch.tensor([texts[plain_text(text)] for *_, text in candidates]),
        candidate_controls=torch.tensor(weights / weights.sum(1, keepdims=True).clip(1e-6)),
        candidate_step=candidate_step,
        candidate_slot=torch.tensor([slot for _, slot, _ in candidates]),
        step_question=torch.tensor([q for q, _, _ in steps]),
        correct=torch.tensor([UNKNOWN if step.correct is None else step.correct for *_, step in steps]),
        turns=tuple(
            (torch.where(step_turn == turn)[0], torch.where(step_turn[candidate_step] == turn)[0])
            for turn in range(int(step_turn.max()) + 1)
        ),
        sizes=tuple(tuple(len(step.candidates) for step in question.steps) for question in questions),
    )
