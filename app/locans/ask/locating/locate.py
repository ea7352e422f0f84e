"""Locating: score the proposals, zoom into a long video, and refine the winner's edges."""

from collections.abc import Callable, Sequence

import numpy as np

from locans.ask.locating.belief import USUAL_LENGTH, Belief, Evidence, believe
from locans.ask.locating.cuts import at_cuts
from locans.ask.result import Level, Location
from locans.ask.video import Video
from locans.ask.wording import Wording
from locans.spans import Scales, Span, proposals

ZOOM_ABOVE = 60.0  # seconds; in a longer window, the proposals are applied again inside the winner
CLOSER_FRAMES = 6  # added at each level, where the evidence is likely to begin or end
FINEST = 1.0  # seconds between frames

FOUND = -3.5  # the `Evidence.surprise` below which nothing matches
DISTINCT = 3.0  # logits by which two frames' relevance must differ to mean something
RUNNERS_UP = 3
FLATTEST = 4.0  # logits that the relevance curve's height stands for at least, so that noise looks flat

Gather = Callable[[Sequence[float]], Evidence]
"""The evidence from the survey's frames, and from those at some further times."""


def locate(video: Video, wording: Wording, scales: Scales, gather: Gather) -> Location:
    closer: list[float] = []
    evidence, found = gather(closer), True
    if named := _named_span(wording, video.duration):
        belief = Belief.certain(named)
    else:
        # A question that says where to look may name its subject only vaguely.
        found = evidence.surprise >= FOUND - DISTINCT / 2 * (wording.place is not None)
        length = video.duration
        while length > ZOOM_ABOVE:
            closer += _refinement_times(evidence, believe(evidence, wording))
            evidence, length = gather(closer), length / max(5, *scales)
        belief = _beside(believe(evidence, wording), evidence, wording)

    levels = [_level(video.file.whole, scales, belief, evidence)]
    while levels[-1].window.length > ZOOM_ABOVE and levels[-1].winner.parts > 1:
        levels.append(_level(levels[-1].winner.span, scales, belief, evidence))
    span = belief.best(near=levels[-1].winner.span)
    others = []
    if found and not named and not wording.side:
        span = _trimmed(span, evidence)
        others = _runners_up(span, evidence, wording)
    span, *others = (at_cuts(each, video, evidence) for each in (span, *others))
    return Location(tuple(levels), span, found, tuple(others))


def _named_span(wording: Wording, duration: float) -> Span | None:
    """The span, when the wording alone settles it."""
    window = wording.window(duration)
    if wording.subject:
        return window if window.length < min(USUAL_LENGTH, duration) else None
    if wording.place is None and not wording.order:
        return window
    place = (wording.order + 1) / 2 if wording.place is None else wording.place
    length = min(window.length / 5, 3 * USUAL_LENGTH)
    start = window.start + place * (window.length - length)
    return Span(start, start + length).within(window)


def _refinement_times(evidence: Evidence, belief: Belief) -> list[float]:
    """Times halfway between sampled frames, in the wide gaps that the likeliest spans touch."""
    gaps, middles = np.diff(evidence.times), evidence.edges[1:-1, None]
    likely = ((belief.spans[:, 0] <= middles) & (middles <= belief.spans[:, 1])) @ belief.weights
    # The root spreads the frames over several candidates, and not only the best one.
    doubt = np.sqrt(likely) * gaps * (gaps > FINEST)
    return [float(middles[gap, 0]) for gap in np.argsort(-doubt, kind="stable")[:CLOSER_FRAMES] if doubt[gap]]


def _beside(belief: Belief, evidence: Evidence, wording: Wording) -> Belief:
    """For "after X" and "before X", move the belief from X to what lies next to it."""
    if not wording.side:
        return belief
    whole = Span(0, evidence.duration)
    if wording.apart and (span := _next_scene(belief.best(near=whole), evidence, wording.side)):
        return Belief.certain(span)
    # What someone does next overlaps what prompted it, and stays in the same shot.
    leading = belief.spans[:, int(wording.side > 0)]
    cut = evidence.cuts[np.searchsorted(evidence.edges, leading)]
    shift = wording.side * np.diff(belief.spans)[:, 0] / 2 * (1 - cut)
    return Belief((belief.spans + shift[:, None]).clip(*whole), belief.weights)


def _next_scene(subject: Span, evidence: Evidence, side: int) -> Span | None:
    """From where the subject is no longer on screen to the next cut, if it ever leaves."""
    relevance, count = evidence.relevance, len(evidence.times)
    frame = _peak(subject, evidence)
    gone = relevance[frame] - DISTINCT
    while 0 <= frame < count and (relevance[frame] > gone or subject.holds(evidence.times[frame])):
        frame += side
    if not 0 <= frame < count:
        return None
    near = frame + (side < 0)
    far = near + side
    while (
        0 < far < count
        and evidence.cuts[far] < 0.5
        and abs(evidence.edges[far] - evidence.edges[near]) < USUAL_LENGTH
    ):
        far += side
    return Span(*sorted(evidence.edges[[near, far]].tolist()))


def _peak(span: Span, evidence: Evidence) -> int:
    outside = np.maximum(span.start - evidence.times, evidence.times - span.end) > 0
    return int(np.where(outside, -np.inf, evidence.relevance).argmax())


def _trimmed(span: Span, evidence: Evidence) -> Span:
    """Without the frames at either end that are distinctly less relevant than its best."""
    high = evidence.relevance > evidence.relevance[_peak(span, evidence)] - DISTINCT
    kept = np.flatnonzero(high & (span.start <= evidence.times) & (evidence.times <= span.end))
    return Span(*evidence.edges[[kept[0], kept[-1] + 1]].tolist())


def _level(window: Span, scales: Scales, belief: Belief, evidence: Evidence) -> Level:
    candidates = proposals(window, scales)
    worth = belief.worth(np.array([candidate.span for candidate in candidates]))
    relevance = evidence.relevance - evidence.relevance.min()
    inside = slice(*np.searchsorted(evidence.times, window))
    return Level(
        window,
        tuple(candidates),
        tuple((worth / worth.sum()).tolist()),
        tuple(evidence.times[inside].tolist()),
        tuple((relevance[inside] / max(relevance.max(), FLATTEST)).tolist()),
    )


def _runners_up(span: Span, evidence: Evidence, wording: Wording) -> list[Span]:
    """Other peaks that are nearly as high, with a real dip between them and every peak already taken."""
    relevance = evidence.relevance
    taken = {_peak(span, evidence): span}
    high = np.flatnonzero(relevance > relevance[next(iter(taken))] - DISTINCT)
    for frame in sorted(high.tolist(), key=lambda frame: -relevance[frame]):
        dips = [relevance[min(frame, peak) : max(frame, peak) + 1].min() for peak in taken]
        if len(taken) <= RUNNERS_UP and max(dips) < relevance[frame] - DISTINCT:
            other = believe(evidence, wording, through=frame).best(near=Span(0, evidence.duration))
            if not any(other.overlap(known) for known in taken.values()):
                taken[frame] = _trimmed(other, evidence)
    return list(taken.values())[1:]
