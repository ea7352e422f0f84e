"""Generated appliances as a data set in AssistQ's layout."""

import json
import random
import shutil
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from PIL import Image

from locans.datasets.appliances.camera import film, framing, photograph, save_video
from locans.datasets.appliances.design import Appliance, design
from locans.datasets.appliances.drawing import Front, paint
from locans.datasets.appliances.lessons import Lesson, write_lesson
from locans.datasets.assistq import ANNOTATIONS, GENERATED
from locans.errors import InputError
from locans.media.buttons import Box, Button, Layout, write_buttons
from locans.progress import Progress, silent

PHOTO, PHOTO_SIZE = "panel.jpg", (960, 720)
VIDEO_SIZE, FPS = (384, 216), 2  # small, since a backbone sees no more


def invent(train: int, test: int, seed: int = 0) -> Iterator[tuple[str, str, Appliance, Lesson]]:
    """Each appliance's split, folder name, design and lesson. No two have the same layout."""
    layouts: set[object] = set()
    for split, size in (("test", test), ("train", train)):  # so that more training leaves the test as it is
        wanted = len(layouts) + size
        for number in count():
            if len(layouts) == wanted:
                break
            rng = random.Random(f"{seed} {split} {number}")
            if (appliance := design(rng)).layout not in layouts:
                layouts.add(appliance.layout)
                name = f"{appliance.kind.name.replace(' ', '_')}_{split}{number:03}"
                yield split, name, appliance, write_lesson(appliance, rng)


def write_dataset(folder: Path, train: int, test: int, seed: int = 0, progress: Progress = silent) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty: name a new folder.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent) as drafts:  # so that an interruption leaves no half data set
        _write_all(draft := Path(drafts, "data"), train, test, seed, progress)
        shutil.copytree(draft, folder, copy_function=shutil.move, dirs_exist_ok=True)


def _write_all(folder: Path, train: int, test: int, seed: int, progress: Progress) -> None:
    annotations: dict[str, dict[str, Any]] = {}
    for done, (split, name, appliance, lesson) in enumerate(invent(train, test, seed)):
        progress("Drawing appliances", done / (train + test))
        _write_appliance(folder / split / name, appliance, lesson, random.Random(f"{seed} {name}"))
        annotations.setdefault(split, {})[name] = [
            {
                "question": question,
                "answers": [step.candidates for step in steps],
                "correct": [step.correct + 1 for step in steps],
                "images": [PHOTO] * len(steps),
            }
            for question, steps in lesson.questions.items()
        ]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / GENERATED).write_text(
        json.dumps({"train": train, "test": test, "seed": seed}), encoding="utf-8"
    )
    for split, content in annotations.items():
        (folder / ANNOTATIONS[split][0]).write_text(json.dumps(content, indent=1), encoding="utf-8")


def _write_appliance(folder: Path, appliance: Appliance, lesson: Lesson, rng: random.Random) -> None:
    (folder / "images").mkdir(parents=True)
    front = paint(appliance)
    pose = framing(appliance, PHOTO_SIZE, rng.uniform(1.15, 1.3))._replace(
        yaw=rng.uniform(-20, 20), pitch=rng.uniform(-8, 14), roll=rng.uniform(-3, 3)
    )
    picture, boxes = photograph(front, pose, PHOTO_SIZE, "0:00")
    Image.fromarray(picture).save(folder / "images" / PHOTO, quality=88)
    buttons = [Button(lesson.names[c], Box(*box)) for c, box in zip(appliance.controls, boxes, strict=True)]
    write_buttons(folder / "buttons.csv", Layout(tuple(buttons), PHOTO, PHOTO_SIZE))

    rows = [
        f"{_stamp(line.span.start)}-{_stamp(line.span.end)} {line.text}\n"
        for line in lesson.script
        if line.span
    ]
    (folder / "script.txt").write_text("".join(rows), encoding="utf-8")
    small = Front(appliance, front.image.reduce(3), 1 / 3)
    frames = film(small, lesson.touches, lesson.duration, VIDEO_SIZE, FPS, rng)
    save_video(folder / "video.mp4", frames, VIDEO_SIZE, FPS, {"preset": "ultrafast", "threads": "1"})


def _stamp(seconds: float) -> str:
    return f"0:{seconds // 60:02.0f}:{seconds % 60:02.0f}"
