import json

import pytest

from locans.datasets.reading import read_dataset
from locans.datasets.records import Record
from locans.errors import InputError
from locans.spans import Span
from nextqa_folder import NEXTQA

CAPTIONS = {"v_a": {"duration": 9, "timestamps": [[0, 4.5], [8, 3]], "sentences": ["A dog.", " It runs."]}}
CHARADES = "AB12C 2.5 7.0##a person opens a door.\r\n\r\nAB12C 0.0 1.5##person sits #1.\r\n"
QUERY = {"qid": 7, "query": "A man cooks.", "duration": 150, "vid": "x-y_60.0_210.0"}
OPEN = "video,frame_count,width,height,question,answer,qid,type\n101,9,64,48,where are they,a park,0,DL\n"


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return folder


def test_activitynet_captions(tmp_path):
    write(tmp_path, {"train.json": {}, "val_1.json": CAPTIONS, "val_ids.json": ["v_a"], "videos/a.mkv": "x"})
    video = tmp_path / "videos" / "a.mkv"
    assert read_dataset(tmp_path) == [
        Record(
            "v_a", "0", "A dog.", "", boundaries=(Span(0, 4.5),), video=video, locate_only=True, duration=9
        ),
        Record(
            "v_a", "1", "It runs.", "", boundaries=(Span(3, 8),), video=video, locate_only=True, duration=9
        ),
    ]


def test_charades_sta(tmp_path):
    write(tmp_path, {"Charades_sta_test.txt": CHARADES, "Charades_v1_test.csv": "id", "v1/AB12C.mp4": "x"})
    first, second = read_dataset(tmp_path)
    assert (first.id, first.question, first.boundaries) == ("AB12C_0", "a person opens a door.", ((2.5, 7),))
    assert (second.id, second.question, second.video.name) == ("AB12C_1", "person sits #1.", "AB12C.mp4")


def test_qvhighlights_with_several_windows_or_none(tmp_path):
    val = QUERY | {"relevant_windows": [[0, 16], [30, 40]]}
    files = {"highlight_val_release.jsonl": val, "highlight_test_release.jsonl": QUERY}
    write(tmp_path, files | {"x-y_60.0_210.0.mp4": "x"})
    (record,) = read_dataset(tmp_path)
    assert (record.boundaries, record.video.name) == (((0, 16), (30, 40)), "x-y_60.0_210.0.mp4")
    assert read_dataset(tmp_path, "test")[0].boundaries == ()


def test_open_questions_alone_and_beside_multiple_choice(tmp_path):
    write(tmp_path, {"oe/test.csv": OPEN, "oe/add_reference_answer_test.json": {"101": {"0": "outdoors"}}})
    expected = Record("101", "0", "where are they", "a park", kind="DL", other_answers=("outdoors",))
    assert read_dataset(tmp_path) == [expected]
    write(tmp_path, {"qa/test.csv": NEXTQA})
    assert [record.id for record in read_dataset(tmp_path)] == ["101_open-0", "101_0", "101_1", "101_2"]


def test_two_data_sets_in_one_folder_must_be_told_apart(tmp_path):
    write(tmp_path, {"val.csv": NEXTQA, "val.json": ["something else"]})
    assert len(read_dataset(tmp_path)) == 3
    write(tmp_path, {"val.json": CAPTIONS})
    with pytest.raises(InputError, match=r"Give val\.csv or val\.json"):
        read_dataset(tmp_path)
    assert len(read_dataset(tmp_path, "val.json")) == 2


@pytest.mark.parametrize(
    ("files", "split", "message"),
    [
        ({"notes.txt": "x"}, None, "no annotations"),
        ({"val_1.json": CAPTIONS}, "test", "It has val_1"),
        ({"val.json": {"v": {"timestamps": [[0, 1]], "sentences": ["a", "b"]}}}, None, "2 sentences and 1"),
        ({"val.json": {"v": {"timestamps": ["12"], "sentences": ["a"]}}}, None, "a start and an end"),
        ({"charades_sta_test.txt": "A 1 2##a\nA 1##b"}, None, "line 2"),
        ({"charades_sta_test.txt": "A 1 nan##a"}, None, "a start and an end"),
        ({"highlight_val_release.jsonl": '{"qid": 1'}, None, "line 1, is not valid JSON"),
        ({"val.csv": OPEN.replace("a park", "3")}, None, "needs option columns"),
    ],
)
def test_errors_name_the_cause(tmp_path, files, split, message):
    with pytest.raises(InputError, match=message):
        read_dataset(write(tmp_path, files), split)


@pytest.mark.parametrize(
    ("name", "split", "count"),
    [("activitynet-captions", None, 235), ("cctv", None, 18), ("nextqa", None, 91), ("nextqa", "train", 45)],
)
def test_published_files(shared, name, split, count):
    records = read_dataset(shared / name, split)
    assert len(records) == count
    assert all(record.video for record in records)
