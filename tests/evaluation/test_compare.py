import pytest

from locans import InputError
from locans.ui.ask.dataset import AGREE, DISAGREE, ONLY_OTHER, TWO_RUNS, DatasetView
from stand_in import locans, write_red

QUESTIONS = """video,question,options,boundary,right answer,type
a.mp4,One?,x|y,2-6,x,CW
a.mp4,Two?,x|y,2-6,y,TN
b.mp4,Three?,x|y,0-10,x,CW
b.mp4,Four?,,,,
"""


@pytest.fixture
def runs(finder, tmp_path):
    """The first chooses x and finds the red. The second chooses y, and gives the whole video."""
    write_red(tmp_path / "a.mp4", 2, 6)
    write_red(tmp_path / "b.mp4", 0, 8)
    (tmp_path / "questions.csv").write_text(QUESTIONS)
    locans("evaluate", tmp_path / "questions.csv", "--out", tmp_path / "first")
    locans("evaluate", tmp_path / "questions.csv", "--out", tmp_path / "second", "--frames", 1)
    return tmp_path / "first", tmp_path / "second"


def test_paired_differences_by_type(runs):
    comparison = locans("compare", *runs, "--json")
    accuracy = {name: c["difference"]["value"] for name, c in comparison["metrics"]["accuracy"].items()}
    assert accuracy == pytest.approx(
        {
            "Causal: why": -100,
            "Causal": -100,
            "Temporal: before and after": 100,
            "Temporal": 100,
            "All": -100 / 3,
        }
    )
    overlap = comparison["metrics"]["mIoU"]["All"]
    assert (overlap["first"], overlap["second"]) == pytest.approx((280 / 3, 60))
    assert overlap["difference"]["low"] <= -60 and overlap["difference"]["high"] == pytest.approx(20)
    assert (len(comparison["different_answers"]), len(comparison["different_spans"])) == (3, 2)
    assert "-33.3" in locans("compare", *runs)


def test_a_data_set_that_moved_must_be_named(runs, tmp_path):
    moved = (tmp_path / "questions.csv").rename(tmp_path / "moved.csv")
    with pytest.raises(InputError, match="--dataset"):
        locans("compare", *runs)
    assert locans("compare", *runs, "--dataset", moved, "--json")["questions"] == 4


def test_the_browser_filters_by_disagreement(runs):
    view = DatasetView.open(None, None, *runs)
    found = {c: [r.question for r in view.matching({TWO_RUNS: c})] for c in (DISAGREE, ONLY_OTHER, AGREE)}
    assert found == {DISAGREE: ["One?", "Two?", "Three?"], ONLY_OTHER: ["Two?"], AGREE: ["Four?"]}
    assert view.filters[TWO_RUNS][0] == DISAGREE
