"""Answers that follow from the matches: when, how long, how often, and yes or no."""

import re

from locans.ask.answering.checking import Finding
from locans.ask.inquiry import Inquiry
from locans.ask.result import Answer
from locans.spans import clock
from locans.text.stems import stems

MOST_LISTED = 6  # times in the answer's text; `matches` has all
MOST_QUOTED, LONGEST_QUOTE = 5, 200  # passages, and characters
NOT_FOUND = "It was not found in the video."

_CLAUSE_END = re.compile(r"[,;.\n]|\bbut\b")
_DENIAL = re.compile(r"\b(?:no|not|none|never|nobody|nothing|cannot)\b|n['’]t\b", re.IGNORECASE)


def from_matches(inquiry: Inquiry, finding: Finding, kind: str) -> Answer:
    """`kind` is find, duration or times."""
    places, found = finding.places, finding.odds > 0
    matches = places.matches
    answer = Answer(NOT_FOUND, places.span, finding.frames, kind="find" if kind == "find" else "count")
    if not found:
        text = f"0. {NOT_FOUND}" if kind == "times" else NOT_FOUND
        return answer.with_text(text, {"absent": 1, "absent: odds": min(-finding.odds, 5)})

    listed = ", ".join(map(str, matches[:MOST_LISTED])) + (
        ", and later" if len(matches) > MOST_LISTED else ""
    )
    if kind == "times":
        text = f"{len(matches)}: {listed}."
    elif kind == "duration":
        chosen = (places.span,) if inquiry.wording.order else matches
        text = f"About {_length(sum(match.length for match in chosen))}"
        text += f" in all, in {len(chosen)} places." if len(chosen) > 1 else "."
    elif len(matches) > 1 and not inquiry.wording.order:
        text = f"In {len(matches)} places: {listed}."
    else:
        text = f"From {clock(places.span.start)} to {clock(places.span.end)}."
    if kind == "find" and finding.quotes:
        text += f" “{finding.quotes[0].one_line[:LONGEST_QUOTE]}”"
    name = "place" if kind == "find" else "events"
    signals = {name: 1, "place: odds": min(finding.odds, 5), "place: doubt": 4 * places.doubt}
    signals |= {"place: several": 1.0 * (len(matches) > 1), "place: in words": 1.0 * bool(finding.quotes)}
    signals |= {"place: all are asked for": 2.0 * inquiry.wording.several}
    return answer.with_text(text, signals, finding.quotes[:MOST_QUOTED])


def yes_or_no(inquiry: Inquiry, finding: Finding) -> Answer:
    """A line that matches may still deny the thing, as "nobody was hurt" does."""
    quotes = finding.quotes[:1] if finding.odds > 0 and not finding.frames else ()  # found in words alone
    subject = set(stems(inquiry.wording.subject))
    clauses = [clause for quote in quotes for clause in _CLAUSE_END.split(quote.text)]
    clause = max(clauses, key=lambda clause: len(subject.intersection(stems(clause))), default="")
    denied = bool(_DENIAL.search(clause)) and not inquiry.wording.heard
    yes = finding.odds > 0 and (not quotes or denied == bool(_DENIAL.search(inquiry.request.question)))
    answer = Answer("", finding.places.span, finding.frames, kind="yesno")
    return answer.with_text(
        "Yes." if yes else "No.", {"yesno": 1, "yesno: odds": min(abs(finding.odds), 5)}, quotes
    )


def _length(seconds: float) -> str:
    minutes, rest = divmod(max(1, round(seconds)), 60)
    parts = [f"{n} {unit}{'s' * (n != 1)}" for n, unit in ((minutes, "minute"), (rest, "second")) if n]
    return " ".join(parts)
