from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from locans.datasets.msrvtt import SPLITS, Joined, at_most, read_captions, read_msrvtt
from locans.errors import InputError

CAPTIONS = "key,video_id,sentence\n" + "".join(f"k,video{i},clip {i}\n" for i in range(20))
QA = "video_id,question,answer,qid,type\n" + "".join(f"{i % 20},who is {i},man,{i},3\n" for i in range(60))
DURATIONS = {name: 10.0 + 3 * i for i, name in enumerate("abcdefg")}


def write(folder, qa=QA):
    folder.mkdir(exist_ok=True)
    (folder / "captions.csv").write_text(CAPTIONS)
    (folder / "qa.csv").write_bytes(qa.encode())
    return folder


def test_no_clip_is_in_two_splits(tmp_path):
    clips = [{record.video_id for record in read_msrvtt(write(tmp_path), split)} for split in SPLITS]
    assert ([len(part) for part in clips], len(set.union(*clips))) == ([13, 3, 4], 20)
    assert {record.video_id for record in read_captions(tmp_path, "test")} == clips[2]


def test_a_spreadsheets_copy_reads_alike(tmp_path):
    clean = read_msrvtt(write(tmp_path), "train")
    saved = "\ufeff" + QA.replace("video_id", "Video ID").replace(",who", ".0,who").replace(",", ";").replace(
        "\n", "\r\n;;;;\r\n"
    )
    assert read_msrvtt(write(tmp_path, saved), "train") == clean
    assert at_most(clean, 2) == at_most(clean[::-1], 2) and len(at_most(clean, 2)) == 26
    with pytest.raises(InputError, match="line 62"):
        read_msrvtt(write(tmp_path, QA + "3,who, or what,man,99,3\n"), "train")


@given(st.text('01,;"\n a', max_size=30))
def test_any_rows_give_whole_records_or_a_refusal(tmp_path_factory, rows):
    try:
        records = read_msrvtt(write(tmp_path_factory.getbasetemp() / "any-rows", QA + rows), "train")
    except InputError:
        return
    assert len(records) >= 39 and all(record.question and record.answer for record in records)


@given(st.text(), st.floats(0.001, 0.999))
def test_the_boundary_is_where_the_clip_is_shown(seed, fraction):
    joined = Joined.around("c", 5, list(DURATIONS), DURATIONS, seed)
    boundary = joined.boundary("c")
    assert (len(set(joined.clips)), boundary.length) == (5, DURATIONS["c"])
    assert joined.shown_at(boundary.start + fraction * boundary.length) == ("c", pytest.approx(fraction))


def test_the_clips_place_gives_nothing_away():
    joins = [Joined.around("c", 5, list(DURATIONS), DURATIONS, str(seed)) for seed in range(1000)]
    places = Counter(joined.clips.index("c") for joined in joins)
    assert all(160 < places[place] < 240 for place in range(5))
