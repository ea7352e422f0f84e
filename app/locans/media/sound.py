"""A video's sound as mono samples, a piece at a time, on the picture's clock."""

from collections.abc import Iterator
from dataclasses import dataclass

import av
import numpy as np

from locans.media.container import damaged, open_container
from locans.media.video import VideoFile
from locans.spans import Span

RATE = 16_000  # samples a second
HOP = 0.02  # seconds over which loudness is measured
SILENCE = 1e-3  # root mean square, of a full scale of 1: -60 dB
MARGIN = 0.3  # seconds of quiet kept before a sound
PAUSE = 0.4  # seconds; a piece ends in the quietest stretch of this length
DRIFT = 0.1  # seconds by which the samples may fall behind their timestamps


@dataclass(frozen=True, eq=False)
class Piece:
    start: float  # seconds from the first frame
    samples: np.ndarray  # float32 at RATE

    @property
    def span(self) -> Span:
        return Span(self.start, self.start + len(self.samples) / RATE)


def has_sound(video: VideoFile) -> bool:
    with open_container(video.path) as container:
        return any(stream.codec_context for stream in container.streams.audio)


def loudness(samples: np.ndarray) -> np.ndarray:
    """The root mean square of each whole HOP."""
    hop = round(HOP * RATE)
    return samples[: len(samples) // hop * hop].reshape(-1, hop).std(axis=1)


def pieces(video: VideoFile, longest: float) -> Iterator[Piece]:
    """The sound in pieces of up to `longest` seconds that end in a pause. Silence between is left out."""
    size, hop = round(longest * RATE), round(HOP * RATE)
    held, position, blocks = np.zeros(0, np.float32), 0, _samples(video)
    while True:
        taken, count = [held], len(held)
        while count <= size and (block := next(blocks, None)) is not None:
            taken.append(block)
            count += len(block)
        held = np.concatenate(taken)
        levels = loudness(held[:size])
        if not len(levels):
            return
        sounding = np.flatnonzero(levels > SILENCE)
        used = (sounding[0] if len(sounding) else len(levels) + round(MARGIN / HOP)) - round(MARGIN / HOP)
        if used <= 0:
            used = len(levels) if len(held) <= size else _pause(levels)
            if (levels[:used] > SILENCE).any():
                yield Piece(position / RATE, held[: used * hop])
        held, position = held[used * hop :], position + int(used) * hop


def _pause(levels: np.ndarray) -> int:
    """The middle of the quietest stretch in the last third, and the latest of those that are as quiet."""
    width, first = round(PAUSE / HOP), len(levels) * 2 // 3
    totals = np.convolve(levels[first:], np.ones(width), "valid")
    return first + int(np.flatnonzero(totals <= 1.2 * totals.min() + SILENCE)[-1]) + width // 2


def _samples(video: VideoFile) -> Iterator[np.ndarray]:
    """Blocks that follow on from time 0 to the picture's end, with silence where the track has gaps."""
    done, end = 0, round(video.duration * RATE)
    for time, block in _decoded(video):
        due = min(end, done if time is None else round((time - video.origin) * RATE))
        if done == 0 and due < 0:
            block = block[-due:]
        elif due - done > DRIFT * RATE:
            for start in range(done, due, RATE):
                yield np.zeros(min(RATE, due - start), np.float32)
            done = due
        yield block[: end - done]
        done += len(block)
        if done >= end:
            return


def _decoded(video: VideoFile) -> Iterator[tuple[float | None, np.ndarray]]:
    with open_container(video.path) as container:
        stream = container.streams.best("audio")
        if not isinstance(stream, av.AudioStream) or stream.codec_context is None:
            return
        resamplers: dict[tuple[str, str, int], av.AudioResampler] = {}  # the format can change midway
        time = video.origin
        try:
            for packet in container.demux(stream):
                try:
                    frames = stream.decode(packet)
                except av.InvalidDataError:  # as a player does, go on after a bad packet
                    continue
                for frame in frames:
                    kind = (frame.format.name, frame.layout.name, frame.sample_rate)
                    if kind not in resamplers:
                        resamplers[kind] = av.AudioResampler("flt", "mono", RATE)
                    for mono in resamplers[kind].resample(frame):
                        time = mono.time or time
                        yield mono.time, mono.to_ndarray()[0]
        except av.FFmpegError:
            raise damaged(video.path.name, time - video.origin) from None
