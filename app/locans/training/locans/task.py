"""Training LocAns from answers (section III-D) or from boundaries, as a task for the shared loop."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn

from locans.ask.network.locators import SimilarityLocator
from locans.ask.network.model import LocAns, boundary_labels
from locans.ask.network.predictors import EmbeddedPredictor
from locans.evaluation.metrics import types_of
from locans.media.files import write_atomically
from locans.models.checkpoint import CARD, Card
from locans.models.tokens.encoders import plain, text_kind
from locans.progress import Progress, silent
from locans.spans import iop, iou
from locans.training.locans.card import Scores, make_card, trained_on
from locans.training.locans.data import LoadedCorpus
from locans.training.locans.examples import UNKNOWN, Examples
from locans.training.locans.presets import LocansConfig, Preset
from locans.training.loop import Run, Schedule, mean_measures, train
from locans.training.state import Epoch

ANSWERS, LOCATOR, BOTH = "answer predictor", "locator", "bundled"  # phases
PLATEAU = 4  # epochs without a better validation accuracy, after which the learning rate is halved
SAMPLE = 512  # training examples that the features' mean and spread are taken from


class LocAnsTask:
    kind = "locans"

    def __init__(
        self,
        data: LoadedCorpus,
        preset: Preset,
        setup: LocansConfig,
        accelerator: Accelerator,
        command: str = "",
    ) -> None:
        self.data, self.preset, self.setup, self.command = data, preset, setup, command
        self.accelerator, self.device = accelerator, accelerator.device
        self.locates_only = setup.design.answers == "none"
        self.score = "IoU" if self.locates_only else "accuracy"
        self.training = data.examples(data.corpus.training, setup)
        self.validation = data.examples(data.corpus.validation, setup)
        self.training_size, self.validation_size = len(self.training), len(self.validation)
        self.config = self._config()

    def build(self) -> tuple[LocAns, torch.optim.Optimizer]:
        data = self.data
        network = LocAns(self.setup.design, data.video_width, data.text.width, len(data.corpus.vocabulary))
        spread_out = range(0, self.training_size, max(1, self.training_size // SAMPLE))
        video, text, lengths = self.training.batch(spread_out, torch.device("cpu")).inputs
        network.video_embedding.standardize.fit(video.flatten(0, 1))
        network.text_embedding.standardize.fit(text[torch.arange(text.shape[2]) < lengths[..., None]])
        if isinstance(network.locator, SimilarityLocator):
            network.locator.typical.copy_(text[:, 0, 0].mean(0))
        if isinstance(network.predictor, EmbeddedPredictor):
            answers = data.text.embed_tokens([plain(answer) for answer in data.corpus.vocabulary])
            network.predictor.fit(torch.from_numpy(np.stack([tokens[0] for tokens in answers])).float())
        network.to(self.device)
        return network, torch.optim.Adam(network.parameters(), fused=True)

    def phase(self, epoch: int) -> str:
        """Algorithm 1's odd and even epochs. Table IV's variants have only the answer loss.

        A network without answers has only the locator's, which then trains all of it.
        """
        if self.setup.design.variant != "full" or self.locates_only:
            return ""
        return BOTH if self.setup.strategy == "bundled" else ANSWERS if epoch % 2 else LOCATOR

    def begin_epoch(self, network: Any, epoch: int) -> str:
        phase = self.phase(epoch)
        network.requires_grad_(phase != LOCATOR)
        for part in (network.locator, network.cross) if self.setup.locator_owns_cross else (network.locator,):
            part.requires_grad_(phase != ANSWERS)
        return phase

    def learning_rate(self, epochs_done: float, history: Sequence[Epoch]) -> float:
        rate, best, stalled = self.setup.learning_rate, -1.0, 0
        for epoch in history[1:] if self.setup.halve_on_plateau else ():
            stalled = 0 if epoch.measures[self.score] > best else stalled + 1
            best = max(best, epoch.measures[self.score])
            if stalled == PLATEAU:
                rate, stalled = rate / 2, 0
        return rate

    def losses(self, network: nn.Module, examples: Sequence[int], epoch: int) -> dict[str, Tensor]:
        inputs, answers, boundaries = self.training.batch(examples, self.device, f"{self.setup.seed} {epoch}")
        phase = self.phase(epoch)
        locating, human = self.locates_only or phase in (LOCATOR, BOTH), None
        if locating and self.setup.labels == "boundaries":
            human = boundary_labels(boundaries, self.setup.design.scales).to(self.device)
        losses = network(inputs, answers, phase == BOTH or not locating, locating, human)
        if phase == BOTH:
            total = losses["answer_loss"] + self.setup.weight * losses["locator_loss"]  # Eq. 10
            return losses | {"loss": total}
        return losses | {"loss": next(iter(losses.values()))}

    def measure(self, network: nn.Module, examples: Sequence[int]) -> dict[str, list[float]]:
        values = self._measure(network, self.validation, examples)
        return {name: values[name] for name in (self.score, "located") if name in values}

    def score_on(self, network: nn.Module, examples: Examples) -> dict[str, float]:
        """Every measure that these examples allow, as a mean from 0 to 1."""
        measure = partial(self._measure, network.eval(), examples)
        return mean_measures(measure, len(examples), self.setup.batch_size, self.accelerator)

    def card(self, history: Sequence[Epoch], best: Epoch, scores: Scores | None = None) -> Card:
        scores = scores or {"Validation": (history[0].measures, best.measures)}
        return make_card(
            self.data, self.preset, self.setup, self.command, best.epoch, history[-1].epoch, scores
        )

    def _measure(self, network: Any, examples: Examples, indices: Sequence[int]) -> dict[str, list[float]]:
        inputs, answers, boundaries = examples.batch(indices, self.device)
        encoded = network.encode(inputs)
        located = network.locator(encoded, network.masks)
        winners, rights, labels = located.argmax(-1).tolist(), [None] * len(indices), [UNKNOWN] * len(indices)
        if not self.locates_only:
            rights = (network.answer(encoded, located).argmax(-1) == answers).tolist()
            labels = (
                network.pseudo_labels(encoded, answers.clamp_min(0))
                .where(answers != UNKNOWN, UNKNOWN)
                .tolist()
            )
        values = defaultdict[str, list[float]](list)
        for i, (index, right, truth) in enumerate(zip(indices, rights, boundaries, strict=True)):
            record, span = examples.records[index], network.spans[winners[i]]
            if record.answer and right is not None:
                for name in ("accuracy", *(f"accuracy, {group.lower()}" for group in types_of(record.kind))):
                    values[name].append(right)
            if truth:
                values["located"].append(any(boundary.holds(span.middle) for boundary in truth))
                values["IoU"].append(iou(span, truth))
                values["IoP"].append(iop(span, truth))
            if truth and labels[i] != UNKNOWN and network.design.variant == "full":
                values["labelled"].append(any(b.holds(network.spans[labels[i]].middle) for b in truth))
        return dict(values)

    def _config(self) -> dict[str, Any]:
        data, setup = self.data, self.setup
        video = asdict(data.recipe) if data.recipe else None
        if video and setup.join > 1:
            video["frames"] = setup.design.clips  # of the joined video, as an uploaded one is sampled
        glove = text_kind(setup.text) == "glove"
        digest = hashlib.sha256()
        for record in data.corpus.training + data.corpus.validation:
            digest.update(repr((record.id, record.question, record.answer, record.options)).encode())
            digest.update(repr(record.boundaries).encode() if setup.labels == "boundaries" else b"")
        for name in sorted({record.video_id for record in data.corpus.training}):
            digest.update(data.videos[name].rows[0].tobytes())
        training = {k: v for k, v in asdict(setup).items() if k not in ("design", "text", "epochs")}
        if setup.labels == "pseudo":
            del training["labels"]  # so that runs from before there was a choice can go on
        return {
            "trained_on": trained_on(data, self.preset, setup),
            "network": asdict(setup.design),
            "features": {
                "video": video,
                "video_width": data.video_width,
                "text": str(Path(setup.text).expanduser().absolute()) if glove else setup.text,
                "text_width": data.text.width,
            },
            "training": training | {"data": digest.hexdigest()[:16]},
            "vocabulary": data.corpus.vocabulary,
        }


def train_and_measure(
    task: LocAnsTask, folder: Path, mixed_precision: str | None = None, progress: Progress = silent
) -> tuple[Run, Scores]:
    """The checkpoint in `folder` gets the scores on its card."""
    setup, corpus = task.setup, task.data.corpus
    run = train(task, Schedule(setup.epochs, setup.batch_size, setup.seed, mixed_precision), folder, progress)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(setup.seed)
        untrained, _ = task.build()
    splits = {"Validation": corpus.validation, "Test": corpus.test, "Test, by caption": corpus.captions}
    scores: Scores = {}
    for name, records in splits.items():
        if records:
            progress("Measuring", len(scores) / len(splits))
            examples = task.data.examples(records, setup)
            scores[name] = task.score_on(untrained, examples), task.score_on(run.network, examples)
    if task.accelerator.is_main_process:
        write_atomically(folder / CARD, str(task.card(run.history, run.best, scores)).encode())
    return run, scores
