"""The way in: open a video once, then ask about it many times."""

from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

from locans import spans
from locans.ask.engine import Engine
from locans.ask.query import Query
from locans.ask.result import Answer, Result
from locans.ask.video import Video
from locans.ask.wording import read
from locans.errors import InputError, out_of_memory_explained
from locans.media.cache import Cache
from locans.media.subtitles import subtitles_of
from locans.media.video import VideoFile
from locans.media.voice import has_speech
from locans.models.loader import Models
from locans.progress import Progress, silent
from locans.settings import Settings
from locans.spans import Scales, clock
from locans.text.language import is_english

ENGLISH_ONLY = "The span is found in many languages, but the answerer knows English best, and answers in it."

Options = Sequence[str] | str | None


class Pipeline:
    """Locates, then answers. Threads can share one pipeline, and the videos that it opens."""

    def __init__(self, engine: Engine, settings: Settings | None = None, cache: Cache | None = None) -> None:
        self.engine = engine
        self.models = Models(settings)
        self.cache = cache or Cache()

    @classmethod
    def load(cls, checkpoint: str | Path | None = None, settings: Settings | None = None) -> "Pipeline":
        """The pretrained models, or the paper's network from a folder, a hub id or a shipped name."""
        models = Models(settings)
        if checkpoint:
            from locans.ask.network.engine import TrainedEngine

            return cls(TrainedEngine.load(checkpoint, models.runtime), settings)
        from locans.ask.pretrained import PretrainedEngine

        return cls(PretrainedEngine(models), settings)

    def open(
        self, path: str | Path | VideoFile, *, transcribe: bool = False, progress: Progress = silent
    ) -> Video:
        """Decode and encode what every question needs. What the cache already holds is not done again.

        A subtitle track counts as evidence. Without one, `transcribe` listens to the speech.
        """
        file = path if isinstance(path, VideoFile) else VideoFile.open(path)
        lines = subtitles_of(file, look_beside=file is not path)
        if transcribe and not lines and has_speech(file):
            lines = self.models.transcriber.transcribe(file, self.cache, progress)
        video = Video(file, self.cache, tuple(lines))
        with out_of_memory_explained():
            self.engine.prepare(video, progress)
        return video

    def anticipate(self, video: Video, progress: Progress = silent) -> None:
        """Use idle time to encode the frames that later answers may need. It changes no result."""
        self.engine.anticipate(video, progress)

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
        if not isinstance(video, Video):
            raise InputError("The video must be opened first: pass what `pipeline.open(path)` returns.")
        notes: tuple[str, ...] = () if is_english(query.question) else (ENGLISH_ONLY,)
        if (named := read(query.question).during) and named.start >= video.duration:
            notes += (f"The video ends at {clock(video.duration)}, before the time in the question.",)
        with out_of_memory_explained():
            location = self.engine.locate(video, query, scales, progress)

        def result(answer: Answer) -> Result:
            told, lost = video.notes + notes, video.unreadable
            return Result(query, video.duration, self.engine.name, location, answer, told, unreadable=lost)

        yield result(Answer("", location.span))
        progress("Answering", 0.0)
        with out_of_memory_explained():
            yield from map(result, self.engine.answer(video, query, location.span))

    def answer_from(
        self, video: Video, span: Sequence[float], question: str, options: Options = None
    ) -> Answer:
        """The answer from a span of your choice, without locating."""
        answers = self.engine.answer(video, Query.of(question, options), spans.checked(span, video.duration))
        with out_of_memory_explained():
            return deque(answers, maxlen=1)[0]
