"""A damaged video gives the frames that are left, and names the stretches that are not."""

import numpy as np
import pytest

from awkward import first_half, noisy, with_hole
from locans import InputError
from locans.media.bulk import sample
from locans.media.transcode import playable
from locans.media.video import VideoFile
from locans.spans import Span, merged
from scenes import number_in, write_video

KINDS = [*((suffix, "libx264") for suffix in ("mp4", "mkv", "avi", "ts", "flv")), ("mp4", "mpeg4")]


@pytest.fixture(scope="module", params=KINDS, ids="-".join)
def whole(request, tmp_path_factory):
    """20 s of numbered frames, with a key frame every 2 s."""
    suffix, codec = request.param
    return write_video(
        tmp_path_factory.mktemp("whole") / f"whole.{suffix}",
        noisy,
        codec=codec,
        options={
            "g": "20",
            "sc_threshold": "1000000000" if codec == "mpeg4" else "0",
            "qmax": "12",
            "threads": "1",
        },
        container_options={"movflags": "+faststart"} if suffix == "mp4" else {},
    )


def lost_stretches(video, numbers):
    """What is reported as lost, after checking that every other frame is the right one."""
    frames = list(video.read([(number + 0.5) / 10 for number in numbers]))
    for number, frame in zip(numbers, frames, strict=True):
        assert (
            frame.holds((number + 0.5) / 10)
            if isinstance(frame, Span)
            else number_in(frame) in (number, None)
        )
    garbled = [frame for frame in frames if not isinstance(frame, Span) and number_in(frame) is None]
    assert len(garbled) <= 2  # as in any player, the frame in which a hole begins can pass unnoticed
    return merged(frame for frame in frames if isinstance(frame, Span))


@pytest.mark.parametrize("share", [0.23, 0.77])
def test_a_bad_spot_costs_only_the_frames_that_depend_on_it(whole, tmp_path, share):
    video = VideoFile.open(with_hole(whole, tmp_path / whole.name, share, 20_000))
    assert video.duration == pytest.approx(20, abs=0.01)
    (lost,) = lost_stretches(video, range(200))
    assert lost.length < 5 and lost.start - 0.5 < 20 * share < lost.end
    for first in (0, 3, 6):
        lost_stretches(video, range(first, 200, 7))
    with pytest.raises(InputError, match="damaged at"):
        list(video.frames(np.linspace(*lost, 40).tolist()))


def test_a_file_that_is_cut_off_is_read_as_far_as_it_goes(whole, tmp_path):
    video = VideoFile.open(first_half(whole, tmp_path / whole.name))
    assert video.duration == pytest.approx(10, abs=0.6)
    assert not lost_stretches(video, range(90))
    if whole.suffix != ".ts":  # a stream states no length, so that is just a shorter recording
        assert video.missing[-1] == pytest.approx((video.duration, 20), abs=0.3)
        assert "incomplete" in video.notes[0]


def test_only_a_file_with_no_picture_at_all_is_refused(tmp_path):
    path = write_video(tmp_path / "a.mp4", noisy, options={"g": "20", "sc_threshold": "0"})
    data = path.read_bytes()
    start, end = data.index(b"mdat") + 4, data.rindex(b"moov") - 4
    path.write_bytes(data[:start] + bytes(3000) + data[start + 3000 :])
    video = VideoFile.open(path)
    assert video.missing == lost_stretches(video, range(0, 200, 9)) == ((0, 2),)
    path.write_bytes(data[:start] + bytes(end - start) + data[end:])
    with pytest.raises(InputError, match="no picture that can be decoded"):
        VideoFile.open(path)


def test_the_copy_and_the_features_of_a_damaged_video_keep_their_times(whole, tmp_path):
    path = with_hole(whole, tmp_path / whole.name, 0.5, 20_000)
    copy = VideoFile.open(playable(VideoFile.open(path), tmp_path / "copies"))
    assert [number_in(frame) for frame in copy.frames([5.05, 15.05])] == [50, 150]
    taken = sample(path, 40, try_decord=False)
    assert [number_in(frame) for frame in taken.frames] == [int(time * 10) for time in taken.times]
    assert "cannot be decoded" in taken.notes[0]
