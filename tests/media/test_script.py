import pytest
from hypothesis import given
from hypothesis import strategies as st

from locans.errors import InputError
from locans.media.script import Line, format_script, parse_script, read_script
from locans.spans import Span

LINES = [Line("Press start & wait.", Span(1, 3.5)), Line("Open the café door.", Span(64, 66))]
SRT = "1\n00:00:01,000 --> 00:00:03,500\n<i>Press</i> start\n& wait.\n\n"
SRT += "2\n00:01:04,000 --> 00:01:06,000\nOpen the café door.\n"
VTT = (
    "WEBVTT\n\nintro\n00:01.000 --> 00:03.500 align:start\n<v Ann>Press <00:02.000>start &amp; wait.\n\n"
    "NOTE not spoken\n\nsecond cue\n01:04.000 --> 01:06.000\nOpen the café door.\n"
)
ASSISTQ = "0:00:01-0:00:03.5 Press start\n& wait.\n\n0:01:04 – 0:01:06\tOpen the café door.\n"


@pytest.mark.parametrize("text", [SRT, VTT, ASSISTQ])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_every_format_gives_the_same_lines(tmp_path, text, encoding):
    (path := tmp_path / "script.txt").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert read_script(path) == LINES


def test_rolling_captions_are_read_once():
    cues = (
        "WEBVTT\n\n00:00.000 --> 00:02.000\npress the\n\n00:02.000 --> 00:04.000\npress the\nstart button\n"
    )
    assert [line.text for line in parse_script(cues)] == ["press the", "start button"]


def test_a_manual_that_mentions_times_is_not_subtitles():
    lines = parse_script("CLOCK\n\nThe range is\n1:00-12:59 hours.\nPress Clock.")
    assert [line.span for line in lines] == [None] * 5


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"%PDF-1.4 nonsense", "is a PDF"),
        (b"{\\rtf1 Press}", "rich text"),
        (b"123 456", "no words"),
        (b"word " * 200_000, "over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_script_is_refused_with_its_cause(tmp_path, content, message):
    (path := tmp_path / "script").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_script(path)


@given(
    st.lists(
        st.tuples(
            st.from_regex(r"[a-z]+( [a-z.]+)*", fullmatch=True), st.integers(0, 10**5), st.integers(1, 99)
        ),
        min_size=1,
    )
)
def test_a_transcript_survives_its_editor(rows):
    lines = parse_script(
        format_script(Line(text, Span(at / 2, (at + length) / 2)) for text, at, length in rows)
    )
    assert lines == [Line(text, Span(at / 2, (at + length) / 2)) for text, at, length in rows]


@given(
    st.lists(
        st.sampled_from(
            ["0:01", "00:00:02,5", "99:99", " --> ", "-", "\n", "\n\n", "WEBVTT", "NOTE", "a", "<", "1"]
        )
    )
)
def test_any_text_gives_lines_or_one_sentence(pieces):
    try:
        lines = parse_script("".join(pieces))
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert lines
        assert all(line.span is None or line.span.length >= 0 for line in lines)


def test_a_buttons_file_is_not_read_as_a_manual():
    with pytest.raises(InputError, match="table of buttons"):
        parse_script("name,x,y,w,h\npower,10,20,30,40\n")


def test_a_manual_has_plain_spaces_and_no_long_runs_of_them():
    lines = parse_script(f"  1.\xa0Press\u2009Start.\nThen{' ' * 49_000}wait.")
    assert [line.text for line in lines] == ["  1. Press Start.", f"Then{' ' * 40}wait."]
