from dataclasses import replace

import pytest

from locans.errors import InputError
from locans.guide.appliance import Materials
from locans.guide.panel.hands import Hands
from locans.media.buttons import Box
from locans.media.cache import Cache
from locans.models.speech.whisper import Transcript
from locans.spans import Span
from manuals import needed, pressed


@pytest.fixture(scope="module")
def washer(guide, example):
    return guide.open(Materials.read(video=example["video"], photo=example["photo"]))


def test_a_narrated_video_gives_the_right_steps(guide, example, washer):
    boxes = {button["name"]: Box(*button["box"]) for button in example["buttons"]}
    spoken = {line["button"]: Span(*line["span"]) for line in example["narration"]}
    for case in example["questions"]:
        names = []
        for step in needed(guide.ask(washer, case["question"])):
            names.append(next(name for name, box in boxes.items() if box.holds(*step.buttons[0].box.centre)))
            assert step.span == pytest.approx(spoken[names[-1]], abs=0.5)
        assert [name for name in names if name not in case["may"]] == case["must"], case["question"]


def test_only_the_picture_tells_which_one_this_one_is(guide, washer):
    question = "How do I turn on the drum light?"
    assert pressed(guide.ask(washer, question)) == ["option"]
    (blind,) = guide.ask(replace(washer, video=None), question).steps
    assert not blind.buttons
    assert "cannot be placed" in blind.note


def test_a_touch_places_a_button_that_the_photo_did_not_give(guide, example, washer):
    fewer = replace(washer, buttons=tuple(button for button in washer.buttons if button.name != "option"))
    (button,) = guide.ask(fewer, "How do I turn on the drum light?").steps[0].buttons
    assert Box(*next(b["box"] for b in example["buttons"] if b["name"] == "Option")).holds(*button.box.centre)


def test_the_hand_is_followed(washer):
    hands = Hands(washer.video, washer.photo, washer.buttons, Cache())
    assert [button.name for button in hands.touched(Span(13.5, 19.5), 2)] == ["temp", "spin"]
    assert hands.touched(Span(0.5, 2.5), 1) == []


def test_without_a_photo_the_clearest_view_is_used(guide, example, washer):
    appliance = guide.open(Materials(washer.script, washer.video))
    assert {b.name for b in appliance.buttons} == {b["name"].lower() for b in example["buttons"]}
    assert "clearest view" in appliance.notes[0]


def test_speech_that_gave_no_words_is_noted(guide, example, washer, monkeypatch):
    heard = Transcript(list(washer.script), [Span(3.0, 5.0)])
    monkeypatch.setattr(guide.models.transcriber, "hear", lambda *_: heard)
    appliance = guide.open(Materials.read(video=example["video"], photo=example["photo"]))
    assert f"speaks at {Span(3.0, 5.0)}" in " ".join(guide.ask(appliance, "How do I start it?").notes)


def test_a_silent_video_needs_a_script(guide, scene):
    with pytest.raises(InputError, match="no sound and no subtitles"):
        guide.plan("How do I start?", video=scene)
