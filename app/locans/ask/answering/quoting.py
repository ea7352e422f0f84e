"""Answers in the video's own words: what is said, or what is written on screen."""

from dataclasses import dataclass

import numpy as np

from locans.ask.answering.checking import glance
from locans.ask.inquiry import Inquiry
from locans.ask.result import SCREEN, SPEECH, Answer, Quote
from locans.spans import Span
from locans.text.quantities import with_digits

READ = 3  # passages of each source that the reader gets
LONGEST = 300  # characters of an answer
AWAY = 8.0  # log-odds from one end of the video to the other, for "first" or "at the end"
HOPELESS = 0.05  # the chance of being right, below which a quotation is not even a guess
CLEAR = 4.0  # the reader's log-odds, above which its few words are enough; else the whole passage is given


@dataclass(frozen=True)
class Quotation:
    """A possible answer."""

    text: str
    quote: Quote
    features: dict[str, float]
    away: float = 0.0  # log-odds against it, for lying far from where the question's time words point

    def answer(self, odds: float, kind: str = "open") -> Answer:
        speech = self.quote.text if self.quote.source == SPEECH else ""
        answer = Answer("", self.quote.span, speech=speech, kind=kind)
        return answer.with_text(self.text, {"quote": 1, "quote: odds": odds}, (self.quote,))


def quotations(inquiry: Inquiry) -> list[Quotation]:
    """What the reader finds in the passages that match best."""
    passages, wording = inquiry.passages, inquiry.wording
    if not passages:
        return []
    features, away = inquiry.passage_features | {"picture": _pictured(inquiry)}, _away(inquiry)
    rank = features["meaning"] + features["words"] + features["picture"] - away
    best = [int(n) for n in np.argsort(-rank, kind="stable")]
    found = []
    for source in (SPEECH, SCREEN):
        own = [n for n in best if passages[n].source == source]
        distinct = list({passages[n].text: n for n in reversed(own)}.values())
        for n in sorted(distinct, key=own.index)[:READ]:
            text, quote, margin = _read(inquiry, n)
            if wording.kind in ("count", "times") and not _has_number(text):
                continue
            asked = wording.chance("said" if source == SPEECH else "read")
            row = {name: float(values[n]) for name, values in features.items()} | {
                "reader": np.clip(margin, -10, 10) / 4,
                "asked of this source": np.log(asked + 0.02) / 2,
                "asked of words": np.log(wording.chance("said", "read") + 0.02) / 2,
                "no number": 1.0 * (wording.kind == "duration" and not _has_number(text)),
            }
            found.append(Quotation(text[:LONGEST], quote, row, float(away[n])))
    return found


def best_quotation(inquiry: Inquiry) -> tuple[Quotation, float] | None:
    """The likeliest one with its log-odds of being right, if it beats what the pictures could give."""
    scored = [
        (one, float(inquiry.tools.answering["quote"].score(one.features))) for one in quotations(inquiry)
    ]
    if not scored:
        return None
    quotation, odds = max(scored, key=lambda pair: pair[1] - pair[0].away)
    if (side := inquiry.wording.side) and quotation.features["words"] and quotation.quote.source == SCREEN:
        quotation = neighbour(inquiry, quotation.quote, side, quotation.features) or quotation
    from_pictures = 0.5 * (1 - inquiry.wording.chance("said", "read")) ** 2 * float(glance(inquiry).chance)
    if inquiry.wording.kind == "find":  # a time is expected, so only a likely quotation takes its place
        from_pictures = 0.5
    return (quotation, odds) if 1 / (1 + np.exp(-odds)) > max(from_pictures, HOPELESS) else None


def neighbour(inquiry: Inquiry, quote: Quote, side: int, features: dict[str, float]) -> Quotation | None:
    """The next (1) or the previous (-1) words from the same source."""
    passages = inquiry.spoken if quote.source == SPEECH else inquiry.written
    for other in passages[::side]:
        beyond = other.span.middle > quote.span.end if side > 0 else other.span.middle < quote.span.start
        fresh = [line for line in other.text.splitlines() if line not in quote.text.splitlines()]
        if beyond and fresh:
            return Quotation(" · ".join(fresh)[:LONGEST], other, features)
    return None


def _has_number(text: str) -> bool:
    return any(map(str.isdigit, with_digits(text)))


def _pictured(inquiry: Inquiry) -> np.ndarray:
    """How well the frames during each passage match the question, from -1.5 to 0."""
    timeline = inquiry.timeline
    relevance = np.array([timeline.relevance[timeline.during(p.span)].max() for p in inquiry.passages])
    return (relevance - timeline.relevance.max()).clip(-9) / 6


def _away(inquiry: Inquiry) -> np.ndarray:
    place = inquiry.wording.named_place
    starts, ends = np.array([passage.span for passage in inquiry.passages]).T / inquiry.video.duration
    return 0 * starts if place is None else AWAY * np.maximum(starts - place, place - ends).clip(0)


def _read(inquiry: Inquiry, number: int) -> tuple[str, Quote, float]:
    """The answer's words, the passage that holds them, and the reader's log-odds."""
    passage, reader = inquiry.passages[number], inquiry.tools.models.reader
    if passage.source == SCREEN:
        lines = passage.text.splitlines()
        extract = reader.read(inquiry.request.question, ". ".join(lines))
        held = _holding(lines, 2, extract.start, extract.end) if extract.margin > CLEAR else range(len(lines))
        return " · ".join(lines[n] for n in held), passage, extract.margin

    around = inquiry.spoken[max(0, number - 1) : number + 2]  # an answer often follows its topic
    text = " ".join(line.text for line in around)
    extract = reader.read(inquiry.request.question, text)
    lines_held = [around[n] for n in _holding([line.text for line in around], 1, extract.start, extract.end)]
    held_lines = lines_held if extract.margin > 0 else [passage]
    span = Span(held_lines[0].span.start, held_lines[-1].span.end)
    quote = Quote(SPEECH, " ".join(line.text for line in held_lines), span)
    words = text[extract.start : extract.end].strip()
    clear = extract.margin > CLEAR and not inquiry.wording.heard
    return words[:1].upper() + words[1:] if clear else quote.text, quote, extract.margin


def _holding(lines: list[str], gap: int, start: int, end: int) -> range:
    """The lines that characters `start` to `end` lie in, with `gap` characters between lines."""
    first, last = np.searchsorted(
        np.cumsum([len(line) + gap for line in lines]), [start, max(start, end - 1)], "right"
    )
    return range(first, min(last + 1, len(lines)))
