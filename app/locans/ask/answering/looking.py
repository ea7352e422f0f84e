"""Answers that the answerer gives from the frames of a span: free text, one of the options, or a count."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from locans.ask.inquiry import Inquiry
from locans.ask.result import SPEECH, Answer, Quote
from locans.ask.video import Video
from locans.media.cache import Cache
from locans.media.video import sample_times
from locans.models.answerers.interface import Passage, View
from locans.progress import Progress, silent
from locans.spans import Span

PICTURE_WEIGHT = 0.25  # of SigLIP2's logit for the question and an option together
NOVELTY = 10.0  # logits of relevance that a cosine distance of 1 from the frames already chosen is worth
MOST_SPEECH = 600  # characters that SmolVLM2 reads
MOST_WORDS = 3000  # characters of speech and screen text that any other answerer reads
MOST_LISTENED = 120.0  # seconds of a long video that are listened to for it, if the question has not asked
AROUND = 5.0  # seconds before and after a span, whose speech belongs to it
NO_ANSWER = "The model gave no answer."


def view(video: Video, times: Sequence[float], speech: str = "", progress: Progress = silent) -> View:
    return View(
        video.file.digest,
        tuple(times),
        lambda: list(video.shown(times)),
        lambda key, encode, batch: video.encoded(times, key, encode, batch, progress)[1],
        speech,
    )


def shown(inquiry: Inquiry, span: Span, times: Sequence[float], speech: str = "") -> View:
    """SmolVLM2 garbles the words that it is given, so only other answerers get those of the span."""
    if inquiry.tools.models.tuned:
        return view(inquiry.video, times, speech)
    return replace(
        view(inquiry.video, times),
        passages=_passages(inquiry, span, times),
        progress=inquiry.progress,
        notes=inquiry.notes,
    )


def _passages(inquiry: Inquiry, span: Span, times: Sequence[float]) -> tuple[Passage, ...]:
    """If there are too many, those nearest to the frames."""
    video, spoken = inquiry.video, inquiry.spoken
    wider = inquiry.only or Span(max(0, span.start - AROUND), min(video.duration, span.end + AROUND))
    if video.listening and not spoken and wider.length <= MOST_LISTENED:
        spoken = [
            Quote(SPEECH, line.text, line.span) for line in video.said(wider, inquiry.progress) if line.span
        ]
    quotes = [quote for quote in spoken if quote.span.overlap(wider)]
    quotes += [quote for quote in inquiry.written if quote.span.overlap(span)]
    quotes.sort(key=lambda quote: min((abs(quote.span.middle - time) for time in times), default=0))
    passages = [Passage(quote.source, quote.one_line[:MOST_WORDS], quote.span.start) for quote in quotes]
    fitting = int((np.cumsum([len(passage.text) for passage in passages]) <= MOST_WORDS).sum())
    return tuple(sorted(passages[:fitting], key=lambda passage: passage.time))


def _heard(seen: View) -> str:
    return seen.speech or " ".join(passage.text for passage in seen.passages if passage.source == SPEECH)


def blank_view(cache: Cache) -> View:
    """A grey picture, which shows how an answerer leans whatever it sees."""
    grey = [np.full((224, 224, 3), 128, np.uint8)]
    return View(
        "",
        (0.0,),
        lambda: grey,
        lambda key, encode, _: np.stack(cache.remember_each(key, ["grey"], lambda _: encode(grey))),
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
    if shared := [time for time in inquiry.shared.frames if span.start <= time < span.end]:
        return [run[len(run) // 2].item() for run in np.array_split(shared, min(count, len(shared)))]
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


def share_frames(inquiries: Sequence[Inquiry]) -> None:
    """Give each span a frame, the shortest first. Longer spans then see the frames of those inside them."""
    for inquiry in sorted(inquiries, key=lambda each: each.window.length):
        frames = inquiry.shared.frames
        frames[:] = sorted({*frames, *frames_in(inquiry, inquiry.window, 1)})


def checked_times(inquiry: Inquiry, best: Sequence[float]) -> tuple[float, ...]:
    """The frames that are checked: the `best`, and for a larger model, more from the span."""
    models = inquiry.tools.models
    if models.tuned:
        return tuple(sorted(best))
    count = models.settings.frames or models.answerer.frames
    more = frames_in(inquiry, inquiry.seen.span, count - len(best)) if count > len(best) else []
    return tuple(sorted({*best[:count], *more}))


def verdicts(inquiry: Inquiry, best: Sequence[float], question: str) -> list[float]:
    """The log-odds of yes. SmolVLM2 judges one frame at a time, and any other answerer all together."""
    answerer = inquiry.tools.models.answerer
    if inquiry.tools.models.tuned:
        return inquiry.shared.batch.verify(answerer, [view(inquiry.video, [time]) for time in best], question)
    if inquiry.wording.kind != "yesno":
        question = f"Does any of these frames show {inquiry.wording.subject}?"
    span = inquiry.settled or (inquiry.seen.span if inquiry.video.listening else inquiry.window)
    return [float(answerer.verify(shown(inquiry, span, checked_times(inquiry, best)), question))]


def describe(inquiry: Inquiry, span: Span, question: str, count: int | None = None) -> Iterator[Answer]:
    """A short free answer, as it grows. `count` is the number of frames that is enough for SmolVLM2."""
    models = inquiry.tools.models
    seen = shown(inquiry, span, frames_in(inquiry, span, count if models.tuned else None))
    replies = inquiry.shared.batch.write(models.answerer, seen, question)
    yield (answer := Answer("", span, seen.times, speech=_heard(seen)))
    for reply in replies():
        signals = {"open": 1.0} if reply.text else {}
        if reply.log_probability is not None:
            signals = {"open": 1, "open: log probability": max(reply.log_probability, -3)}
        yield (answer := replace(answer, text=reply.text, signals=signals))
    if not answer.text:
        yield replace(answer, text=NO_ANSWER)


def retold(inquiry: Inquiry, quoted: Answer) -> Iterator[Answer]:
    """A quotation is SmolVLM2's answer as it stands. Any other answerer reads it, and answers itself."""
    if inquiry.tools.models.tuned:
        yield quoted
        return
    for answer in describe(inquiry, quoted.span, inquiry.request.question):
        yield replace(answer, evidence=quoted.evidence, signals={**quoted.signals, **answer.signals})


