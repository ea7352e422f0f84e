import os
import signal
import sys
from contextlib import closing
from importlib.util import find_spec

import numpy as np
import pytest

from locans.media.bulk import Worker, read_videos
from locans.media.video import VideoFile
from scenes import scene_frame, write_video


@pytest.fixture(scope="module")
def worker():
    with closing(Worker(timeout=120)) as worker:
        yield worker


def red(sample):
    return [time for time, frame in zip(sample.times, sample.frames, strict=True) if frame[-1, 0, 0] > 200]


def test_decord_gives_pyavs_frames_and_stays_out_of_this_process(worker, scene):
    sample = worker.read(scene, 10)
    assert (sample.duration, red(sample)) == (20, [13, 15])
    assert sample.reader == ("decord" if find_spec("decord") else "PyAV")
    assert abs(np.array(sample.frames, int) - list(VideoFile.open(scene).frames(sample.times))).mean() < 2
    assert "decord" not in sys.modules


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("stream.ts", {"offset": 7}),
        ("drawing.gif", {"codec": "gif", "pix_fmt": "rgb8"}),
        ("uneven.mp4", {"times": [i / 2 for i in range(24)] + [12, 16, 19.5]}),
    ],
)
def test_awkward_videos_give_the_same_times(worker, tmp_path, name, settings):
    video = write_video(tmp_path / name, lambda time: scene_frame(time, (64, 36)), fps=2, **settings)
    assert [round(time) for time in red(worker.read(video, 10))] == [13, 15]


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("fault", ["SIGSTOP", "SIGKILL"])
def test_a_worker_that_hangs_or_dies_is_replaced(scene, fault):
    with closing(Worker(timeout=120)) as worker:
        worker.read(scene, 1)
        worker.timeout, first = 4, worker.process
        os.kill(first.pid, getattr(signal, fault))
        assert red(worker.read(scene, 10)) == [13, 15]
        assert not first.is_alive()


def test_a_bad_or_stuck_video_is_reported_and_the_rest_are_read(scene, tmp_path):
    (bad := tmp_path / "bad.mp4").write_text("not a video")
    (_, fault), (_, sample) = read_videos([bad, scene], 10, workers=1, timeout=120)
    assert (fault, red(sample)) == ("bad.mp4 is not a video file.", [13, 15])
    assert list(read_videos([scene], 1000, 1, timeout=0)) == [
        (scene, "scene.mp4 was still being read after 0 s.")
    ]
