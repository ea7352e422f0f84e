"""The locator's reasoning, on made-up evidence whose truth is known."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from locans.ask.locating import locate as module
from locans.ask.locating.belief import Evidence
from locans.ask.wording import Wording
from locans.spans import PAPER_SCALES, TABLE_VI, Span, iou

DOG = Wording("dog")


def locate(duration, events, wording=DOG, *, count=24, floor=-8.0, scales=PAPER_SCALES, cuts=True):
    """Locate in a video whose `events` are relevant, and are shots of their own if there are `cuts`."""

    def gather(closer):
        times = np.unique([*(part.middle for part in Span(0, duration).split(count)), *closer])
        inside = np.array([any(start <= time < end for start, end in events) for time in times])
        return Evidence(times, np.where(inside, 2.0, floor), np.eye(2)[inside * cuts * 1], duration)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "at_cuts", lambda span, video, evidence: span)  # there are no pixels
        video = SimpleNamespace(duration=duration, file=SimpleNamespace(whole=Span(0, duration)))
        return module.locate(video, wording, scales, gather)


def test_the_span_is_tighter_than_the_smallest_proposal():
    found = locate(48, [(20, 24)])
    assert found.levels[0].winner.label == "[1/2 (1/5)]"
    assert found.span == pytest.approx((20, 24))


def test_a_question_about_nothing_in_particular_takes_the_whole_video():
    found = locate(48, [(20, 24)], Wording(""))
    assert (found.levels[0].winner.parts, found.span, found.found) == (1, (0, 48), True)


def test_a_repeated_event_gives_a_runner_up_and_first_or_last_chooses():
    events = [(4, 10), (30, 36)]
    for order, (best, other) in {-1: events, 1: events[::-1]}.items():
        found = locate(48, events, Wording("dog", order=order))
        assert (found.span, found.runners_up) == (best, (other,))


@pytest.mark.parametrize(("place", "within"), [(0, (0, 16)), (0.5, (12, 36)), (1, (32, 48))])
def test_time_words_decide_when_the_frames_do_not(place, within):
    span = locate(48, [(0, 48)], Wording("dog", place=place)).span
    assert span.within(Span(*within)) == span


def test_after_and_before_move_the_span():
    assert locate(48, [(20, 26)], Wording("dog", side=1, apart=True)).span.start == 26
    assert locate(48, [(20, 26)], Wording("dog", side=-1, apart=True)).span.end == 20
    reaction = locate(48, [(20, 26)], Wording("dog", side=1), cuts=False).span
    assert 20 < reaction.start < 26 < reaction.end


def test_given_times_bound_the_search():
    assert locate(48, [(4, 10), (30, 36)], Wording("dog", during=Span(-24, 99))).span == (30, 36)
    assert locate(48, [(4, 10)], Wording("dog", during=Span(18, 22))).span == (18, 22)


def test_nothing_matches():
    assert not locate(48, [], Wording("dog", place=1)).found
    assert not locate(48, []).found


def test_an_hour_is_zoomed_into_until_the_event_is_found_to_the_second():
    found = locate(3600, [(2001, 2010)], count=517)
    assert [round(level.window.length) for level in found.levels] == [3600, 720, 144, 29]
    assert all(level.window.holds(2005) for level in found.levels)
    assert iou(found.span, [Span(2001, 2010)]) > 0.75


@given(
    st.floats(0.04, 5000),
    st.floats(0, 1),
    st.sampled_from(TABLE_VI),
    st.integers(1, 40),
    st.integers(-1, 1),
    st.booleans(),
)
def test_any_video_gives_a_span_inside_it_and_scores_that_sum_to_one(
    duration, at, scales, count, side, apart
):
    wording = Wording("dog", side=side, apart=apart)
    found = locate(duration, [(at * duration, at * duration + 5)], wording, count=count, scales=scales)
    assert 0 <= found.span.start < found.span.end <= duration
    assert all(sum(level.scores) == pytest.approx(1) for level in found.levels)
    assert found.span.overlap(found.levels[-1].winner.span)
