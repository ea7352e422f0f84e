"""The readers of ActivityNet-QA and AGQA, and the answer vocabulary."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from locans.datasets.activitynet import read_activitynet
from locans.datasets.agqa import read_agqa
from locans.datasets.records import Record
from locans.datasets.vocabulary import answer_key, commonest_answers
from locans.errors import InputError

QUESTIONS = [{"video_name": "_a", "question": f"question {i}", "question_id": f"v__a_{i}"} for i in (1, 2)]
ANSWERS = [
    {"answer": 2, "type": 7, "question_id": "v__a_2"},
    {"answer": "no", "type": 3, "question_id": "v__a_1"},
]
KEYS = st.sampled_from(["question", "answer", "video_id", "video_name", "question_id", "type"])
JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=2),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner),
    max_leaves=8,
)


def write(folder, questions, answers):
    (folder / "train_q.json").write_text(json.dumps(questions))
    (folder / "train_a.json").write_text(json.dumps(answers))


def test_activitynet_pairs_answers_by_id_and_finds_the_video(tmp_path):
    write(tmp_path, QUESTIONS, ANSWERS)
    (video := tmp_path / "v__a.mkv").touch()
    assert read_activitynet(tmp_path, "train") == [
        Record("v__a", "1", "question 1", "no", kind="yes/no", video=video),
        Record("v__a", "2", "question 2", "2", kind="number", video=video),
    ]
    write(tmp_path, QUESTIONS, ANSWERS[:1])
    with pytest.raises(InputError, match="v__a_1 is in only one"):
        read_activitynet(tmp_path, "train")


def test_numbers_and_spaces_as_a_table_exports_them(tmp_path):
    question = {**QUESTIONS[1], "question": "question\xa02 "}
    write(tmp_path, [question], [{**ANSWERS[0], "answer": 2.0, "type": 7.0}])
    assert read_activitynet(tmp_path, "train") == [Record("v__a", "2", "question 2", "2", kind="number")]


def test_the_papers_vocabulary_leaves_out_4883_pairs(shared):
    records = read_activitynet(shared / "activitynet-qa", "train")
    known = set(commonest_answers(records, 1000))
    assert (len(records), sum(answer_key(record.answer) not in known for record in records)) == (32000, 4883)


def test_the_vocabulary_ignores_case_and_the_order_of_rows():
    records = [Record("v", "1", "?", answer) for answer in ("red", "Dog", "cat", "dog ")]
    assert commonest_answers(records, 2) == commonest_answers(records[::-1], 2) == ["dog", "cat"]


def test_agqa(tmp_path):
    entry = {
        "question": "Did they sit?",
        "answer": "yes",
        "video_id": "46GP8",
        "ans_type": "binary",
        "steps": 2,
    }
    (tmp_path / "test_balanced.txt").write_text(json.dumps({"46GP8-1": entry}), "utf-8-sig")
    assert read_agqa(tmp_path, "test") == [Record("46GP8", "46GP8-1", "Did they sit?", "yes", kind="binary")]
    (tmp_path / "test_balanced.txt").write_text(json.dumps({"46GP8-1": entry | {"answer": None}}))
    with pytest.raises(InputError, match=r"46GP8-1 .* no usable answer"):
        read_agqa(tmp_path, "test")


@pytest.mark.parametrize("read", [read_activitynet, read_agqa])
@given(content=JSON)
def test_any_json_gives_whole_records_or_a_refusal(tmp_path_factory, read, content):
    (folder := tmp_path_factory.getbasetemp() / "any-json").mkdir(exist_ok=True)
    write(folder, content, content)
    (folder / "train_balanced.txt").write_text(json.dumps(content))
    try:
        records = read(folder, "train")
    except InputError:
        return
    assert all(record.video_id and record.question and record.answer for record in records)
