"""What users stored with the first release opens whole."""

import json
import shutil
from pathlib import Path

import pytest

from locans import InputError, Pipeline
from locans.ask.result import Result
from locans.datasets.feature_files import FeatureFiles
from locans.datasets.reading import read_dataset
from locans.evaluation import predictions
from locans.guide.network.model import Architecture, GroundingNetwork
from locans.guide.network.ranker import TrainedRanker
from locans.media.buttons import read_buttons
from locans.models.checkpoint import Checkpoint
from locans.resources import shipped
from nextqa_folder import write_nextqa
from stand_in import RedFinder, locans, write_red

STORED = Path(__file__).with_name("version_1")
ANIMALS = shipped("assets") / "ask" / "animals.mp4"


def test_a_result_keeps_every_value():
    stored = json.loads((STORED / "result.json").read_text())
    again = Result.from_dict(stored).to_dict()
    assert {key: again[key] for key in stored} == stored


def test_predictions_resume_and_say_that_another_release_began_them(tmp_path, monkeypatch):
    finder = RedFinder().install(monkeypatch)
    data, run = write_nextqa(tmp_path / "data"), shutil.copytree(STORED / "predictions", tmp_path / "run")
    with pytest.raises(InputError, match="another frames"):
        locans("evaluate", data, "--out", run, "--frames", 5)
    report = locans("evaluate", data, "--out", run, "--json")
    assert finder.asked == ["which animal has a beak"]
    assert report["accuracy"]["Descriptive"]["value"] == 100 and "Another release" in report["notes"][0]
    assert locans("compare", STORED / "predictions", run, "--json")["questions"] == 2


def test_predictions_are_dropped_when_their_video_has_another_length(tmp_path):
    data = write_nextqa(tmp_path)
    assert len(predictions.read(STORED / "predictions", read_dataset(data))) == 2
    write_red(data / "videos" / "0001" / "animals.mp4", 1, 2)
    assert predictions.read(STORED / "predictions", read_dataset(data)) == {}


def test_features_open_and_are_not_made_again(tmp_path):
    files = FeatureFiles(out := shutil.copytree(STORED / "features", tmp_path / "features"))
    assert (files["animals"].rows.shape, files["animals"].duration, files.recipe.frames) == ((2, 768), 20, 2)
    shutil.copy(ANIMALS, tmp_path)
    report = locans("features", tmp_path, "--out", out, "--frames", 2, "--json")
    assert (report["kept"], report["written"]) == (1, 0)


def test_buttons():
    (layout,) = read_buttons(STORED / "buttons.csv")
    assert (layout.image, layout.size) == ("panel.jpg", (640, 480))
    assert {button.name: tuple(button.box) for button in layout.buttons} == {
        "Power": (10, 20, 30, 40),
        "+": (50, 20, 30, 40),
        "Délai, 3 h": (90, 20, 30, 40),
    }


def test_the_aqtc_checkpoint_fills_its_network():
    checkpoint = Checkpoint.find(STORED / "aqtc-checkpoint", "aqtc")
    network = GroundingNetwork(
        Architecture(**checkpoint.config["architecture"]), **checkpoint.config["widths"]
    )
    checkpoint.load_into(network)
    assert all(weight.equal(network.state_dict()[name]) for name, weight in checkpoint.weights().items())


@pytest.mark.model
def test_the_aqtc_checkpoint_loads_with_its_feature_recipe():
    assert "generated appliances" in TrainedRanker.load(STORED / "aqtc-checkpoint").trained_on


@pytest.mark.model
def test_the_locans_checkpoint_scores_the_proposals_as_it_did():
    pipeline = Pipeline.load(STORED / "locans-checkpoint")
    result = pipeline.ask(pipeline.open(ANIMALS, transcribe=False), "which animal is it", ["a dog", "a cat"])
    assert result.location.levels[0].scores == pytest.approx((0.174, 0.555, 0.271), abs=0.02)
