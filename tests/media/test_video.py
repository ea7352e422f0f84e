import pickle
import struct

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from awkward import QUIET_HEVC, WRITERS, first_half, joined, write_sound
from locans import InputError
from locans.media.container import open_container
from locans.media.video import VideoFile
from scenes import number_in, numbered, scene_frame, write_video


def colours(video, times):
    """`r` or `b` for each time, from below the white band."""
    return "".join(
        "r" if frame[-1, 0, 0] > frame[-1, 0, 2] else "b" for frame in video.frames(times, (32, 18))
    )


def noise(time):
    return np.random.default_rng(round(time * 10)).integers(0, 255, (96, 160, 3), np.uint8)


@pytest.mark.parametrize("name", WRITERS)
def test_every_ordinary_file_shows_the_same_upright_scene(awkward, name):
    video = VideoFile.open(awkward / name)
    assert video.duration == pytest.approx(20, abs=0.25)
    assert video.size[0] / video.size[1] == pytest.approx(16 / 9, abs=0.02)
    assert colours(video, [0, 11.6, 12.4, 15.6, 16.4, 20]) == "bbrrbb"
    frame = next(video.frames([1]))
    assert frame.shape == (video.size[1], video.size[0], 3)
    assert frame[:20].min() > 200 and frame[40:, :, 1].max() < 60
    assert not video.notes


@pytest.fixture(scope="module", params=["closed.mp4", "open.mkv", "stream.ts", "old.avi"])
def counter(request, tmp_path_factory):
    """Two minutes in which each frame shows its own number in binary."""

    def draw(time):
        bits = (round(time * 5) >> np.arange(10)) & 1
        return np.tile(np.repeat(bits * 255, 16)[None, :, None], (32, 1, 3)).astype(np.uint8)

    path = tmp_path_factory.mktemp("counter") / request.param
    if request.param == "old.avi":
        return VideoFile.open(write_video(path, draw, seconds=120, fps=5, codec="mpeg4"))
    options = {"x264-params": f"keyint=17:scenecut=0:b-adapt=0:open-gop={int('open' in request.param)}"}
    return VideoFile.open(write_video(path, draw, seconds=120, fps=5, options=options))


@given(st.lists(st.integers(0, 599), min_size=1, max_size=12).map(sorted))
def test_skipping_and_seeking_give_exactly_the_frames_asked_for(counter, numbers):
    frames = counter.frames([(number + 0.5) / 5 for number in numbers])
    assert [int((frame[16, 8::16, 0] > 127) @ (1 << np.arange(10))) for frame in frames] == numbers


def test_snapping_prefers_a_key_frame_only_when_it_is_near(tmp_path):
    video = VideoFile.open(
        write_video(tmp_path / "a.mp4", noise, options={"x264-params": "keyint=50:scenecut=0"})
    )
    assert video.snap([4.7, 7.55], tolerance=0.5) == pytest.approx([5.0, 7.5])


@pytest.mark.parametrize("seconds", [0.1, 0.5])
def test_one_frame_or_less_than_a_second(tmp_path, seconds):
    video = VideoFile.open(write_video(tmp_path / "short.mp4", seconds=seconds))
    assert video.duration == pytest.approx(seconds)
    assert colours(video, [0, seconds]) == "bb"


def test_portrait_stays_portrait(tmp_path):
    video = VideoFile.open(write_video(tmp_path / "a.mp4", lambda t: scene_frame(t, (180, 320)), seconds=1))
    assert (video.size, video.fit(160)) == ((180, 320), (90, 160))


def test_cover_art_is_not_the_picture(scene, tmp_path):
    video = VideoFile.open(write_sound(tmp_path / "a.mp4", cover=True, picture_from=scene))
    assert (video.size, colours(video, [1, 13])) == ((320, 180), "br")


def test_a_resolution_that_changes_midway(tmp_path):
    early = write_video(tmp_path / "a.ts", seconds=10, offset=1)
    late = write_video(tmp_path / "b.ts", lambda t: scene_frame(t + 10, (640, 360)), seconds=10, offset=11)
    (joined := tmp_path / "joined.ts").write_bytes(early.read_bytes() + late.read_bytes())
    video = VideoFile.open(joined)
    assert colours(video, [1, 11, 13, 19]) == "bbrb"
    assert {frame.shape for frame in video.frames([1, 19])} == {(180, 320, 3)}


def test_a_header_that_overstates_the_length_is_corrected_and_mentioned(tmp_path):
    path = write_video(tmp_path / "a.mkv")
    path.write_bytes(path.read_bytes().replace(struct.pack(">d", 20_000), struct.pack(">d", 90_000)))
    video = VideoFile.open(path)
    assert video.duration == pytest.approx(20)
    assert "lasts 1:30.0" in video.notes[0]


@pytest.mark.parametrize(
    ("curve", "signal"), [(16, (0.53, 0.36, 0.28)), (18, (0.66, 0.31, 0.19))], ids=["PQ", "HLG"]
)
def test_hdr_is_not_washed_out(tmp_path, curve, signal):
    """These signals encode a pure red of ordinary brightness. Shown untouched, they are a dull brown."""

    def tag(stream):
        stream.codec_context.color_trc, stream.codec_context.color_primaries = curve, 9

    frame = np.full((64, 64, 3), np.multiply(signal, 255), np.uint8)
    options = {"codec": "libx265", "pix_fmt": "yuv420p10le", "options": QUIET_HEVC, "configure": tag}
    video = VideoFile.open(write_video(tmp_path / "hdr.mp4", lambda t: frame, seconds=0.3, **options))
    red, green, blue = next(video.frames([0]))[32, 32].tolist()
    assert red > 170 and max(green, blue) < 0.35 * red


