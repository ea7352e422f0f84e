"""A whole AQTC run, from an AssistQ folder to a checkpoint. Bad input is refused before torch loads."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from locans.datasets import assistq
from locans.errors import InputError
from locans.evaluation.assistq.metrics import Report
from locans.evaluation.assistq.run import check_all
from locans.progress import Progress, silent

if TYPE_CHECKING:
    from locans.training.aqtc.presets import AqtcConfig
    from locans.training.loop import Run


def train_aqtc(
    data: Path,
    out: Path,
    preset_name: str = "paper",
    changes: Mapping[str, Any] | None = None,
    *,
    mixed_precision: str | None = None,
    command: str = "",
    progress: Progress = silent,
    note: Callable[[str], None] = print,
) -> "tuple[Run, Report] | None":
    """`changes` are settings that replace the preset's. Only the main process gets the run and its test."""
    samples = assistq.read_assistq(data, "train")
    if unanswered := [sample.name for sample in samples if not sample.answered]:
        raise InputError(f'train.json has a question of {unanswered[0]} without "correct" answers.')
    test = assistq.read_assistq(data, "test") if "test" in assistq.splits(data) else []
    test = [sample for sample in test if sample.answered]
    notes, splits = check_all([*samples, *test]), (*assistq.hold_out(samples), test)

    from locans.guide.network.features import Extractor
    from locans.models.device import Runtime
    from locans.models.processes import start_accelerator
    from locans.training.aqtc.presets import PRESETS
    from locans.training.aqtc.task import AqtcSplits, GroundingTask, train_and_test

    setup = _with_absolute_folders(PRESETS[preset_name].changed(**changes or {}))
    accelerator = start_accelerator(mixed_precision)
    for sentence in notes if accelerator.is_main_process else ():
        note(sentence)
    progress = progress if accelerator.is_main_process else silent
    progress("Loading the models", 0.0)
    extractor = Extractor(setup.recipe, Runtime.choose(str(accelerator.device)))
    loaded = AqtcSplits.load(extractor, splits, assistq.is_generated(data), accelerator, progress)
    task = GroundingTask(loaded, setup, accelerator.device, command)
    trained = train_and_test(task, out, accelerator, mixed_precision, progress)
    return trained if accelerator.is_main_process else None


def _with_absolute_folders(setup: "AqtcConfig") -> "AqtcConfig":
    """So that the checkpoint runs from any working folder."""
    paths = {name: Path(getattr(setup.recipe, name)).expanduser() for name in ("backbone", "text")}
    return setup.changed(**{name: str(path.resolve()) for name, path in paths.items() if path.is_dir()})
