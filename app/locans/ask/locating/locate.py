"""Where the pictures put the evidence: the fitted belief, and what a question's wording does to it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from locans.ask.evidence.timeline import Timeline
from locans.ask.locating.belief import Belief, believe
from locans.ask.locating.features import candidates
from locans.ask.locating.matches import frame_features, runs
from locans.ask.wording import MOMENT, Wording
from locans.models.fitted import Fitted
from locans.spans import Span

WIDEST_GAP = 4.0  # seconds between sampled frames; in a longer video the likely places are looked at closer
CLOSER_ROUNDS, CLOSER_FRAMES = 2, 6
UNLIKELY = 0.2  # the chance of matching, below which a frame parts two matches
PART, LONGEST_PART = 0.2, 20.0  # "the end", or "what comes next": a share of the video, and seconds at most


@dataclass(frozen=True, eq=False)
class Places:
    """Where the evidence lies, if it is there at all."""

    belief: Belief
    span: Span
    matches: tuple[Span, ...]
    doubt: float = 0.0  # how many frames could as well be in the matches as not, against how many are

    @classmethod
    def only(cls, span: Span) -> "Places":
        return cls(Belief.of([span]), span, (span,))

    def ordered(self, order: int) -> "Places":
        """With the first (-1) or the last (1) match as the span."""
        if not order or len(self.matches) < 2:
            return self
        span = self.matches[0 if order < 0 else -1]
        return Places(Belief.of([span]), span, self.matches, self.doubt)


def named_span(wording: Wording, duration: float) -> Span | None:
    """The span, when the wording alone settles it."""
    window = wording.window(duration)
    if wording.subject:
        return window if wording.during and window.length <= 2 * MOMENT else None
    if (place := wording.named_place) is None:
        return window
    length = min(PART * window.length, LONGEST_PART)
    start = window.start + place * (window.length - length)
    return Span(start, start + length).within(window)


def looked_closer(
    gather: Callable[[Sequence[float]], Timeline], wording: Wording, weights: Fitted
) -> Timeline:
    """The timeline that `gather` makes from the survey, and from further frames where those are far apart."""
    closer: list[float] = []
    timeline = gather(closer)
    for _ in range(CLOSER_ROUNDS if timeline.whole.length / len(timeline.times) > WIDEST_GAP else 0):
        closer += _refinement_times(timeline, _believe(timeline, wording, weights))
        timeline = gather(closer)
    return timeline


def locate(timeline: Timeline, wording: Wording, weights: Fitted) -> Places:
    belief = _believe(timeline, wording, weights)
    chances = weights["match"].chance(frame_features(timeline, wording))
    span = _within_cuts(belief.best(), timeline, chances)
    matches = runs(timeline, chances, wording)
    touched = [match for match in matches if match.overlap(span)]
    if wording.apart:
        return Places.only(beside(span, timeline, wording.side))
    if wording.several:
        span = matches[belief.worth(np.array(matches)).argmax()]
    elif len(touched) < 2 or chances[timeline.during(span)].min() > UNLIKELY:  # pieces of one event
        matches = sorted([*(match for match in matches if match not in touched), span])
    doubt = timeline.shares @ np.minimum(chances, 1 - chances) / (timeline.shares @ chances)
    return Places(belief, span, tuple(matches), float(doubt)).ordered(wording.order)


def beside(span: Span, timeline: Timeline, side: int) -> Span:
    """What is shown just before (-1) or after (1) a span, up to the next cut. At an end, the span itself."""
    near, longest = span.end if side > 0 else span.start, min(PART * timeline.whole.length, LONGEST_PART)
    ahead = side * (timeline.times - near) >= 0
    if not ahead.any():
        return span
    nearest = timeline.times[ahead][::side][0]
    cuts = timeline.edges[(timeline.cuts >= 0.5) & (side * (timeline.edges - nearest) > 0)]
    far = near + side * abs(cuts - near).min(initial=longest)
    return Span(*sorted((near, float(far))))


def _within_cuts(span: Span, timeline: Timeline, chances: np.ndarray) -> Span:
    """Without a lone frame at either end that is unlikely and lies beyond a cut."""

    def stray(end: int, inner: int) -> bool:
        return timeline.cuts[max(end, inner)] == 1 and chances[end] < 0.5 <= chances[inner]

    first, last = timeline.during(span)[[0, -1]]
    if last > first and stray(first, first + 1):
        span = span._replace(start=float(timeline.edges[first + 1]))
    if last > first and stray(last, last - 1):
        span = span._replace(end=float(timeline.edges[last]))
    return span


def _believe(timeline: Timeline, wording: Wording, weights: Fitted) -> Belief:
    return believe(candidates(timeline, wording), weights["span"], wording.window(timeline.whole.length))


def _refinement_times(timeline: Timeline, belief: Belief) -> list[float]:
    """Times halfway between sampled frames, in the wide gaps where the span is likeliest to start or end."""
    ending = (belief.spans[:, :, None] == timeline.edges[1:-1]).any(1).T @ belief.weights
    doubt = np.sqrt(ending) * np.diff(timeline.times)  # the root spreads them over several candidates
    gaps = np.argsort(-doubt, kind="stable")[:CLOSER_FRAMES]
    return [float(timeline.times[gap : gap + 2].mean()) for gap in gaps if doubt[gap]]
