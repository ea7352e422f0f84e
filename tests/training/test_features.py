import json
import shutil

import numpy as np
import pytest

from locans.datasets.feature_files import FeatureFiles, VideoFeatureRecipe
from locans.errors import InputError
from scenes import scene_frame, write_video
from toy_qa import in_this_process, in_two_processes

pytestmark = pytest.mark.model

RESNET = "timm/resnet50.a1_in1k"
OPTIONS = ["--backbone", RESNET, "--frames", 2, "--workers", 1, "--json"]


def write(path, seconds):
    return write_video(path, lambda time: scene_frame(time, (64, 36)), seconds=seconds, fps=1)


@pytest.fixture
def videos(tmp_path):
    (folder := tmp_path / "videos" / "inner").mkdir(parents=True)
    write(folder / "turns_red.mp4", 20)
    write(folder.parent / "stays_blue.MKV", 8)
    (folder / "broken.mp4").write_text("not a video")
    return folder.parent


def test_a_run_reports_bad_videos_and_a_second_does_only_what_changed(videos, tmp_path):
    def run():
        return json.loads(in_this_process("features", videos, "--out", tmp_path / "out", *OPTIONS))

    first = run()
    assert (first["written"], first["failures"]) == (2, ["broken.mp4 is not a video file."])
    files = FeatureFiles(tmp_path / "out")
    (blue, also_blue), (before, red) = files["stays_blue"].rows, files["turns_red"].rows
    assert (files.recipe, files["turns_red"].duration) == (VideoFeatureRecipe(RESNET, 2), 20)
    assert 10 * np.linalg.norm(blue - also_blue) < np.linalg.norm(before - red)

    write(videos / "stays_blue.MKV", 6)
    (videos / "inner" / "turns_red.mp4").touch()
    second = run()
    assert (second["written"], second["kept"], FeatureFiles(tmp_path / "out")["stays_blue"].duration) == (
        1,
        1,
        6,
    )
    with pytest.raises(InputError, match="has 2 frames"):
        in_this_process("features", videos, "--out", tmp_path / "out", "--backbone", RESNET)


def test_two_processes_write_what_one_does(videos, tmp_path):
    one = in_this_process("features", videos, "--out", tmp_path / "one", *OPTIONS)
    assert in_two_processes(["features", videos, "--out", tmp_path / "two", *OPTIONS]) == one
    for name in ("turns_red", "stays_blue"):
        rows = [FeatureFiles(tmp_path / out)[name].rows for out in ("one", "two")]
        np.testing.assert_allclose(*rows, atol=1e-3)


def test_two_videos_with_one_id_are_refused(videos, tmp_path):
    shutil.copy(videos / "inner" / "turns_red.mp4", videos)
    with pytest.raises(InputError, match="both have the id turns_red"):
        in_this_process("features", videos, "--out", tmp_path / "out")
