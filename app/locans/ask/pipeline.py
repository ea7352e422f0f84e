"""The way in: open a video once, then ask about it many times."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from locans import spans
from locans.ask.engine import Engine
from locans.ask.query import Query
from locans.ask.result import Answer, Result
from locans.ask.video import Video
from locans.errors import InputError, out_of_memory_explained
from locans.media.cache import Cache
from locans.media.speech.sound import has_sound
from locans.media.speech.subtitles import read_subtitles, subtitles_of
from locans.media.speech.voice import has_speech, seems_to_speak
from locans.media.video import VideoFile
from locans.models.answerers.interface import Answerer
from locans.models.loader import Models
from locans.progress import Progress, silent
from locans.settings import Settings
from locans.spans import Scales
from locans.text.language import is_english

LISTENED_AT_ONCE = 180.0  # seconds; a longer video is listened to when a question needs its speech
ENGLISH_ONLY = "The span is found in many languages, but the answerer knows English best, and answers in it."
NOT_HEARD = "There is speech in this video that was not heard, because listening is turned off."

Options = Sequence[str] | str | None


class Pipeline:
    """Locates, then answers. Threads can share one pipeline, and the videos that it opens."""

    def __init__(self, engine: Engine, models: Models | None = None, cache: Cache | None = None) -> None:
        self.engine = engine
        self.models = models or Models()
        self.cache = cache or Cache()

    @classmethod
    def load(
        cls,
        checkpoint: str | Path | None = None,
        settings: Settings | None = None,
        *,
        answerer: Answerer | None = None,
        cache: Cache | None = None,
        lazy: bool = False,
    ) -> "Pipeline":
        """The pretrained models, or the paper's network from a folder, a hub id or a shipped name.

        `answerer` is an object of your own, which answers in place of the model that the settings name.
        With `lazy`, even the answerer waits until a question needs it, as the models for words always do.
        """
        if answerer is not None and (isinstance(answerer, type) or not isinstance(answerer, Answerer)):
            raise InputError("An answerer is an object with `frames`, `write`, `weigh` and `verify`.")
        if answerer is not None and checkpoint:
            raise InputError("A checkpoint answers by itself, so it cannot be given an answerer.")
        models, cache = Models(settings, answerer), cache or Cache()
        if checkpoint:
            from locans.ask.network.engine import TrainedEngine

            return cls(TrainedEngine.load(checkpoint, models.runtime), models, cache)
        from locans.ask.pretrained import PretrainedEngine

        engine = PretrainedEngine(models)
        if not lazy:
            engine.warm(cache)
        return cls(engine, models, cache)

    def open(
        self,
        path: str | Path | VideoFile,
        *,
        transcribe: bool = True,
        subtitles: str | Path | None = None,
        progress: Progress = silent,
    ) -> Video:
        """Decode and encode what every question needs. What the cache already holds is not done again.

        The speech comes from the `subtitles` file, else from one beside the video or a track in it, and else
        from listening, unless `transcribe` is false.
        """
        file = path if isinstance(path, VideoFile) else VideoFile.open(path)
        video = Video(file, self.cache, tuple(read_subtitles(subtitles) if subtitles else subtitles_of(file)))
        with out_of_memory_explained():
            if not video.lines and self.engine.listens and has_sound(file):
                video = self._with_speech(video, transcribe, progress)
            self.engine.prepare(video, progress)
        return video

    def anticipate(self, video: Video, progress: Progress = silent) -> None:
        """Use idle time on the frames and the speech that later answers may need. It changes no result."""
        self.engine.anticipate(video, progress)
        video.said(video.file.whole, progress)

    def ask(
        self,
        video: Video,
        question: str,
        options: Options = None,
        *,
        after: Result | None = None,
        scales: Scales | None = None,
        progress: Progress = silent,
    ) -> Result:
        """Without options the answer is short free text. With two or more, each gets a probability.

        `after` is the previous result on this video. It is used if the question is a follow-up.
        """
        results = self.stream(video, question, options, after=after, scales=scales, progress=progress)
        return deque(results, maxlen=1)[0]

    def locate(self, video: Video, description: str, *, progress: Progress = silent) -> Result:
        """Where something is, without an answer or the answerer's check."""
        return next(self.stream(video, description, progress=progress))

    def stream(
        self,
        video: Video,
        question: str,
        options: Options = None,
        *,
        after: Result | None = None,
        scales: Scales | None = None,
        progress: Progress = silent,
    ) -> Iterator[Result]:
        """`ask` as it happens: first the span with an empty answer, then the answer as it grows.

        Closing it, or raising from `progress`, cancels the answerer's work.
        """
        query, engine = Query.of(question, options), self.engine
        _check(video, after)
        language = (ENGLISH_ONLY,) if not is_english(query.question) and self.models.tuned else ()
        with out_of_memory_explained():
            for count, (location, answer) in enumerate(engine.ask(video, query, scales, after, progress)):
                notes = (*video.notes, *language, *answer.notes)
                result = Result(query, video.duration, engine.name, location, answer, notes)
                yield replace(result, unreadable=video.unreadable, models=engine.model_names)
                if not count:
                    progress("Answering", 0.0)

    def answer_from(
        self,
        video: Video,
        span: Sequence[float],
        question: str,
        options: Options = None,
        *,
        after: Result | None = None,
        progress: Progress = silent,
    ) -> Answer:
        """The answer from a span of your choice, without locating."""
        return next(self.answers_from(video, [span], question, options, after=after, progress=progress))

    def answers_from(
        self,
        video: Video,
        chosen: Sequence[Sequence[float]],
        question: str,
        options: Options = None,
        *,
        after: Result | None = None,
        progress: Progress = silent,
    ) -> Iterator[Answer]:
        """The answer from each span in turn. Many spans share their frames, so each may see fewer."""
        _check(video, after)
        query, checked = Query.of(question, options), [spans.checked(span, video.duration) for span in chosen]
        with out_of_memory_explained():
            yield from self.engine.answers(video, query, checked, after, progress)

    def _with_speech(self, video: Video, transcribe: bool, progress: Progress) -> Video:
        """The video with its transcript, or if it is long, with the means to get any part of that."""
        file, long = video.file, video.duration > LISTENED_AT_ONCE
        judge = seems_to_speak if long else has_speech
        speaks = any(self.cache.remember((judge.__name__, file.digest), lambda: bytes([judge(file)])))
        if not transcribe or not (speaks or long):
            return replace(video, remarks=(NOT_HEARD,) if speaks else ())
        video = replace(
            video,
            speaks=speaks,
            listening=lambda span, progress: self.models.transcriber.hear(
                file, self.cache, progress, within=span
            ),
        )
        if long:
            return video
        return replace(video, lines=tuple(video.said(file.whole, progress)), listening=None)


def _check(video: Video, after: Result | None) -> None:
    if not isinstance(video, Video):
        raise InputError("The video must be opened first: pass what `pipeline.open(path)` returns.")
    if after is not None and not (isinstance(after, Result) and abs(after.duration - video.duration) < 0.01):
        raise InputError("`after` must be the result of an earlier question about the same video.")
