"""The training loop that both networks share, on Accelerate.

Each step's examples and random numbers follow from the seed and the step's number alone. So a run that
is killed and started again ends with the same weights, bit for bit, and several processes share out the
very batches that one would see.
"""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import gather_object
from torch import Tensor, nn

from locans.errors import InputError, LocansError
from locans.models.checkpoint import Card, save_checkpoint
from locans.models.processes import start_accelerator
from locans.progress import Progress, silent
from locans.training.curves import plot_curves
from locans.training.state import Epoch, RunState

SAVE_INTERVAL = 60.0  # seconds of work that a kill can cost; it is done again, with the same result
PRECISIONS = ("no", "bf16", "fp16")


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_size: int  # over all processes together
    seed: int = 0
    mixed_precision: str | None = None  # None: as `accelerate launch` says, else half precision on CUDA
    clip_norm: float | None = None  # of the gradient

    def __post_init__(self) -> None:
        if self.epochs < 1 or self.batch_size < 1 or self.seed < 0:
            raise InputError("Epochs and batch size must be at least 1, and the seed at least 0.")
        if self.mixed_precision not in (None, *PRECISIONS):
            raise InputError(f"Mixed precision must be one of {', '.join(PRECISIONS)}.")


class Task(Protocol):
    """What is particular to one network. Epochs count from 1."""

    kind: str  # of checkpoint
    config: dict[str, Any]  # the checkpoint's config, with all else that a resumed run must share
    score: str  # the validation measure whose highest value marks the best epoch
    training_size: int
    validation_size: int

    def build(self) -> tuple[nn.Module, torch.optim.Optimizer]:
        """A new network and its optimiser. Torch has been seeded."""
        ...

    def begin_epoch(self, network: nn.Module, epoch: int) -> str:
        """Freeze or thaw what this epoch needs. Returns the name of its phase, or ""."""
        ...

    def learning_rate(self, epochs_done: float, history: Sequence[Epoch]) -> float:
        """The rate for the next step, from these arguments alone."""
        ...

    def losses(self, network: nn.Module, examples: Sequence[int], epoch: int) -> dict[str, Tensor]:
        """Means over the training `examples`. "loss" is minimised, and all are logged.

        The network may be wrapped for several processes: call it, once, and use none of its attributes.
        """
        ...

    def measure(self, network: nn.Module, examples: Sequence[int]) -> Mapping[str, Sequence[float]]:
        """Each measure's values on these validation `examples`. The loop takes the means."""
        ...

    def card(self, history: Sequence[Epoch], best: Epoch) -> Card: ...


@dataclass(frozen=True)
class Run:
    network: nn.Module  # with the best epoch's weights, in evaluation mode
    history: list[Epoch]  # from epoch 0, which is the network before training
    best: Epoch


def train(task: Task, schedule: Schedule, folder: Path, progress: Progress = silent) -> Run:
    """Train, or go on with the run in `folder`, which holds the best checkpoint so far after each epoch."""
    if not task.training_size or not task.validation_size:
        raise InputError("Training needs at least one training example and one validation example.")
    accelerator = start_accelerator(schedule.mixed_precision)
    try:
        with torch.random.fork_rng(devices=[]):
            return _Loop(task, schedule, folder, accelerator, progress).run()
    except torch.OutOfMemoryError:
        raise LocansError("The GPU ran out of memory: lower the batch size.") from None


def mean_measures(
    measure: Callable[[Sequence[int]], Mapping[str, Sequence[float]]],
    size: int,
    batch_size: int,
    accelerator: Accelerator,
) -> dict[str, float]:
    """The mean of each measure over `size` examples, whose batches the processes take in turn."""
    starts = range(0, size, batch_size)[accelerator.process_index :: accelerator.num_processes]
    with torch.no_grad(), accelerator.autocast():
        batches = [measure(range(start, min(start + batch_size, size))) for start in starts]
    values = defaultdict(list)
    for batch in gather_object(batches):
        for name, part in batch.items():
            values[name].extend(part)
    return {name: math.fsum(part) / len(part) for name, part in values.items() if part}


