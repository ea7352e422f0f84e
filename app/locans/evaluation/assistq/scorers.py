"""Scoring AssistQ's candidates with either engine."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from locans.datasets.assistq import Question, Sample, control_key, named_controls, plain_text
from locans.guide.appliance import Appliance
from locans.guide.guide import Guide
from locans.guide.result import PRETRAINED, Step
from locans.media.cache import Cache
from locans.media.video import VideoFile
from locans.models.loader import Models
from locans.settings import Settings
from locans.text.stems import stems

# A candidate's logit is the sum of these weights, each times a match from 0 to 1.
CONTROL = 5.0  # its controls are the next in the plan
MEANING = 3.0  # with its controls' labels written in, it means what the planned step does
SCRIPT = 10.0  # written so, it is something that the script says at all
WORDS = 3.0  # its value or verb is the one asked for
LATER = 0.6  # of the match with a control is left for each planned action that must be skipped to reach it
AGAIN = 0.3  # the match with the control that was used last

Embed = Callable[[Sequence[str]], np.ndarray]


class Scorer(Protocol):
    @property
    def name(self) -> str: ...

    def score(self, sample: Sample) -> list[list[list[float]]]:
        """A probability for each candidate of each step of each question. Right answers are not read."""
        ...


def load_scorer(checkpoint: str | None = None, settings: Settings | None = None) -> Scorer:
    models = Models(settings)
    if checkpoint:
        from locans.guide.network.ranker import TrainedRanker

        return TrainedRanker.load(checkpoint, models.runtime)
    return PlanScorer(Guide(models, Cache()))


@dataclass(frozen=True)
class Reading:
    """What the Guide made of a question, on one photo."""

    plan: Sequence[Step]
    labels: Mapping[str, str]  # as printed on the panel, by control key
    script: np.ndarray  # (sentences, width) unit vectors

    @property
    def actions(self) -> list[tuple[str, str]]:
        """Each use of a control in the plan, as its key and its sentence. The key is empty for none."""
        return [
            (key, step.text)
            for step in self.plan
            for key in [control_key(button.name) for button in step.buttons if button.box] or [""]
        ]


@dataclass(frozen=True)
class PlanScorer:
    """The pretrained Guide plans without seeing the candidates, which are then held against its plan."""

    guide: Guide
    name: str = PRETRAINED

    def score(self, sample: Sample) -> list[list[list[float]]]:
        video, script = VideoFile.open(sample.video), tuple(sample.script)
        embed = self.guide.models.encoder.embed
        said = embed([line.text for line in script if line.text.strip()])
        readings: list[dict[str, Reading]] = [{} for _ in sample.questions]
        for image in sample.images:
            photo, buttons = sample.panel(image)
            appliance = Appliance(script, buttons, photo, video)
            labels = {
                control_key(b.name): text for b, text in self.guide.labels(photo, buttons, script).items()
            }
            for question, by_image in zip(sample.questions, readings, strict=True):
                if any(step.image == image for step in question.steps):
                    steps = self.guide.ask(appliance, question.text).steps
                    by_image[image] = Reading([step for step in steps if not step.optional], labels, said)
        return [
            follow_plan(question, read, embed)
            for question, read in zip(sample.questions, readings, strict=True)
        ]


def follow_plan(question: Question, readings: Mapping[str, Reading], embed: Embed) -> list[list[float]]:
    """Walk the plan beside the steps: each step's best candidate uses up the action that it matches."""
    scores, position = [], 0
    for step in question.steps:
        reading = readings[step.image]
        actions = reading.actions
        sentence = actions[position][1] if position < len(actions) else question.text
        texts = [plain_text(candidate, reading.labels) for candidate in step.candidates]
        vectors = embed([sentence, *texts])
        keys = [key for key, _ in actions]
        controls, reached = zip(
            *(_match(named_controls(c), keys, position) for c in step.candidates), strict=True
        )
        logits = (
            CONTROL * np.array(controls)
            + MEANING * (vectors[1:] @ vectors[0]).astype(float)
            + SCRIPT * (vectors[1:] @ reading.script.T).max(1).astype(float)
            + WORDS * _telling_words(step.candidates, question.text, sentence)
        )
        shares = np.exp(logits - logits.max())
        scores.append((shares / shares.sum()).tolist())
        position = reached[int(logits.argmax())]
    return scores


def _match(named: Sequence[str], planned: Sequence[str], position: int) -> tuple[float, int]:
    """How well controls fit the plan from `position` on, and the position after them."""
    matches = []
    for key in named or [""]:
        if key in planned[position:]:
            found = planned.index(key, position)
            matches.append(LATER ** (found - position))
            position = found + 1
        else:
            matches.append(AGAIN if key in planned[:position][-1:] else 0.0)
    return sum(matches) / len(matches), position


def _telling_words(candidates: Sequence[str], question: str, sentence: str) -> np.ndarray:
    """Of the words that set each candidate apart, such as a value, the share that the context has too.

    The question's count double, since an instruction's own values are only examples.
    """
    said = [set(stems(plain_text(candidate))) for candidate in candidates]
    common, asked, told = set.intersection(*said), set(stems(question)), set(stems(sentence))
    shares = [[1.0 if stem in asked else 0.5 * (stem in told) for stem in own - common] for own in said]
    return np.array([sum(share) / max(len(share), 1) for share in shares])
