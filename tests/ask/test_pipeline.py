"""The real models, on scenes whose truth is known."""

import json
from concurrent.futures import ThreadPoolExecutor

import av
import pytest

from awkward import WRITERS
from locans import LocansError, Pipeline, Result, Settings
from locans.datasets.examples import read_examples
from locans.media.cache import Cache
from locans.media.video import VideoFile
from locans.resources import shipped
from locans.spans import TABLE_VI
from scenes import RED_SPAN, scene_frame, write_video

ANIMALS = shipped("assets") / "ask" / "animals.mp4"
DOG_SPAN = (13, 17)
OPTIONS = ["lying on the floor", "swimming in a lake", "catching a ball"]


@pytest.fixture(scope="module")
def animals(pipeline):
    return pipeline.open(ANIMALS)


def test_a_free_answer_comes_from_the_located_frames_alone(pipeline, animals):
    steps = list(pipeline.stream(animals, "What colour is the dog?"))
    result = steps[-1]
    assert steps[0].answer == "" and steps[0].span == result.span == pytest.approx(DOG_SPAN, abs=0.3)
    assert "white" in result.answer.lower() and len(result.answer) < 60
    assert len(result.reply.frames) >= 3 and all(map(result.span.holds, result.reply.frames))
    assert (
        "cartoon"
        in pipeline.answer_from(
            animals, (3, 8), "Is this a cartoon or a photo?", ["a photo", "a cartoon"]
        ).text
    )


def test_the_order_and_lettering_of_options_change_nothing(pipeline, animals):
    plain = pipeline.ask(animals, "What is the dog doing?", OPTIONS)
    lettered = pipeline.ask(
        animals, "What is the dog doing?", [f"{a}) {b}" for a, b in zip("ABC", OPTIONS[::-1], strict=True)]
    )
    assert (plain.answer, lettered.answer) == ("lying on the floor", "C) lying on the floor")
    assert plain.reply.probabilities == pytest.approx(lettered.reply.probabilities[::-1])
    assert sum(plain.reply.probabilities) == pytest.approx(1)


def test_the_whole_video_wins_a_question_about_all_of_it(pipeline, animals):
    result = pipeline.ask(animals, "What is this video about?")
    assert result.kind == "summary" and len(result.reply.chapters) >= 4
    assert any(chapter.span.holds(15) and "dog" in chapter.text for chapter in result.reply.chapters)
    assert (result.span, result.location.levels[0].winner.label) == ((0, 20), "[1/2 (1/1)]")


@pytest.mark.parametrize("example", read_examples(), ids=lambda example: example.question)
def test_every_example_finds_its_reference_boundary(pipeline, example):
    result = pipeline.ask(pipeline.open(example.video), example.question, example.options)
    result = result.against(example.boundaries, example.answer)
    assert result.found == bool(example.boundaries)
    assert not result.found or result.iou > 0.8
    assert result.answer and result.correct is not False


@pytest.mark.parametrize("name", WRITERS)
def test_every_ordinary_file_gives_the_same_span(pipeline, awkward, name):
    result = pipeline.ask(pipeline.open(awkward / name), "When is the screen red?")
    assert result.span == pytest.approx(RED_SPAN, abs=0.5)


def test_a_one_frame_video(pipeline, tmp_path):
    video = pipeline.open(write_video(tmp_path / "a.mp4", lambda t: scene_frame(13), seconds=0.1))
    assert pipeline.ask(video, "What colour is it?", ["blue", "red"]).answer == "red"


def test_a_long_video_is_zoomed_into(pipeline, tmp_path):
    path = write_video(
        tmp_path / "a.mp4", lambda t: scene_frame(13 if 401 <= t < 409 else 0), seconds=600, fps=2
    )
    result = pipeline.ask(pipeline.open(path), "When is the screen red?")
    assert result.span == pytest.approx((401, 409), abs=1)
    assert (len(result.to_dict()["proposals"]), len(result.to_dict()["zoom"])) == (15, 2)


