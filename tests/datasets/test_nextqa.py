import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from locans import InputError
from locans.datasets.nextqa import OFFICIAL_COLUMNS, read_nextqa
from nextqa_folder import NEXTQA, write_nextqa


@pytest.fixture
def folder(tmp_path):
    return write_nextqa(tmp_path)


def test_both_layouts_merge_into_one_list(folder):
    records = read_nextqa(folder)
    assert [(r.id, r.answer, r.kind) for r in records] == [
        ("101_0", "a dog", "DO"),
        ("101_1", "a rabbit", "DO"),
        ("101_2", "a fish", "TP"),
    ]
    assert [r.boundaries for r in records] == [((13, 17),), ((-0.5, 2), (18, 20.4)), ()]
    assert {r.video.name for r in records} == {"animals.mp4"}


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + NEXTQA.replace("\n", "\r\n"),
        NEXTQA.replace(",", ";"),
        NEXTQA.replace("question,answer,qid", "Question, Answer ,QID"),
        "Validation set\n\n" + NEXTQA.replace("\n", "\n\n"),
        NEXTQA.partition("\n")[2],
        NEXTQA.replace(",0,0,", ",0.0,0.0,").replace("DO", "do"),
    ],
)
def test_a_table_as_people_save_it(folder, text):
    clean = read_nextqa(folder)
    (folder / "nextqa" / "val.csv").write_bytes(text.encode())
    assert read_nextqa(folder) == clean


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (",4,2,", ",5,2,", "line 4, has the answer '5'"),
        ("has a beak", "has a beak, or bill", "line 4, has 14 cells"),
        (",qid,", ",number,", "column named qid"),
        ("cartoon,2", "cartoon,1", "different question"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(folder, old, new, cause):
    (folder / "nextqa" / "val.csv").write_text(NEXTQA.replace(old, new))
    with pytest.raises(InputError, match=cause):
        read_nextqa(folder)


words = st.text('ab,;"', min_size=1, max_size=9).map(lambda text: f"x{text}x")


@given(words, st.lists(words, min_size=5, max_size=5), st.integers(0, 4), st.booleans())
def test_any_question_reads_back(tmp_path_factory, question, options, right, as_text):
    (folder := tmp_path_factory.getbasetemp() / "any").mkdir(exist_ok=True)
    with (folder / "test.csv").open("w", newline="") as file:
        row = [7, 1, 1, 1, question, options[right] if as_text else right, 3, "CW", *options]
        csv.writer(file).writerows([OFFICIAL_COLUMNS, row])
    (record,) = read_nextqa(folder)
    assert (record.question, record.options, record.answer) == (question, tuple(options), options[right])


def test_the_benchmark_sample(shared):
    records = read_nextqa(shared / "nextqa")
    assert (len(records), sum(bool(r.boundaries) for r in records)) == (91, 56)
