import pytest

from locans.errors import InputError
from locans.media.script import Line, parse_script
from locans.media.speech.subtitles import to_srt
from locans.spans import Span

LINES = [Line("Set it to 40, then wait.", Span(1, 3)), Line("Press <Start>.", Span(3, 5.25))]
ASS = r"""[Script Info]
[V4+ Styles]
Style: Default,Arial,big

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Comment: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,Not spoken
Dialogue: 0,0:00:03.00,0:00:05.25,Default,,0,0,0,,{check this}Press\h<Start>.
Dialogue: 0,0:00:01.00,0:00:03.00,Default,,0,0,0,,{\i1}Set it to 40,\Nthen wait.
Dialogue: 1,0:00:01.00,0:00:03.00,Default,,0,0,0,,{\bord4}Set it to 40,\Nthen wait.
Dialogue: 0,0:00:02.00,0:00:03.00,Default,,0,0,0,,{\p1}m 0 0 l 9 9{\p0}
"""
FORMATS = {
    "ass": ASS,
    "ssa": ASS.replace("Dialogue: ", "Dialogue: Marked="),
    "sbv": "0:00:01.000,0:00:03.000\nSet it to 40,\nthen wait.\n\n0:00:03.000,0:00:05.250\nPress <Start>.\n",
    "ttml": '<?xml version="1.0"?>\n<tt xmlns="http://www.w3.org/ns/ttml"><body><div>'
    '<p begin="00:00:01.000" end="00:00:03.000">Set it to 40,<br/>then wait.</p>'
    '<p begin="3s" end="5.25s">Press &lt;Start&gt;.</p></div></body></tt>',
    "loose srt": "1\n0:0:1.0 -> 0:0:3\n{\\an8}Set it to 40,\n\nthen wait.\n2\n"
    "00:00:03:000-->00:00:05:250 X1:40\n<FONT color=red>Press <Start>.",
}


def cues(*texts):
    return "".join(f"{n}\n00:00:{n:02},000 --> 00:00:{n + 1:02},000\n{t}\n\n" for n, t in enumerate(texts, 1))


def said(text):
    return [line.text for line in parse_script(text)]


@pytest.mark.parametrize("kind", FORMATS)
def test_each_format_gives_the_same_lines(kind):
    assert parse_script(FORMATS[kind]) == LINES


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("{25}{75}Press Start", "MicroDVD"),
        ("<SAMI><BODY><SYNC Start=0>Press", "SAMI"),
        (FORMATS["ttml"][:-20], "TTML"),
    ],
)
def test_a_format_that_is_not_read_is_named(text, name):
    with pytest.raises(InputError, match=name):
        parse_script(text)


@pytest.mark.parametrize("shown", [2, 3, 4])
def test_roll_up_captions_give_each_row_once(shown):
    rows = ["First press Power.", "Press Plus.", "Press Plus.", "Then press Delay.", "Press Start."]
    lines = parse_script(cues(*("\n".join(rows[max(0, n - shown) : n]) for n in range(1, 6))))
    assert lines == [Line(row, Span(n, n + 1)) for n, row in enumerate(rows, 1)]


def test_captions_that_grow_by_the_word_give_each_row_once():
    text = cues("Press", "Press Delay", "Press Delay\nthen", "Press Delay\nthen Start", "then Start")
    assert parse_script(text) == [Line("Press Delay", Span(1, 3)), Line("then Start", Span(3, 5))]


def test_what_is_said_twice_stays_twice():
    assert said(cues("Press Plus.", "Press Plus.")) == ["Press Plus."] * 2


@pytest.mark.parametrize(
    "text", ["Press <B>, then <Start/Pause>.", "Hold <Font> or <ok>.", "If a < 5 and b > 3", "Cut&copy", "40"]
)
def test_words_that_look_like_markup_are_kept(text):
    assert said(cues(text, f"<I>Then</I> <i>{text}", text)) == [text, f"Then {text}", text]


@pytest.mark.parametrize("end", ["00:00:03,900", "00:00:04,000", "soon"])
def test_a_cue_without_a_later_end_keeps_its_words(end):
    lines = parse_script(
        f"1\n00:00:04,000 --> {end}\nPress Delay.\n\n2\n00:00:06,000 --> 00:00:61,000\nWait."
    )
    assert lines == [Line("Press Delay.", Span(4, 6)), Line("Wait.", Span(6, 61))]


def test_untimed_lines_among_timed_ones_are_kept_in_their_place():
    text = (
        "Plug it in.\n0:02.0-0:04.0 Press Power.\nPress Delay.\nWait.\nListen.\n0:09.0-0:08.0 Press\nStart.\n"
    )
    assert parse_script(text) == [
        Line("Plug it in.", Span(0, 2)),
        Line("Press Power.", Span(2, 4)),
        *(Line(row, Span(4, 9)) for row in ("Press Delay.", "Wait.", "Listen.")),
        Line("Press Start.", Span(9, 13)),
    ]


@pytest.mark.parametrize("filler", ["\n", " ", "\n \n"])
def test_a_long_run_of_blanks_changes_nothing(filler):
    assert parse_script(to_srt(LINES).replace("40, ", f"40, {filler * 49_000}")) == LINES
