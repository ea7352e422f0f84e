"""Reading a follow-up, such as "and then?" or "what colour is it?", with the question before it."""

from dataclasses import dataclass, replace
from itertools import pairwise

from locans.ask.result import Result
from locans.ask.wording import Wording, read, split
from locans.models.loader import Models
from locans.spans import Span

PRONOUNS = frozenset("he she it they him her them his its their".split())
SWAPPING = (["what", "about"], ["how", "about"])  # the same question again, about something else
SIDES = {("after", "that"): 1, ("after", "this"): 1, ("before", "that"): -1, ("before", "this"): -1}
NEIGHBOURS = {"next": 1, "previous": -1}


@dataclass(frozen=True)
class Request:
    """A question as it is to be answered, with what it leaves to the previous one filled in."""

    question: str
    wording: Wording
    previous: Result | None = None  # if the question leans on it
    anchor: Span | None = None  # where the pictures are to be looked at, whatever they show
    topic: str = ""  # what the previous question was about

    @property
    def step(self) -> int:
        """-1 or 1 if it asks about what lies before or after the previous answer."""
        return NEIGHBOURS.get(self.wording.kind, self.wording.side) if self.anchor else 0


def understand(question: str, previous: Result | None, models: Models) -> Request:
    own, words = read(question, models), split(question)
    refers = own.kind == "open" and not PRONOUNS.isdisjoint(words) and own.place is None and not own.during
    swaps = words[:2] in SWAPPING or words[1:3] in SWAPPING
    side = next((SIDES[pair] for pair in pairwise(words) if pair in SIDES), 0)
    if previous is None or not (own.follows or refers or swaps or side):
        return Request(question, own)
    own = replace(own, side=side, apart=False)
    earlier_question = previous.query.question
    earlier = read(earlier_question, models)
    topic = earlier.subject
    if previous.reply.follows:
        topic = f"{read(previous.reply.follows, models).subject} {topic}".strip()

    if not own.subject and (own.place is not None or own.during or own.order):  # "and at the end?"
        moved = replace(earlier, place=own.place, during=own.during, order=own.order, follows=True)
        return Request(earlier_question, moved, previous)
    if own.subject and topic and swaps:
        old = " ".join(topic.split()[-len(own.subject.split()) :])
        start, found, end = " ".join(split(earlier_question)).rpartition(old)
        swapped = f"{start}{own.subject}{end}" if found else question
        return Request(swapped, read(swapped, models), previous)
    if own.kind in ("find", "times", "duration"):  # these search the whole video
        return Request(
            question, replace(own, subject=own.subject or topic, follows=True), previous, None, topic
        )
    anchor = previous.span if previous.found else None
    return Request(
        question,
        replace(own, subject=f"{own.subject} {topic}".strip(), follows=True),
        previous,
        anchor,
        topic,
    )
