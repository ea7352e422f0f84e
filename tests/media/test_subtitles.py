import pytest
from av.stream import Disposition

from locans.errors import InputError
from locans.media.script import Line, parse_script
from locans.media.speech.subtitles import read_subtitles, subtitles_of, to_srt
from locans.spans import Span
from sounds import Track, background, spoken_at, write_tracks

ENGLISH = "Press <Start> to begin the wash."
GERMAN = "Drücken Sie die Starttaste, um den Waschgang zu beginnen."


def srt(path, text, start=1):
    path.parent.mkdir(exist_ok=True)
    path.write_text(to_srt([Line(text, Span(start, start + 1.5))]), "utf-8")
    return path


def texts(video, **options):
    return [line.text for line in subtitles_of(video, **options)]


def test_a_track_is_timed_from_the_first_frame(tmp_path):
    video = write_tracks(tmp_path / "a.mkv", srt(tmp_path / "x.srt", ENGLISH, 11), seconds=4, start=10)
    assert subtitles_of(video) == [Line(ENGLISH, Span(1, 2.5))]


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        (ENGLISH, {"disposition": Disposition.forced}),
        (ENGLISH, {"title": "Signs & Songs"}),
        ("Start drücken.", {"language": "ger"}),
        (GERMAN, {}),
        (GERMAN, {"language": "eng"}),
    ],
)
def test_a_partial_or_foreign_track_is_used_only_if_nobody_speaks(tmp_path, text, tags):
    track = Track(srt(tmp_path / "x.srt", text), **tags)
    assert texts(write_tracks(tmp_path / "a.mkv", spoken_at(4, 0), track)) == []
    assert texts(write_tracks(tmp_path / "b.mkv", background("music", 4), track)) == [text]
    assert texts(write_tracks(tmp_path / "c.mkv", track, seconds=4)) == [text]


@pytest.mark.parametrize(
    ("spoken", "text"), [("deu", GERMAN), ("eng", ENGLISH), ("", ENGLISH), ("fra", None)]
)
def test_the_track_in_the_spoken_language_is_chosen(tmp_path, spoken, text):
    german = Track(srt(tmp_path / "x.srt", GERMAN), "ger", Disposition.default)
    english = Track(srt(tmp_path / "y.srt", ENGLISH), "eng")
    video = write_tracks(tmp_path / "a.mkv", Track(spoken_at(4, 0), spoken), german, english)
    assert texts(video) == ([text] if text else [])


@pytest.mark.parametrize(
    "name", ["a [1].srt", "A [1].SRT", "a [1].mkv.srt", "a [1].en-US.vtt", "Subs/a [1].English.sdh.srt"]
)
def test_a_file_beside_the_video_comes_before_its_track(tmp_path, name):
    video = write_tracks(tmp_path / "a [1].mkv", spoken_at(4, 0), srt(tmp_path / "x.srt", "Inside."))
    srt(tmp_path / name, ENGLISH)
    assert texts(video) == [ENGLISH]
    assert texts(video, look_beside=False) == ["Inside."]


@pytest.mark.parametrize("name", ["a2.srt", "a.2.srt", "a.old.srt", "a.txt", "a.de.srt", "a.en.forced.srt"])
def test_other_files_beside_the_video_are_left_alone(tmp_path, name):
    srt(tmp_path / name, ENGLISH)
    (tmp_path / "a.srt").touch()
    assert texts(write_tracks(tmp_path / "a.mkv", spoken_at(4, 0))) == []


def test_named_subtitles_must_have_times(tmp_path):
    (path := tmp_path / "a.srt").write_text("Press Start.")
    with pytest.raises(InputError, match="has no times"):
        read_subtitles(path)


def test_srt_is_written_as_players_read_it():
    lines = [Line(ENGLISH, Span(59.9996, 3723.25)), Line("42", Span(3724, 3725))]
    assert to_srt(lines).startswith(f"1\n00:01:00,000 --> 01:02:03,250\n{ENGLISH}\n\n2\n")
    assert parse_script(to_srt(lines)) == [Line(ENGLISH, Span(60, 3723.25)), lines[1]]
