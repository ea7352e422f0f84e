import pytest

from locans.ask.query import Query
from locans.ask.result import Answer, Level, Location, Result
from locans.datasets.nextqa import read_nextqa
from locans.datasets.records import Record
from locans.evaluation.metrics import Outcome, accuracy, grounding, word_f1
from locans.evaluation.predictions import outcome
from locans.media.video import VideoFile
from locans.spans import Span, proposals

OUTCOMES = [
    Outcome("TN", True, Span(0, 10), 50, (Span(5, 10),), "TN"),
    Outcome("TP", True, Span(0, 10), 50, (Span(6, 30),), "TP"),
    Outcome("CW", False, Span(20, 30), 50, (Span(20, 30),), "CW"),
    Outcome("CW", True, Span(0, 50), 50, (), "CW"),
]


def test_accuracy_by_the_papers_types():
    table = {name: (e.value, e.n) for name, e in accuracy(OUTCOMES).items()}
    assert table == {
        "Causal: why": (50, 2),
        "Causal": (50, 2),
        "Temporal: before and after": (100, 2),
        "Temporal": (100, 2),
        "All": (75, 4),
    }


def test_grounding_worked_by_hand():
    table = grounding(OUTCOMES)
    thirds = {
        "Acc@GQA": 1,
        "mIoP": 1.9,
        "IoP@0.3": 3,
        "IoP@0.5": 2,
        "mIoU": 1.5 + 4 / 30,
        "IoU@0.3": 2,
        "IoU@0.5": 2,
        "IoU@0.7": 1,
    }
    assert {name: e.value * 3 / 100 for name, e in table["predicted"].items()} == pytest.approx(thirds)
    assert table["whole video"]["mIoU"].value == pytest.approx(100 * (5 + 24 + 10) / 50 / 3)
    assert table["middle fifth"]["mIoP"].value == pytest.approx(200 / 3)


@pytest.mark.parametrize(
    ("answer", "right"), [("Two.", True), ("There are 2", True), ("Three.", False), ("A pair", True)]
)
def test_an_open_answer_may_spell_its_number_or_be_the_second_right_one(answer, right):
    whole = Span(0, 1)
    level = Level(whole, tuple(proposals(whole, (1,))), (1.0,), (), ())
    result = Result(Query("How many?"), 1, "pretrained", Location((level,), whole), Answer(answer, whole))
    assert (
        outcome(Record("v", "0", "How many?", "2", other_answers=("pair",)), result.to_dict()).correct
        is right
    )


def test_word_f1_ignores_articles_endings_and_how_numbers_are_written():
    assert word_f1("The two dogs.", ["a cat", "2 dog"]) == 1
    assert word_f1("He is playing", ["play ball"]) == pytest.approx(2 / 5)


def test_the_baselines_of_the_benchmark_sample(shared):
    records = [record for record in read_nextqa(shared / "nextqa") if record.boundaries]
    lengths = {path: VideoFile.open(path).duration for path in {record.video for record in records}}
    table = grounding(
        [Outcome("", True, Span(0, 1), lengths[r.video], r.boundaries, r.video_id) for r in records]
    )
    baselines = table["whole video"]["mIoU"].value, table["middle fifth"]["mIoP"].value
    assert baselines == pytest.approx((33.4, 45.5), abs=0.7)
