"""A video's sound tracks, and their samples over any span of the picture's clock."""

from collections.abc import Iterator
from contextlib import suppress

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from locans.media.container import open_container
from locans.media.video import VideoFile
from locans.spans import Span

RATE = 16_000  # samples a second
DRIFT = 0.1  # seconds by which the samples may stray from their timestamps
RUN_UP = 0.5  # seconds decoded before a span, since a packet can depend on those before it
SEEK_MARGINS = (2.0, 30.0)  # seconds before a span to seek to, in turn; some containers land late
ASIDES = Disposition.comment | Disposition.visual_impaired | Disposition.dub


def has_sound(video: VideoFile) -> bool:
    return bool(tracks(video))


def tracks(video: VideoFile) -> list[int]:
    """Stream indexes: the track that a player chooses, then those that may be another part of the same sound.

    A recorder may keep the microphone apart from the desktop. Translations and commentaries are left out.
    """
    with open_container(video.path) as container:
        streams = _by_preference(container)
        spoken = language_code(streams[0].language) if streams else None
        return [
            stream.index
            for n, stream in enumerate(streams)
            if not (n and stream.disposition & ASIDES)
            and (not spoken or language_code(stream.language) in (None, spoken))
        ]


def language(video: VideoFile) -> str | None:
    """The language that the chosen track is tagged with."""
    with open_container(video.path) as container:
        return next((language_code(stream.language) for stream in _by_preference(container)), None)


def language_code(tag: str | None) -> str | None:
    """`de` for `de`, `ger`, `deu` or `de-AT`. None for a tag that names no one language."""
    import langcodes

    tag = (tag or "").replace("_", "-").partition("-")[0].lower()
    if tag in ("", "und", "mul", "mis", "zxx") or not langcodes.tag_is_valid(tag):
        return "en" if tag == "english" else None
    return langcodes.Language.get(tag).language


def read(video: VideoFile, track: int, span: Span, rate: int = RATE) -> np.ndarray:
    """Left and right, (2, n) float32 at `rate`, with silence where the track has a gap or is damaged."""
    samples = np.zeros((2, round(span.length * rate)), np.float32)
    position = None
    for time, block in _decoded(video, track, span, rate):
        due = round((time - span.start) * rate)
        if position is None or abs(due - position) > DRIFT * rate:
            position = due
        first, after = max(position, 0), min(position + block.shape[1], samples.shape[1])
        if first < after:
            samples[:, first:after] = block[:, first - position : after - position]
        position += block.shape[1]
    return np.nan_to_num(samples, copy=False, posinf=0, neginf=0)


def _by_preference(container: InputContainer) -> list[av.AudioStream]:
    streams = [stream for stream in container.streams.audio if stream.codec_context]
    return sorted(streams, key=lambda stream: not stream.disposition & Disposition.default)


def _decoded(video: VideoFile, track: int, span: Span, rate: int) -> Iterator[tuple[float, np.ndarray]]:
    """Blocks of samples, each with its time."""
    resamplers: dict[tuple[str, str, int], av.AudioResampler] = {}  # the format can change midway
    for time, packet in _packets(video, track, span):
        with suppress(av.FFmpegError, ValueError):  # as a player does, go on after a bad packet
            for frame in packet.decode():
                assert isinstance(frame, av.AudioFrame)
                kind = (frame.format.name, frame.layout.name, frame.sample_rate)
                if kind not in resamplers:
                    resamplers[kind] = av.AudioResampler("fltp", "stereo", rate)
                for block in resamplers[kind].resample(frame):
                    yield time, block.to_ndarray()
                    time += block.samples / rate


def _packets(video: VideoFile, track: int, span: Span) -> Iterator[tuple[float, av.Packet]]:
    """A track's packets from just before `span` to its end, each with its time."""
    for start in [*(span.start - margin for margin in SEEK_MARGINS if span.start > margin), 0.0]:
        with open_container(video.path) as container, suppress(av.FFmpegError):
            if start:
                container.seek(round((video.origin + start) * av.time_base))
            time, landed = start, not start
            for packet in video.retimed(container.demux(container.streams[track])):
                if packet.pts is not None:
                    time = float(packet.pts * packet.time_base)
                if not landed and (time > span.start or not packet.size):
                    break
                landed = True
                if time > span.end:
                    break
                if time + float((packet.duration or 0) * packet.time_base) >= span.start - RUN_UP:
                    yield time, packet
            if landed:
                return
