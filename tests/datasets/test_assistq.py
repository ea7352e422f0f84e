from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import appliances
from locans.datasets import assistq
from locans.datasets.assistq import ChoiceStep, named_controls, parse_question, plain_text, read_assistq
from locans.errors import InputError

RECORD = {
    "question": "How?",
    "answers": [["Press <button1>", "Press <button2>"]],
    "correct": [2],
    "images": ["a.jpg"],
}
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2),
)


@pytest.fixture
def folder(tmp_path_factory):
    return appliances.dataset(tmp_path_factory)


@pytest.mark.parametrize(
    ("candidate", "controls", "plain"),
    [
        ("Press <button12>.", ["button12"], "Press button."),
        ("Hold <button1> and turn <knob2>", ["button1", "knob2"], "Hold button and turn knob"),
        ("Press <button3 twice", ["button3"], "Press button twice"),
        ("Pull < Lever 2 >", ["lever2"], "Pull lever"),
        ("Wait until it is <40 degrees", [], "Wait until it is <40 degrees"),
    ],
)
def test_candidates_name_their_controls(candidate, controls, plain):
    assert (named_controls(candidate), plain_text(candidate)) == (controls, plain)


@given(st.lists(st.tuples(st.sampled_from(["button", "knob", "lever"]), st.integers(0, 999), st.booleans())))
def test_every_control_is_found_in_order(tags):
    candidate = " then ".join(f"<{kind}{number}{'>' * closed}" for kind, number, closed in tags)
    assert named_controls(candidate) == [f"{kind}{number}" for kind, number, _ in tags]


def test_steps_that_words_cannot_decide():
    assert ChoiceStep(("Press <button1>", "Press <button12>"), "", 0).button_only
    assert not ChoiceStep(("Press <button1>", "Hold <button2>"), "", 0).button_only


@pytest.mark.parametrize("correct", [2, "2", 2.0])
def test_correct_counts_from_one(correct):
    assert parse_question(RECORD | {"correct": [correct]}, "Here").steps[0].correct == 1


@pytest.mark.parametrize("correct", [0, 3, True, 1.5, None])
def test_a_correct_that_is_no_candidate_is_refused(correct):
    with pytest.raises(InputError, match="from 1 to 2"):
        parse_question(RECORD | {"correct": [correct]}, "Here")


@given(st.sampled_from(list(RECORD)), JSON)
def test_any_record_is_read_or_refused(field, value):
    try:
        question = parse_question(RECORD | {field: value}, "Here")
    except InputError as error:
        assert str(error).startswith("Here")
    else:
        assert all(
            step.correct is None or 0 <= step.correct < len(step.candidates) for step in question.steps
        )


def test_a_generated_folder_reads_whole(folder):
    assert assistq.is_assistq(folder) and not assistq.is_assistq(folder / "train")
    assert [len(read_assistq(folder, split)) for split in (None, "train", "val")] == [2, 4, 1]
    sample = read_assistq(folder)[0]
    assert sample.check() == []
    assert len(sample.panel("panel.jpg")[1]) == sample.button_count == len(sample.script) - 1


def test_validation_is_a_quarter_with_the_same_spread_of_buttons():
    counts = [6] * 39 + [15] * 29 + [25] * 12  # the paper's Figure 3
    samples = [SimpleNamespace(name=str(i), button_count=count) for i, count in enumerate(counts)]
    training, validation = assistq.hold_out(samples)
    assert len(training) == 60 and not {s.name for s in training} & {s.name for s in validation}
    assert [sum(s.button_count == count for s in validation) for count in (6, 15, 25)] == [10, 7, 3]


def test_boxes_follow_a_resized_photo_but_not_a_turned_one(folder, tmp_path):
    sample = read_assistq(appliances.copy_of(folder, tmp_path))[0]
    path, before = sample.folder / "images" / "panel.jpg", sample.panel("panel.jpg")[1][0].box
    Image.open(path).reduce(2).save(path)
    assert sample.panel("panel.jpg")[1][0].box == pytest.approx(before.scaled(0.5), abs=1)
    Image.open(path).rotate(90, expand=True).save(path)
    with pytest.raises(InputError, match="when upright"):
        sample.panel("panel.jpg")


def test_missing_parts_are_named(folder, tmp_path):
    copy = appliances.copy_of(folder, tmp_path, lambda record: record["answers"][0].append("Pull <lever9>"))
    sample = read_assistq(copy)[0]
    video = sample.video.rename(sample.folder / "video.MOV")
    assert sample.check() == ["<lever9> on panel.jpg"]
    video.unlink()
    with pytest.raises(InputError, match=rf"{sample.name}.*video\.mp4"):
        sample.check()


def test_annotations_cannot_name_a_file_outside_their_folder(folder, tmp_path):
    assert parse_question(RECORD | {"images": ["../../a.jpg"]}, "Here").steps[0].image == "a.jpg"
    copy = appliances.copy_of(folder, tmp_path)
    Path(copy, "train.json").write_text('{"../test": []}')
    with pytest.raises(InputError, match="not a folder"):
        read_assistq(copy, "train")
