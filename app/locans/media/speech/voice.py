"""Where somebody speaks, and on which tracks, by Silero's voice activity model."""

import math
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib.metadata import distribution
from typing import Any

import numpy as np

from locans.media.speech import sound
from locans.media.speech.sound import RATE
from locans.media.video import VideoFile, sample_times
from locans.spans import Span

MODEL = "silero_vad/data/silero_vad_16k_sequence.onnx"
FRAME, CONTEXT, STATE = 512, 64, (1, 1, 128)  # the model's own sizes; the first two in samples
STEP = FRAME / RATE  # seconds for each of its judgements
ONSET, RELEASE = 0.5, 0.2  # a stretch of speech reaches the first probability, and lasts down to the second
SHORTEST = 0.2  # seconds above ONSET; the start of a beep gets less, and a word more
SILENCE = 1e-4  # of a full scale of 1: -80 dB
PIECE = 50.0  # seconds, give or take a LEEWAY at each end
LEEWAY = 4.0  # seconds either side of a piece's nominal end, in which a pause is sought
PAUSE = 0.4  # seconds
SAMPLED_PIECES = 6  # that tell which of a long video's tracks are heard
SAMPLES = 8  # of twice a LEEWAY each, that tell whether a long video seems to hold speech


@dataclass(frozen=True, eq=False)
class Piece:
    """What there is to listen to over a span."""

    span: Span
    tracks: tuple[int, ...]
    samples: np.ndarray  # mono float32 at RATE
    chances: np.ndarray  # of speech, for each STEP

    @cached_property
    def speech(self) -> list[Span]:
        """In seconds from the piece's start."""
        return [
            Span(first * STEP, min(after * STEP, self.span.length)) for first, after in _runs(self.chances)
        ]

    @property
    def voiced(self) -> np.ndarray:
        """For each STEP, whether it is speech."""
        voiced = np.zeros(len(self.chances), bool)
        for first, after in _runs(self.chances):
            voiced[first:after] = True
        return voiced

    def pause(self, steps: np.ndarray) -> int:
        """Which of these STEPs is the middle of the clearest pause."""
        levels = _frames(self.samples)[steps].std(axis=1)
        busy = self.chances[steps] + levels / (levels.max() + SILENCE)
        width = min(round(PAUSE / STEP), len(busy))
        return int(np.convolve(busy, np.ones(width), "valid").argmin()) + width // 2

    def joined(self, steps: np.ndarray) -> np.ndarray:
        """The samples of these STEPs, end to end."""
        return _levelled(_frames(self.samples)[steps].ravel())


def has_speech(video: VideoFile) -> bool:
    """Whether anybody speaks. Music and noise do not count. It stops at the first speech."""
    parts = video.whole.split(piece_count(video)) if sound.has_sound(video) else []
    return any(listen(video, part).speech for part in parts)


def seems_to_speak(video: VideoFile) -> bool:
    """`has_speech` from a few short samples, so as quickly for any length. It can miss some."""
    middles = sample_times(video.whole, SAMPLES) if sound.has_sound(video) else []
    return any(listen(video, Span(t - LEEWAY, t + LEEWAY).within(video.whole)).speech for t in middles)


def heard_tracks(video: VideoFile) -> list[int]:
    """The stream indexes that a copy should mix: the player's track, and any that adds speech to it."""
    tracks = sound.tracks(video)
    heard = set(tracks[:1])
    if len(tracks) > 1:
        parts = video.whole.split(piece_count(video))
        for part in parts[:: math.ceil(len(parts) / SAMPLED_PIECES)]:
            heard.update(listen(video, part).tracks)
    return [track for track in tracks if track in heard]


def piece_count(video: VideoFile) -> int:
    return max(1, math.ceil((video.duration - 2 * LEEWAY) / PIECE))


