"""A whole LocAns run: train, then measure the network before and after on what it has not seen."""

from pathlib import Path

import torch

from locans.media.files import write_atomically
from locans.models.checkpoint import CARD
from locans.progress import Progress, silent
from locans.training.locans.card import Scores
from locans.training.locans.task import LocAnsTask
from locans.training.loop import Run, Schedule, train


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
