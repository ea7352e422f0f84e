"""Seeded mixes of container, codec, groups of pictures, frame rate, trimming, joining and orientation."""

import random

import numpy as np
import pytest

from awkward import joined, trimmed
from locans.media import decoding
from locans.media.transcode import playable, plays_in_browsers
from locans.media.video import VideoFile
from scenes import number_in, numbered, write_video

CONTAINERS = {
    "libx264": ["mp4", "mov", "mkv", "ts", "flv", "avi", "h264"],
    "libx265": ["mp4", "mkv", "ts", "hevc"],
    "mpeg4": ["mp4", "avi", "mkv"],
    "mpeg2video": ["ts", "mpg", "mkv"],
    "libvpx": ["webm"],
    "libvpx-vp9": ["webm", "mp4"],
    "mjpeg": ["avi", "mov"],
    "apng": ["apng"],
}
FRAMES = 90
SEEDS = 48


def encoder_options(codec, rng):
    group, between, is_open = rng.choice([1, 7, 20, 300]), rng.choice([0, 2, 3]), rng.randrange(2)
    if codec == "libx264":
        kind = rng.choice(
            [f"bframes={between}:b-adapt=0:open-gop={is_open}"] * 3 + ["intra-refresh=1:bframes=0"]
        )
        return {"x264-params": f"keyint={max(group, 7)}:scenecut=0:{kind}", "preset": "veryfast"}
    if codec == "libx265":
        kind = f"keyint={max(group, 7)}:bframes={between}:open-gop={is_open}"
        return {"x265-params": f"{kind}:log-level=none:pools=none", "preset": "ultrafast"}
    if codec.startswith("mpeg"):
        return {"g": str(group), "bf": str(between if group > 1 else 0), "qmax": "4"}
    return {"g": str(group), "deadline": "realtime"} if "vpx" in codec else {}


def write_mix(folder, seed):
    """A file, when each of its frames appears, and the number that each shows."""
    rng = random.Random(seed)
    codec = rng.choice([*CONTAINERS, *["libx264"] * 6, "libx265"])
    suffix = rng.choice(CONTAINERS[codec])
    fps = rng.choice([25, 30] if codec == "mpeg2video" else [2, 10, 25, 60])
    slots = np.arange(FRAMES)
    if suffix in ("mp4", "mov", "mkv", "webm", "flv") and rng.random() < 0.4:  # still now and then
        slots = np.cumsum([0, *rng.choices([1, 2, 15 * fps], [20, 4, 1], k=FRAMES - 1)])
    times, numbers = slots / fps, np.arange(FRAMES)
    turns, mirrored = (rng.randrange(4), rng.random() < 0.5) if suffix in ("mp4", "mov") else (0, False)

    def write(name, first=0, offset=0):
        def draw(time):
            upright = numbered(first + int(np.searchsorted(slots, round(time * fps))))
            return np.rot90(upright[:, ::-1] if mirrored else upright, -turns)

        def orient(stream):
            if turns or mirrored:
                stream.set_display_rotation(90 * turns, hflip=mirrored)

        return write_video(
            folder / f"{name}.{suffix}", draw, fps=fps, times=times, codec=codec, offset=offset,
            pix_fmt={"mjpeg": "yuvj420p", "apng": "rgb24"}.get(codec, "yuv420p"), configure=orient,
            options=encoder_options(codec, rng), tones=tones,
        )  # fmt: skip

    tones = [[(FRAMES / fps, 440)]] if suffix in ("ts", "mkv") and fps > 2 and rng.random() < 0.5 else []
    if suffix == "ts" and rng.random() < 0.7:
        pieces = [write(n, n * FRAMES, offset) for n, offset in enumerate(rng.sample([1, 1, 600, 5000], 3))]
        return joined(folder / "joined.ts", *pieces), np.arange(3 * FRAMES) / fps, np.arange(3 * FRAMES)
    path = write("whole", offset=rng.choice([0, 0, 100]) if suffix in ("ts", "mkv", "flv") else 0)
    if (
        suffix == "mp4"
        and codec != "libvpx-vp9"
        and b"intra_refresh=1" not in path.read_bytes()
        and rng.random() < 0.6
    ):
        cut = rng.randrange(1, FRAMES // 2)
        return trimmed(path, folder / "trimmed.mp4", times[cut]), times[cut:] - times[cut], numbers[cut:]
    return path, times, numbers


@pytest.mark.parametrize("seed", range(SEEDS))
def test_each_time_gives_the_frame_that_belongs_to_it(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(decoding, "SEEK_DISTANCE", 0.5)  # so that short files are seeked in too
    monkeypatch.setattr(decoding, "SEEK_MARGIN", 0.2)
    path, times, numbers = write_mix(tmp_path, seed)
    video, rng = VideoFile.open(path), random.Random(seed)
    assert video.frame_times == pytest.approx(times, abs=0.002)
    assert not video.missing and not video.notes
    middles = (times + np.append(times[1:], video.duration)) / 2
    for count in (1, 4, 15, len(times)):
        chosen = sorted(rng.sample(range(len(times)), count))
        assert [number_in(frame) for frame in video.frames(middles[chosen].tolist())] == numbers[
            chosen
        ].tolist()

    copy = VideoFile.open(playable(video, tmp_path / "copies"))
    assert plays_in_browsers(copy) and copy.duration == pytest.approx(video.duration, abs=0.11)
    slack = 2 * (np.diff(times).min() < 1 / 31)  # a copy may have fewer frames a second
    assert [number_in(frame) for frame in copy.frames(middles.tolist())] == pytest.approx(
        numbers, abs=int(slack)
    )
