import os
import shutil
from dataclasses import replace

import numpy as np
import pytest

from awkward import noisy, with_hole
from locans import InputError, Pipeline
from locans.ask.result import Result
from locans.ask.video import Video
from locans.media.cache import Cache
from locans.media.video import VideoFile
from scenes import number_in, numbered, write_video

TIMES = [(number + 0.5) / 10 for number in range(0, 200, 5)]


def numbers(video, times=TIMES):
    return video.encoded(times, ("numbers",), lambda some: np.array([[number_in(p)] for p in some]), 8)


@pytest.fixture(scope="module")
def damaged(tmp_path_factory):
    path = write_video(tmp_path_factory.mktemp("damaged") / "a.mp4", noisy, options={"g": "20"})
    return with_hole(path, path, 0.53, 20_000)


def test_unreadable_times_are_left_out_and_reported_from_the_cache_too(damaged, tmp_path, monkeypatch):
    fresh, again = (Video(VideoFile.open(damaged), Cache(tmp_path)) for _ in range(2))
    times, outputs = numbers(fresh)
    (lost,) = fresh.unreadable
    assert times.tolist() == [time for time in TIMES if not lost.holds(time)] != TIMES
    assert outputs[:, 0].tolist() == (times * 10).astype(int).tolist()
    assert str(lost) in fresh.notes[0]
    assert [len(each) for each in numbers(fresh, [time for time in TIMES if lost.holds(time)])] == [0, 0]

    monkeypatch.delattr(VideoFile, "read")
    assert numbers(again)[0].tolist() == times.tolist() and again.unreadable == fresh.unreadable


def test_pictures_come_at_the_size_asked_for(scene, tmp_path):
    video = Video(VideoFile.open(scene), Cache(tmp_path))
    assert [next(video.pictures([1], side)).shape[1] for side in (64, 160)] == [64, 160]


@pytest.mark.parametrize("midway", [False, True])
def test_a_file_that_is_overwritten_leaves_nothing_under_the_old_digest(tmp_path, midway):
    settings = {"codec": "rawvideo", "seconds": 2}  # so that both files have the same size
    path = write_video(tmp_path / "a.avi", lambda time: numbered(1), **settings)
    other = write_video(tmp_path / "other.avi", lambda time: numbered(2), **settings)
    kept, cache, before = shutil.copy(path, tmp_path / "kept.avi"), Cache(tmp_path), path.stat()
    video = Video(VideoFile.open(path), cache)
    frames = video.file.frames([0, 1.5])
    if midway:
        next(frames)
    path.write_bytes(other.read_bytes())
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    for attempt in (lambda: next(frames), lambda: numbers(video, [0, 1])):
        with pytest.raises(InputError, match="has changed since it was opened"):
            attempt()
    assert numbers(Video(VideoFile.open(kept), cache), [0, 1])[1].tolist() == [[1], [1]]


def test_a_file_that_is_only_saved_again_is_still_read(tmp_path):
    video = VideoFile.open(path := write_video(tmp_path / "a.mp4", lambda time: numbered(7), seconds=1))
    path.write_bytes(path.read_bytes())
    assert number_in(next(video.frames([0]))) == 7
    path.unlink()
    with pytest.raises(InputError, match="no longer there"):
        next(video.frames([0]))


def test_a_result_names_what_was_unreadable_and_only_the_given_cache_is_written(
    pipeline, damaged, tmp_path, monkeypatch
):
    monkeypatch.setenv("LOCANS_CACHE", str(tmp_path / "default"))
    own = Pipeline(pipeline.engine, cache=Cache(tmp_path / "own"))
    written, put = set(), Cache.put
    monkeypatch.setattr(Cache, "put", lambda cache, *entry: (written.add(cache.folder), put(cache, *entry)))
    result = own.ask(own.open(damaged), "When are there white stripes?")
    assert written == {own.cache.folder, own.cache.pictures.folder} and not (tmp_path / "default").exists()

    data = result.to_dict()
    assert 8 <= data["unreadable"][0][0] < data["unreadable"][0][1] <= 14
    assert any("cannot be read" in note for note in data["notes"])
    assert Result.from_dict(data).to_dict()["unreadable"] == data["unreadable"]
    del data["unreadable"]
    assert Result.from_dict(data).unreadable == ()


def test_cache_keys_name_the_int8_recipe(pipeline, monkeypatch):
    from locans.models.loading import int8

    assert pipeline.models.runtime.key in pipeline.models.locator.key
    runtime = replace(pipeline.models.runtime, precision="int8")
    before = runtime.key
    monkeypatch.setattr(int8, "RECIPE", (*int8.RECIPE, "another"))
    assert runtime.key != before


def test_pictures_are_the_decoders_own_pixels_from_the_cache_too(damaged, tmp_path, monkeypatch):
    monkeypatch.setattr("locans.ask.video.MEGAPIXELS_AHEAD", 0.1)
    video, times = Video(VideoFile.open(damaged), Cache(tmp_path)), TIMES[:12]
    wanted = list(video.file.frames(times, video.file.fit(640)))
    assert np.array_equal(list(video.pictures(times)), wanted)
    monkeypatch.delattr(VideoFile, "read")
    assert np.array_equal(list(video.pictures(times)), wanted)
