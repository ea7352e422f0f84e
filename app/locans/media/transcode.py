"""Copies that any browser plays: of a whole video, or of some spans."""

import heapq
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
from av.container import InputContainer, OutputContainer

from locans.errors import InputError
from locans.media.container import open_container, packets_of, picture_stream
from locans.media.decoding import decode
from locans.media.index import UNORDERED
from locans.media.speech import sound, voice
from locans.media.video import HDR_CURVES, VideoFile
from locans.progress import Progress, silent
from locans.spans import Span, merged

COPY_SIDE, CLIP_SIDE = 854, 1920  # pixels; a copy is only for the page, and should be quick
MOST_FPS = 30
TICK = Fraction(1, 1000)  # seconds
SAMPLE_RATE = 48000  # hertz
SOUND_PART = 120  # seconds that are held in memory
SIZE_CHECKS = 8  # key frames
DRIFT = 0.1  # seconds by which a player's clock may differ from ours

# What browsers agree on, by container: (suffix, picture codecs, sound codecs).
NATIVE = {
    "mov": (".mp4", {"h264"}, {"aac", "mp3"}),
    "matroska": (".webm", {"vp8", "vp9"}, {"opus", "vorbis"}),
}

Timed = Iterator[tuple[float, av.Packet]]


def plays_in_browsers(video: VideoFile) -> bool:
    """Whether the file plays as it is, can be seeked in, and has the times and the sound that we use."""
    with open_container(video.path) as source:
        picture, tracks = picture_stream(source, video.path.name), source.streams.audio
        suffix, pictures, sounds = NATIVE.get(source.format.name.split(",")[0], ("", set(), set()))
        return (
            video.path.suffix.lower().replace(".mov", ".mp4").replace(".m4v", ".mp4") == suffix
            and picture.codec_context.codec.canonical_name in pictures
            and _is_plain(video, picture)
            and len(tracks) <= 1  # browsers differ in which they choose
            and all(s.codec_context and s.codec_context.codec.canonical_name in sounds for s in tracks)
            and abs(video.origin) < DRIFT
            and bool(source.duration)
        )


def playable(video: VideoFile, folder: Path, progress: Progress = silent) -> Path:
    """The file itself if browsers play it, or else an H.264 copy in `folder`, made once."""
    if plays_in_browsers(video):
        return video.path
    target = folder / f"{video.digest[:32]}.mp4"
    if target.exists():
        target.touch()
        return target
    if _can_be_carried(video):
        with suppress(av.FFmpegError):  # MP4 does not take every packet that other containers do
            return _write(video, [video.whole], target, None, progress)
    return _write(video, [video.whole], target, COPY_SIDE, progress)


def cut(video: VideoFile, spans: Span | Sequence[Span], target: Path, progress: Progress = silent) -> Path:
    """Write a span, or several one after another in time order, with their sound, as MP4."""
    inside = [span.within(video.whole) for span in ([spans] if isinstance(spans, Span) else spans)]
    if not (kept := merged(span for span in inside if span.length > 0)):
        raise InputError("There is no span of the video to write.")
    return _write(video, kept, target, CLIP_SIDE, progress)


def _is_plain(video: VideoFile, picture: av.VideoStream) -> bool:
    """Browsers stop at damage that FFmpeg passes over."""
    context = picture.codec_context
    return (
        context.pix_fmt in ("yuv420p", "yuvj420p")
        and context.color_trc not in HDR_CURVES
        and not video.missing
    )


def _can_be_carried(video: VideoFile) -> bool:
    """Whether the packets can go into MP4 as they are. It states one size and shape for all of them."""
    with open_container(video.path) as source:
        picture = picture_stream(source, video.path.name)
        stretches = {float(each.sample_aspect_ratio or 1) for each in (picture, picture.codec_context)}
        return (
            video.index.codec == "h264"
            and _is_plain(video, picture)
            and source.format.name not in UNORDERED
            and len(stretches) == len(video.index.pieces) == 1
            and video.index.table["start"][video.index.packets[0]] < DRIFT
            and not video.index.table["corrupt"].any()
            and _keeps_its_size(video)
        )


def _keeps_its_size(video: VideoFile) -> bool:
    keys = np.unique(video.index.starts, return_index=True)[1]
    some = decode(
        video.path, video.index, keys[np.linspace(0, len(keys) - 1, SIZE_CHECKS, dtype=int)].tolist()
    )
    return len({each if isinstance(each, Span) else (each.width, each.frame.height) for each in some}) == 1


