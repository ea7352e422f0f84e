"""What an English question's wording says about where to look. Other languages pass through whole."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from locans.spans import Span, parse_time

_VIDEO = r"(?:the|this|that|my) (?:whole |entire )?(?:video|clip|film|movie|footage|recording)"
_AT = r"\b(?:at|in|near|towards?|around|by|before|after) the (?:very )?"
_OF_VIDEO = rf"(?: part)?(?: of {_VIDEO}\b|\b(?! of\b))"  # "the end of the road" is no time

# Phrases that name a part of the video, and that part's centre as a fraction of its length.
PLACES = {
    rf"{_AT}(?:beginning|start|opening){_OF_VIDEO}|{_VIDEO} (?:start|begin|open)s?\b|\bat first\b": 0.0,
    rf"{_AT}middle{_OF_VIDEO}|\b(?:halfway|midway)(?: through {_VIDEO})?\b": 0.5,
    rf"{_AT}(?:end|ending){_OF_VIDEO}|{_VIDEO} (?:end|finish)(?:e?s)?\b": 1.0,
}
# Words that only prefer the earlier (-1) or the later (1) of two matches.
ORDERS = {r"\b(?:first|initially)\b": -1, r"(?<!it )\b(?:last|final|finally|eventually)\b": 1}
_WHEN = re.compile(r"(?:when|at what (?:time|point|moment)) (?:do|does|did|is|are|was|were|can)\b")
_DESCRIPTION = re.compile(r"(?:an?|someone|somebody|people) [^?.]*\.?")  # as in "a dog on a beach"
_SUMMARY = re.compile(r"\b(?:about|describe|summar|overview|happen|going on|show)")
_RELATION = re.compile(r"(?<!look )(?<!looks )(?<!looking )\b(?:(?:right|just) )?(after|before)\b")
_EXISTS = re.compile(r"(?:is|are|was|were) there\b")

MOMENT = 2.0  # seconds on each side of "at 1:30"
_NUMBER, _UNIT = r"\d+(?::[0-5]\d){0,2}(?:\.\d+)?", r" ?(?:s|secs?|seconds?|min|mins|minutes?)\b"
_TIME = rf"(?:\d+(?::[0-5]\d){{1,2}}(?:\.\d+)?\b(?! ?[ap]\.?m)|{_NUMBER}{_UNIT})"
# Phrases that give times, and the (start, end) that they mean. A start below 0 counts back from the end.
STRETCHES: dict[str, Callable[..., Span]] = {
    rf"\b(?:between|from) ({_TIME}|{_NUMBER}) ?(?:and|to|-|–) ?({_TIME})": lambda a, b: Span(*sorted((a, b))),
    rf"\b(?:(?:in|during) )?the first ({_TIME})": lambda time: Span(0, time),
    rf"\b(?:(?:in|during) )?the (?:last|final) ({_TIME})": lambda time: Span(-time, math.inf),
    rf"\b(?:at|around) ({_TIME})": lambda time: Span(max(0, time - MOMENT), time + MOMENT),
    rf"\bafter ({_TIME})": lambda time: Span(time, math.inf),
    rf"\bbefore ({_TIME})": lambda time: Span(0, time),
}

# Words that ask, and words about being on screen. Neither says what a frame looks like.
ASKING = set(
    """
    what which who whom whose when where why how do does did is are was were can could will would there
    i you we me please tell find it this that s
    """.split()
)
SHOWING = set(
    """
    appear appears appeared show shows shown showed see seen visible happen happens happened happening
    come comes came
    """.split()
)
# A question with no other words than these is about the whole video.
GENERAL = set(
    """
    about describe summarise summarize summary overview overall main mainly topic theme subject explain
    going on in of the a an here give briefly kind type genre everything throughout thing scene shot
    place location setting taken filmed take takes doing done being he she they all
    """.split()
)
PEOPLE = set("someone anyone person people".split())  # general too, unless it is asked whether they appear


@dataclass(frozen=True)
class Wording:
    subject: str  # what the evidence should look like; empty when the question names nothing
    place: float | None = None  # "near the end" is 1
    order: int = 0  # "first" is -1, and "last" 1
    during: Span | None = None  # "at 1:30", or "in the first 10 seconds"
    side: int = 0  # the evidence lies before (-1) or after (1) the subject
    apart: bool = False  # it asks what is shown next to the subject, and not what the subject does next
    when: bool = False  # it asks for a time
    summary: bool = False  # it asks what the video shows, and names nothing

    def window(self, duration: float) -> Span:
        """The part of a video that the question's times name. Times that it does not reach name all of it."""
        whole = Span(0.0, duration)
        start, end = self.during or whole
        window = Span(start + duration if start < 0 else start, end).within(whole)
        return window if window.length > 0 else whole


def read(question: str) -> Wording:
    text = question.lower().strip(" ?.!？。")
    described = _DESCRIPTION.fullmatch(question.lower()) and not re.search(r", (?:wh|how)", text)
    when = bool(_WHEN.match(text) or described)
    general = GENERAL if when or _EXISTS.match(text) else GENERAL | PEOPLE
    text, found = _take_times(text)
    text = re.sub(rf"\b(?:(?:in|of|during|from) )?{_VIDEO}\b", " ", text)

    if relation := _RELATION.search(text):
        main, anchor = text[: relation.start()], text[relation.end() :]
        if not main.strip():  # "After the dog barks, what ...?"
            anchor, _, main = anchor.partition(",")
        if _subject(anchor, GENERAL):
            apart = bool(SHOWING & set(main.split())) and not when
            subject = _subject(anchor if apart else f"{main} {anchor}", GENERAL)
            return replace(
                found, subject=subject, side=1 if relation[1] == "after" else -1, apart=apart, when=when
            )
    if subject := _subject(text, general):
        return replace(found, subject=subject, when=when)
    return replace(found, summary=bool(_SUMMARY.search(text)))


def _take_times(text: str) -> tuple[str, Wording]:
    """The text without its time words, and what they said."""
    found = Wording("")
    for pattern, stretch in STRETCHES.items():
        if match := re.search(pattern, text):
            unit = 60 if "min" in match[0] else 1
            times = [
                parse_time(re.findall(_NUMBER, time)[0]) * (1 if "sec" in time else unit)
                for time in match.groups()
            ]
            text, found = text.replace(match[0], " "), replace(found, during=stretch(*times))
    for pattern, place in PLACES.items():
        text, count = re.subn(pattern, " ", text)
        found = replace(found, place=place) if count else found
    for pattern, order in ORDERS.items():
        text, count = re.subn(pattern, " ", text)
        found = replace(found, order=order) if count else found
    return text, found


def _subject(text: str, general: set[str]) -> str:
    words = [word.strip('?.!,;:"') for word in re.sub(r"(?<=at|re|ho)['’]s\b", "", text).split()]
    kept = [word for word in words if word and word not in ASKING | SHOWING]
    return "" if set(kept) <= general else " ".join(kept)
