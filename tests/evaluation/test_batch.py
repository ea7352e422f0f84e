import csv
from pathlib import Path

import pytest

from locans import InputError
from stand_in import locans, write_red
from toy_qa import in_two_processes

QUESTIONS = """Video,Question,Options,Boundary,Answer,Notes
clips/a.mp4,Which colour?,red | blue,2-4,red,first
clips/a.mp4,=1+1 is it café?,,,red,@home
missing.mp4,Who?,,,,
clips/a.mp4,,,,,no question
clips/a.mp4,Please refuse,,,,
broken.mp4,Who?,,,,
clips/a.mp4,When?,,12-Mar,,
clips/a.mp4,Past the end?,,50-60,,
clips/a.mp4,Red, or blue?,,,,last
"""


@pytest.fixture
def batch(tmp_path, finder):
    write_red(tmp_path / "clips" / "a.mp4", 2, 6)
    (tmp_path / "broken.mp4").write_text("no video")

    def run(text, *flags):
        (tmp_path / "questions.csv").write_text(text, encoding="utf-8")
        locans("batch", tmp_path / "questions.csv", "--out", tmp_path / "answers.csv", *flags)
        return rows_of(tmp_path / "answers.csv")

    return run


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_each_row_gets_its_answer_or_its_reason(batch, finder):
    first, second, *rest = batch(QUESTIONS)
    wanted = {"answer": "red", "span_start": "2.0", "span_end": "6.0", "iou": "0.5", "correct": "true"}
    assert first | wanted | {"right_answer": "red", "Notes": "first", "line": "2", "error": ""} == first
    assert (second["question"], second["Notes"]) == ("'=1+1 is it café?", "'@home")
    causes = [
        "no video missing",
        "no question",
        "cannot be asked",
        "broken.mp4",
        "12-Mar",
        "outside",
        "more cells",
    ]
    assert all(cause in row["error"] for cause, row in zip(causes, rest, strict=True))
    assert [row["answer"] for row in rest if row["answer"]] == ["It is red."]
    assert finder.loads == 1


def test_a_guess_its_matches_and_its_evidence_are_plain(batch):
    guess, sure = batch(
        "video,question,options\nclips/a.mp4,What does the sign say?,\nclips/a.mp4,Which?,x|y\n"
    )
    assert (guess["best_guess"], sure["best_guess"], guess["confidence"]) == ("true", "false", "0.5")
    assert (guess["matches"], guess["evidence"]) == ("2.0-6.0 s", "screen at 2.0-6.0 s: STOP · now")


def test_only_new_questions_are_asked_again_wherever_the_rows_move(batch, finder):
    batch("video,question\nclips/a.mp4,One?\nclips/a.mp4,Two?\n")
    rows = batch(
        "video,question,right answer\nclips/a.mp4,New?,\nclips/a.mp4,Two?,blue\nclips/a.mp4,One?,red\n"
    )
    assert finder.asked == ["One?", "Two?", "New?"]
    assert [row["correct"] for row in rows] == ["", "false", "true"]


def test_a_table_of_answers_can_be_asked_again(batch, finder, tmp_path):
    rows = batch("video,question,kind\nclips/a.mp4,=1+1?,sum\n")
    assert batch((tmp_path / "answers.csv").read_text()) == rows
    assert finder.asked == ["=1+1?"]


@pytest.mark.parametrize(
    "text",
    [
        "video,question,options,boundary\nclips/a.mp4,Which?,red;blue;a;b;c;d,2-4; 8-9\n",
        "My questions\n\nFile;Question;Choices;Start;End\n"
        'clips\\a.mp4;Which?;"red\nblue, dark\ngreen";2,0;0:04\n',
        "question\tvideo\ta0\ta1\ta2\tspan\nWhich?\tclips/a.mp4\tred\tblue\t\t2 to 4\n",
    ],
)
def test_tables_as_people_make_them(batch, text):
    (row,) = batch(text)
    assert (row["answer"], row["iou"], row["error"]) == ("red", "0.5", "")


def test_a_name_with_an_accent_is_found_however_it_is_stored_and_marks_stand_for_empty_cells(batch, tmp_path):
    write_red(tmp_path / "cafe\N{COMBINING ACUTE ACCENT}.mp4", 1, 2)
    (row,) = batch(
        "video,question,options,boundary\ncaf\N{LATIN SMALL LETTER E WITH ACUTE}.mp4,When?,n/a,-\n"
    )
    assert (row["span_start"], row["error"]) == ("1.0", "")


def test_no_input_is_replaced(batch, tmp_path):
    batch(QUESTIONS)
    for name in ("questions.csv", "clips/a.mp4"):
        with pytest.raises(InputError, match="would replace an input"):
            locans("batch", tmp_path / "questions.csv", "--out", tmp_path / name)


def test_a_table_with_no_usable_row_fails_without_loading_a_model(batch, finder):
    with pytest.raises(InputError, match="No question could be answered"):
        batch("video,question\nbroken.mp4,Who?\n")
    assert finder.loads == 0


@pytest.mark.model
def test_two_processes_share_out_the_videos(tmp_path):
    for name in "ab":
        write_red(tmp_path / f"{name}.mp4", 2, 6)
    (tmp_path / "q.csv").write_text(
        "video,question,options\na.mp4,Who?,x|y\nc.mp4,Who?,x|y\nb.mp4,Who?,x|y\n"
    )
    tiny = Path(__file__).parents[1] / "version_1" / "locans-checkpoint"
    in_two_processes(["batch", tmp_path / "q.csv", "--out", tmp_path / "a.csv", "--checkpoint", tiny])
    assert [bool(row["answer"]) for row in rows_of(tmp_path / "a.csv")] == [True, False, True]
    files = (tmp_path / "a-predictions").glob("*.jsonl")
    assert [len(file.read_text().splitlines()) for file in files] == [1, 1]


def test_a_folder_is_searched_and_ranked(finder, tmp_path):
    for name, span in {"a.mp4": (0, 0), "b.mp4": (3, 4), "more/a.mp4": (1, 9)}.items():
        write_red(tmp_path / name, *span)
    (tmp_path / "0.mp4").write_text("no video")
    printed = locans("batch", tmp_path, "something red", "--out", tmp_path / "found.csv")
    rows = [(row["rank"], row["video"], row["found"]) for row in rows_of(tmp_path / "found.csv")]
    assert rows[:2] == [("1", "more/a.mp4", "true"), ("2", "b.mp4", "true")]
    assert rows[2:] == [("3", "a.mp4", "false"), ("", "0.mp4", "")]
    assert "0:03.0–0:04.0" in printed and "2 of 3" in printed
