"""The way in: open a video once, then ask about it many times."""

from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from locans import spans
from locans.ask.engine import Engine
from locans.ask.query import Query
from locans.ask.result import Answer, Result
from locans.ask.settings import Settings
from locans.ask.video import Video
from locans.media.cache import Cache
from locans.media.video import VideoFile
from locans.progress import Progress, silent
from locans.spans import Scales

if TYPE_CHECKING:
    pass

Options = Sequence[str] | str | None


class Pipeline:
    """Locates, then answers. Threads can share one pipeline, and the videos that it opens."""

    def __init__(self, engine: Engine, settings: Settings | None = None, cache: Cache | None = None) -> None:
        self.engine = engine
        self.settings = settings or Settings()
        self.cache = cache or Cache()

    @classmethod
    def load(cls, checkpoint: str | Path | None = None, settings: Settings | None = None) -> "Pipeline":
        """The pretrained models, or the paper's network from a folder, a hub id or a shipped name."""
        from locans.models.device import Runtime

        settings = settings or Settings()
        runtime = Runtime.choose(settings.device, settings.precision)
        if checkpoint:
            from locans.ask.trained import TrainedEngine

            return cls(TrainedEngine.load(checkpoint, runtime), settings)
        from locans.ask.pretrained import PretrainedEngine

        return cls(PretrainedEngine.load(settings, runtime), settings)

    def open(self, path: str | Path | VideoFile, *, progress: Progress = silent) -> Video:
        """Decode and encode what every question needs. What the cache already holds is not done again."""
        file = path if isinstance(path, VideoFile) else VideoFile.open(path)
        video = Video(file, self.cache)
        self.engine.prepare(video, progress)
        return video

    def ask(
        self,
        video: Video,
        question: str,
        options: Options = None,
        *,
        scales: Scales | None = None,
        progress: Progress = silent,
    ) -> Result:
        """Without options the answer is short free text. With two or more, each gets a probability."""
        return deque(self.stream(video, question, options, scales=scales, progress=progress), maxlen=1)[0]

    def stream(
        self,
        video: Video,
        question: str,
        options: Options = None,
        *,
        scales: Scales | None = None,
        progress: Progress = silent,
    ) -> Iterator[Result]:
        """`ask` as it happens: first the span with an empty answer, then the answer as it grows."""
        query = Query.of(question, options)
        location = self.engine.locate(video, query, scales, progress)

        def result(answer: Answer) -> Result:
            return Result(query, video.duration, self.engine.name, location, answer, video.file.notes)

        yield result(Answer("", location.span))
        progress("Answering", 0.0)
        yield from map(result, self.engine.answer(video, query, location.span))

    def answer_from(
        self, video: Video, span: Sequence[float], question: str, options: Options = None
    ) -> Answer:
        """The answer from a span of your choice, without locating."""
        answers = self.engine.answer(video, Query.of(question, options), spans.checked(span, video.duration))
        return deque(answers, maxlen=1)[0]
