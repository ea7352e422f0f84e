"""The tab's calls to the models. What goes in and out pickles: on ZeroGPU they run in another process."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from threading import Thread, current_thread
from typing import NamedTuple, TypeVar

from locans.ask.pipeline import Pipeline
from locans.ask.query import Query
from locans.ask.result import Answer, Result
from locans.ask.video import Video
from locans.errors import LocansError
from locans.media.cache import Cache
from locans.media.script import Line
from locans.media.speech.sound import has_sound
from locans.media.speech.subtitles import read_subtitles, subtitles_of
from locans.media.video import VideoFile
from locans.models.loader import LOADING
from locans.progress import Progress, silent
from locans.settings import Settings
from locans.spans import Scales, Span
from locans.ui.serving.gpu import ZERO_GPU, on_gpu
from locans.ui.serving.relay import Stage, relay
from locans.ui.serving.turns import Turn

IDLE = 1.0  # seconds before encoding ahead, in which the page draws its result
LISTENED = 120  # seconds by which a long video's transcript grows
MOST_READ_AHEAD = 55  # frames: two minutes' survey
REPORTED = 16  # frames that are decoded between two reports of progress

Item = TypeVar("Item")

_pipelines: dict[tuple[Settings, str | None], Pipeline] = {}
_anticipating: Thread | None = None


@dataclass(frozen=True)
class AskEngineChoice:
    """Which engine answers, and how."""

    settings: Settings
    checkpoint: str | None = None
    transcribe: bool = True
    scales: Scales | None = None
    subtitles: Path | None = None

    def pipeline(self, progress: Progress) -> Pipeline:
        """Loaded once, and shared by all visitors."""
        key = self.settings, self.checkpoint
        if key not in _pipelines:
            progress("Loading the models (the first time, this downloads about 3.5 GB)", 0.0)
            with LOADING:
                if key not in _pipelines:
                    _pipelines[key] = Pipeline.load(self.checkpoint, self.settings)
        return _pipelines[key]

    def open(self, file: VideoFile, progress: Progress) -> tuple[Pipeline, Video]:
        pipeline = self.pipeline(progress)
        video = pipeline.open(file, transcribe=self.transcribe, subtitles=self.subtitles, progress=progress)
        return pipeline, replace(video, reads_screens=not ZERO_GPU)


class Heard(NamedTuple):
    """What is known of a video's speech."""

    lines: tuple[Line, ...] = ()
    notes: tuple[str, ...] = ()  # on the file and its speech
    whole: bool = True  # false while parts of a long video are not listened to yet


def warm(setups: Sequence[AskEngineChoice]) -> None:
    """Load the first engine while the page opens. ZeroGPU needs every model loaded before that."""

    def try_loading() -> None:
        with suppress(LocansError):  # the first question tries again, and shows the reason
            setups[0].pipeline(silent)

    if ZERO_GPU:
        for setup in setups:
            models = setup.pipeline(silent).models
            _ = models.transcriber.decoder, models.encoder, models.reader, models.detector
    else:
        Thread(target=try_loading, daemon=True).start()


def anticipate(setup: AskEngineChoice, file: VideoFile) -> None:
    """Encode ahead while the models are idle. It gives way to all other work, and ends when called again."""

    def work(progress: Progress) -> list[Stage]:
        pipeline, video = setup.open(file, progress)
        pipeline.anticipate(video, progress)
        return []

    def follow() -> None:
        time.sleep(IDLE)
        if _anticipating is not current_thread():
            return
        with suppress(LocansError, OSError):  # a question that meets the same fault shows it
            for _ in relay(work, Turn(seconds=0)):
                if _anticipating is not current_thread():
                    return

    global _anticipating
    if not ZERO_GPU:  # there it would spend the visitor's quota
        _anticipating = Thread(target=follow, daemon=True)
        _anticipating.start()


def prepare(setup: AskEngineChoice, file: VideoFile) -> Iterator[Stage | Heard]:
    """What no question changes. On ZeroGPU that is only what needs no GPU, so an upload spends no quota."""
    if ZERO_GPU:
        return relay(lambda progress: [_prepare_without_gpu(progress, setup, file)])
    return on_gpu(_prepare, setup, file)


