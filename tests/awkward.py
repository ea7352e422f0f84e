"""The known scene in the containers and codecs that people bring, and files to refuse."""

import io
import shutil
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import av
import numpy as np
from PIL import Image

from scenes import numbered, scene_frame, write_video


class Pipe(io.BytesIO):
    """What a browser records into: nothing can go back to write the duration or an index."""

    def seekable(self):
        return False


def _recorded(path):
    with av.open(pipe := Pipe(), "w", format="webm", options={"live": "1"}) as out:
        stream = out.add_stream("libvpx", rate=10, options={"deadline": "realtime"})
        stream.width, stream.height = 320, 180
        for i in range(200):
            out.mux(stream.encode(av.VideoFrame.from_ndarray(scene_frame(i / 10), "rgb24")))
        out.mux(stream.encode())
    path.write_bytes(pipe.getvalue())


def _latin1_tag(path):
    def title(stream):
        stream.container.metadata["title"] = "cafe"

    path.write_bytes(write_video(path, configure=title).read_bytes().replace(b"cafe", b"caf\xe9", 1))


def _stretch(stream):
    stream.codec_context.sample_aspect_ratio = Fraction(4, 3)


QUIET_HEVC = {"preset": "ultrafast", "x265-params": "log-level=none"}
WRITERS = {
    "plain.mp4": write_video,
    "phone-rotated.mov": lambda path: write_video(
        path, lambda t: np.rot90(scene_frame(t), -1), configure=lambda stream: stream.set_display_rotation(90)
    ),
    "variable-rate.mp4": lambda path: write_video(
        path, times=[i / 10 for i in range(200) if i >= 100 or i % 5 == 0]
    ),
    "hevc-10bit.mov": lambda path: write_video(
        path, codec="libx265", pix_fmt="yuv420p10le", options=QUIET_HEVC
    ),
    "av1.mp4": lambda path: write_video(path, codec="libsvtav1", options={"preset": "12"}),
    "browser-recording.webm": _recorded,
    "late-start.ts": lambda path: write_video(path, offset=3600),
    "old-camera.avi": lambda path: write_video(path, codec="mpeg4"),
    "non-square-pixels.mp4": lambda path: write_video(
        path, lambda t: scene_frame(t, (240, 180)), configure=_stretch
    ),
    "odd-size-444.mkv": lambda path: write_video(
        path, lambda t: scene_frame(t, (321, 181)), pix_fmt="yuv444p"
    ),
    "latin1-tag.avi": _latin1_tag,
    "animation.gif": lambda path: write_video(path, fps=5, codec="gif", pix_fmt="rgb8"),
    "Été 2024 – 視頻 (1).MP4": write_video,
}


def write_awkward(folder):
    """On a thread that then ends. Run as root, SVT-AV1 gives its caller real-time priority, which every later
    thread would inherit, and those that spin while they wait would then never give way.
    """
    with ThreadPoolExecutor(1) as pool:
        list(pool.map(lambda name: WRITERS[name](folder / name), WRITERS))
    return folder


def write_sound(path, *, cover=False, picture_from=None, seconds=2):
    """A tone, with cover art as the first stream, or another file's picture, if asked."""
    with av.open(str(path), "w") as out:
        if cover:
            art = out.add_stream("mjpeg", width=64, height=64, pix_fmt="yuvj420p")
            art.disposition = av.stream.Disposition.attached_pic.value
        if picture_from:
            source = av.open(str(picture_from))
            copy = out.add_stream_from_template(source.streams.video[0])
        sound = out.add_stream("aac", rate=16000, layout="mono")
        if cover:
            out.mux(art.encode(av.VideoFrame.from_image(Image.new("RGB", (64, 64), "green"))) + art.encode())
        for packet in source.demux(video=0) if picture_from else ():
            if packet.size:
                packet.stream = copy
                out.mux(packet)
        tone = np.sin(np.arange(seconds * 16000, dtype=np.float32) / 6)[None] / 4
        frame = av.AudioFrame.from_ndarray(tone, "fltp", "mono")
        frame.sample_rate, frame.pts = 16000, 0
        out.mux(sound.encode(frame) + sound.encode())
    return path


def trimmed(source, target, start):
    """As `ffmpeg -ss START -i SOURCE -c copy` writes MP4, with the key frame before at a negative time."""
    with av.open(str(source)) as whole, av.open(str(target), "w") as out:
        picture = whole.streams.video[0]
        copy, shift = out.add_stream_from_template(picture, opaque=True), round(start / picture.time_base)
        packets = [packet for packet in whole.demux(picture) if packet.size]
        first = max(n for n, packet in enumerate(packets) if packet.is_keyframe and packet.pts <= shift)
        for packet in packets[first:]:
            packet.pts, packet.dts, packet.stream = packet.pts - shift, packet.dts - shift, copy
            out.mux(packet)
    return target


def joined(target, *pieces):
    target.write_bytes(b"".join(piece.read_bytes() for piece in pieces))
    return target


def noisy(time):
    """`numbered` for 10 frames a second, with grain, so that most of a file's bytes are picture."""
    grain = np.random.default_rng(round(time * 10)).integers(0, 60, (48, 192, 1), np.uint8)
    return numbered(round(time * 10)) // 4 * 3 + grain


def with_hole(source, target, share=0.5, length=6000):
    data = source.read_bytes()
    start = round(len(data) * share)
    target.write_bytes(data[:start] + bytes(length) + data[start + length :])
    return target


def first_half(source, target):
    shutil.copy(source, target)
    with target.open("r+b") as file:
        file.truncate(target.stat().st_size // 2)
    return target
