import json

import pytest

import appliances
from locans.datasets.assistq import read_assistq
from locans.evaluation.assistq.metrics import BUTTON_ONLY, report
from locans.guide.network.ranker import TrainedRanker
from locans.guide.result import Step
from locans.media.buttons import Box, Button
from locans.media.photo import Photo
from locans.resources import shipped

pytestmark = pytest.mark.model


@pytest.fixture(scope="module")
def ranker():
    return TrainedRanker.load("aqtc-generated")


def test_the_shipped_checkpoint_doubles_chance_on_new_layouts_where_words_cannot_help(
    ranker, tmp_path_factory
):
    samples = read_assistq(appliances.dataset(tmp_path_factory))
    results = report(samples, [ranker.score(sample) for sample in samples])[BUTTON_ONLY]
    assert results["R@1"] >= 2 * results["chance R@1"]
    assert "generated" in ranker.trained_on


def test_planned_steps_get_their_buttons_from_the_photo_alone(ranker):
    folder = shipped("assets") / "guide"
    example = json.loads((folder / "example.json").read_text())
    buttons = [Button("unnamed", Box(*button["box"])) for button in example["buttons"]]
    said = {line["button"]: line["text"] for line in example["narration"]}
    steps = [Step(said[name]) for name in ("Power", "Spin", "Start")]
    photo, script = Photo.open(folder / example["photo"]), list(said.values())

    rows = ranker.rank("How do I set the spin speed?", steps, buttons, photo, script, None)
    chosen = [example["buttons"][row.index(max(row))]["name"] for row in rows]
    assert (chosen[0], chosen[2]) == ("Power", "Start")
    assert all(sum(row) == pytest.approx(1) and len(set(row)) == len(buttons) for row in rows)
