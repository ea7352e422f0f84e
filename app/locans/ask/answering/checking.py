"""Checking before claiming: the fitted chance that what a question names is seen, said or written at all."""

from dataclasses import dataclass, replace

import numpy as np

from locans.ask.answering.looking import blank_view, checked_times, verdicts
from locans.ask.evidence.things import label_for, things_in
from locans.ask.inquiry import Inquiry
from locans.ask.locating.belief import Belief
from locans.ask.locating.locate import Places
from locans.ask.result import Quote
from locans.models.fitted import Features, Linear
from locans.spans import Span, merged
from locans.text.stems import stem

CHECKED = 3  # frames that the answerer is asked about, one at a time
DETECTED = 2  # of those, that the detector looks at
UNLIKE = 20.0  # logits of relevance that a cosine distance of 1 from the frames already chosen is worth
PAUSE = 3.0  # seconds; passages that match and are closer than this make one place
ANSWERERS_WORD = Linear({"checked: best": 1.0})  # its own log-odds decide, until `check` is fitted for it
NAMED_ALONE = "detected, and named alone"  # then no other feature has a say
UNDECIDED = "The answerer said neither yes nor no, so the locator alone decided."


@dataclass(frozen=True, eq=False)
class Finding:
    places: Places
    odds: float  # log-odds that it is there
    frames: tuple[float, ...] = ()  # that the answerer checked
    quotes: tuple[Quote, ...] = ()  # the best first, if it was found in words

    @property
    def chance(self) -> float:
        return float((1 + np.tanh(self.odds / 2)) / 2)


def glance_features(inquiry: Inquiry) -> dict[str, float]:
    """What the locator alone says of whether the subject is there."""
    timeline, wording = inquiry.timeline, inquiry.wording
    frames = timeline.during(inquiry.settled or inquiry.window)
    sign = -1 if wording.negated else 1
    whole, regional = timeline.logits[frames, 0], timeline.regional[frames]
    return {
        "best picture": (sign * whole).max() / 3,
        "best region": (sign * regional).max() / 3,
        "stands out": min(whole.max() - np.median(timeline.logits[:, 0]), 8)
        / 3
        * (1 - wording.chance("yesno")),
        "weaker half": (sign * timeline.halves[frames]).max(0).min() / 3,
        "more than a half": (timeline.relevance[frames].max() - timeline.halves[frames].max()) / 3,
        "words": np.log(1 + len(wording.subject.split())),
        "yes or no": wording.chance("yesno"),
        "takes it for granted": wording.chance("open", "said", "read", "count", "times", "duration"),
    }


def checked_frames(inquiry: Inquiry) -> list[float]:
    """The most relevant frames that are unlike each other."""
    timeline = inquiry.timeline
    frames = timeline.during(inquiry.settled or inquiry.window)
    chosen: list[int] = []
    for _ in range(min(CHECKED, len(frames))):
        novelty = (1 - timeline.likeness[frames][:, chosen].max(1)).clip(max=0.1) if chosen else 0
        worth = np.where(np.isin(frames, chosen), -np.inf, timeline.relevance[frames] + UNLIKE * novelty)
        chosen.append(int(frames[worth.argmax()]))
    return timeline.times[chosen].tolist()


def check_features(inquiry: Inquiry) -> dict[str, float]:
    """The same, with the answerer's word on the best frames."""
    wording = inquiry.wording
    question = (
        inquiry.request.question if wording.kind == "yesno" else f"Does this picture show {wording.subject}?"
    )
    frames, models = checked_frames(inquiry), inquiry.tools.models
    detected = _detected(inquiry, frames[:DETECTED]) if models.tuned else {}
    if NAMED_ALONE in detected:
        return detected
    odds = np.clip(verdicts(inquiry, frames, question), -6, 6)
    features = glance_features(inquiry) | {"checked: best": odds.max(), "checked: mean": odds.mean()}
    if models.tuned:  # a larger answerer needs no such help
        (leaning,) = inquiry.shared.batch.verify(models.answerer, [blank_view(inquiry.video.cache)], question)
        features |= {"checked: on a blank picture": np.clip(leaning, -6, 6)}
    return features | detected


def _detected(inquiry: Inquiry, times: list[float]) -> dict[str, float]:
    """Whether the detector sees the thing that the subject names, which settles a bare name."""
    models, subject = inquiry.tools.models, inquiry.wording.subject
    words = [stem(word) for word in subject.split() if len(word) > 2 and word != "the"]
    if (label := label_for(subject, models, inquiry.video.cache)) is None:
        return {}
    if things_in(inquiry.video, sorted(times), label, models, inquiry.progress)[1].any():
        if words == [stem(word) for word in label.split()]:
            return {NAMED_ALONE: 3}
        return {"detected": 1, "detected, with few words": 3 * (2 / max(len(words), 2)) ** 3}
    return {"not detected": 2}


def mention_features(inquiry: Inquiry) -> Features:
    """For each passage, what tells whether it is a place that the question asks for."""
    features = inquiry.passage_features
    return features | {"asked for speech": np.full(len(inquiry.passages), 1.0 * inquiry.wording.heard)}


def glance(inquiry: Inquiry) -> Finding:
    """Without the answerer. Where the wording settles the span, there is nothing to doubt."""
    odds = inquiry.tools.answering["glance"].score(glance_features(inquiry))
    return Finding(inquiry.seen, np.inf if inquiry.settled else float(odds))


def mentioned(inquiry: Inquiry) -> Finding | None:
    """Where it is said or written, if there are any words."""
    if not inquiry.passages or not inquiry.wording.subject or inquiry.wording.negated:
        return None
    odds = inquiry.tools.answering["mention"].score(mention_features(inquiry))
    best = [n for n in np.argsort(-odds, kind="stable") if odds[n] >= min(0, odds.max())]
    quotes = tuple(inquiry.passages[n] for n in best)
    padded = merged(Span(quote.span.start, quote.span.end + PAUSE) for quote in quotes)
    matches = tuple(Span(start, end - PAUSE) for start, end in padded)
    own = [next(match for match in matches if match.holds(quote.span.middle)) for quote in quotes]
    places = Places(Belief.of(own, np.exp(odds[best]).tolist()), own[0], matches).ordered(
        inquiry.wording.order
    )
    return Finding(places, float(odds.max()), quotes=quotes)


def check(inquiry: Inquiry) -> Finding:
    """From the words or from the pictures, whichever make it likelier."""
    in_words = mentioned(inquiry)
    if in_words and inquiry.wording.heard and inquiry.spoken:
        return in_words
    if not inquiry.wording.subject and inquiry.wording.kind != "yesno":
        return glance(inquiry)
    features, tuned = check_features(inquiry), inquiry.tools.models.tuned
    undecided = not tuned and not features["checked: best"]
    inquiry.notes += [UNDECIDED] * undecided
    odds = float(inquiry.tools.answering["glance" if undecided else "check"].score(features))
    if inquiry.wording.negated and inquiry.wording.kind != "yesno":
        odds = abs(odds)  # what is absent from the best frames is absent somewhere; see the matches
    seen = Finding(inquiry.seen, odds, checked_times(inquiry, checked_frames(inquiry)))
    if inquiry.wording.kind == "yesno" and not (tuned or undecided):  # it has read the words too
        return seen
    if in_words is None or in_words.odds <= 0:
        return seen
    if in_words.odds > seen.odds:
        return in_words
    return replace(
        seen, quotes=tuple(quote for quote in in_words.quotes if quote.span.overlap(seen.places.span))
    )
