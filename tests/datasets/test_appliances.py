import json
import random
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from locans.datasets.appliances.camera import Pose, Touch, film, framing, photograph
from locans.datasets.appliances.design import design
from locans.datasets.appliances.drawing import paint
from locans.datasets.appliances.folders import invent, write_dataset
from locans.datasets.appliances.lessons import write_lesson
from locans.datasets.assistq import named_controls
from locans.errors import InputError
from locans.media.buttons import Box
from locans.media.photo import Photo
from locans.media.video import VideoFile
from locans.resources import shipped
from locans.spans import Span


@given(st.integers(0, 10**6))
def test_controls_lie_apart_on_the_panel(seed):
    appliance = design(random.Random(seed))
    boxes = [Box(*appliance.display), *(Box(*control.box) for control in appliance.controls)]
    assert all(Box(*appliance.panel).overlap(box) == pytest.approx(box.area) for box in boxes)
    assert not any(a.overlap(b) for a, b in combinations(boxes, 2))
    assert len({control.label for control in appliance.controls}) == len(appliance.controls)


@given(st.integers(0, 10**6))
def test_each_step_has_one_right_candidate_which_names_its_control(seed):
    rng = random.Random(seed)
    lesson = write_lesson(design(rng), rng)
    for step in (step for steps in lesson.questions.values() for step in steps):
        assert 2 <= len(set(step.candidates)) == len(step.candidates) <= 19
        assert named_controls(step.candidates[step.correct]) == [lesson.names[step.control]]


def test_test_layouts_are_unseen_and_do_not_depend_on_the_training_size():
    made = list(invent(train=280, test=60))
    assert len({appliance.layout for _, _, appliance, _ in made}) == 340
    assert [entry for entry in made if entry[0] == "test"] == list(invent(train=0, test=60))


def test_boxes_follow_the_controls_into_a_photo_at_an_angle():
    appliance = next(a for seed in range(99) if (a := design(random.Random(seed))).style.accents)
    pose = Pose(*framing(appliance, (640, 480), 1.2)[:3], yaw=25, pitch=10, roll=4)
    picture, boxes = photograph(paint(appliance, 0.5), pose, (640, 480))
    for control, box in zip(appliance.controls, boxes, strict=True):
        x, y, width, height = map(int, box)
        red, green, _ = np.median(picture[y : y + height, x : x + width], axis=(0, 1))
        assert (red > 2 * green) == (control.function.icon == "power")


def test_a_hand_is_in_the_film_only_around_its_touch():
    appliance = next(a for seed in range(99) if (a := design(random.Random(seed))).style.body[0] > 190)
    touch = Touch(appliance.controls[0], Span(1.8, 2.2))
    frames = film(paint(appliance, 0.3), [touch], 4, (320, 180), 1, random.Random(0))
    skin = [np.mean(frame[..., 0].astype(int) - frame[..., 2] > 50) for frame in frames]
    assert skin[2] > 0.02 + max(skin[0], skin[1], skin[3])


def test_a_folder_in_use_is_left_alone(tmp_path):
    (tmp_path / "train.json").write_text("mine")
    with pytest.raises(InputError, match="not empty"):
        write_dataset(tmp_path, 1, 1)
    assert (tmp_path / "train.json").read_text() == "mine"


def test_the_shipped_example_agrees_with_its_references():
    folder = shipped("assets") / "guide"
    example = json.loads((folder / "example.json").read_text())
    boxes = {button["name"]: button["box"] for button in example["buttons"]}
    x, y, width, height = boxes["Start"]
    red, green, _ = np.median(
        Photo.open(folder / example["photo"]).pixels[y : y + height, x : x + width], (0, 1)
    )
    assert green > 1.5 * red
    assert {name for question in example["questions"] for name in question["must"]} <= set(boxes)
    assert example["narration"][-1]["span"][1] < VideoFile.open(folder / example["video"]).duration
