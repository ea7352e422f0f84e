"""A trained context grounding network at work: on AssistQ's candidates, and on the Guide's planned steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from locans.datasets.assistq import Sample
from locans.guide.network.features import AqtcFeatureRecipe, Extractor
from locans.guide.network.inputs import Choice, Inputs, Option, Problem, make_inputs, sample_inputs
from locans.guide.network.model import Architecture, GroundingNetwork
from locans.guide.result import Step
from locans.media.buttons import Button
from locans.media.cache import Cache
from locans.media.photo import Photo
from locans.media.video import VideoFile
from locans.models.checkpoint import Checkpoint
from locans.models.device import Runtime

LONGEST_SCRIPT = 200  # lines; of a longer manual the network reads only the planned steps
MOST_CANDIDATES = 2000  # in one pass, whose memory grows with their square


@dataclass(frozen=True, eq=False)
class TrainedRanker:
    name: str
    trained_on: str
    network: GroundingNetwork
    extractor: Extractor

    @classmethod
    def load(
        cls, checkpoint: str | Path, runtime: Runtime | None = None, cache: Cache | None = None
    ) -> "TrainedRanker":
        found = Checkpoint.find(checkpoint, "aqtc")
        with found.reading_config() as config:
            recipe = AqtcFeatureRecipe(**config["recipe"])
            network = GroundingNetwork(Architecture(**config["architecture"]), **config["widths"])
        found.load_into(network)
        extractor = Extractor(recipe, runtime, cache)
        return cls(found.name, found.trained_on, network.eval().to(extractor.runtime.device), extractor)

    def score(self, sample: Sample) -> list[list[list[float]]]:
        """A probability for each candidate of each step of each question."""
        return self._probabilities(sample_inputs(self.extractor, sample))

    def rank(
        self,
        question: str,
        steps: Sequence[Step],
        buttons: Sequence[Button],
        photo: Photo,
        script: Sequence[str],
        video: VideoFile | None,
    ) -> list[list[float]]:
        """For each step, a probability for each button. The network sees their looks, not their names."""
        if not steps or not buttons:
            return [[] for _ in steps]
        if not 0 < sum(bool(text.strip()) for text in script) <= LONGEST_SCRIPT:
            script = [step.text for step in steps]
        panel = photo, [button.box for button in buttons if button.box]
        # Training's candidates end with their control's tag, which the network reads as "button".
        choices = [
            Choice(tuple(Option(f"{step.text} button", (n,)) for n in range(len(buttons)))) for step in steps
        ]
        size, ranked = max(1, MOST_CANDIDATES // len(buttons)), []
        for start in range(0, len(choices), size):
            problem = Problem([(question, choices[start : start + size])], [panel], script, video)
            ranked += self._probabilities(make_inputs(self.extractor, problem))[0]
        return ranked

    @torch.inference_mode()
    def _probabilities(self, inputs: Inputs) -> list[list[list[float]]]:
        (scores,) = self.network([inputs.to(self.extractor.runtime.device)])
        return inputs.nested(
            scores.cpu().double().softmax(-1)
        )  # single precision would tie the unlikely ones
