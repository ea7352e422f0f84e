import json
import os

import pytest

import appliances
from locans import InputError, Pipeline
from locans.evaluation import predictions
from nextqa_folder import NEXTQA, write_nextqa
from stand_in import locans, write_red


@pytest.fixture
def charades(tmp_path):
    write_red(tmp_path / "data" / "A.mp4", 2, 6)
    write_red(tmp_path / "data" / "B.mp4", 0, 4)
    (tmp_path / "data" / "charades_sta_test.txt").write_text("A 2 6##a red screen\nB 0 10##all of it\n")
    return ["evaluate", tmp_path / "data", "--out", tmp_path / "run"]


def values(table):
    return {name: estimate["value"] for name, estimate in table.items()}


def test_it_reports_saves_and_resumes(pipeline, tmp_path, monkeypatch):
    folder, out, asked = write_nextqa(tmp_path / "data"), tmp_path / "run", []
    (folder / "nextqa" / "val.csv").write_text(NEXTQA + "999,1,1,1,who is missing,0,0,DO,a,b,c,d,e\n")
    ask, command = Pipeline.ask, ["evaluate", folder, "--out", out, "--no-transcribe"]
    monkeypatch.setattr(Pipeline, "load", lambda *arguments, lazy: pipeline)
    monkeypatch.setattr(Pipeline, "ask", lambda *arguments: asked.append(arguments[2]) or ask(*arguments))

    locans(*command, "--limit", 2)
    with (out / "predictions.jsonl").open("a") as file:
        file.write('{"id": "101_2", "ans')  # as a kill leaves it
    report = locans(*command, "--json")
    assert len(asked) == len(set(asked)) == 3
    assert values(report["accuracy"])["All"] == pytest.approx(200 / 3)
    assert report["grounding"]["predicted"]["Acc@GQA"]["value"] == 50
    assert report["skipped"] == {"999_0": "The folder has no video 999."}
    assert "66.7" in locans(*command) and len(asked) == 3


def test_described_spans_get_recall_beside_the_baselines_and_no_answer(finder, charades, tmp_path):
    report = locans(*charades, "--json")
    predicted = values(report["grounding"]["predicted"])
    assert [predicted[name] for name in ("mIoU", "IoU@0.3", "IoU@0.5", "IoU@0.7")] == [70, 100, 50, 50]
    assert report["grounding"]["middle fifth"]["mIoU"]["value"] == pytest.approx(35)
    assert not report["accuracy"] and "Acc@GQA" not in predicted
    assert '"answer": ""' in (tmp_path / "run" / "predictions.jsonl").read_text()
    assert "R@1 IoU@0.7" in locans(*charades)


def test_open_answers_are_right_when_they_hold_the_right_words(finder, tmp_path):
    write_red(tmp_path / "v_a.mp4", 2, 6)
    rows = [
        {"video_name": "a", "question_id": f"v_a_{kind}", "question": "what", "answer": answer, "type": kind}
        for kind, answer in ((4, "red"), (5, "a ball"))
    ]
    for part in "qa":
        (tmp_path / f"test_{part}.json").write_text(json.dumps(rows))
    report = locans("evaluate", tmp_path, "--out", tmp_path / "run", "--json")
    assert values(report["accuracy"]) == {"colour": 100, "object": 0, "All": 50}
    assert values(report["word_f1"])["colour"] == 50  # "It is red." against "red"


def test_a_changed_video_is_asked_again_and_a_touched_one_is_not(finder, charades, tmp_path):
    locans(*charades)
    before = (video := tmp_path / "data" / "A.mp4").stat()
    (tmp_path / "data" / "B.mp4").touch()
    os.utime(write_red(video, 6, 10), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert locans(*charades, "--json")["grounding"]["predicted"]["mIoU"]["value"] == 20
    assert finder.asked == ["a red screen", "all of it", "a red screen"]


def test_new_subtitles_count_as_a_changed_video(finder, charades, tmp_path):
    locans(*charades)
    (tmp_path / "data" / "B.en.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nHello\n")
    locans(*charades)
    assert finder.asked[2:] == ["all of it"]


def test_a_video_that_broke_since_is_left_out(finder, charades, tmp_path):
    locans(*charades)
    (tmp_path / "data" / "A.mp4").write_text("no video")
    assert list(locans(*charades, "--json")["skipped"]) == ["A_0"]


def test_runs_are_never_mixed(finder, charades, tmp_path):
    with predictions.locked(tmp_path / "run"), pytest.raises(InputError, match="Another run is writing"):
        locans(*charades)
    locans(*charades, "--limit", 1)
    with pytest.raises(InputError, match="another frames"):
        locans(*charades, "--frames", 5)
    assert len(finder.asked) == 1


@pytest.mark.parametrize(
    ("name", "content"), [("run.json", '{"format": 1}'), ("run.json", "[1"), ("predictions.jsonl", "{}")]
)
def test_other_peoples_files_are_left_alone(finder, charades, tmp_path, name, content):
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / name).write_text(content)
    with pytest.raises(InputError, match="not a run's folder"):
        locans(*charades)
    assert {path.name: path.read_text() for path in (tmp_path / "run").iterdir()} == {name: content}


@pytest.mark.parametrize(
    ("option", "message"), [("--device", "no device"), ("--precision", "precision must")]
)
@pytest.mark.model
def test_assistq_takes_the_device_and_the_precision(tmp_path_factory, tmp_path, option, message):
    folder = appliances.dataset(tmp_path_factory)
    with pytest.raises(InputError, match=message):
        locans("evaluate", folder, "--out", tmp_path, "--checkpoint", "aqtc-generated", option, "other")
