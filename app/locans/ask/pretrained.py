"""The default engine: the paper's scheme on pretrained models. SigLIP2 locates, and SmolVLM2 answers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from locans.ask import answering, wording
from locans.ask.belief import cuts_between
from locans.ask.locate import locate
from locans.ask.query import Query
from locans.ask.result import PRETRAINED, Answer, Location
from locans.ask.settings import Settings
from locans.ask.video import Video
from locans.ask.watching import Watcher
from locans.media.video import sample_times
from locans.models.siglip import Siglip
from locans.models.smolvlm import SmolVlm
from locans.progress import Progress, silent
from locans.spans import PAPER_SCALES, Scales, Span, clock

CPU_FRAMES, CPU_SIDE = 3, 384  # what the answerer sees; more or larger frames gained little on a CPU
GPU_FRAMES = 8  # at the model's own size
MOST_SPEECH = 600  # characters that the answerer reads
MOST_ANTICIPATED = 55  # frames: two minutes' survey. Of a longer video, the answerer mostly sees closer ones.


class PretrainedEngine:
    name = PRETRAINED

    def __init__(self, locator: Siglip, answerer: SmolVlm, frames: int) -> None:
        self.watcher, self.answerer, self.frames = Watcher(locator), answerer, frames

    @classmethod
    def load(cls, settings: Settings) -> "PretrainedEngine":
        runtime = settings.runtime()
        frames, side = (CPU_FRAMES, CPU_SIDE) if runtime.on_cpu else (GPU_FRAMES, None)
        answerer = SmolVlm(settings.answerer, runtime, settings.frame_side or side)
        engine = cls(Siglip(settings.locator, runtime), answerer, settings.frames or frames)
        if runtime.on_cpu:  # seconds there; a GPU needs no head start, and ZeroGPU cannot compute yet
            _ = engine.watcher.everyday
        return engine

    def prepare(self, video: Video, progress: Progress) -> None:
        self.watcher.survey(video, progress)
        if video.lines:
            self.watcher.heard(video)

    def anticipate(self, video: Video, progress: Progress) -> None:
        times, _ = self.watcher.survey(video, progress)
        if self.answerer.runtime.on_cpu and len(times) <= MOST_ANTICIPATED:
            self._tokens(video, times.tolist(), progress)

    def expect_speech(self) -> None:
        _ = self.watcher.sentences

    def locate(self, video: Video, query: Query, scales: Scales | None, progress: Progress) -> Location:
        words = wording.read(query.question)
        return locate(
            video,
            words,
            scales or PAPER_SCALES,
            lambda closer: self.watcher.evidence(video, query, words, closer, progress),
        )

    def answer(self, video: Video, query: Query, span: Span) -> Iterator[Answer]:
        words = wording.read(query.question)
        speech, spoken_of = self._speech_in(video, span, query)
        if words.when and not query.options and not spoken_of:  # the time is what was located
            yield Answer(f"From {clock(span.start)} to {clock(span.end)}.", span)
            return

        times, embeddings = self._frames_in(video, span)
        relevance = np.zeros(len(times))
        if words.subject and not words.apart:
            relevance = self.watcher.relevance(video, embeddings, query, words)
        chosen = answering.choose_frames(relevance, embeddings, self.frames)
        answer = Answer("", span, tuple(times[chosen].tolist()), speech=speech)
        yield answer

        frames = self._tokens(video, answer.frames)
        if query.options:
            pictured = self.watcher.pictured(video, embeddings, query).mean(0)
            chances = answering.weigh_options(
                self.answerer, frames, query.question, speech, query.choices, pictured
            )
            yield replace(answer, text=query.options[chances.argmax()], probabilities=tuple(chances.tolist()))
            return
        scenes = np.split(frames, np.flatnonzero(cuts_between(embeddings[chosen]) > 0.5) + 1)
        if words.summary and len(scenes) > 1 and not speech:
            texts = answering.list_scenes(self.answerer, scenes)
        else:
            texts = answering.write_answer(self.answerer, frames, query.question, speech)
        yield from (replace(answer, text=text) for text in texts)

    def _tokens(self, video: Video, times: Sequence[float], progress: Progress = silent) -> np.ndarray:
        model = self.answerer
        return video.encoded(times, ("tokens", *model.key), model.see, model.batch, progress)

    def _frames_in(self, video: Video, span: Span) -> tuple[np.ndarray, np.ndarray]:
        """The survey's frames in the span, whose tokens questions can share, or else enough new ones."""
        times, embeddings = self.watcher.survey(video)
        inside = (span.start <= times) & (times < span.end)
        if inside.sum() >= self.frames:
            return times[inside], embeddings[inside]
        fresh = video.file.snap(sample_times(span, self.frames))
        fresh = [time for time in fresh if time >= span.start] or [span.middle]
        return np.array(fresh), self.watcher.look(video, fresh)

    def _speech_in(self, video: Video, span: Span, query: Query) -> tuple[str, bool]:
        """The span's lines in order, the most relevant if there are too many, and whether any matches."""
        relevance = dict(zip(video.lines, self.watcher.hear(video, query), strict=True))
        lines, kept, room = video.said(span), set(), MOST_SPEECH
        for line in sorted(lines, key=lambda line: -relevance[line]):
            if room > 0:
                kept.add(line)
                room -= len(line.text)
        text = " ".join(line.text[:MOST_SPEECH] for line in lines if line in kept)
        return text, any(relevance[line] > 0 for line in lines)
