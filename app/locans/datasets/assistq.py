"""Folders in AssistQ's layout: for each appliance a video, a script, boxes, and multiple-choice steps."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from locans import limits
from locans.errors import InputError
from locans.media.buttons import Button, Layout, read_buttons
from locans.media.files import read_json
from locans.media.photo import Photo
from locans.media.script import Line, read_script

ANNOTATIONS = {"train": ("train.json",), "test": ("test_with_gt.json", "test_without_gt.json", "test.json")}
GENERATED = "generated.json"  # marks a folder that this project drew
VIDEOS = ("video.mp4", "video.mov")
VALIDATION_EVERY = 4  # the paper splits its 80 training videos 60:20
SHAPE_TOLERANCE = 0.02  # by which a photo's aspect ratio may differ from that in buttons.csv

_TAG = re.compile(r"<\s*([a-z]+)[ _]?(\d{1,6})(?!\d)(?:\s*>)?", re.IGNORECASE)  # one in AssistQ lacks its ">"


def control_key(name: str) -> str:
    """`Button 3`, `button_3` and `<button3>` are the same control."""
    return re.sub(r"[\W_]+", "", name).lower()


def named_controls(candidate: str) -> list[str]:
    """The keys of the controls that a candidate names, in its order."""
    return [control_key(kind + number) for kind, number in _TAG.findall(candidate)]


def plain_text(candidate: str, labels: Mapping[str, str] | None = None) -> str:
    """The candidate with its label, or else "button", for `<button3>`: a control's number means nothing."""
    return _TAG.sub(lambda tag: (labels or {}).get(control_key(tag[0]), tag[1].lower()), candidate)


@dataclass(frozen=True)
class ChoiceStep:
    candidates: tuple[str, ...]
    image: str
    correct: int | None  # from 0; None in a test set without answers

    @property
    def button_only(self) -> bool:
        """Whether the candidates differ in nothing but their controls, so that words cannot decide."""
        return len(self.candidates) > 1 and len(set(map(plain_text, self.candidates))) == 1


@dataclass(frozen=True)
class Question:
    text: str
    steps: tuple[ChoiceStep, ...]


@dataclass(frozen=True)
class Sample:
    """One appliance. Its files are read when they are first needed."""

    folder: Path
    questions: tuple[Question, ...]

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def video(self) -> Path:
        return _file(self.folder, *VIDEOS)

    @cached_property
    def script(self) -> list[Line]:
        return read_script(_file(self.folder, "script.txt"))

    @cached_property
    def layouts(self) -> list[Layout]:
        return read_buttons(_file(self.folder, "buttons.csv"))

    @property
    def button_count(self) -> int:
        return len({control_key(button.name) for layout in self.layouts for button in layout.buttons})

    @property
    def answered(self) -> bool:
        return all(step.correct is not None for question in self.questions for step in question.steps)

    @property
    def images(self) -> list[str]:
        return list(dict.fromkeys(step.image for question in self.questions for step in question.steps))

    def panel(self, image: str) -> tuple[Photo, tuple[Button, ...]]:
        """One of the steps' photos, and the controls that have a box on it."""
        photo, layout = Photo.open(_file(self.folder / "images", image)), self._layout(image)
        width, height = layout.size or photo.size
        if abs(width * photo.size[1] / (height * photo.size[0]) - 1) > SHAPE_TOLERANCE:
            raise InputError(
                f"{self.name}/buttons.csv has boxes for a {width} × {height} picture, but {image} is "
                f"{photo.size[0]} × {photo.size[1]} when upright."
            )
        return photo, layout.scaled(photo.size).buttons

    def check(self) -> list[str]:
        """Refuse a folder with a missing or unreadable part. Returns the named controls that have no box."""
        try:
            _ = self.video, self.script, [_file(self.folder / "images", image) for image in self.images]
            boxed = {i: {control_key(button.name) for button in self._layout(i).buttons} for i in self.images}
        except InputError as error:
            raise InputError(f"In {self.folder.parent.name}/{self.name}: {error}") from None
        steps = [step for question in self.questions for step in question.steps]
        named = {(step.image, key) for step in steps for c in step.candidates for key in named_controls(c)}
        missing = sorted(f"<{key}> on {image}" for image, key in named if key not in boxed[image])
        if named and len(missing) == len(named):
            raise InputError(
                f"{self.name}/buttons.csv has no box for any named control, such as {missing[0]}."
            )
        return missing

    def _layout(self, image: str) -> Layout:
        """Rows that name no picture hold for every picture."""
        by_image = {_base_name(layout.image).lower(): layout for layout in self.layouts}
        return by_image.get(image.lower()) or by_image.get("") or Layout(())


