import av
import numpy as np
import pytest

from locans.media import sound
from locans.media.cache import Cache
from locans.media.video import VideoFile
from locans.models.whisper import Whisper
from locans.resources import shipped

pytestmark = pytest.mark.model


@pytest.fixture(scope="module")
def whisper():
    return Whisper()


def with_sound(path, samples, start=0):
    """A grey video whose clock begins at `start` seconds."""
    with av.open(path, "w") as out:
        picture, track = (
            out.add_stream("libx264", rate=1),
            out.add_stream("flac", rate=sound.RATE, layout="mono"),
        )
        picture.width = picture.height = 32
        for second, block in enumerate(samples.reshape(-1, sound.RATE), start):
            frame = av.VideoFrame.from_ndarray(np.full((32, 32, 3), 99, np.uint8), "rgb24")
            heard = av.AudioFrame.from_ndarray((block[None] * 32767).astype(np.int16), "s16", "mono")
            frame.pts, heard.pts, heard.sample_rate = second, second * sound.RATE, sound.RATE
            out.mux([*picture.encode(frame), *track.encode(heard)])
        out.mux([*picture.encode(), *track.encode()])
    return VideoFile.open(path)


def test_speech_after_long_silence_keeps_its_time(whisper, tmp_path):
    piece = next(sound.pieces(VideoFile.open(shipped("assets") / "guide" / "washer.mp4"), 30))
    sentence = piece.samples[round((3.8 - piece.start) * sound.RATE) :][: 3 * sound.RATE]
    samples = np.zeros(100 * sound.RATE, np.float32)
    samples[70 * sound.RATE : 73 * sound.RATE] = sentence
    video, stages = with_sound(tmp_path / "late.mkv", samples, start=5), []
    (line,) = whisper.transcribe(video, Cache(), lambda *stage: stages.append(stage))
    assert "power button" in line.text.lower()
    assert line.span == pytest.approx((70.25, 72.8), abs=0.3)
    assert whisper.transcribe(video, Cache(), lambda *stage: stages.append(stage)) == [line]
    assert len(stages) == 1  # the silence was not listened to, and the second call was cached


@pytest.mark.parametrize("kind", ["silence", "hiss", "hum"])
def test_nothing_is_invented_without_speech(whisper, tmp_path, kind):
    time = np.arange(8 * sound.RATE) / sound.RATE
    noise = np.random.default_rng(0).normal(0, 0.05, len(time))
    samples = {"silence": 0 * time, "hiss": noise, "hum": 0.2 * np.sin(2 * np.pi * 220 * time)}[kind]
    assert whisper.transcribe(with_sound(tmp_path / "a.mkv", samples), Cache()) == []


def test_a_video_without_sound_has_no_lines(whisper, scene):
    assert whisper.transcribe(VideoFile.open(scene), Cache()) == []


def test_pieces_cover_all_the_sound_and_end_in_pauses(tmp_path):
    time = np.arange(70 * sound.RATE) / sound.RATE
    samples = 0.2 * np.sin(2 * np.pi * 220 * time) * (time % 7 < 6)
    pieces = list(sound.pieces(with_sound(tmp_path / "a.mkv", samples), 30))
    assert sum(np.square(piece.samples).sum() for piece in pieces) == pytest.approx(
        np.square(samples).sum(), rel=0.01
    )
    assert all(piece.span.length <= 30 and piece.span.end % 7 >= 6 for piece in pieces[:-1])
