"""Copies that any browser plays: of a whole video, or of one span."""

import heapq
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
from av.container import InputContainer, OutputContainer

from locans.media.container import open_container, picture_stream
from locans.media.video import HDR_CURVES, VideoFile
from locans.progress import Progress, silent
from locans.spans import Span

COPY_SIDE, CLIP_SIDE = 854, 1920  # pixels; a copy is only for the page, and should be quick
MOST_FPS = 30
TICK = Fraction(1, 1000)  # seconds
SAMPLE_RATE = 48000  # hertz

# What browsers agree on, by container: (suffix, picture codecs, sound codecs).
NATIVE = {
    "mov": (".mp4", {"h264"}, {"aac", "mp3"}),
    "matroska": (".webm", {"vp8", "vp9"}, {"opus", "vorbis"}),
}

Timed = Iterator[tuple[float, av.Packet]]


def plays_in_browsers(video: VideoFile) -> bool:
    """Whether the file plays as it is, can be seeked in, and shows the same times as we do."""
    with open_container(video.path) as source:
        picture = picture_stream(source, video.path.name)
        suffix, pictures, sounds = NATIVE.get(source.format.name.split(",")[0], ("", set(), set()))
        return (
            video.path.suffix.lower().replace(".mov", ".mp4").replace(".m4v", ".mp4") == suffix
            and picture.codec_context.codec.canonical_name in pictures
            and _is_plain(picture)
            and all(
                s.codec_context and s.codec_context.codec.canonical_name in sounds
                for s in source.streams.audio
            )
            and abs(video.origin) < 0.1
            and video.index.stated_duration > 0
        )


def playable(video: VideoFile, folder: Path, progress: Progress = silent) -> Path:
    """The file itself if browsers play it, or else an H.264 copy in `folder`, made once."""
    if plays_in_browsers(video):
        return video.path
    target = folder / f"{video.digest[:32]}.mp4"
    if target.exists():
        target.touch()
    else:
        with open_container(video.path) as source:
            picture = picture_stream(source, video.path.name)
            # AVI does not say when each H.264 frame is shown, so its packets cannot be carried over.
            carry = (
                picture.codec_context.name == "h264" and _is_plain(picture) and source.format.name != "avi"
            )
        _write(video, video.whole, target, None if carry else COPY_SIDE, progress)
    return target


def cut(video: VideoFile, span: Span, target: Path, progress: Progress = silent) -> Path:
    """Write one span, with its sound, as MP4."""
    _write(video, span, target, CLIP_SIDE, progress)
    return target


def _is_plain(picture: av.VideoStream) -> bool:
    context = picture.codec_context
    return context.pix_fmt in ("yuv420p", "yuvj420p") and context.color_trc not in HDR_CURVES


def _write(video: VideoFile, span: Span, target: Path, side: int | None, progress: Progress) -> None:
    """Encode the picture to fit `side`, or without one carry it over. `target` appears only when whole."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.parent) as draft:
        path = Path(draft, target.name)
        with (
            av.open(str(path), "w", "mp4", container_options={"movflags": "+faststart"}) as out,
            open_container(video.path) as source,
            open_container(video.path) as sound,
        ):
            if side:
                tracks = [_encoded_picture(video, span, out, side)]
            else:
                tracks = [_carried_picture(video, source, out)]
            if sound.streams.audio and sound.streams.audio[0].codec_context:
                tracks.append(_sound(video, span, sound, out))
            for count, (time, packet) in enumerate(heapq.merge(*tracks, key=lambda timed: timed[0])):
                if count % 100 == 0:
                    progress("Writing the video", min(max(time / span.length, 0), 1))
                out.mux(packet)
        path.replace(target)


def _carried_picture(video: VideoFile, source: InputContainer, out: OutputContainer) -> Timed:
    picture = picture_stream(source, video.path.name)
    stream, origin = out.add_stream_from_template(picture), int(video.index.stamps[0])

    def packets() -> Timed:
        for packet in source.demux(picture):
            if packet.size and packet.pts is not None:
                packet.pts -= origin
                packet.dts = None if packet.dts is None else packet.dts - origin
                packet.stream = stream
                yield packet.pts * video.index.tick, packet

    return packets()


def _encoded_picture(video: VideoFile, span: Span, out: OutputContainer, side: int) -> Timed:
    stream = out.add_stream("libx264", rate=MOST_FPS, options={"preset": "superfast", "crf": "23"})
    size = stream.width, stream.height = tuple(max(2, length // 2 * 2) for length in video.fit(side))
    stream.pix_fmt, stream.codec_context.time_base, stream.codec_context.gop_size = "yuv420p", TICK, MOST_FPS
    stream.codec_context.colorspace = 6  # BT.601, which is how RGB frames are converted
    inside = video.frame_times[(video.frame_times > span.start) & (video.frame_times < span.end)]
    times = np.concatenate([[span.start], inside, [max(span.start, span.end - 1 / MOST_FPS)]])
    _, first_in_slot = np.unique(np.round((times - span.start) * MOST_FPS), return_index=True)
    times = times[first_in_slot]

    def packets() -> Timed:
        for time, pixels in zip(times, video.frames(times.tolist(), (size[0], size[1])), strict=True):
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts, frame.time_base = round(round((time - span.start) * MOST_FPS) / MOST_FPS / TICK), TICK
            yield from ((time - span.start, packet) for packet in stream.encode(frame))
        yield from ((span.length, packet) for packet in stream.encode())

    return packets()


def _sound(video: VideoFile, span: Span, source: InputContainer, out: OutputContainer) -> Timed:
    stream = out.add_stream("aac", rate=SAMPLE_RATE, layout="stereo", options={"aac_coder": "fast"})
    start = video.origin + span.start

    def packets() -> Timed:
        written = 0  # samples
        if span.start:
            source.seek(int(max(0, start - 1) * av.time_base))
        for packet in source.demux(source.streams.audio[0]):
            with suppress(av.FFmpegError, ValueError):  # a bad packet of sound is a click, not a failure
                for raw in packet.decode():
                    time = written / SAMPLE_RATE if raw.time is None else raw.time - start
                    if time >= span.length:
                        return
                    for frame in resampler.resample(raw) if time >= 0 else ():
                        late = time * SAMPLE_RATE - written > SAMPLE_RATE / 10
                        frame.pts = written = round(time * SAMPLE_RATE) if late else written
                        frame.time_base, written = Fraction(1, SAMPLE_RATE), written + frame.samples
                        yield from ((time, encoded) for encoded in stream.encode(frame))

    def flushed() -> Timed:
        yield from packets()
        yield from ((span.length, packet) for packet in stream.encode())

    resampler = av.AudioResampler("fltp", "stereo", SAMPLE_RATE)
    return flushed()