def test_files_that_are_no_video_get_a_sentence_that_names_the_cause(scene, tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("not a video")
    write_sound(tmp_path / "sound.mp4", cover=True)
    first_half(scene, tmp_path / "half.mp4")
    causes = {
        "empty": "is empty",
        "text": "not a video",
        "sound": "only sound",
        "half": "incomplete",
        "no": "no file",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            VideoFile.open(tmp_path / f"{name}.mp4")


@pytest.mark.parametrize("suffix", ["mp4", "m3u8", "ffconcat"])
@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile secret.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nsecret.ts\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_cannot_reach_another_file(tmp_path, playlist, suffix):
    write_video(tmp_path / "secret.ts", seconds=1)
    (path := tmp_path / f"list.{suffix}").write_text(playlist)
    with pytest.raises(InputError, match="not a video"):
        VideoFile.open(path)


@pytest.mark.parametrize(
    ("variable", "value"), [("LOCANS_MAX_MINUTES", "0.1"), ("LOCANS_MAX_FRAME_MEGAPIXELS", "0.01")]
)
def test_limits(scene, monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(InputError, match=variable):
        VideoFile.open(scene)


def test_it_pickles(scene):
    assert colours(pickle.loads(pickle.dumps(VideoFile.open(scene))), [1, 13]) == "br"


@given(st.lists(st.floats(0, 120), unique=True, max_size=30).map(sorted))
def test_lanes_keep_every_time_and_share_no_key_frame(counter, times):
    lanes, index = counter.lanes(times), counter.index
    keys = [set(index.starts[counter.numbers(lane)].tolist()) for lane in lanes]
    assert [time for lane in lanes for time in lane] == times and all(lanes)
    assert sum(map(len, keys)) == len(set().union(*keys))


def counting(time):
    return numbered(round(time * 10))


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_a_still_picture_stands_while_the_sound_runs_on(tmp_path, suffix):
    times = [0, 0.1, 0.2, 15, 15.1]
    path = write_video(
        tmp_path / f"a.{suffix}", counting, times=times, tones=[[(30, 440)]], options={"bf": "0"}
    )
    video = VideoFile.open(path)
    assert video.duration == pytest.approx(30, abs=0.2) and not video.missing
    assert [number_in(frame) for frame in video.frames([0.1, 14, 15, 29])] == [1, 2, 150, 151]


def test_time_starts_with_the_sound_if_the_picture_comes_later(tmp_path):
    path = write_video(tmp_path / "a.mkv", counting, times=[3, 3.1, 3.2], tones=[[(4, 440)]])
    video = VideoFile.open(path)
    assert video.duration == pytest.approx(4, abs=0.15)
    assert [number_in(frame) for frame in video.frames([0, 2.9, 3.5])] == [30, 30, 32]


@pytest.mark.parametrize("offsets", [(1, 1, 1), (1, 600, 30), (5000, 1, 5000)])
def test_the_sound_of_joined_recordings_keeps_to_their_picture(tmp_path, offsets):
    pieces = [
        write_video(tmp_path / f"{n}.ts", seconds=4, offset=offset, tones=[[(4, 440)]])
        for n, offset in enumerate(offsets)
    ]
    video = VideoFile.open(joined(tmp_path / "joined.ts", *pieces))
    with open_container(video.path) as container:
        times = [float(p.pts * p.time_base) for p in video.retimed(container.demux(audio=0)) if p.size]
    assert video.duration == pytest.approx(12, abs=0.1)
    assert times == pytest.approx(np.linspace(0, 12, len(times)), abs=0.15)


def test_a_picture_that_turns_portrait_midway_keeps_its_shape(tmp_path):
    wide = write_video(tmp_path / "a.ts", lambda t: scene_frame(t, (160, 120)), seconds=3)
    tall = write_video(tmp_path / "b.ts", lambda t: scene_frame(t, (120, 160)), seconds=3, offset=3)
    early, late = VideoFile.open(joined(tmp_path / "joined.ts", wide, tall)).frames([1, 5])
    assert early.shape == late.shape == (120, 160, 3)
    assert (early[60, :, 2] > 128).all() and np.flatnonzero(late[60, :, 2] > 128).tolist() == [
        *range(35, 125)
    ]


def test_an_animated_png_is_a_video_whatever_its_name(tmp_path):
    path = write_video(
        tmp_path / "a.png", counting, seconds=2, codec="apng", pix_fmt="rgb24", container="apng"
    )
    assert [number_in(frame) for frame in VideoFile.open(path).frames([0, 1.55])] == [0, 15]


def test_a_last_frame_that_claims_to_last_for_years_is_over_the_limit(tmp_path):
    short = write_video(tmp_path / "a.mkv", seconds=0.3, options={"bf": "0"})
    with av.open(str(short)) as source, av.open(str(tmp_path / "years.mkv"), "w") as out:
        copy = out.add_stream_from_template(source.streams.video[0])
        for packet in [packet for packet in source.demux() if packet.size]:
            packet.stream, packet.duration = copy, 10**11 if packet.pts == 200 else 100
            out.mux(packet)
    with pytest.raises(InputError, match="LOCANS_MAX_MINUTES"):
        VideoFile.open(tmp_path / "years.mkv")
