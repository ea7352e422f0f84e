"""Each kind of question, with the real models, on videos whose truth is known."""

import json

import av
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from locans import InputError, Result, Span
from locans.ask import pipeline as module
from locans.ask.evidence.things import label_for
from locans.media.script import Line
from locans.media.speech.subtitles import to_srt
from locans.media.video import VideoFile
from locans.resources import shipped
from locans.spans import iou
from scenes import write_video

ANIMALS = shipped("assets") / "ask" / "animals.mp4"
NARRATED = shipped("assets") / "guide" / "washer.mp4"
SLIDES = ["Garden club\nSpring meeting", "Seed prices\nTomato: 3 euros\nPumpkin: 7 euros", "Gate code\n4821"]
SPEECH = {
    (1, 4): "Welcome, and thank you for coming.",
    (5, 8): "The greenhouse was closed because a storm broke its roof.",
    (9, 12): "Repairs will cost 950 euros.",
    (13, 16): "Luckily nobody was injured.",
    (18, 22): "Our next outing is on Saturday.",
}


def slide(text):
    picture = Image.new("RGB", (640, 360), "white")
    ImageDraw.Draw(picture).text((50, 60), text, "black", ImageFont.load_default(44), spacing=24)
    return np.asarray(picture)


def stills(*times):
    return list(VideoFile.open(ANIMALS).frames(times, (320, 180)))


