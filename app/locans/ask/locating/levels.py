"""The paper's proposals, scored by their expected IoU. A long video is zoomed into, level by level."""

import numpy as np

from locans.ask.evidence.timeline import Timeline
from locans.ask.locating.belief import Belief
from locans.ask.result import Level
from locans.spans import Scales, Span, proposals

ZOOM_ABOVE = 60.0  # seconds; in a longer window, the proposals are applied again inside the winner
FLATTEST = 4.0  # logits that the relevance curve's height stands for at least, so that noise looks flat


def levels(belief: Belief, timeline: Timeline, scales: Scales) -> tuple[Level, ...]:
    found = [_level(timeline.whole, scales, belief, timeline)]
    while found[-1].window.length > ZOOM_ABOVE and found[-1].winner.parts > 1:
        found.append(_level(found[-1].winner.span, scales, belief, timeline))
    return tuple(found)


def _level(window: Span, scales: Scales, belief: Belief, timeline: Timeline) -> Level:
    candidates = proposals(window, scales)
    worth = belief.worth(np.array([candidate.span for candidate in candidates]))
    relevance = timeline.relevance - timeline.relevance.min()
    inside = slice(*np.searchsorted(timeline.times, window))
    return Level(
        window,
        tuple(candidates),
        tuple((worth / worth.sum()).tolist()),
        tuple(timeline.times[inside].tolist()),
        tuple((relevance[inside] / max(relevance.max(), FLATTEST)).tolist()),
    )
