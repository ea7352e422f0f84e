from fractions import Fraction

import av
import numpy as np
import pytest

from awkward import WRITERS, joined, write_sound
from locans.media.transcode import cut, playable, plays_in_browsers
from locans.media.video import VideoFile
from locans.spans import Span
from scenes import write_video


def reds(video, times):
    return [bool(frame[-1, 0, 0] > 128) for frame in video.frames(times, (32, 18))]


@pytest.mark.parametrize("name", WRITERS)
def test_the_playable_copy_keeps_the_times_and_the_shape(awkward, tmp_path, name):
    copy = VideoFile.open(playable(VideoFile.open(awkward / name), tmp_path))
    assert plays_in_browsers(copy)
    assert copy.size == pytest.approx((320, 180), abs=2)
    assert reds(copy, [11.5, 12.5, 15.5, 16.5]) == [False, True, True, False]


def test_a_file_that_plays_is_not_copied(scene, tmp_path):
    assert playable(VideoFile.open(scene), tmp_path) == scene


def test_a_clip_holds_its_span_and_its_sound(scene, tmp_path):
    video = VideoFile.open(write_sound(tmp_path / "a.mp4", picture_from=scene, seconds=20))
    clip = VideoFile.open(cut(video, Span(11, 14), tmp_path / "clip.mp4"))
    assert clip.duration == pytest.approx(3, abs=0.15)
    assert reds(clip, [0.8, 1.2]) == [False, True]
    with av.open(str(clip.path)) as container:
        frames = list(container.decode(audio=0))
    assert sum(frame.samples / frame.sample_rate for frame in frames) == pytest.approx(3, abs=0.2)
    assert abs(frames[len(frames) // 2].to_ndarray()).max() > 0.1


def pitches(path, times):
    """In hertz, if the sound is played straight through."""
    with av.open(str(path)) as container:
        samples = np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
        rate = container.streams.audio[0].rate
    return [10 * int(abs(np.fft.rfft(samples[round(t * rate) :][: rate // 10])).argmax()) for t in times]


def test_several_spans_make_one_clip(tmp_path):
    video = VideoFile.open(write_video(tmp_path / "a.mp4", tones=[[(12, 300), (4, 900), (4, 500)]]))
    clip = VideoFile.open(cut(video, [Span(13, 15), Span(1, 3), Span(18, 25)], tmp_path / "clip.mp4"))
    assert clip.duration == pytest.approx(6, abs=0.1)
    assert reds(clip, [1.9, 2.1, 3.9, 4.1]) == [False, True, True, False]
    assert pitches(clip.path, [1.7, 2.2, 3.7, 4.2]) == [300, 900, 900, 500]


@pytest.mark.parametrize("offset", [1, 600])
def test_the_copy_of_joined_recordings_has_each_sound_in_its_place(tmp_path, offset):
    first = write_video(tmp_path / "1.ts", seconds=4, offset=1, tones=[[(2, 300)]])
    second = write_video(tmp_path / "2.ts", seconds=4, offset=offset, tones=[[(4, 900)]])
    copy = playable(VideoFile.open(joined(tmp_path / "joined.ts", first, second)), tmp_path)
    assert pitches(copy, [1, 4.2, 7.7]) == [300, 900, 900]


@pytest.mark.parametrize("suffix", ["mkv", "mp4"])
def test_the_copy_keeps_the_sound_that_is_heard(tmp_path, suffix):
    both = write_video(tmp_path / f"both.{suffix}", seconds=3, tones=[[(3, 300)], [(3, 900)]])
    with av.open(str(both)) as source, av.open(str(path := tmp_path / f"a.{suffix}"), "w") as out:
        copies = [out.add_stream_from_template(stream) for stream in source.streams]
        copies[1].disposition, copies[2].disposition = 0, av.stream.Disposition.default.value
        for packet in [packet for packet in source.demux() if packet.size]:
            packet.stream = copies[packet.stream_index]
            out.mux(packet)
    assert pitches(playable(VideoFile.open(path), tmp_path), [1]) == [900]


def test_the_copy_keeps_a_pixel_shape_that_only_the_container_states(scene, tmp_path):
    with av.open(str(scene)) as source, av.open(str(tmp_path / "wide.mov"), "w") as out:
        copy = out.add_stream_from_template(source.streams.video[0])
        copy.codec_context.sample_aspect_ratio = Fraction(2)
        for packet in [packet for packet in source.demux() if packet.size]:
            packet.stream = copy
            out.mux(packet)
    video = VideoFile.open((tmp_path / "wide.mov").rename(tmp_path / "wide.qt"))
    assert video.size == VideoFile.open(playable(video, tmp_path)).size == (640, 180)
