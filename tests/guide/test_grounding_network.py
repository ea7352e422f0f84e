import zlib
from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest
import torch

from locans.datasets.assistq import ChoiceStep, Question
from locans.guide.network.features import close_ups, masks
from locans.guide.network.inputs import make_inputs, problem_of
from locans.guide.network.model import Architecture, GroundingNetwork
from locans.media.buttons import Box, Button
from locans.media.photo import Photo
from locans.media.script import Line

WIDTH = 8
BUTTONS = [Button(f"button{n}", Box(10 * i, 0, 5, 5)) for i, n in enumerate((1, 2, 12))]
PRESS = ("Press <button1>", "Press <button2>", "Press <button12>")
SCRIPT = [Line("Press power."), Line("Press start.")]


def noise(key, rows):
    return np.random.default_rng(zlib.crc32(repr(key).encode())).normal(size=(rows, WIDTH)).astype("float16")


class NoiseExtractor:
    """Features that are random, and the same for the same input."""

    def frames(self, video):
        return noise(video, 5 if video else 0)

    def controls(self, photo, boxes):
        return np.concatenate([noise(box, 1) for box in boxes])

    def tokens(self, texts):
        return [noise(text, len(text.split())) for text in texts]

    def sentences(self, texts):
        return np.concatenate([noise(text, 1) for text in texts])


def question(*steps, text="How to start it?", correct=0):
    return Question(text, tuple(ChoiceStep(candidates, "", correct) for candidates in steps))


def inputs(*questions, script=SCRIPT, video="video"):
    sample = SimpleNamespace(
        questions=questions, images=[""], panel=lambda _: (None, BUTTONS), script=script, video=video
    )
    with patch("locans.guide.network.inputs.VideoFile.open", lambda name: name):
        return make_inputs(NoiseExtractor(), problem_of(sample))


def network(**settings):
    torch.manual_seed(0)
    return (
        GroundingNetwork(Architecture(width=12, **settings), WIDTH, WIDTH, WIDTH).eval().requires_grad_(False)
    )


def scores(given, teach=False, **settings):
    return network(**settings)([given], teach)[0]


def test_candidates_that_differ_only_in_their_button_get_different_scores():
    given = inputs(question(PRESS))
    assert len(given.texts) == 1
    assert given.candidate_controls.tolist() == torch.eye(3).tolist()  # button1 is not button12
    assert torch.pdist(scores(given).T).min() > 1e-4


def test_every_control_of_a_candidate_counts_and_so_does_their_order():
    pairs = "<button1> and <button2>", "<button1> and <button12>", "<button2> and <button1>"
    assert torch.pdist(scores(inputs(question(pairs))).T).min() > 1e-5


@pytest.mark.parametrize("step_network", ["gru", "mlp"])
def test_an_earlier_step_changes_a_later_one_but_not_the_reverse(step_network):
    def run(*steps):
        return scores(inputs(question(*steps)), step_network=step_network)

    other = tuple(text.replace("Press", "Hold") for text in PRESS)
    assert not torch.allclose(run(PRESS, PRESS)[1], run(other, PRESS)[1], atol=1e-5)
    assert torch.allclose(run(PRESS, PRESS)[0], run(PRESS, other)[0], atol=1e-6)


def test_training_carries_the_right_candidate_and_testing_the_best():
    given = [inputs(question(PRESS, PRESS, correct=slot)) for slot in range(3)]
    free = scores(given[0])
    assert all(torch.equal(scores(each), free) for each in given)
    agrees = [torch.equal(scores(each, teach=True), free) for each in given]
    assert agrees == [slot == free[0].argmax() for slot in range(3)]


def test_a_question_scores_the_same_among_others_and_in_any_order_of_candidates():
    alone = scores(inputs(question(PRESS[:2], PRESS)))
    together = scores(inputs(question(PRESS, PRESS, PRESS, text="Why?"), question(PRESS[:2], PRESS[::-1])))
    assert torch.allclose(together[3], alone[0], atol=1e-5) and together[3, 2] == -torch.inf
    assert torch.allclose(together[4].flip(0), alone[1], atol=1e-5)


def test_the_question_the_script_and_the_video_all_reach_the_scores():
    asked = question(PRESS)
    changes = [inputs(replace(asked, text="Why not?")), inputs(asked, script=SCRIPT[:1])]
    for changed in [*changes, inputs(asked, video="other"), inputs(asked, video=None)]:
        assert 1e-5 < (scores(changed) - scores(inputs(asked))).abs().max() < 10


@pytest.mark.parametrize("literal", [True, False])
def test_eq_1_as_printed_gives_every_candidate_the_same_context(literal):
    model, seen = network(literal=literal), []
    model.grounding.to_script.register_forward_hook(lambda module, given, f_t: seen.append(f_t[0]))
    model([inputs(question(PRESS))])
    assert (torch.pdist(seen[0]).max() < 1e-5) == literal


def test_a_mask_hides_its_button_alone_and_a_reverse_mask_the_others():
    photo = Photo(np.full((50, 150, 3), 255, np.uint8), (300, 100))  # kept at half its size
    boxes = [Box(100 * i + 30, 30, 40, 40) for i in range(3)]

    def dark(reverse):
        return [
            [int(not picture[25, 25 + 50 * i].any()) for i in range(3)]
            for picture in masks(photo, boxes, 75, reverse)
        ]

    assert dark(False) == [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
    assert dark(True) == [[0, 1, 1], [1, 0, 1], [1, 1, 0]]
    assert all(picture.size for picture in close_ups(photo, [Box(299, 99, 1, 1), Box(-20, -20, 21, 21)]))