def choose(inquiry: Inquiry, span: Span, speech: str) -> Iterator[Answer]:
    """One of the options, and a probability for each if the answerer tells them."""
    query, tools, timeline = inquiry.query, inquiry.tools, inquiry.timeline
    seen = shown(inquiry, span, frames_in(inquiry, span), speech[:MOST_SPEECH])
    weighing = inquiry.shared.batch.weigh(tools.models.answerer, seen, query.question, query.choices)
    yield (answer := Answer("", span, seen.times, speech=_heard(seen), kind="choice"))
    if (weighed := weighing()) is None:
        yield replace(answer, text=NO_ANSWER)
        return
    if isinstance(weighed, int | np.integer):
        yield replace(answer, text=query.options[weighed], signals={"choice": 1})
        return
    odds = np.asarray(weighed, dtype=float)
    if tools.models.tuned:
        pictured = tools.watcher.pictured(inquiry.video, timeline.embeddings[timeline.during(span), 0], query)
        odds = odds + PICTURE_WEIGHT * pictured.mean(0)
    chances = _softmax(odds)
    yield replace(
        answer,
        text=query.options[chances.argmax()],
        probabilities=tuple(chances.tolist()),
        signals={"choice": 1, "choice: log probability": 2 * float(np.log(chances.max()))},
    )


def _softmax(odds: np.ndarray) -> np.ndarray:
    chances = np.exp(odds - odds.max())
    return chances / chances.sum()
