"""The tab's calls to the models. What goes in and out pickles: on ZeroGPU they run in another process."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Thread, current_thread
from typing import NamedTuple

from locans.ask.pipeline import Pipeline
from locans.ask.query import Query
from locans.ask.result import Answer, Result
from locans.ask.video import Video
from locans.errors import LocansError
from locans.media.script import Line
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
        return pipeline, video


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
            _ = models.transcriber, models.encoder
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


@on_gpu
def prepare(setup: AskEngineChoice, file: VideoFile) -> Iterator[Stage | Heard]:
    def work(progress: Progress) -> list[Heard]:
        _, video = setup.open(file, progress)
        return [Heard(video.lines, video.notes, whole=not video.listening)]

    yield from relay(work, Turn())


@on_gpu
def listen(setup: AskEngineChoice, file: VideoFile) -> Iterator[Stage | Heard]:
    """A long video's transcript as it grows. It gives way to all other work."""

    def work(progress: Progress) -> Iterator[Heard]:
        _, video = setup.open(file, progress)
        for end in (*range(LISTENED, int(video.duration), LISTENED), video.duration):
            lines = video.said(Span(0, end), progress)
            yield Heard(tuple(lines), video.notes, whole=end == video.duration)

    yield from relay(work, Turn(seconds=0))


@on_gpu
def ask(
    setup: AskEngineChoice, file: VideoFile, query: Query, after: Result | None = None
) -> Iterator[Stage | Result]:
    def work(progress: Progress) -> Iterator[Result]:
        pipeline, video = setup.open(file, progress)
        return pipeline.stream(
            video, query.question, query.options, after=after, scales=setup.scales, progress=progress
        )

    yield from relay(work, Turn())


@on_gpu
def answer_from(
    setup: AskEngineChoice, file: VideoFile, query: Query, spans: Sequence[Span], after: Result | None = None
) -> Iterator[Stage | Answer]:
    def work(progress: Progress) -> Iterator[Answer]:
        pipeline, video = setup.open(file, progress)
        answers = pipeline.answers_from(video, spans, query.question, query.options, after=after)
        for count, span in enumerate(spans):
            progress(f"Answering from {span}", count / len(spans))
            yield next(answers)

    yield from relay(work, Turn())