def test_subtitles_locate_and_answer(pipeline, scene, tmp_path):
    cues = {
        1: "Good morning, everyone.",
        6: "The password for the wifi is pineapple.",
        17: "See you next week.",
    }
    with av.open(str(scene)) as source, av.open(str(path := tmp_path / "a.mkv"), "w") as out:
        picture, words = out.add_stream_from_template(source.streams.video[0]), out.add_mux_stream("subrip")
        out.start_encoding()
        for start, text in cues.items():
            packet = av.Packet(text.encode())
            packet.stream, packet.time_base = words, words.time_base
            packet.pts = packet.dts = round(start / words.time_base)
            packet.duration = round(3 / words.time_base)
            out.mux(packet)
        for packet in source.demux():
            if packet.size:
                packet.stream = picture
                out.mux(packet)
    result = pipeline.ask(pipeline.open(path), "What is the wifi password?")
    assert result.found and result.span.holds(7.5) and result.span.length < 8
    assert "pineapple" in result.answer.lower()


def test_transcription_locates_what_is_only_said(pipeline):
    example = json.loads((folder := shipped("assets") / "guide").joinpath("example.json").read_text())
    line = example["narration"][len(example["narration"]) // 2]
    result = next(pipeline.stream(pipeline.open(folder / example["video"]), line["text"]))
    assert result.span.holds(sum(line["span"]) / 2)


def test_a_second_question_decodes_and_embeds_no_frame_again(pipeline, animals, monkeypatch, tmp_path):
    first = pipeline.ask(animals, "When does the dog appear?")
    (renamed := tmp_path / "other name.mp4").write_bytes(ANIMALS.read_bytes())
    monkeypatch.setattr(pipeline.models.locator, "embed_regions", pytest.fail)
    monkeypatch.setattr(
        VideoFile, "frames", lambda self, times, size: iter(()) if not times else pytest.fail()
    )
    assert pipeline.ask(pipeline.open(renamed), "When is the puppy shown?").span == first.span


def test_threads_and_an_empty_cache_give_the_same_result(pipeline, animals, tmp_path):
    fresh = Pipeline(pipeline.engine, cache=Cache(tmp_path))
    with ThreadPoolExecutor(2) as pool:
        results = list(
            pool.map(lambda p: p.ask(p.open(ANIMALS), "What is the dog doing?", OPTIONS), [pipeline, fresh])
        )
    assert results[0].to_dict() == results[1].to_dict()


def test_slips_are_named(pipeline, animals):
    assert "ends at 0:20" in next(pipeline.stream(animals, "What is shown at 1:30?")).notes[0]
    with pytest.raises(LocansError, match="opened first"):
        pipeline.ask(ANIMALS, "What is shown?")


def test_a_result_survives_json(pipeline, animals):
    result = pipeline.ask(animals, "When does the parrot appear?", scales=TABLE_VI[3]).against([(8, 13)])
    data = json.loads(json.dumps(result.to_dict()))
    assert len(data["proposals"]) == 21 and data["iou"] > 0.9 and len(data["runners_up"]) == 1
    assert Result.from_dict(data).to_dict() == data


@pytest.mark.parametrize("question", ["狗是什么颜色的？", "Какого цвета собака?"])
def test_another_script_is_located_and_answered_in_english_with_a_note(pipeline, animals, question):
    result = pipeline.ask(animals, question)
    assert "white" in result.answer
    assert result.span == pytest.approx(DOG_SPAN, abs=0.3) and "English" in result.notes[0]


def test_running_out_of_gpu_memory_is_one_sentence_and_not_the_end(pipeline, animals, monkeypatch):
    import torch

    def full(*arguments):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")

    with monkeypatch.context() as patch:
        patch.setattr(pipeline.models.answerer.model, "log_likelihoods", full)
        with pytest.raises(LocansError, match="ran out of memory"):
            pipeline.ask(animals, "What is the dog doing?", OPTIONS)
    assert pipeline.ask(animals, "When does the dog appear?").found


def test_a_folder_that_holds_no_model_is_one_sentence(tmp_path):
    with pytest.raises(LocansError, match="cannot be loaded"):
        Pipeline.load(settings=Settings(str(tmp_path), str(tmp_path)))


def test_after_encoding_ahead_an_answer_is_the_same_and_encodes_no_frame(pipeline, tmp_path, monkeypatch):
    path = write_video(tmp_path / "a.mp4", lambda t: scene_frame(13), seconds=0.5)
    expected = pipeline.ask(pipeline.open(path), "What colour is it?")
    ahead = Pipeline(pipeline.engine, cache=Cache(tmp_path))
    ahead.anticipate(video := ahead.open(path))
    monkeypatch.setattr(pipeline.models.answerer.model, "see", pytest.fail)
    assert ahead.ask(video, "What colour is it?") == expected
