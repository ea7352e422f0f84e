"""A whole LocAns run, from a data set's folder to a checkpoint. Bad input is refused before torch loads."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from locans.datasets.feature_files import FeatureFiles, VideoFeatureRecipe
from locans.datasets.folders import Folder
from locans.errors import InputError
from locans.progress import Progress, silent
from locans.settings import SIGLIP
from locans.training.locans.corpus import Corpus
from locans.training.locans.presets import LocansConfig, Preset, choose_preset

if TYPE_CHECKING:
    from locans.training.locans.card import Scores
    from locans.training.loop import Run


def train_locans(
    data: Path,
    out: Path,
    preset_name: str | None = None,
    changes: Mapping[str, Any] | None = None,
    *,
    features: Path | None = None,
    splits: Sequence[str] = ("train", "val", "test"),
    mixed_precision: str | None = None,
    command: str = "",
    progress: Progress = silent,
    note: Callable[[str], None] = print,
) -> "tuple[Run, Scores] | None":
    """`changes` are settings that replace the preset's. Only the main process gets a result.

    Without `features`, they are made from the folder's videos, and kept in `out`.
    """
    folder = Folder(data)
    preset = choose_preset(folder, preset_name, splits[0])
    setup = _checked_setup(preset, changes or {})
    corpus = Corpus.read(folder, preset, setup, splits)
    files = FeatureFiles(features) if features else None
    if files is None and not any(record.video for record in corpus.training):
        raise InputError(f"{data} has none of the training videos: add them, or give --features.")

    from locans.models.processes import start_accelerator
    from locans.training.features import extract
    from locans.training.locans.data import LoadedCorpus
    from locans.training.locans.task import LocAnsTask, train_and_measure

    accelerator, faults = start_accelerator(mixed_precision), []
    progress = progress if accelerator.is_main_process else silent
    if files is None:
        videos = sorted({record.video for record in corpus.records if record.video})
        faults = extract(
            videos, out / "features", _feature_recipe(setup), accelerator, progress=progress
        ).faults
    for fault in faults if accelerator.is_main_process else ():
        note(fault)
    loaded = LoadedCorpus.load(corpus, files or FeatureFiles(out / "features"), setup, accelerator, progress)
    for sentence in loaded.corpus.notes if accelerator.is_main_process else ():
        note(sentence)
    task = LocAnsTask(loaded, preset, setup, accelerator, command)
    trained = train_and_measure(task, out, mixed_precision, progress)
    return trained if accelerator.is_main_process else None


def _checked_setup(preset: Preset, changes: Mapping[str, Any]) -> LocansConfig:
    """A setting that would have no effect is refused, rather than ignored."""
    setup = preset.setup.changed(**changes)
    if changes.get("weight") is not None and setup.strategy != "bundled":
        raise InputError("--weight is for bundled training: add --strategy bundled.")
    if changes.get("strategy") and (setup.design.variant != "full" or setup.design.answers == "none"):
        raise InputError("This network has only one loss, so it takes no --strategy.")
    if setup.text.endswith(".txt") and not Path(setup.text).expanduser().is_file():
        raise InputError(
            f"There is no file {setup.text}: give --text a GloVe file, or a BERT or SigLIP2 model."
        )
    return setup


def _feature_recipe(setup: LocansConfig) -> VideoFeatureRecipe:
    """A frame for each clip of the network."""
    backbone = setup.text if setup.design.needs_siglip else SIGLIP
    return VideoFeatureRecipe(backbone, -(-setup.design.clips // setup.join))
