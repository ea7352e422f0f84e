import json

import pytest

import manuals as m
from locans.guide.guide import Guide
from locans.media.buttons import Layout, write_buttons
from locans.models.fitted import Fitted
from locans.settings import MPNET, RERANKER, Settings
from locans.training.fitting.guide.run import fit_guide

pytestmark = pytest.mark.model


def test_fitted_weights_are_written_and_used(tmp_path):
    folder = tmp_path / "data" / "dryer"
    folder.mkdir(parents=True)
    (folder / "manual.txt").write_text(m.DRYER)
    write_buttons(folder / "buttons.csv", Layout(m.keys(m.DRYER_KEYS)))
    asked = {
        "How do I avoid wrinkles?": ["anti crease"],
        "How do I silence the buzzer?": ["dryness", "anti crease"],
        "Turn it on, choose a delay and start.": ["on off", "timer", "start pause"],
        "How do I connect it to wifi?": [],
    }
    (folder / "questions.json").write_text(
        json.dumps([{"question": q, "must": must} for q, must in asked.items()])
    )
    fit_guide([tmp_path / "data"], tmp_path / "out", Settings())

    own, shipped = (Fitted.load("guide", (MPNET, RERANKER), place) for place in (tmp_path / "out", None))
    assert own["rank"] != shipped["rank"]
    guide = Guide.load(settings=Settings(weights=str(tmp_path / "out")))
    plan = guide.plan(
        "How do I avoid wrinkles?", script=folder / "manual.txt", buttons=folder / "buttons.csv"
    )
    assert m.pressed(plan) == ["anti crease"]