def is_assistq(folder: Path) -> bool:
    """Whether `folder` has AssistQ's annotations, and a folder of appliances for them."""
    return any((folder / split).is_dir() for split in _annotations(folder))


def is_generated(folder: Path) -> bool:
    return (folder / GENERATED).is_file()


def splits(folder: Path) -> list[str]:
    """The splits that `folder` has, the default one first."""
    present = _annotations(folder)
    return [s for s in ("test", "train", "val") if ("train" if s == "val" else s) in present]


def read_assistq(folder: Path, split: str | None = None) -> list[Sample]:
    """The appliances of "test", "train", or "val": the quarter of "train" that training holds out."""
    if not (present := splits(folder)):
        raise InputError(f"{folder} is not in AssistQ's layout: it has no train.json or test_with_gt.json.")
    split = (split or present[0]).lower()
    if split not in present:
        raise InputError(f"{folder} has no split {split!r}: choose {' or '.join(present)}.")
    if split == "val":
        return hold_out(read_assistq(folder, "train"))[1]
    path = _annotations(folder)[split]
    content = read_json(path)
    if not isinstance(content, dict) or not content:
        raise InputError(f"{path.name} must map each appliance's folder to its list of questions.")
    samples = []
    for name, records in content.items():
        if name != _base_name(name) or name in ("", "..") or not (folder / split / name).is_dir():
            raise InputError(f"{path.name} names {name!r}, which is not a folder in {folder / split}.")
        if not isinstance(records, list) or not records:
            raise InputError(f"{path.name} has no list of questions for {name}.")
        questions = (
            parse_question(r, f"{path.name}, question {i} of {name},") for i, r in enumerate(records, 1)
        )
        samples.append(Sample(folder / split / name, tuple(questions)))
    return samples


def hold_out(samples: Sequence[Sample]) -> tuple[list[Sample], list[Sample]]:
    """Training and validation appliances, with the same spread of numbers of buttons in each."""
    if len(samples) < 2:
        raise InputError("A validation split needs at least two appliances in train.json.")
    ordered = sorted(samples, key=lambda sample: (sample.button_count, sample.name))
    held = {sample.name for sample in ordered[1::VALIDATION_EVERY]}
    return [s for s in samples if s.name not in held], [s for s in samples if s.name in held]


def parse_question(record: Any, where: str) -> Question:
    """`where` begins the sentence that refuses it."""
    fields = {key.strip().lower(): value for key, value in record.items()} if isinstance(record, dict) else {}
    text, answers, images, correct = (fields.get(key) for key in ("question", "answers", "images", "correct"))
    if not _is_text(text):
        raise InputError(f'{where} has no "question".')
    if not (isinstance(answers, list) and answers and all(map(_is_texts, answers))):
        raise InputError(f'{where} needs "answers": a list of candidates for each step.')
    if not (isinstance(images, list) and _is_texts(images) and len(images) == len(answers)):
        raise InputError(f'{where} needs "images": a file name for each of its {len(answers)} steps.')
    if correct is not None and not (isinstance(correct, list) and len(correct) == len(answers)):
        raise InputError(f'{where} needs "correct": a number for each of its {len(answers)} steps.')
    limits.QUESTION.check(len(str(text)), where.rstrip(","))
    steps = []
    for i, (candidates, image) in enumerate(zip(answers, images, strict=True)):
        limits.BUTTONS.check(len(candidates), f"{where} step {i + 1},")
        right = None if correct is None else _position(correct[i], len(candidates), where)
        steps.append(ChoiceStep(tuple(map(str.strip, candidates)), _base_name(image), right))
    return Question(str(text).strip(), tuple(steps))


def _position(value: Any, count: int, where: str) -> int:
    positions = {text: n for n in range(count) for text in (f"{n + 1}", f"{n + 1}.0")}
    if (position := positions.get(str(value).strip())) is None:
        raise InputError(f'{where} has {value!r} in "correct", which counts candidates from 1 to {count}.')
    return position


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _is_texts(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(map(_is_text, value))


def _base_name(path: str) -> str:
    return re.split(r"[/\\]", path.strip())[-1]


def _annotations(folder: Path) -> dict[str, Path]:
    found = {
        split: [folder / n for n in names if (folder / n).is_file()] for split, names in ANNOTATIONS.items()
    }
    return {split: paths[0] for split, paths in found.items() if paths}


def _file(folder: Path, *names: str) -> Path:
    """The first of `names` that is in `folder`, in any letter case: phones write `video.MOV`."""
    present = {path.name.lower(): path for path in folder.glob("*")}
    for name in names:
        if path := present.get(name.lower()):
            return folder / name if (folder / name).is_file() else path
    raise InputError(f"There is no file {folder / names[0]}.")
