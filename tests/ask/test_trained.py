import json
import shutil
from dataclasses import replace

import pytest
import torch

from locans import InputError, Pipeline
from locans.ask.network.model import LocAns
from locans.models.checkpoint import Checkpoint
from scenes import scene_frame, write_video
from toy_qa import in_this_process, write_glove

pytestmark = pytest.mark.model

SHIPPED = "locans-msrvtt"


@pytest.fixture(scope="module")
def trained():
    return Pipeline.load(checkpoint=SHIPPED)


@pytest.fixture(scope="module")
def video(trained, scene):
    return trained.open(scene)


def test_the_shipped_checkpoint_finds_the_red_fifth(trained, video):
    result = trained.ask(video, "A plain red screen")
    assert (result.engine, result.span) == (SHIPPED, pytest.approx((12, 16)))
    assert result.answer in trained.engine.vocabulary
    assert result.reply.frames == (12.5, 13.5, 14.5, 15.5)
    assert sum(proposal["score"] for proposal in result.to_dict()["proposals"]) == pytest.approx(1, abs=1e-4)
    assert "MSR-VTT" in trained.engine.trained_on


def test_options_outside_the_vocabulary_are_answered_from_the_span(trained, video):
    options = ["A) a blue screen", "B) a red screen"]
    answers = [trained.answer_from(video, span, "What is shown?", options) for span in ((0, 8), (12, 16))]
    assert [answer.text for answer in answers] == options
    backwards = trained.answer_from(video, (0, 8), "What is shown?", options[::-1])
    assert backwards.probabilities[::-1] == pytest.approx(answers[0].probabilities, abs=1e-4)


def test_the_similarity_scorer_takes_any_proposal_set(trained, video):
    result = trained.ask(video, "A plain red screen", scales=(1, 2, 3, 5, 10))
    assert len(result.to_dict()["proposals"]) == 21 and 12 <= result.span.start < result.span.end <= 16.01


@pytest.mark.parametrize("times", [[0], [0, 3600]])
def test_a_video_of_one_frame_or_an_hour_gets_a_span_inside_it(trained, tmp_path, times):
    video = trained.open(write_video(tmp_path / "video.mp4", times=times))
    result = trained.ask(video, "What is shown?")
    assert 0 <= result.span.start < result.span.end <= video.duration and result.answer


def test_a_network_without_answers_gives_the_span(trained, video):
    network = (
        LocAns(replace(trained.engine.network.design, answers="none"), 768, 768, 0)
        .eval()
        .requires_grad_(False)
    )
    locating = Pipeline(replace(trained.engine, network=network, vocabulary=[]))
    result = locating.ask(video, "A plain red screen")
    assert (result.kind, result.answer) == ("find", "0:12.0–0:16.0")
    with pytest.raises(InputError, match="only to locate"):
        locating.ask(video, "Which?", ["red", "blue"])


def test_the_papers_form_says_what_it_cannot_do(trained, video):
    design = replace(trained.engine.network.design, scorer="eq6", answers="vocabulary")
    network = LocAns(design, 768, 768, 3).eval().requires_grad_(False)
    network.predictor.fusion.scores.bias.copy_(torch.tensor([0, 50, 20]))
    paper = Pipeline(replace(trained.engine, network=network, vocabulary=["cat", "dog", "ice cream"]))
    assert paper.ask(video, "What is shown?").answer == "dog"
    assert paper.ask(video, "What is shown?", ["the cat", "Ice cream", "a tree"]).answer == "Ice cream"
    with pytest.raises(InputError, match="knows no word"):
        paper.ask(video, "What is shown?", ["tree", "house"])
    with pytest.raises(InputError, match="only the proposals that it was trained with"):
        paper.ask(video, "What is shown?", scales=(7, 8))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"video": None}, "made elsewhere"),
        ({"video": {}}, "missing or wrong field"),
        ({"text_width": 5}, "do not fit"),
    ],
)
def test_a_checkpoint_that_cannot_watch_a_video_is_refused(tmp_path, change, cause):
    shipped = Checkpoint.find(SHIPPED, "locans")
    folder = shutil.copytree(shipped.folder, tmp_path / "copy")
    config = shipped.config | {"features": shipped.config["features"] | change}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match=cause):
        Pipeline.load(checkpoint=folder)


def test_videos_to_features_to_a_checkpoint_that_answers_about_a_new_video(tmp_path):
    def write(name, colour, seconds):
        frame = scene_frame(12 if colour == "red" else 0, (64, 36))
        return write_video(tmp_path / name, lambda time: frame, seconds=seconds, fps=2)

    rows = ["video,question,answer,qid,a0,a1"]
    for number, colour in enumerate(["red", "blue"] * 3):
        write(f"{number}.mp4", colour, 1)
        rows.append(f"{number},what colour is the car,{colour},0,blue,red")
    for split, kept in (("train", rows[1:5]), ("val", rows[5:])):
        (tmp_path / f"{split}.csv").write_text("\n".join(rows[:1] + kept))
    features, run = tmp_path / "features", tmp_path / "run"
    in_this_process(
        "features", tmp_path, "--out", features, "--backbone", "timm/resnet50.a1_in1k", "--frames", 1
    )
    settings = ["--width", 32, "--self-layers", 0, "--dropout", 0, "--learning-rate", 0.01, "--epochs", 9]
    text = ["--text", write_glove(tmp_path / "glove.txt"), "--variant", "no-ql"]
    in_this_process("train", "locans", tmp_path, "--features", features, "--out", run, *text, *settings)

    pipeline = Pipeline.load(checkpoint=run)
    for colour in ("red", "blue"):
        video = pipeline.open(write(f"new-{colour}.mp4", colour, 3))
        assert pipeline.ask(video, "What colour is the car?", ["red", "blue"]).answer == colour
    with pytest.raises(InputError, match="give it two or more options"):
        pipeline.ask(video, "What colour is the car?")