class _Loop:
    def __init__(
        self, task: Task, schedule: Schedule, folder: Path, accelerator: Accelerator, progress: Progress
    ) -> None:
        self.task, self.schedule, self.folder, self.accelerator = task, schedule, folder, accelerator
        self.progress = progress if accelerator.is_main_process else silent
        torch.manual_seed(schedule.seed)
        self.network, optimizer = task.build()
        self.wrapped, self.optimizer = accelerator.prepare(self.network, optimizer)
        # More epochs, or another precision on another machine, still make the same run.
        fixed = {k: v for k, v in asdict(schedule).items() if k not in ("epochs", "mixed_precision")}
        self.state = RunState.open(folder, task.config | fixed, self.network, optimizer, accelerator.scaler)
        accelerator.wait_for_everyone()  # all have read the folder before one writes to it
        self.saved_at = time.monotonic()

    def run(self) -> Run:
        state = self.state
        if not state.history:
            self._end_epoch(0, "")
        elif len(state.history) > 1:
            self._publish()  # a kill may have come between the state and the checkpoint
        for epoch in range(len(state.history), self.schedule.epochs + 1):
            phase = self.task.begin_epoch(self.network, epoch)
            self._steps(epoch, f"Epoch {epoch} of {self.schedule.epochs}" + (f", {phase}" if phase else ""))
            self._end_epoch(epoch, phase)
        self.accelerator.wait_for_everyone()
        self.network.load_state_dict(state.best_weights)
        return Run(self.network.eval(), state.history, state.best(self.task.score))

    def _steps(self, epoch: int, stage: str) -> None:
        state, size = self.state, self.schedule.batch_size
        order = np.random.default_rng([self.schedule.seed, epoch]).permutation(self.task.training_size)
        steps = math.ceil(len(order) / size)
        self.network.train()
        totals: dict[str, Tensor] = {}
        while state.step < steps:
            self.progress(stage, state.step / steps)
            for group in self.optimizer.param_groups:
                group["lr"] = self.task.learning_rate(epoch - 1 + state.step / steps, state.history)
            for name, total in self._step(order[state.step * size :][:size].tolist(), epoch).items():
                totals[name] = totals.get(name, 0) + total
            state.step += 1
            if state.step == steps or self._due():
                for name in list(totals):
                    total = self.accelerator.reduce(totals.pop(name), "sum")
                    state.losses[name] = state.losses.get(name, 0) + float(total) / len(order)
                if not all(map(math.isfinite, state.losses.values())):
                    raise LocansError(f"The loss is not a number in epoch {epoch}: lower the learning rate.")
                if state.step < steps:
                    self._save()

    def _step(self, batch: list[int], epoch: int) -> dict[str, Tensor]:
        """One update. Returns the sums of the losses over this process's share of the batch."""
        rank, processes = self.accelerator.process_index, self.accelerator.num_processes
        key = np.random.SeedSequence([self.schedule.seed, epoch, self.state.step, rank])
        torch.manual_seed(int(key.generate_state(1)[0]))
        share = batch[rank::processes]  # when it is empty, the process still joins in, with no weight
        losses = self.task.losses(self.wrapped, share or batch[:1], epoch)
        self.optimizer.zero_grad()
        self.accelerator.backward(losses["loss"] * (len(share) * processes / len(batch)))
        if self.schedule.clip_norm:
            self.accelerator.clip_grad_norm_(self.network.parameters(), self.schedule.clip_norm)
        self.optimizer.step()
        return {name: loss.detach().float() * len(share) for name, loss in losses.items()}

    def _due(self) -> bool:
        """Whether it is time to save. All processes give the same answer."""
        due = time.monotonic() - self.saved_at > SAVE_INTERVAL
        if self.accelerator.num_processes == 1:
            return due
        return bool(self.accelerator.reduce(torch.tensor(int(due), device=self.accelerator.device), "sum"))

    def _end_epoch(self, epoch: int, phase: str) -> None:
        task, state = self.task, self.state
        measure = partial(task.measure, self.network.eval())
        measures = mean_measures(measure, task.validation_size, self.schedule.batch_size, self.accelerator)
        state.history.append(Epoch(epoch, phase, state.losses, measures))
        state.step, state.losses = 0, {}
        if epoch and state.best(task.score).epoch == epoch:
            state.best_weights = {k: v.detach().cpu().clone() for k, v in self.network.state_dict().items()}
        self._save()
        if epoch:
            self._publish()

    def _save(self) -> None:
        if self.accelerator.is_main_process:
            self.state.save()
        self.saved_at = time.monotonic()

    def _publish(self) -> None:
        if self.accelerator.is_main_process:
            task, state = self.task, self.state
            best = state.best(task.score)
            card = task.card(state.history, best)
            save_checkpoint(self.folder, task.kind, task.config, state.best_weights, card)
            plot_curves(state.history, best, self.folder)
