"""The locator with its shipped weights, on made-up timelines whose truth is known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from locans import Settings
from locans.ask.answering.looking import choose_frames
from locans.ask.evidence.timeline import Timeline
from locans.ask.locating.belief import Belief
from locans.ask.locating.levels import levels
from locans.ask.locating.locate import locate, looked_closer, named_span
from locans.ask.wording import Wording
from locans.models.fitted import Fitted
from locans.spans import PAPER_SCALES, TABLE_VI, Span, iou

WEIGHTS = Fitted.load("locator", [Settings.locator])


def located(duration, events, *, count=24, scales=PAPER_SCALES, **wording):
    """The places and levels in a video whose `events` are relevant, and are shots of their own."""

    def gather(closer):
        times = np.unique([*(part.middle for part in Span(0, duration).split(count)), *closer])
        inside = np.array([any(start <= time < end for start, end in events) for time in times])
        edges = np.concatenate([[0], (times[1:] + times[:-1]) / 2, [duration]])
        embeddings = np.array([[1.0, 0.0], [0.6, 0.8]])[inside * 1, None].repeat(2, 1)
        logits = np.where(inside, 2.0, -8.0)[:, None].repeat(2, 1)
        return Timeline(times, edges, embeddings, logits, logits)

    asked = Wording("the dog", "find", chances={"find": 1.0}, **wording)
    timeline = looked_closer(gather, asked, WEIGHTS)
    places = locate(timeline, asked, WEIGHTS)
    return places, levels(places.belief, timeline, scales)


def test_the_span_is_tighter_than_the_smallest_proposal():
    places, (level,) = located(48, [(20, 24)])
    assert level.winner.label == "[1/2 (1/5)]"
    assert places.span == pytest.approx((20, 24))


def test_a_long_event_is_covered_whole():
    assert located(120, [(60, 100)], count=60)[0].span == (60, 100)


def test_no_span_starts_or_ends_while_the_picture_stands_still():
    places, _ = located(120, [(60, 100)], count=60)
    assert set(places.belief.spans.flat) <= {0, 60, 100, 120}


def test_a_span_that_hedges_across_a_cut_is_trimmed_to_it(monkeypatch):
    monkeypatch.setattr(Belief, "best", lambda self: Span(18.0, 28.0))
    assert located(48, [(20, 26)])[0].span == (20, 26)


def test_the_wording_alone_settles_some_spans():
    assert named_span(Wording(""), 50) == (0, 50)
    assert named_span(Wording("", place=1), 50) == (40, 50)
    assert named_span(Wording("dog", during=Span(18, 22)), 50) == (18, 22)
    assert named_span(Wording("dog", during=Span(0, 20)), 50) is None


def test_every_repeat_is_a_match_and_first_or_last_chooses():
    events = ((4, 10), (18, 22), (30, 36))
    for order, best in {-1: events[0], 1: events[-1]}.items():
        places, _ = located(48, events, order=order)
        assert (places.span, places.matches) == (best, events)


@pytest.mark.parametrize(("place", "event"), [(0, (2, 8)), (0.5, (22, 28)), (1, (40, 46))])
def test_time_words_decide_when_the_frames_do_not(place, event):
    assert located(48, [(2, 8), (22, 28), (40, 46)], place=place)[0].span == event


def test_what_is_shown_after_or_before_lies_next_to_it():
    assert located(48, [(20, 26)], side=1, apart=True)[0].span.start == 26
    assert located(48, [(20, 26)], side=-1, apart=True)[0].span.end == 20


def test_given_times_bound_the_search():
    places, _ = located(48, [(4, 10), (30, 36)], during=Span(-24, 99))
    assert (places.span, places.matches) == ((30, 36), ((30, 36),))


def test_a_short_event_in_an_hour_stays_short():
    places, found = located(3600, [(2001, 2010)], count=517)
    assert [round(level.window.length) for level in found] == [3600, 720, 144, 29]
    assert all(level.window.holds(2005) for level in found)
    assert iou(places.span, [Span(2001, 2010)]) > 0.75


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
    event = (at * duration, at * duration + 5)
    places, found = located(
        duration, [event], count=count, scales=scales, side=side, apart=apart and bool(side)
    )
    assert places.matches and all(
        0 <= start < end <= duration for start, end in (places.span, *places.matches)
    )
    assert all(sum(level.scores) == pytest.approx(1) for level in found)


def test_frames_are_chosen_across_the_span_by_relevance_and_change():
    relevance, shots = np.array([0, 1, 1, 0.5]), np.eye(2)[[0, 0, 0, 1]]
    assert choose_frames(relevance, shots, 2) == [1, 3]
    assert choose_frames(relevance, shots, 9) == [0, 1, 2, 3]
