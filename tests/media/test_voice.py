import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from av.stream import Disposition

from locans.media.speech import sound, voice
from locans.media.speech.sound import RATE
from locans.spans import Span
from sounds import Track, background, spoken_at, write_tracks


def speech_in(video):
    """From the first word of each sentence to its last."""
    times = np.array(voice.listen(video, video.whole).speech).reshape(-1, 2)
    return [
        (part[0, 0], part[-1, 1])
        for part in np.split(times, np.flatnonzero(times[1:, 0] - times[:-1, 1] > 1) + 1)
    ]


def sentences(*starts):
    return [pytest.approx((start + 0.25, start + 2.8), abs=0.3) for start in starts]


@pytest.mark.parametrize("kind", ["silence", "hiss", "hum", "beeps", "music"])
def test_other_sound_is_not_speech(tmp_path, kind):
    assert not voice.has_speech(write_tracks(tmp_path / "a.mkv", background(kind, 8)))


@pytest.mark.parametrize(
    "mix",
    [
        lambda speech, music: speech / 100,
        lambda speech, music: speech + music,
        lambda speech, music: np.stack([speech, -speech]),
        lambda speech, music: np.stack([music + speech, music - speech]),
        lambda speech, music: np.stack([0 * speech, speech]),
    ],
    ids=["quiet", "over music", "opposite phase", "opposite phase over music", "one channel"],
)
def test_speech_is_found_however_it_is_mixed(tmp_path, mix):
    video = write_tracks(tmp_path / "a.mkv", mix(spoken_at(10, 5), background("music", 10)))
    assert voice.has_speech(video)
    assert speech_in(video) == sentences(5)


@pytest.mark.parametrize("first", ["silence", "music"])
def test_a_microphone_on_the_second_track_is_heard(tmp_path, first):
    video = write_tracks(tmp_path / "a.mkv", background(first, 8), spoken_at(8, 2))
    assert speech_in(video) == sentences(2)
    assert voice.heard_tracks(video) == [1, 2]


def test_both_sides_of_a_call_are_heard(tmp_path):
    assert speech_in(write_tracks(tmp_path / "a.mkv", spoken_at(10, 0), spoken_at(10, 6))) == sentences(0, 6)


@pytest.mark.parametrize(
    ("start", "tags"),
    [(0.2, {}), (6, {"language": "ger"}), (6, {"disposition": Disposition.comment})],
    ids=["untagged dub", "other language", "commentary"],
)
def test_another_version_is_not_mixed_in(tmp_path, start, tags):
    chosen = Track(spoken_at(10, 0), "eng", Disposition.default)
    video = write_tracks(tmp_path / "a.mkv", Track(spoken_at(10, start), **tags), chosen)
    assert voice.heard_tracks(video) == [2]
    assert speech_in(video) == sentences(0)


def test_pieces_cover_the_video_and_meet_in_pauses(tmp_path):
    starts = np.arange(0, 165, 3.5)
    video = write_tracks(tmp_path / "a.mkv", spoken_at(170, *starts))
    spans = [voice.piece(video, n).span for n in voice.pieces_touching(video, video.whole)]
    assert (spans[0].start, spans[-1].end, len(spans)) == (0, video.duration, 4)
    for n, (before, after) in enumerate(pairwise(spans)):
        assert before.end == after.start
        assert not 0.25 < before.end % 3.5 < 2.8
        assert list(voice.pieces_touching(video, Span(before.end - 1, before.end - 0.1))) == [n]
        assert list(voice.pieces_touching(video, Span(before.end - 1, before.end + 0.1))) == [n, n + 1]


@pytest.mark.parametrize(
    ("suffix", "codec"), [("mkv", "flac"), ("mp4", "aac"), ("ts", "aac"), ("ts", "mp2"), ("mov", "pcm_s16le")]
)
def test_seeking_gives_the_sound_of_that_time(tmp_path, suffix, codec):
    samples = background("hum", 70) * (np.arange(70 * RATE) // RATE == 61)
    video = write_tracks(tmp_path / f"a.{suffix}", samples, codec=codec, start=20 * (suffix != "mov"))
    loud = np.flatnonzero(abs(sound.read(video, 1, Span(60, 64))[0]) > 0.05) / RATE
    assert (loud[0], loud[-1]) == pytest.approx((1, 2), abs=0.08)


def test_finding_speech_does_not_load_torch(tmp_path):
    write_tracks(path := tmp_path / "a.mkv", spoken_at(4, 0))
    code = (
        f"import sys; sys.path[:] = {sys.path!r}; from locans.media import video;"
        "from locans.media.speech import voice;"
        f"print(voice.has_speech(video.VideoFile.open({str(path)!r})), 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["True", "False"]
