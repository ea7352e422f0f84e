"""Benchmark videos, made from the benchmark data and kept in a working folder."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate, count, pairwise
from pathlib import Path

import av

from locans.media.video import Size, VideoFile, sample_times
from locans.spans import Span

PHONE = {"preset": "ultrafast", "x265-params": "keyint=30:bframes=3:bitrate=25000:log-level=none"}


def join(
    sources: Sequence[Path],
    target: Path,
    size: Size,
    fps: int,
    *,
    phone: bool = False,
    seconds: float | None = None,
) -> list[Span]:
    """Write the sources end to end, unless that was done before, and give each one's span.

    `phone` writes 10-bit HEVC at 25 Mbit/s. Otherwise it is H.264 with x264's usual key frames.
    """
    videos = [VideoFile.open(source) for source in sources]
    counts = [round(min(video.duration, seconds or video.duration) * fps) for video in videos]
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        with av.open(str(draft := target.with_suffix(".part")), "w", "mp4") as out:
            stream = out.add_stream(
                "libx265" if phone else "libx264", fps, PHONE if phone else {"preset": "superfast"}
            )
            (stream.width, stream.height), stream.pix_fmt = size, "yuv420p10le" if phone else "yuv420p"
            numbers = count()
            for video, frames in zip(videos, counts, strict=True):
                for picture in video.frames(sample_times(Span(0, frames / fps), frames)):
                    frame = av.VideoFrame.from_ndarray(picture, "rgb24")
                    frame.pts, frame.time_base = next(numbers), Fraction(1, fps)
                    out.mux(stream.encode(frame))
            out.mux(stream.encode())
        draft.replace(target)
    return [Span(start / fps, end / fps) for start, end in pairwise([0, *accumulate(counts)])]


def loop(source: Path, target: Path, seconds: float) -> Path:
    """Repeat a video, without encoding it again, up to the first key frame after `seconds`."""
    if target.exists():
        return target
    with av.open(str(source)) as given, av.open(str(draft := target.with_suffix(".part")), "w", "mp4") as out:
        stream = out.add_stream_from_template(picture := given.streams.video[0])
        offset, finished = 0, False
        while not finished:
            given.seek(0)
            for packet in given.demux(picture):
                if packet.pts is None or packet.dts is None:
                    continue
                packet.pts, packet.dts = packet.pts + offset, packet.dts + offset
                if finished := packet.is_keyframe and packet.pts * packet.time_base >= seconds:
                    break
                packet.stream = stream
                out.mux(packet)
            offset += picture.duration or 0
    return draft.replace(target)
