import pytest
from hypothesis import given
from hypothesis import strategies as st

from locans.datasets.nextqa import read_nextqa
from locans.evaluation.metrics import Outcome, accuracy, estimate, grounding
from locans.media.video import VideoFile
from locans.spans import Span

OUTCOMES = [
    Outcome("TN", True, Span(0, 10), 50, (Span(5, 10),)),
    Outcome("TP", True, Span(0, 10), 50, (Span(6, 30),)),
    Outcome("CW", False, Span(20, 30), 50, (Span(20, 30),)),
    Outcome("CW", True, Span(0, 50), 50, ()),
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
    }
    assert {name: e.value * 3 / 100 for name, e in table["predicted"].items()} == pytest.approx(thirds)
    assert table["whole video"]["mIoU"].value == pytest.approx(100 * (5 + 24 + 10) / 50 / 3)
    assert table["middle fifth"]["mIoP"].value == pytest.approx(200 / 3)


def test_wilsons_interval():
    interval = estimate([1] * 8 + [0] * 2)
    assert (interval.low, interval.high) == pytest.approx((49.0, 94.3), abs=0.1)


@given(st.lists(st.sampled_from([0, 1]) | st.floats(0, 1), min_size=1))
def test_an_interval_holds_its_mean_and_narrows_with_more_data(values):
    few, many = estimate(values), estimate(values * 10)
    assert 0 <= few.low <= few.value + 1e-9 and few.value - 1e-9 <= few.high <= 100
    assert many.high - many.low <= few.high - few.low + 1e-9


def test_the_floors_of_the_benchmark_sample(shared):
    records = [record for record in read_nextqa(shared / "nextqa") if record.boundaries]
    lengths = {path: VideoFile.open(path).duration for path in {record.video for record in records}}
    table = grounding([Outcome("", True, Span(0, 1), lengths[r.video], r.boundaries) for r in records])
    floors = table["whole video"]["mIoU"].value, table["middle fifth"]["mIoP"].value
    assert floors == pytest.approx((33.4, 45.5), abs=0.7)