@pytest.fixture(scope="module")
def talk(pipeline, tmp_path_factory):
    """Three slides of 8 s each, with a subtitle file beside them."""
    path, slides = tmp_path_factory.mktemp("talk") / "talk.mp4", [slide(text) for text in SLIDES]
    path.with_suffix(".srt").write_text(to_srt(Line(text, Span(*span)) for span, text in SPEECH.items()))
    return pipeline.open(write_video(path, lambda t: slides[int(t // 8)], seconds=24, fps=2))


@pytest.fixture(scope="module")
def visits(pipeline, tmp_path_factory):
    """A rabbit for 36 s, but for a dog from 4 to 8 s, from 16 to 20 s and from 28 to 32 s."""
    rabbit, dog = stills(5, 15)
    path = tmp_path_factory.mktemp("visits") / "visits.mp4"
    return pipeline.open(write_video(path, lambda t: dog if 4 <= t % 12 < 8 else rabbit, seconds=36, fps=4))


def test_a_bare_phrase_finds_every_place(pipeline, visits):
    result = pipeline.ask(visits, "white dog")
    assert (result.kind, result.found, result.sure) == ("find", True, True)
    assert np.array(result.matches) == pytest.approx(np.array([(4, 8), (16, 20), (28, 32)]), abs=0.3)
    assert pipeline.ask(visits, "When does the dog last appear?").span == pytest.approx((28, 32), abs=0.3)
    assert pipeline.ask(visits, "when is there no dog").matches[0] == pytest.approx((0, 4), abs=0.3)


def test_how_often_and_how_long_come_from_the_matches(pipeline, visits):
    assert pipeline.ask(visits, "How many times does the dog appear?").answer.startswith("3")
    assert "12 seconds" in pipeline.ask(visits, "How long is the dog on screen?").answer


def test_what_is_not_there_is_not_claimed(pipeline, visits):
    result = pipeline.ask(visits, "black cat")
    assert (result.found, result.matches) == (False, ())
    assert pipeline.ask(visits, "Is there a horse?").answer == "No."
    assert pipeline.ask(visits, "Is there a dog?").answer == "Yes."


def test_things_in_view_are_counted(pipeline):
    result = pipeline.ask(pipeline.open(ANIMALS.with_name("home.mp4")), "How many dogs are on the grass?")
    assert (result.kind, result.answer) == ("count", "2.")


@pytest.mark.parametrize(
    ("subject", "label"),
    [
        ("red buses", "bus"),
        ("orange umbrella", "umbrella"),
        ("men sitting on a bench", "person"),
        ("dog on a sofa", "dog"),
        ("yellow flag", None),
        ("cooking rice", None),
    ],
)
def test_the_detector_looks_for_the_thing_and_not_for_what_goes_with_it(pipeline, subject, label):
    assert label_for(subject, pipeline.models, pipeline.cache) == label


def test_a_count_is_never_answered_by_words_without_a_number(pipeline, talk):
    result = pipeline.ask(talk, "How many people are in the garden club picture?")
    assert "Garden club" not in result.answer and "Welcome" not in result.answer


def test_what_was_said_is_quoted_with_its_time(pipeline, talk):
    result = pipeline.ask(talk, "How much will the repairs cost?")
    assert "950" in result.answer and result.sure
    assert result.evidence == (("speech", SPEECH[9, 12], (9, 12)),) and result.span == (9, 12)
    data = json.loads(json.dumps(result.to_dict()))
    assert Result.from_dict(data).to_dict() == data
    assert pipeline.ask(talk, "when do they mention the storm").span == (5, 8)
    assert not pipeline.ask(talk, "when do they talk about parking").found


def test_a_line_that_denies_the_thing_answers_no(pipeline, talk):
    result = pipeline.ask(talk, "Was anyone injured?")
    assert (result.answer, result.evidence[0].span) == ("No.", (13, 16))


def test_what_is_written_is_read(pipeline, talk):
    result = pipeline.ask(talk, "What is the gate code?")
    assert "4821" in result.answer and result.evidence[0].source == "screen"
    assert iou(result.span, [Span(16, 24)]) > 0.8


def test_a_summary_has_a_chapter_for_each_slide(pipeline, talk):
    chapters = pipeline.ask(talk, "Summarise the talk").reply.chapters
    assert [chapter.span.start for chapter in chapters] == pytest.approx([0, 8, 16], abs=1.5)
    assert all(chapter.text in SPEECH.values() for chapter in chapters)


def test_follow_ups_are_read_with_the_previous_question(pipeline, talk, visits):
    why = pipeline.ask(talk, "Why was the greenhouse closed?")
    then = pipeline.ask(talk, "and then?", after=why)
    assert (then.answer, then.reply.follows) == (SPEECH[9, 12], why.query.question)
    tomato = pipeline.ask(talk, "What is the price of a tomato?")
    assert "7 euros" in pipeline.ask(talk, "what about pumpkin?", after=tomato).answer

    dog = pipeline.ask(visits, "white dog")
    animal = pipeline.ask(visits, "what animal is it?", after=dog)
    assert animal.span == dog.span and "dog" in animal.answer.lower()
    later = pipeline.ask(visits, "what colour is the grass after that?", after=dog)
    assert later.span.start == dog.span.end and "green" in later.answer.lower()
    assert not pipeline.ask(visits, "cartoon rabbit", after=dog).reply.follows
    with pytest.raises(InputError, match="same video"):
        pipeline.ask(talk, "and then?", after=dog)


def test_a_slide_that_writes_no_frames_is_located_for_as_long_as_it_is_shown(pipeline, tmp_path):
    rabbit, parrot, dog = stills(5, 10, 15)
    with av.open(str(path := tmp_path / "slides.mp4"), "w") as out:
        stream = out.add_stream("libx264", 1, {"bf": "0"}, width=320, height=180)
        for second, picture in {0: rabbit, 60: dog, 100: parrot, 119: parrot}.items():
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            frame.pts = second
            out.mux(stream.encode(frame))
        out.mux(stream.encode())
    assert pipeline.ask(pipeline.open(path), "When does the dog appear?").span == pytest.approx((60, 100))


def test_speech_that_was_not_listened_to_is_reported(pipeline):
    deaf = pipeline.open(NARRATED, transcribe=False)
    assert not deaf.lines and "not heard" in pipeline.locate(deaf, "a washing machine").notes[0]


def test_a_fact_that_nobody_says_is_not_made_up(pipeline, visits):
    result = pipeline.ask(visits, "How much does she say the ticket costs?")
    assert not result.found and not any(map(str.isdigit, result.answer))


def test_in_a_long_video_only_a_question_about_speech_waits_for_it(pipeline, monkeypatch):
    monkeypatch.setattr(module, "LISTENED_AT_ONCE", 10)
    with monkeypatch.context() as patch:
        patch.setattr(pipeline.models.transcriber, "hear", pytest.fail)
        video = pipeline.open(NARRATED)
        assert "not searched" in pipeline.locate(video, "a washing machine").notes[0]
    assert pipeline.ask(video, "when does she mention the delay").evidence[0].source == "speech"
