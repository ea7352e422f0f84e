"""Each kind of question goes to the evidence that can answer it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from locans.ask.answering import checking, counting, finding, looking, quoting
from locans.ask.answering.chapters import summarise
from locans.ask.answering.checking import Finding
from locans.ask.following import NEIGHBOURS
from locans.ask.inquiry import Inquiry
from locans.ask.locating.locate import Places
from locans.ask.result import Answer

BRIEF = 6.0  # seconds, which are described and not cut into chapters
ONLY_SAID = 0.9  # the chance of being about speech, above which a picture cannot answer
NO_WORDS = "Nothing that was heard or read in the video answers this."
WHAT_HAPPENS = "What is happening here?"

Step = tuple[Finding, Answer]


def answer(inquiry: Inquiry) -> Iterator[Step]:
    """The answer as it grows. The first step has the span, and needs no answerer."""
    wording = inquiry.wording
    if inquiry.query.options:
        return _choice(inquiry)
    if inquiry.request.step:
        return _beside_previous(inquiry)
    if wording.kind == "summary" and inquiry.seen.span.length <= BRIEF:
        return _looked(inquiry, WHAT_HAPPENS)
    if wording.kind == "summary":
        return _with(checking.glance(inquiry), summarise(inquiry, inquiry.seen.span), "summary")
    if wording.may_be_fact and (quoted := quoting.best_quotation(inquiry)):
        quotation, odds = quoted
        answers = looking.retold(inquiry, quotation.answer(odds))
        kind = "count" if wording.kind in ("count", "times") else "open"
        return _with(Finding(Places.only(quotation.quote.span), np.inf), answers, kind)
    if wording.chance("said") > ONLY_SAID and inquiry.tools.models.tuned:
        return _unsaid(inquiry)
    if wording.kind in ("find", "yesno", "times", "duration"):
        return _checked(inquiry)
    return _looked(inquiry, inquiry.request.question)


def _with(found: Finding, answers: Iterator[Answer], kind: str) -> Iterator[Step]:
    yield found, Answer("", found.places.span, kind=kind)
    yield from ((found, replace(answer, kind=kind)) for answer in answers)


def _choice(inquiry: Inquiry) -> Iterator[Step]:
    found, in_words = checking.glance(inquiry), checking.mentioned(inquiry)
    if in_words and in_words.odds > 0 and not inquiry.only:
        found = in_words
    span = found.places.span
    speech = " ".join(line.text for line in inquiry.spoken if line.span.overlap(span))
    answers = (replace(answer, evidence=found.quotes[:1]) for answer in looking.choose(inquiry, span, speech))
    return _with(found, answers, "choice")


def _checked(inquiry: Inquiry) -> Iterator[Step]:
    kind, first = inquiry.wording.kind, checking.glance(inquiry)
    if (in_words := checking.mentioned(inquiry)) and (inquiry.wording.heard or in_words.odds > first.odds):
        first = in_words
    yield first, Answer("", first.places.span, kind=kind if kind in ("find", "yesno") else "count")
    found = checking.check(inquiry)
    yield (
        found,
        finding.yes_or_no(inquiry, found) if kind == "yesno" else finding.from_matches(inquiry, found, kind),
    )


def _quoted(quotation: quoting.Quotation, odds: float) -> Iterator[Step]:
    found = Finding(Places.only(quotation.quote.span), np.inf)
    return _with(found, iter([quotation.answer(odds)]), "open")


def _unsaid(inquiry: Inquiry) -> Iterator[Step]:
    """Asked for a price or a name that nobody gives, a small answerer would make one up."""
    answer = Answer(NO_WORDS, inquiry.seen.span, signals={"absent": 1})
    return _with(Finding(inquiry.seen, -np.inf), iter([answer]), "open")


def _looked(inquiry: Inquiry, question: str) -> Iterator[Step]:
    found, wording = checking.glance(inquiry), inquiry.wording
    more = {
        "open: there": min(found.odds, 3) / 2,
        "open: about words": 2 * wording.chance("said", "read"),
        "open: counting": wording.chance("count", "times"),
    }

    def answers() -> Iterator[Answer]:
        if wording.kind == "count" and (counted := counting.count_in_view(inquiry, found.places.span)):
            yield counted
            return
        for answer in looking.describe(inquiry, found.places.span, question):
            yield replace(answer, signals={**answer.signals, **more}) if answer.signals else answer

    return _with(found, answers(), "count" if wording.kind == "count" else "open")


def _beside_previous(inquiry: Inquiry) -> Iterator[Step]:
    """ "And then?" goes on in the words, if the last answer was a quotation, and else in the pictures."""
    previous = inquiry.request.previous
    for quote in previous.evidence[:1] if previous and not inquiry.only else ():
        if following := quoting.neighbour(inquiry, quote, inquiry.request.step, {}):
            return _quoted(following, 0.0)
    return _looked(inquiry, WHAT_HAPPENS if inquiry.wording.kind in NEIGHBOURS else inquiry.request.question)
