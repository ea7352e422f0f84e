import pytest
from hypothesis import given
from hypothesis import strategies as st

from locans import InputError
from locans.spans import TABLE_VI, Span, checked, clock, iop, iou, parse_spans, parse_time, proposals

tenths = st.integers(0, 100_000).map(lambda n: n / 10)
spans = st.sets(tenths, min_size=2, max_size=2).map(lambda pair: Span(*sorted(pair)))


def test_the_papers_proposal_sets_have_its_sizes_and_labels():
    assert [len(proposals(Span(0, 60), scales)) for scales in TABLE_VI] == [15, 6, 15, 21]
    labels = {proposal.label: proposal.span for proposal in proposals(Span(0, 60))}
    assert labels["[1/2 (1/3)]"] == (20, 40)
    assert labels["[1/2 (1/1)]"] == (0, 60)
    assert labels["[9/10 (1/5)]"] == (48, 60)


@given(spans, st.sampled_from(TABLE_VI))
def test_each_scale_tiles_the_window(window, scales):
    for parts in scales:
        row = [proposal.span for proposal in proposals(window, scales) if proposal.parts == parts]
        assert [span.start for span in row] + [window.end] == [window.start] + [span.end for span in row]
        assert [span.length for span in row] == pytest.approx([window.length / parts] * parts)


def test_iou_and_iop_each_take_their_own_best_boundary():
    boundaries = [Span(0, 100), Span(10, 18)]
    assert iou(Span(10, 20), boundaries) == pytest.approx(0.8)
    assert iop(Span(10, 20), boundaries) == 1


@given(spans, spans)
def test_overlaps_are_ordered_fractions(a, b):
    assert 0 <= iou(a, [b]) <= iop(a, [b]) + 1e-9 <= 1 + 2e-9
    assert iou(a, [b]) == pytest.approx(iou(b, [a]))
    assert iou(a, [a, b]) == pytest.approx(1)


@pytest.mark.parametrize(
    "text",
    ["12-16", "0:12 – 0:16", "12,0 to 16", " 12s - 16 s ", "From 00:00:12 TO 0:16.0", "[12—16]", "12..16"],
)
def test_a_boundary_as_people_type_it(text):
    assert parse_spans(text) == [(12, 16)]


@pytest.mark.parametrize(
    "text", ["1-2,5; 5-8", "1-2.5, 5-8", "1 to 2,5 and 5 to 8", "1-2.5\r\n5-8", "1-2.5,5-8"]
)
def test_several_boundaries(text):
    assert parse_spans(text) == [(1, 2.5), (5, 8)]
    assert parse_spans("12-16,20-25") == [(12, 16), (20, 25)]


@pytest.mark.parametrize("text", ["12", "16-12", "soon", "-3-5", "0:75-1:30", "1-2-3", "1-2 min"])
def test_an_unclear_boundary_is_refused(text):
    with pytest.raises(InputError):
        parse_spans(text)


@given(st.lists(spans, max_size=4))
def test_printed_spans_read_back(written):
    read = parse_spans("; ".join(map(str, written)))
    assert [time for span in read for time in span] == pytest.approx(
        [time for span in written for time in span]
    )


@given(st.text("0123456789:.,;-– tos", max_size=20))
def test_any_text_gives_forward_spans_or_a_message(text):
    try:
        assert all(0 <= span.start < span.end for span in parse_spans(text))
    except InputError as error:
        assert str(error).endswith(".")


@given(tenths)
def test_clock_times_read_back(seconds):
    assert parse_time(clock(seconds)) == pytest.approx(seconds)


def test_a_boundary_is_trimmed_to_the_video_unless_it_is_outside():
    assert checked((-1, 25), duration=20) == (0, 20)
    with pytest.raises(InputError, match="outside the video"):
        checked((21, 25), duration=20)
