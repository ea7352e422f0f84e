"""Training the context grounding network: section 3.2 of the AQTC paper, on the shared loop."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from locans.datasets.assistq import Sample
from locans.evaluation.assistq import metrics as metrics
from locans.evaluation.assistq.run import score_all
from locans.guide.network.features import Extractor
from locans.guide.network.inputs import UNKNOWN, Inputs, sample_inputs
from locans.guide.network.model import GroundingNetwork
from locans.media.files import write_atomically
from locans.models.checkpoint import CARD, Card
from locans.progress import Progress, silent
from locans.training.aqtc.presets import AqtcConfig
from locans.training.loop import Run, Schedule, train
from locans.training.state import Epoch

MOMENTUM, SGD_DECAY, ADAMW_DECAY = 0.9, 5e-4, 0.05
WARM_UP = 1  # epoch
CLIP_NORM = 5.0


@dataclass(frozen=True)
class AqtcSplits:
    training: Sequence[Sample]
    validation: Sequence[Sample]
    test: Sequence[Sample]  # only measured, after training
    inputs: dict[Path, Inputs]  # by appliance folder
    widths: dict[str, int]
    generated: bool = False

    @classmethod
    def load(
        cls,
        extractor: Extractor,
        splits: tuple[Sequence[Sample], Sequence[Sample], Sequence[Sample]],
        generated: bool,
        accelerator: Accelerator,
        progress: Progress = silent,
    ) -> "AqtcSplits":
        """Each process makes its share of the features, and then finds the others' in the cache."""
        samples, inputs = [sample for split in splits for sample in split], {}

        def make(sample: Sample) -> metrics.Scores:
            inputs[sample.folder] = sample_inputs(extractor, sample)
            return []

        score_all(make, samples, accelerator, lambda _, done: progress("Making features", done))
        for sample in samples:
            if sample.folder not in inputs:
                make(sample)
        return cls(*splits, inputs, extractor.widths, generated)


class GroundingTask:
    """An example is one appliance with all its questions, which share their video, script and photos."""

    kind, score = "aqtc", "R@1"

    def __init__(self, data: AqtcSplits, setup: AqtcConfig, device: torch.device, command: str) -> None:
        self.data, self.setup, self.device, self.command = data, setup, device, command
        self.training = [*data.training, *(data.validation if setup.train_on_all else ())]
        self.training_size, self.validation_size = len(self.training), len(data.validation)
        questions = sum(len(sample.questions) for sample in self.training)
        self.appliances_per_batch = max(1, round(setup.batch_size * self.training_size / questions))
        source = (
            "generated appliances, and no real one" if data.generated else "appliances in AssistQ's layout"
        )
        content = repr([(sample.name, sample.questions) for sample in self.training])
        self.config: dict[str, Any] = {
            "trained_on": f"Trained on {questions:,} questions about {self.training_size} {source}.",
            **asdict(setup),
            "widths": data.widths,
            "data": hashlib.sha256(content.encode()).hexdigest()[:16],  # a resumed run must have the same
        }

    def build(self) -> tuple[nn.Module, torch.optim.Optimizer]:
        network = GroundingNetwork(self.setup.architecture, **self.data.widths)
        network.fit_scales([self.data.inputs[sample.folder] for sample in self.training])
        if self.setup.optimizer == "sgd":
            return network, torch.optim.SGD(network.parameters(), momentum=MOMENTUM, weight_decay=SGD_DECAY)
        return network, torch.optim.AdamW(network.parameters(), weight_decay=ADAMW_DECAY, fused=True)

    def begin_epoch(self, network: nn.Module, epoch: int) -> str:
        return ""

    def learning_rate(self, epochs_done: float, history: Sequence[Epoch]) -> float:
        """A warm-up from a tenth, then cosine decay."""
        if epochs_done < WARM_UP:
            return self.setup.learning_rate * (0.1 + 0.9 * epochs_done / WARM_UP)
        decayed = (epochs_done - WARM_UP) / (self.setup.epochs - WARM_UP)
        return self.setup.learning_rate * (1 + math.cos(math.pi * decayed)) / 2

    def losses(self, network: nn.Module, examples: Sequence[int], epoch: int) -> dict[str, Tensor]:
        batch = [self._inputs(self.training[i]) for i in examples]
        pairs = zip(network(batch, teach=True), batch, strict=True)
        return {
            "loss": torch.stack([cross_entropy(s, i.correct, ignore_index=UNKNOWN) for s, i in pairs]).mean()
        }

    def measure(self, network: nn.Module, examples: Sequence[int]) -> dict[str, list[float]]:
        rows = []
        for sample in (self.data.validation[i] for i in examples):
            steps = (step for question in sample.questions for step in question.steps)
            scores = (step for question in self.scores(network, sample) for step in question)
            rows += [
                metrics.step_metrics(s, step.correct or 0) for s, step in zip(scores, steps, strict=True)
            ]
        return {name: [row[name] for row in rows] for name in ("R@1", "R@3", "MRR")}

    @torch.no_grad()
    def scores(self, network: nn.Module, sample: Sample) -> metrics.Scores:
        inputs = self._inputs(sample)
        return inputs.nested(network([inputs])[0])

    def card(self, history: Sequence[Epoch], best: Epoch, test: metrics.Report | None = None) -> Card:
        recipe, held = self.setup.recipe, "also" if self.setup.train_on_all else "not"
        data = (
            f"{self.config['trained_on']} Its features come from `{recipe.backbone}` at {recipe.fps} fps "
            f"and `{recipe.text}`, both frozen."
        )
        results = (
            f"The weights are those of epoch {best.epoch} of {self.setup.epochs}. On {self.validation_size} "
            f"validation appliances, which it was {held} trained on, "
            f"R@1 went from {history[0].measures['R@1']:.1%} before training to {best.measures['R@1']:.1%}."
        )
        if test:
            results += f"\n\nOn {len(self.data.test)} test appliances:\n\n{metrics.markdown(test)}"
        licence = "The terms of the training data apply to these weights."
        if self.data.generated:
            data += " `python -m locans.datasets.appliances` draws the appliances, and no two share a layout."
            results += "\n\nThese are not results on AssistQ: the paper's tables have not been reproduced."
            licence = "Apache-2.0, like locans, which generated the data."
        return Card("AQTC context grounding network", data, licence, self.command, results)

    def _inputs(self, sample: Sample) -> Inputs:
        return self.data.inputs[sample.folder].to(self.device)


def train_and_test(
    task: GroundingTask,
    folder: Path,
    accelerator: Accelerator,
    mixed_precision: str | None = None,
    progress: Progress = silent,
) -> tuple[Run, metrics.Report]:
    """The checkpoint in `folder` gets the test results on its card."""
    schedule = Schedule(
        task.setup.epochs, task.appliances_per_batch, task.setup.seed, mixed_precision, CLIP_NORM
    )
    run = train(task, schedule, folder, progress)
    scores = score_all(lambda sample: task.scores(run.network, sample), task.data.test, accelerator, progress)
    test = metrics.report(task.data.test, scores)
    if accelerator.is_main_process:
        write_atomically(folder / CARD, str(task.card(run.history, run.best, test)).encode())
    return run, test
