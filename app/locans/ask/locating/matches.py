"""Every place that matches: a fitted chance for each frame, and the runs of frames that are likely."""

import numpy as np

from locans.ask.evidence.timeline import Timeline
from locans.ask.locating.features import LEAST_CHANGE, curves
from locans.ask.wording import Wording
from locans.models.fitted import Features
from locans.spans import Span

UNLIKE = 25.0  # logits that another frame's relevance loses at a cosine distance of 1
TWINS = 3  # the frames most like a frame, anywhere in the video
LIKELY, WORTH_LISTING = 0.5, 0.4  # chances of matching; the second when every place is asked for


def frame_features(timeline: Timeline, wording: Wording) -> Features:
    """How each frame stands against the video's best and worst."""
    views, relevance, likeness = curves(timeline), timeline.relevance, timeline.likeness
    standard = timeline.standard(relevance)
    peak, best = int((views["smooth"] + standard).argmax()), np.exp(2 * views["smooth"]) * timeline.shares
    twins = np.argsort(np.eye(len(relevance)) - likeness, 1, kind="stable")[:, :TWINS]
    own = timeline.embeddings[:, 0] - timeline.embeddings[:, 0].mean(0)  # what sets each frame apart
    own /= np.linalg.norm(own, axis=1, keepdims=True) + LEAST_CHANGE
    padded = np.pad(standard, 1, mode="edge")
    shots = np.concatenate([[0], np.cumsum(timeline.cuts[1:-1] > 0.5)])
    starts = np.unique(shots, return_index=True)[1]

    def below(logits: np.ndarray) -> np.ndarray:
        return (logits - relevance.max()).clip(-8) / 4

    features: dict[str, np.ndarray] = {
        "logit": relevance / 4,
        "below the peak": below(relevance),
        "below the peak × several": below(relevance) * wording.several,
        "its twins": standard[twins].mean(1).clip(-2, 3),
        "its better neighbour": np.maximum(padded[2:], padded[:-2]).clip(-2, 3),
        "set apart as the best are": 2 * own @ (best @ own) / best.sum(),
        "its shot's best": below(np.maximum.reduceat(relevance, starts)[shots]),
        "its shot's mean": below((np.bincount(shots, relevance) / np.bincount(shots))[shots]),
        "the best that is like it": below((relevance - UNLIKE * (1 - likeness)).max(1)),
        "like the peak": np.log(1.02 - likeness[peak].clip(max=1)),
    }
    views["like the best"] = timeline.standard(likeness @ best / best.sum(), LEAST_CHANGE)
    views["first half"] = timeline.standard(timeline.halves[:, 0])
    for name, curve in views.items():
        features[f"{name}: height"] = (curve - curve.min()) / max(np.ptp(curve), 1e-6)
        features[f"{name}: above the split"] = np.tanh(2 * (curve - _split(curve, timeline.shares)))
    beside = np.pad(features["smooth: above the split"], 1, mode="edge")
    features["neighbours"] = (
        beside[:-2] * (1 - timeline.cuts[:-1]) + beside[2:] * (1 - timeline.cuts[1:])
    ) / 2
    return features


def runs(timeline: Timeline, chances: np.ndarray, wording: Wording) -> list[Span]:
    """The runs of likely frames in the question's window. The likeliest frame always counts."""
    window, allowed = wording.window(timeline.whole.length), np.zeros(len(chances))
    allowed[timeline.during(window)] = 1
    likely = chances * allowed >= min(WORTH_LISTING if wording.several else LIKELY, (chances * allowed).max())
    edges = np.flatnonzero(np.diff(np.pad(likely, 1)))
    return [timeline.span(first, after).within(window) for first, after in edges.reshape(-1, 2)]


def _split(curve: np.ndarray, shares: np.ndarray) -> float:
    """Otsu's threshold for a curve whose mean is 0: the level that best parts it into low and high."""
    if len(curve) < 2:
        return 0.0
    order = curve.argsort()
    low, total = np.cumsum(shares[order])[:-1], np.cumsum((curve * shares)[order])[:-1]
    cut = int((total**2 / (low * (1 - low))).argmax())
    return float(curve[order[cut : cut + 2]].mean())
