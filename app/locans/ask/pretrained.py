"""The default engine: the paper's scheme on pretrained models. SigLIP2 locates, and SmolVLM2 answers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from locans.ask import wording
from locans.ask.answering import writing
from locans.ask.evidence.watching import Watcher
from locans.ask.locating.belief import cuts_between
from locans.ask.locating.locate import locate
from locans.ask.query import Query
from locans.ask.result import PRETRAINED, Answer, Location
from locans.ask.video import Video
from locans.media.video import sample_times
from locans.models.loader import Models
from locans.progress import Progress, silent
from locans.spans import PAPER_SCALES, Scales, Span, clock

CPU_FRAMES, GPU_FRAMES = 3, 8  # that the answerer sees; more gained little on a CPU
MOST_SPEECH = 600  # characters that the answerer reads
MOST_ANTICIPATED = 55  # frames: two minutes' survey. Of a longer video, the answerer mostly sees closer ones.


class PretrainedEngine:
    name = PRETRAINED

    def __init__(self, models: Models) -> None:
        self.watcher, self.answerer = Watcher(models), models.answerer
        self.frames = models.settings.frames or (CPU_FRAMES if models.runtime.on_cpu else GPU_FRAMES)

    def prepare(self, video: Video, progress: Progress) -> None:
        self.watcher.survey(video, progress)
        self.watcher.everyday(video.cache)
        if video.lines:
            self.watcher.heard(video)

    def anticipate(self, video: Video, progress: Progress) -> None:
        times, _ = self.watcher.survey(video, progress)
        if self.answerer.runtime.on_cpu and len(times) <= MOST_ANTICIPATED:
            self._tokens(video, times.tolist(), progress)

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
        chosen = writing.choose_frames(relevance, embeddings, self.frames)
        answer = Answer("", span, tuple(times[chosen].tolist()), speech=speech)
        yield answer

        frames = self._tokens(video, answer.frames)
        if query.options:
            pictured = self.watcher.pictured(video, embeddings, query).mean(0)
            chances = writing.weigh_options(
                self.answerer, frames, query.question, speech, query.choices, pictured
            )
            yield replace(answer, text=query.options[chances.argmax()], probabilities=tuple(chances.tolist()))
            return
        scenes = np.split(frames, np.flatnonzero(cuts_between(embeddings[chosen]) > 0.5) + 1)
        if words.summary and len(scenes) > 1 and not speech:
            texts = writing.list_scenes(self.answerer, scenes)
        else:
            texts = writing.write_answer(self.answerer, frames, query.question, speech)
        yield from (replace(answer, text=text) for text in texts)

    def _tokens(self, video: Video, times: Sequence[float], progress: Progress = silent) -> np.ndarray:
        model = self.answerer
        return video.encoded(times, ("tokens", *model.key), model.see, model.batch, progress)[1]

    def _frames_in(self, video: Video, span: Span) -> tuple[np.ndarray, np.ndarray]:
        """The survey's frames in the span, whose tokens questions can share, or else enough new ones."""
        times, embeddings = self.watcher.survey(video)
        inside = (span.start <= times) & (times < span.end)
        if inside.sum() >= self.frames:
            return times[inside], embeddings[inside]
        fresh = video.file.snap(sample_times(span, self.frames))
        fresh = [time for time in fresh if time >= span.start] or [span.middle]
        read, more = self.watcher.look(video, fresh)
        nearest = abs(times - span.middle).argsort()[:1]  # for a span in which no frame can be read
        return (read, more) if len(read) else (times[nearest], embeddings[nearest])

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
