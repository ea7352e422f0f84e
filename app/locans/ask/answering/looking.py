"""Answers that the answerer gives from the frames of a span: free text, one of the options, or a count."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from locans.ask.inquiry import Inquiry
from locans.ask.result import Answer
from locans.ask.video import Video
from locans.media.video import sample_times
from locans.models.answerers.interface import View
from locans.progress import Progress, silent
from locans.spans import Span

PICTURE_WEIGHT = 0.25  # of SigLIP2's logit for the question and an option together
NOVELTY = 10.0  # logits of relevance that a cosine distance of 1 from the frames already chosen is worth
MOST_SPEECH = 600  # characters that the answerer reads
NO_ANSWER = "The model gave no answer."


def view(video: Video, times: Sequence[float], speech: str = "", progress: Progress = silent) -> View:
    return View(
        video.file.digest,
        tuple(times),
        lambda: list(video.shown(times)),
        lambda key, encode, batch: video.encoded(times, key, encode, batch, progress)[1],
        speech,
    )


def choose_frames(relevance: np.ndarray, embeddings: np.ndarray, count: int) -> list[int]:
    """One frame from each of `count` runs: the most relevant, preferring what was not seen yet."""
    chosen: list[int] = []
    for run in np.array_split(np.arange(len(relevance)), min(count, len(relevance))):
        novelty = 1 - (embeddings[run] @ embeddings[chosen].T).max(1) if chosen else 0
        chosen.append(int(run[np.argmax(relevance[run] + NOVELTY * novelty)]))
    return chosen


def frames_in(inquiry: Inquiry, span: Span, count: int | None = None) -> list[float]:
    """Sampled frames, whose tokens questions can share, or new ones if the span holds too few."""
    timeline, models, wording = inquiry.timeline, inquiry.tools.models, inquiry.wording
    count, inside = count or models.settings.frames or models.answerer.frames, timeline.during(span)
    if len(inside) < count:
        fresh = [t for t in inquiry.video.file.snap(sample_times(span, count)) if t >= span.start]
        readable = [
            t for t, picture in zip(fresh, inquiry.video.pictures(fresh), strict=True) if picture is not None
        ]
        if len(readable) >= len(inside):
            return readable
    guided = bool(wording.subject) and not wording.apart and not inquiry.request.step
    chosen = choose_frames(timeline.relevance[inside] * guided, timeline.embeddings[inside, 0], count)
    return timeline.times[inside[chosen]].tolist()


def describe(inquiry: Inquiry, span: Span, question: str, count: int | None = None) -> Iterator[Answer]:
    """A short free answer, as it grows."""
    answer = Answer("", span, tuple(frames_in(inquiry, span, count)))
    yield answer
    for reply in inquiry.tools.models.answerer.write(view(inquiry.video, answer.frames), question):
        answer = replace(answer, text=reply.text)
        if reply.log_probability is not None:
            answer = replace(
                answer, signals={"open": 1, "open: log probability": max(reply.log_probability, -3)}
            )
        yield answer
    if not answer.text:
        yield replace(answer, text=NO_ANSWER)


def choose(inquiry: Inquiry, span: Span, speech: str) -> Iterator[Answer]:
    """A probability for each option."""
    query, tools, timeline = inquiry.query, inquiry.tools, inquiry.timeline
    answer = Answer("", span, tuple(frames_in(inquiry, span)), speech=speech[:MOST_SPEECH], kind="choice")
    yield answer
    odds = tools.models.answerer.weigh(
        view(inquiry.video, answer.frames, answer.speech), query.question, query.choices
    )
    pictured = tools.watcher.pictured(inquiry.video, timeline.embeddings[timeline.during(span), 0], query)
    chances = _softmax(odds + PICTURE_WEIGHT * pictured.mean(0))
    yield replace(
        answer,
        text=query.options[chances.argmax()],
        probabilities=tuple(chances.tolist()),
        signals={"choice": 1, "choice: log probability": 2 * float(np.log(chances.max()))},
    )


def _softmax(odds: np.ndarray) -> np.ndarray:
    chances = np.exp(odds - odds.max())
    return chances / chances.sum()
