import numpy as np
import pytest
import torch
from transformers import WhisperForConditionalGeneration

from locans.media.cache import Cache
from locans.media.speech.sound import RATE
from locans.media.video import VideoFile
from locans.models.device import Runtime
from locans.models.speech import decoder as whisper_decoder
from locans.models.speech.whisper import Whisper
from locans.spans import Span
from sounds import background, narration, spoken_at, write_tracks

pytestmark = pytest.mark.model


@pytest.fixture(scope="module")
def whisper():
    return Whisper()


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path / "cache")


@pytest.mark.parametrize("kind", ["hiss", "music"])
def test_the_first_word_after_other_sound_keeps_its_time(whisper, tmp_path, cache, kind):
    video = write_tracks(tmp_path / "a.mkv", spoken_at(29, 23) + background(kind, 29), start=5)
    (line,) = whisper.transcribe(video, cache)
    assert "power button" in line.text.lower()
    assert line.span == pytest.approx((23.25, 25.8), abs=0.3)


def test_a_long_pause_belongs_to_neither_sentence(whisper, tmp_path, cache):
    video = write_tracks(tmp_path / "a.mkv", spoken_at(25, 1, 20) + background("hiss", 25))
    spans = [line.span for line in whisper.transcribe(video, cache)]
    assert np.array(spans) == pytest.approx(np.array([(1.25, 3.8), (20.25, 22.8)]), abs=0.3)


def test_a_part_is_heard_alone_and_a_stopped_run_resumes(whisper, tmp_path, cache):
    video = write_tracks(tmp_path / "a.mp4", spoken_at(200, 48.5, 170), codec="aac")
    calls = []

    def stop_at_the_third(stage, fraction):
        calls.append(fraction)
        if len(calls) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        whisper.transcribe(video, cache, stop_at_the_third)
    first, last = whisper.transcribe(video, cache, stop_at_the_third)
    assert calls == [0, 0.25, 0.5, 0.5, 0.75]
    assert first.span == pytest.approx((48.75, 51.3), abs=0.3)  # whole, though 50 s is a piece's nominal end
    assert whisper.transcribe(video, Cache(tmp_path / "b"), stop_at_the_third, within=Span(171, 172)) == [
        last
    ]
    assert len(calls) == 6


@pytest.mark.parametrize("kind", ["silence", "hiss", "hum", "beeps", "music"])
def test_nothing_is_invented_without_speech(whisper, tmp_path, cache, kind):
    heard = whisper.hear(write_tracks(tmp_path / "a.mkv", background(kind, 8)), cache)
    assert heard.lines == heard.unheard == []


def test_a_video_without_sound_has_no_lines(whisper, scene, cache):
    assert whisper.transcribe(VideoFile.open(scene), cache) == []


def test_speech_that_the_model_stops_short_of_is_heard_again(whisper, tmp_path, cache, monkeypatch):
    decode = whisper.decoder.decode
    monkeypatch.setattr(whisper.decoder, "decode", lambda samples, *rest: decode(samples[: 4 * RATE], *rest))
    heard = whisper.hear(write_tracks(tmp_path / "a.mkv", spoken_at(12, 1, 7)), cache)
    assert ["power button" in line.text.lower() for line in heard.lines] == [True, True]
    assert heard.lines[1].span == pytest.approx((7.25, 9.8), abs=0.3)
    assert heard.unheard == []


def test_speech_that_gives_no_words_is_reported(whisper, tmp_path, cache, monkeypatch):
    monkeypatch.setattr(whisper.decoder, "decode", lambda *_: [])
    heard = whisper.hear(write_tracks(tmp_path / "a.mkv", spoken_at(12, 7)), cache)
    assert heard.lines == []
    assert heard.unheard == [pytest.approx((7.25, 9.8), abs=0.3)]


def test_the_steps_agree_with_the_library():
    decoder = Whisper(runtime=Runtime.choose("cpu", "float32")).decoder
    ids = [50258, 50259, 50359, 50363, 6776, 264]
    with torch.inference_mode():
        heard = decoder._encode(narration())
        steps = whisper_decoder._Steps(decoder._model, heard, decoder._heads)
        ours = [steps.take(part)[0] for part in (ids[:1], ids[1:5], ids[5:])]
        mel = decoder._features(narration(), sampling_rate=RATE, return_tensors="pt")
        model = WhisperForConditionalGeneration.from_pretrained(decoder._model.name_or_path)
        theirs = model(**mel, decoder_input_ids=torch.tensor([ids])).logits
    assert torch.allclose(torch.stack(ours), theirs[0, [0, 4, 5]], atol=1e-3)


def test_a_loop_is_told_from_repeated_words():
    assert whisper_decoder._loop([9, 8, *[1, 2, 3] * 8]) == 21
    assert whisper_decoder._loop([9, 8, *[1, 2] * 5]) == 0