def pieces_touching(video: VideoFile, within: Span) -> range:
    """The numbers of the pieces that share some time with `within`."""

    def holding(time: float) -> int:
        nearest = min(max(round(time / PIECE), 0), piece_count(video))
        near = abs(time - nearest * PIECE) <= LEEWAY
        before = time < (_bound(video, nearest) if near else nearest * PIECE)
        return min(max(nearest - before, 0), piece_count(video) - 1)

    return range(holding(within.start), holding(within.end) + 1)


def piece(video: VideoFile, number: int) -> Piece:
    """One of the pieces that cover the video. They meet in pauses, and each is found without the others."""
    return listen(video, Span(_bound(video, number), _bound(video, number + 1)))


@lru_cache(1)  # the search for speech comes just before its transcription
def listen(video: VideoFile, span: Span) -> Piece:
    """The first track with speech, plus any whose speech mostly falls in its pauses, as a dub's does not."""
    heard: list[Piece] = []
    for track in sound.tracks(video):
        one = _mono(span, track, sound.read(video, track, span))
        heard = [other for other in heard if other.speech or not one.speech]
        taken = np.any([other.voiced for other in heard], axis=0)
        if not heard or 2 * (one.voiced & ~taken).sum() > one.voiced.sum():
            heard.append(one)
    if not heard:
        return _mono(span, 0, np.zeros((2, round(span.length * RATE)), np.float32))
    tracks = tuple(one.tracks[0] for one in heard)
    samples, chances = np.sum([one.samples for one in heard], 0), np.max([one.chances for one in heard], 0)
    return Piece(span, tracks, samples, chances)


def _bound(video: VideoFile, number: int) -> float:
    if not 0 < number < piece_count(video):
        return video.duration if number else 0.0
    around = listen(video, Span(number * PIECE - LEEWAY, number * PIECE + LEEWAY))
    return around.span.start + around.pause(np.arange(len(around.chances))) * STEP


def _mono(span: Span, track: int, stereo: np.ndarray) -> Piece:
    """The channels' sum, or their difference if the speech is there, as when one is wired in reverse."""
    both, apart = stereo[0] + stereo[1], stereo[0] - stereo[1]
    power, other = float(np.square(both).sum()), float(np.square(apart).sum())
    mixes = [apart] if other > 10 * power else [both, apart] if 10 * other > power else [both]
    first, *rest = (Piece(span, (track,), samples, _chances(samples)) for samples in map(_levelled, mixes))
    return rest[0] if rest and rest[0].voiced.sum() > 2 * first.voiced.sum() else first


def _levelled(samples: np.ndarray) -> np.ndarray:
    """At full scale, so that a quiet recording is heard as well as a loud one."""
    peak = np.abs(samples).max(initial=0)
    return samples / peak if peak > SILENCE else 0 * samples


def _frames(samples: np.ndarray) -> np.ndarray:
    return np.pad(samples, (0, -len(samples) % FRAME)).reshape(-1, FRAME)


def _chances(samples: np.ndarray) -> np.ndarray:
    frames = _frames(samples)
    if not frames.any():
        return np.zeros(len(frames), np.float32)
    before = np.pad(frames[:-1, -CONTEXT:], ((1, 0), (0, 0)))
    state = np.zeros(STATE, np.float32)
    inputs = {"input": np.hstack([before, frames]), "h": state, "c": state}
    return _model().run(["speech_probs"], inputs)[0].reshape(-1)


def _runs(chances: np.ndarray) -> list[tuple[int, int]]:
    """The stretches of speech. Brief ones count only where a longer one shows that somebody is speaking."""
    edges = np.flatnonzero(np.diff(chances > RELEASE, prepend=False, append=False)).reshape(-1, 2).tolist()
    runs = {(first, after): (chances[first:after] > ONSET).sum() * STEP for first, after in edges}
    return [run for run, sure in runs.items() if sure] if max(runs.values(), default=0) >= SHORTEST else []


@cache
def _model() -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # The package is not imported, since that would limit torch to one thread.
    path = distribution("silero-vad").locate_file(MODEL)
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
