import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from locans.evaluation.intervals import estimate, paired_difference

VIDEOS = np.repeat([f"video {i}" for i in range(30)], 10).tolist()


def test_wilsons_interval():
    interval = estimate([1] * 8 + [0] * 2)
    assert (interval.low, interval.high) == pytest.approx((49.0, 94.3), abs=0.1)


@given(st.lists(st.sampled_from([0, 1]) | st.floats(0, 1), min_size=1))
def test_an_interval_holds_its_mean_and_narrows_with_more_data(values):
    few, many = estimate(values), estimate(values * 10)
    assert 0 <= few.low <= few.value + 1e-9 and few.value - 1e-9 <= few.high <= 100
    assert many.high - many.low <= few.high - few.low + 1e-9


def test_resampling_videos_covers_the_true_mean_where_independent_questions_do_not():
    chance = np.random.default_rng(0)
    samples = [chance.binomial(1, chance.beta(0.5, 0.5, 30).repeat(10)).tolist() for _ in range(200)]
    by_video, by_question = (
        np.mean([e.low <= 50 <= e.high for e in (estimate(sample, videos) for sample in samples)])
        for videos in (VIDEOS, None)
    )
    assert by_video >= 0.9 > 0.7 > by_question


def test_few_videos_give_no_false_certainty():
    assert estimate([1, 1, 1], ["a", "b", "c"]).low < 50
    assert str(estimate([1, 0] * 50, ["a"] * 100)) == "50.0 (0–100)"
    assert not paired_difference([0, 0], [1, 1], ["a", "b"]).clear


def test_pairing_shows_a_small_steady_gain_that_separate_intervals_hide():
    first = np.random.default_rng(0).uniform(0, 0.9, 30).repeat(10)
    assert estimate((first + 0.02).tolist(), VIDEOS).low < estimate(first.tolist(), VIDEOS).high
    gain = paired_difference(first.tolist(), (first + 0.02).tolist(), VIDEOS)
    assert gain.clear and gain.value == pytest.approx(2)
