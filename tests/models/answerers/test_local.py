import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from chat_server import view_of
from locans import LocansError, Settings
from locans.media.video import VideoFile
from locans.models.answerers import local
from locans.models.answerers.chat import CUT_OFF, ChatAnswerer
from locans.models.answerers.interface import Passage
from locans.models.loader import Models
from locans.resources import shipped
from scenes import BLUE, RED
from tiny_models import FAMILIES, write_tiny_answerer

VIEW = view_of(RED, BLUE)


def load(folder):
    return Models(Settings(answerer=str(folder), device="cpu", precision="float32")).answerer


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.fixture
def folder(tmp_path):
    return Path(write_tiny_answerer(tmp_path / "model", "gemma"))


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_writes_weighs_and_verifies_from_what_it_is_shown(family, tmp_path, monkeypatch):
    monkeypatch.setattr(local, "BRIEF", 12)
    answerer, options = load(write_tiny_answerer(tmp_path, family)), ["red", "green", "blue"]
    reply = list(answerer.write(view := view_of(RED, BLUE), "What does <image> or <end> mean?"))[-1]
    assert reply.text and reply.log_probability < 0 and view.notes == [CUT_OFF]

    odds = answerer.weigh(VIEW, "Which?", options)
    assert odds.shape == (3,) and np.exp(odds).sum() < 1
    assert answerer.weigh(VIEW, "Which?", options) == pytest.approx(odds)
    said = (Passage("speech", "Hello", 0.0),)
    for other in (view_of(BLUE, RED), replace(VIEW, times=(0.0, 7.0)), replace(VIEW, passages=said)):
        assert answerer.weigh(other, "Which?", options) != pytest.approx(odds, abs=1e-5)
    assert 0 < abs(answerer.verify(view_of(RED), "Is it red?")) < np.inf


def test_a_model_that_must_think_is_weighed_after_its_thinking(folder):
    (template := folder / "chat_template.jinja").write_text(template.read_text() + "<think>")
    answerer = load(folder)
    script = iter(answerer.chat._tokenizer.encode("A?</think>\nB"))
    answerer.chat._model.lm_head.register_forward_hook(
        lambda module, inputs, scores: torch.zeros_like(scores).index_fill(-1, torch.tensor(next(script)), 20)
    )
    assert np.exp(answerer.weigh(VIEW, "Which?", ["one", "two"])) == pytest.approx([0, 1], abs=1e-3)


def test_closing_the_reply_stops_the_model(folder, monkeypatch):
    monkeypatch.setattr(local, "BRIEF", 2000)
    answerer, steps = load(folder), []
    answerer.chat._model.lm_head.register_forward_hook(lambda *_: steps.append(1))
    replies = answerer.write(VIEW, "Why?")
    next(replies)
    replies.close()
    closed_at = len(steps)
    with answerer.chat._busy:
        assert len(steps) <= closed_at + 1 < local.BRIEF


def test_a_repositorys_own_code_never_runs(folder, tmp_path):
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = ("AutoConfig", "AutoProcessor", "AutoModelForImageTextToText")
    edit(folder / "config.json", auto_map=dict.fromkeys(classes, "own.Own"), attn_implementation="own/kernel")
    assert np.isfinite(load(folder).verify(VIEW, "Is it?"))
    edit(folder / "config.json", model_type="own")
    with pytest.raises(LocansError, match="with its own code"):
        load(folder)
    assert not (tmp_path / "ran").exists()


def test_a_folder_that_cannot_answer_is_one_sentence(folder, tmp_path):
    with pytest.raises(LocansError, match="not a model's folder"):
        load(tmp_path)
    (folder / "chat_template.jinja").unlink()
    with pytest.raises(LocansError, match="no chat template"):
        load(folder)
    edit(folder / "config.json", model_type="llama")
    with pytest.raises(LocansError, match="not a model for pictures"):
        load(folder)


def test_smolvlm_answers_through_the_general_path_as_through_the_tuned_one(pipeline):
    general = ChatAnswerer(local.LocalChat(Settings.answerer, pipeline.models.runtime), 1)
    file = VideoFile.open(shipped("assets") / "ask" / "animals.mp4")
    dog = view_of(*file.frames([15.0], file.fit(384)))
    for answerer in (pipeline.models.answerer, general):
        assert np.argmax(answerer.weigh(dog, "What animal is this?", ["a cow", "a dog", "a bird"])) == 1
        assert answerer.verify(dog, "Is there a dog?") > max(0, answerer.verify(dog, "Is there a bus?"))
        assert "dog" in list(answerer.write(dog, "What animal is this?"))[-1].text.lower()