def _write(
    video: VideoFile, spans: Sequence[Span], target: Path, side: int | None, progress: Progress
) -> Path:
    """Encode the picture to fit `side`, or without one carry it over. `target` appears only when whole."""
    target.parent.mkdir(parents=True, exist_ok=True)
    length = sum(span.length for span in spans)
    with TemporaryDirectory(dir=target.parent) as draft:
        path = Path(draft, target.name)
        with (
            av.open(str(path), "w", "mp4", container_options={"movflags": "+faststart"}) as out,
            open_container(video.path) as source,
        ):
            tracks = [
                _encoded_picture(video, spans, out, side) if side else _carried_picture(video, source, out)
            ]
            if heard := voice.heard_tracks(video):
                tracks.append(_sound(video, spans, heard, out))
            for count, (time, packet) in enumerate(heapq.merge(*tracks, key=lambda timed: timed[0])):
                if count % 100 == 0:
                    progress("Writing the video", min(max(time / length, 0), 1))
                out.mux(packet)
        video.check_unchanged()
        return path.replace(target)


def _carried_picture(video: VideoFile, source: InputContainer, out: OutputContainer) -> Timed:
    picture = picture_stream(source, video.path.name)
    stream, origin = out.add_stream_from_template(picture), round(video.origin / (picture.time_base or 1))

    def packets() -> Timed:
        for packet, row in zip(packets_of(source, picture), video.index.table, strict=False):
            if packet.pts is not None:
                packet.pts -= origin
                packet.dts = None if packet.dts is None else packet.dts - origin
                packet.stream = stream
                yield row["due"], packet

    return packets()


def _encoded_picture(video: VideoFile, spans: Sequence[Span], out: OutputContainer, side: int) -> Timed:
    """What cannot be decoded is black."""
    options = {"preset": "superfast", "crf": "23", "bf": "0"}
    stream = out.add_stream("libx264", rate=MOST_FPS, options=options)
    width, height = stream.width, stream.height = [max(2, length // 2 * 2) for length in video.fit(side)]
    stream.pix_fmt, stream.codec_context.time_base, stream.codec_context.gop_size = "yuv420p", TICK, MOST_FPS
    stream.codec_context.colorspace = 6  # BT.601, which is how RGB frames are converted
    times, due, before = [], [], 0.0  # in the video, and in the copy
    for span in spans:
        own = _moments(video, span)
        times += own.tolist()
        due += (own - span.start + before).tolist()
        before += span.length
    kept = np.unique(np.floor(np.array(due) * MOST_FPS + 0.1), return_index=True)[1].tolist()

    def packets() -> Timed:
        for number, pixels in zip(kept, video.read([times[n] for n in kept], (width, height)), strict=True):
            pixels = np.zeros((height, width, 3), np.uint8) if isinstance(pixels, Span) else pixels
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts, frame.time_base = int(due[number] / TICK + 0.1), TICK
            yield from ((due[number], packet) for packet in stream.encode(frame))
        yield from ((before, packet) for packet in stream.encode())

    return packets()


def _moments(video: VideoFile, span: Span) -> np.ndarray:
    """When the picture changes, each second while it does not, for players to seek to, and the end."""
    edges = [
        span.start,
        *video.frame_times[(video.frame_times > span.start) & (video.frame_times < span.end)],
    ]
    held = [np.arange(start, max(end - 0.5, start + 0.5)) for start, end in pairwise([*edges, span.end])]
    return np.unique(np.concatenate([*held, [max(edges[-1], span.end - 1 / MOST_FPS)]]))


def _sound(video: VideoFile, spans: Sequence[Span], tracks: list[int], out: OutputContainer) -> Timed:
    stream = out.add_stream("aac", rate=SAMPLE_RATE, layout="stereo", options={"aac_coder": "fast"})

    def packets() -> Timed:
        written = 0  # samples
        for part in (part for span in spans for part in span.split(math.ceil(span.length / SOUND_PART))):
            mixed = np.sum([sound.read(video, track, part, SAMPLE_RATE) for track in tracks], axis=0)
            for start in range(0, mixed.shape[1], SAMPLE_RATE):
                frame = av.AudioFrame.from_ndarray(
                    mixed[:, start : start + SAMPLE_RATE].clip(-1, 1), "fltp", "stereo"
                )
                frame.pts, frame.sample_rate, frame.time_base = written, SAMPLE_RATE, Fraction(1, SAMPLE_RATE)
                yield from ((written / SAMPLE_RATE, packet) for packet in stream.encode(frame))
                written += frame.samples
        yield from ((written / SAMPLE_RATE, packet) for packet in stream.encode())

    return packets()
