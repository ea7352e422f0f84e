"""A summary: the video cut where its scenes and its talk change, with a line for each chapter."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from locans.ask.answering.looking import describe
from locans.ask.inquiry import Inquiry
from locans.ask.result import PICTURE, Answer, Quote
from locans.spans import Span, clock

MOST_CHAPTERS = 6
SHORTEST = 0.08  # of the whole
WORTH_A_CUT = 0.012  # the spread of the embeddings that a cut must remove, on average over the whole
TOPIC = 10.0  # seconds over which speech is averaged at least, since no two sentences are alike
TELLING = 5  # words that a spoken line needs to stand for a chapter


def summarise(inquiry: Inquiry, span: Span) -> Iterator[Answer]:
    """The chapters so far, after each one."""
    answer, scores = Answer("", span, kind="summary"), []
    lines = [
        line for line in inquiry.spoken if span.holds(line.span.middle) and len(line.text.split()) >= TELLING
    ]
    meanings = inquiry.tools.models.encoder.embed_once([line.text for line in lines], inquiry.video.cache)
    for part in _parts(inquiry, span, lines, meanings):
        if own := [n for n, line in enumerate(lines) if part.holds(line.span.middle)]:
            typical = own[int((meanings[own] @ meanings[own].sum(0)).argmax())]
            chapter = lines[typical]._replace(span=part)
        else:
            seen = deque(describe(inquiry, part, "What is shown here?", count=1), maxlen=1)[0]
            chapter, answer = (
                Quote(PICTURE, seen.text, part),
                replace(answer, frames=answer.frames + seen.frames),
            )
            scores.append(seen.signals.get("open: log probability", 0.0))
        chapters = (*answer.chapters, chapter)
        text = "\n".join(f"{clock(each.span.start).partition('.')[0]} {each.text}" for each in chapters)
        signals = {"open": 1, "open: log probability": sum(scores) / len(chapters)}
        yield (answer := replace(answer, text=text, chapters=chapters, signals=signals))


def _parts(inquiry: Inquiry, span: Span, lines: list[Quote], meanings: np.ndarray) -> list[Span]:
    """Cut again and again where that makes the parts most alike within themselves."""
    timeline = inquiry.timeline
    frames = timeline.during(span)
    vectors, shares = timeline.embeddings[frames, 0], timeline.shares[frames] / timeline.shares[frames].sum()
    if lines:  # what is said around each frame counts as much as what it shows
        apart = abs(timeline.times[frames, None] - np.array([line.span.middle for line in lines]))
        near = np.exp(-apart / max(SHORTEST * span.length / 2, TOPIC)) + 1e-9
        vectors = np.hstack([vectors, near / near.sum(1, keepdims=True) @ meanings / 2])
    sums = np.pad(np.cumsum(vectors * shares[:, None], 0), ((1, 0), (0, 0)))
    lengths = np.pad(np.cumsum(shares), (1, 0))

    def likeness(first: int, after: int) -> float:
        length = lengths[after] - lengths[first]
        return ((sums[after] - sums[first]) ** 2).sum() / length if length >= SHORTEST else -np.inf

    cuts = [0, len(frames)]
    while len(cuts) <= MOST_CHAPTERS:
        gains = [
            (likeness(first, cut) + likeness(cut, after) - likeness(first, after), cut)
            for first, after in pairwise(cuts)
            for cut in range(first + 1, after)
        ]
        gain, cut = max(gains, default=(0.0, 0))
        if gain < WORTH_A_CUT:
            break
        cuts = sorted([*cuts, cut])
    inner = timeline.edges[frames[cuts[1:-1]]].tolist()
    return [Span(*pair) for pair in pairwise([span.start, *inner, span.end])]
