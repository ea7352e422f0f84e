"""From a data set's folder to the splits that LocAns is trained and measured on."""

from collections.abc import Sequence
from dataclasses import dataclass

from locans.datasets.folders import Folder
from locans.datasets.msrvtt import at_most, hashed, read_captions, read_msrvtt
from locans.datasets.records import Record
from locans.datasets.vocabulary import answer_key, commonest_answers
from locans.errors import InputError
from locans.training.locans.presets import LocansConfig, Preset

HELD_OUT = 0.1  # of the training videos, when there is no validation split
CAPTION_DRAWS = 10  # joined videos for each caption


@dataclass(frozen=True)
class Corpus:
    """The questions alone. Reading them needs no torch and no features, so a fault shows early."""

    training: list[Record]
    validation: list[Record]
    test: list[Record]
    captions: list[Record]  # of the test clips, to measure the locator
    vocabulary: list[str]
    notes: list[str]  # sentences on what was left out or set aside

    @classmethod
    def read(
        cls,
        folder: Folder,
        preset: Preset,
        setup: LocansConfig,
        splits: Sequence[str] = ("train", "val", "test"),
    ) -> "Corpus":
        """`splits` names those for training, validation and the test. Only the first must exist."""

        def read(split: str) -> list[Record]:
            records = (
                preset.read(folder.path, split) if folder.has(preset.split_file.format(split=split)) else []
            )
            return at_most(records, setup.questions) if setup.questions else records

        training, notes = read(splits[0]), []
        validation, test = ([] if split == splits[0] else read(split) for split in splits[1:])
        if not validation:
            videos = sorted({record.video_id for record in training}, key=hashed)
            if len(videos) < 2:
                raise InputError("Training needs questions on at least two videos.")
            held = set(videos[: max(1, round(HELD_OUT * len(videos)))])
            validation = [record for record in training if record.video_id in held]
            training = [record for record in training if record.video_id not in held]
            notes.append(f"With no validation split, {len(held)} of the training videos are held out for it.")

        vocabulary = []
        if setup.design.answers != "none" and not all(record.answer for record in training):
            raise InputError(f"{preset.title} has no answers to learn: use --answers none.")
        if setup.design.answers in ("vocabulary", "embedded"):
            vocabulary = commonest_answers(training, setup.vocabulary)
            known, total = set(vocabulary), len(training)
            training = [record for record in training if answer_key(record.answer) in known]
            notes.append(
                f"The vocabulary is the {len(known):,} commonest answers, which leaves out "
                f"{total - len(training):,} of {total:,} training questions. "
                "In validation and the test, any other answer counts as wrong."
            )
        elif setup.design.answers == "choice" and not all(
            record.options for record in training + validation + test
        ):
            raise InputError(f"{preset.title} has no options to choose from: use --answers vocabulary.")

        if setup.labels == "boundaries" and setup.join == 1:
            notes.append(_about_boundaries(training, validation, setup))

        captioned = preset.read is read_msrvtt and setup.join > 1 and setup.design.answers != "choice"
        captions = read_captions(folder.path, splits[2]) * CAPTION_DRAWS if captioned and test else []
        return cls(training, validation, test, captions, vocabulary, notes)

    @property
    def records(self) -> list[Record]:
        return self.training + self.validation + self.test + self.captions


def _about_boundaries(training: list[Record], validation: list[Record], setup: LocansConfig) -> str:
    marked = sum(bool(record.boundaries) for record in training)
    if not marked:
        raise InputError("No training question has a boundary, so the locator cannot learn from boundaries.")
    if setup.design.answers == "none" and not any(record.boundaries for record in validation):
        raise InputError("No validation question has a boundary, so the best epoch cannot be chosen.")
    others = "have pseudo labels" if setup.design.answers != "none" else "teach nothing"
    rest = f" The others {others}." if marked < len(training) else ""
    return f"{marked:,} of the {len(training):,} training questions have a human boundary.{rest}"