def listen(setup: AskEngineChoice, file: VideoFile) -> Iterator[Stage | Heard]:
    """A long video's transcript as it grows. It gives way to all other work."""
    return _around_gpu(setup, file, lambda: on_gpu(_listen, setup, file, turn=0))


def ask(
    setup: AskEngineChoice, file: VideoFile, query: Query, after: Result | None = None
) -> Iterator[Stage | Result]:
    return _around_gpu(setup, file, lambda: on_gpu(_ask, setup, file, query, after))


def answer_from(
    setup: AskEngineChoice, file: VideoFile, query: Query, spans: Sequence[Span], after: Result | None = None
) -> Iterator[Stage | Answer]:
    given: set[int] = set()
    for step in _around_gpu(setup, file, lambda: on_gpu(_answer_from, setup, file, query, spans, after)):
        if isinstance(step, Stage):
            yield step
        elif step[0] not in given:  # work that starts again gives its first answers again
            given.add(step[0])
            yield step[1]


def _around_gpu(
    setup: AskEngineChoice, file: VideoFile, call: Callable[[], Iterator[Stage | Item]]
) -> Iterator[Stage | Item]:
    """On ZeroGPU, frames are decoded before the call, and screen text that it lacks is read between two."""
    if not ZERO_GPU or setup.checkpoint:
        return (yield from call())
    from locans.ask.evidence.screen import Unread

    yield from relay(lambda progress: _decode(progress, file))
    read: list[Sequence[float]] = []
    while True:
        try:
            return (yield from call())
        except Unread as unread:
            if (times := unread.args[0]) in read:
                raise LocansError(
                    "The server's cache cannot be written, so the screen cannot be read."
                ) from None
        read.append(times)
        yield from relay(partial(_read_screens, setup=setup, file=file, times=times))


def _decode(progress: Progress, file: VideoFile) -> list[Stage]:
    from locans.ask.evidence.watching import survey_times

    times = survey_times(file)
    for count, _ in enumerate(Video(file, Cache()).pictures(times)):
        if not count % REPORTED:
            progress("Reading the video", count / len(times))
    return []


def _read_screens(
    progress: Progress, setup: AskEngineChoice, file: VideoFile, times: Sequence[float]
) -> list[Stage]:
    from locans.ask.evidence.screen import read_frames

    read_frames(Video(file, Cache()), times, setup.pipeline(progress).models, progress)
    return []


def _prepare_without_gpu(progress: Progress, setup: AskEngineChoice, file: VideoFile) -> Heard:
    """A short video's screens are all read now, so that any question about it takes one call."""
    from locans.ask.evidence.watching import survey_times

    if not setup.checkpoint:
        _decode(progress, file)
        if len(times := survey_times(file)) <= MOST_READ_AHEAD:
            _read_screens(progress, setup, file, times)
    lines = tuple(read_subtitles(setup.subtitles) if setup.subtitles else subtitles_of(file))
    return Heard(lines, file.notes, whole=bool(lines) or not (setup.transcribe and has_sound(file)))


def _prepare(progress: Progress, setup: AskEngineChoice, file: VideoFile) -> list[Heard]:
    _, video = setup.open(file, progress)
    return [Heard(video.lines, video.notes, whole=not video.listening)]


def _listen(progress: Progress, setup: AskEngineChoice, file: VideoFile) -> Iterator[Heard]:
    _, video = setup.open(file, progress)
    for end in (*range(LISTENED, int(video.duration), LISTENED), video.duration):
        lines = video.said(Span(0, end), progress)
        yield Heard(tuple(lines), video.notes, whole=end == video.duration)


def _ask(
    progress: Progress, setup: AskEngineChoice, file: VideoFile, query: Query, after: Result | None
) -> Iterator[Result]:
    pipeline, video = setup.open(file, progress)
    return pipeline.stream(
        video, query.question, query.options, after=after, scales=setup.scales, progress=progress
    )


def _answer_from(
    progress: Progress,
    setup: AskEngineChoice,
    file: VideoFile,
    query: Query,
    spans: Sequence[Span],
    after: Result | None,
) -> Iterator[tuple[int, Answer]]:
    pipeline, video = setup.open(file, progress)
    answers = pipeline.answers_from(video, spans, query.question, query.options, after=after)
    for count, span in enumerate(spans):
        progress(f"Answering from {span}", count / len(spans))
        yield count, next(answers)
