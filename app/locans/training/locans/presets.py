"""All settings of a LocAns run, and their named presets. No torch, so that a wrong one is refused at once."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Literal

from locans.ask.network.design import Design
from locans.datasets.activitynet import read_activitynet
from locans.datasets.agqa import read_agqa
from locans.datasets.folders import Folder
from locans.datasets.msrvtt import read_msrvtt
from locans.datasets.nextqa import read_nextqa
from locans.datasets.reading import read_dataset
from locans.datasets.records import Record
from locans.errors import InputError
from locans.settings import BERT, SIGLIP

Strategy = Literal["alternating", "bundled"]
"""Algorithm 1, or Eq. 10."""

Labels = Literal["pseudo", "boundaries"]
"""What the locator learns from: the paper's pseudo labels, or the data set's boundaries where it has any."""


@dataclass(frozen=True)
class LocansConfig:
    design: Design
    text: str  # a BERT or SigLIP2 model, or a GloVe file
    learning_rate: float
    halve_on_plateau: bool = False
    strategy: Strategy = "alternating"
    weight: float = 0.05  # Eq. 10's lambda
    locator_owns_cross: bool = True  # section III-B counts Eq. 4 and 5 as part of the locator
    vocabulary: int = 1000  # answers at most
    epochs: int = 50
    batch_size: int = 64
    seed: int = 0
    join: int = 1  # clips in each video
    questions: int = 0  # on each video at most; 0 keeps all
    labels: Labels = "pseudo"

    def __post_init__(self) -> None:
        if not (0 < self.learning_rate < math.inf and 0 < self.weight < math.inf):
            raise InputError("The learning rate and the weight must be above 0.")
        if min(self.vocabulary, self.epochs, self.batch_size, self.join) < 1:
            raise InputError("The vocabulary, epochs, batch size and clips to join must be at least 1.")
        if min(self.seed, self.questions) < 0:
            raise InputError("The seed and the number of questions must be at least 0.")
        if self.labels == "pseudo" and self.design.answers == "none":
            raise InputError("Pseudo labels come from answers. Without answers, use --labels boundaries.")
        if self.labels == "boundaries" and self.design.variant != "full":
            raise InputError(f"The variant {self.design.variant} has no locator loss to give boundaries to.")

    def changed(self, **settings: Any) -> "LocansConfig":
        """With these settings, its own or the design's. None leaves one as it is."""
        given = {name: value for name, value in settings.items() if value is not None}
        design = {field.name: given.pop(field.name) for field in fields(Design) if field.name in given}
        return replace(self, design=replace(self.design, **design), **given)


@dataclass(frozen=True)
class Preset:
    """A data set's layout, and the settings for it."""

    title: str
    split_file: str  # the file that shows that a split is there
    read: Callable[[Path, str], list[Record]]
    licence: str
    setup: LocansConfig
    remark: str = ""  # for the card


def _described_spans(title: str, split_file: str) -> Preset:
    """For a data set without answers, on which the network learns only to locate."""
    design = Design(width=64, heads=4, clips=32, scorer="similarity", answers="none")
    return Preset(
        title,
        split_file,
        lambda folder, split: read_dataset(folder, split_file.format(split=split)),
        f"The terms of {title} and of its videos apply.",
        LocansConfig(design, SIGLIP, 2e-3, epochs=12, batch_size=32, labels="boundaries"),
    )


PRESETS = {
    "nextqa": Preset(
        "NExT-QA",
        "{split}.csv",
        read_nextqa,
        "The terms of the data apply. NExT-QA's annotations are MIT, and its videos are Flickr users'.",
        LocansConfig(Design(width=1024, answers="choice"), BERT, 5e-5),
    ),
    "activitynet-qa": Preset(
        "ActivityNet-QA",
        "{split}_q.json",
        read_activitynet,
        "The terms of the data apply. ActivityNet-QA's annotations are Apache-2.0.",
        LocansConfig(Design(), "glove.6B.300d.txt", 1e-4, halve_on_plateau=True),
    ),
    "agqa": Preset(
        "AGQA v2",
        "{split}_balanced.txt",
        read_agqa,
        "The terms of the data apply: AGQA's, and those of the Charades videos.",
        LocansConfig(Design(), "glove.6B.300d.txt", 1e-4, halve_on_plateau=True),
    ),
    "msrvtt": Preset(
        "MSR-VTT",
        "qa.csv",
        read_msrvtt,
        "Research use only, because MSR-VTT (Xu et al.) is for research use.",
        LocansConfig(
            Design(width=64, heads=4, clips=20, scorer="similarity", answers="embedded", label_prior=0.4),
            SIGLIP,
            2e-3,
            locator_owns_cross=False,
            vocabulary=400,
            epochs=12,
            join=5,
            questions=8,
        ),
        "The splits share no clip. This is not the paper's data, which was not available, so the paper's "
        "tables have not been reproduced.",
    ),
    "activitynet-captions": _described_spans("ActivityNet Captions", "{split}.json"),
    "charades-sta": _described_spans("Charades-STA", "charades_sta_{split}.txt"),
    "qvhighlights": _described_spans("QVHighlights", "highlight_{split}_release.jsonl"),
}


def choose_preset(folder: Folder, name: str | None, split: str = "train") -> Preset:
    """The one named, or the one whose layout the folder has."""
    if name is not None and name.lower() not in PRESETS:
        raise InputError(f"There is no preset {name}: choose {', '.join(PRESETS)}.")
    presets = [PRESETS[name.lower()]] if name else list(PRESETS.values())
    files = [preset.split_file.format(split=split) for preset in presets]
    found = [preset for preset, file in zip(presets, files, strict=True) if folder.has(file)]
    found = [preset for preset in found if preset.setup.design.answers != "none"] or found  # questions first
    if not found:
        raise InputError(f"{folder.path} has no {' or '.join(files)}.")
    if len(found) > 1:
        raise InputError(f"{folder.path} holds more than one data set: choose one with --preset.")
    return found[0]
