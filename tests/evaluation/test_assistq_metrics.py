from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from locans.datasets.assistq import ChoiceStep, Question
from locans.evaluation.assistq.metrics import BUTTON_ONLY, report, step_metrics


def test_second_of_four():
    expected = {"R@1": 0, "R@3": 1, "mean rank": 2, "MRR": 0.5, "challenge MRR": 2}
    assert step_metrics([0.1, 0.9, 0.5, 0.2], 2) == expected


@given(st.lists(st.integers(0, 3), min_size=1, max_size=19))
def test_ties_give_no_scorer_more_than_chance(scores):
    rows = [step_metrics(scores, correct) for correct in range(len(scores))]
    assert sum(row["R@1"] for row in rows) == pytest.approx(1)
    assert sum(row["mean rank"] for row in rows) == pytest.approx(sum(range(len(scores) + 1)))


def test_means_are_over_steps_and_grouped_as_in_table_2():
    by_button, by_words = (
        ChoiceStep(("<button1>", "<button2>"), "", 0),
        ChoiceStep(("a", "b", "c", "d"), "", 0),
    )
    samples = [
        SimpleNamespace(button_count=10, questions=[Question("", (by_button, by_words))]),
        SimpleNamespace(button_count=21, questions=[Question("", (by_button, ChoiceStep(("a",), "", None)))]),
    ]
    results = report(samples, [[[[1, 0], [4, 3, 2, 1]]], [[[0, 1], [1]]]])
    assert {name: (row["steps"], row["R@1"]) for name, row in results.items()} == {
        "all": (3, 2 / 3),
        "up to 10 buttons": (2, 1),
        "over 20 buttons": (1, 0),
        BUTTON_ONLY: (2, 0.5),
    }
    assert results["up to 10 buttons"]["chance R@1"] == 0.375
