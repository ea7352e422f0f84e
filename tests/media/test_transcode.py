import av
import pytest

from awkward import WRITERS, write_sound
from locans.media.transcode import cut, playable, plays_in_browsers
from locans.media.video import VideoFile
from locans.spans import Span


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
