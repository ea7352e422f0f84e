"""What an English question's wording says about where to look. Other languages pass through whole."""

import re
from dataclasses import dataclass, replace

from locans.spans import parse_time

_VIDEO = r"(?:the|this|that|my) (?:whole |entire )?(?:video|clip|film|movie|footage|recording)"
_AT = r"\b(?:at|in|near|towards?|around|by) the (?:very )?"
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
_DESCRIPTION = re.compile(r"(?:an?|someone|somebody|people) [^?]*")  # "a dog on a beach" asks where that is
_SUMMARY = re.compile(r"\b(?:about|describe|summar|overview|happen|going on|show)")
_RELATION = re.compile(r"(?<!look )(?<!looks )(?<!looking )\b(?:(?:right|just) )?(after|before)\b")
_CLOCK = re.compile(
    r"\b(?:at|around) (?:(\d+(?::[0-5]\d){1,2})\b(?! ?[ap]\.?m)|(\d+(?:\.\d+)?) ?(?:s|secs?|seconds?)\b)"
)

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
    place location setting taken filmed take takes doing done being he she they someone person people
    """.split()
)


@dataclass(frozen=True)
class Wording:
    subject: str  # what the evidence should look like; empty when the question names nothing
    place: float | None = None  # "near the end" is 1
    order: int = 0  # "first" is -1, and "last" 1
    moment: float | None = None  # "at 1:30", in seconds
    side: int = 0  # the evidence lies before (-1) or after (1) the subject
    apart: bool = False  # it asks what is shown next to the subject, and not what the subject does next
    when: bool = False  # it asks for a time
    summary: bool = False  # it asks what the video shows, and names nothing


def read(question: str) -> Wording:
    text = question.lower().strip(" ?.!？。")
    found = Wording("", when=bool(_WHEN.match(text) or _DESCRIPTION.fullmatch(question.lower())))
    for pattern, place in PLACES.items():
        text, count = re.subn(pattern, " ", text)
        found = replace(found, place=place) if count else found
    for pattern, order in ORDERS.items():
        text, count = re.subn(pattern, " ", text)
        found = replace(found, order=order) if count else found
    if clock := _CLOCK.search(text):
        text, found = text.replace(clock[0], " "), replace(found, moment=parse_time(clock[1] or clock[2]))
    text = re.sub(rf"\b(?:(?:in|of|during|from) )?{_VIDEO}\b", " ", text)

    if relation := _RELATION.search(text):
        main, anchor = text[: relation.start()], text[relation.end() :]
        if not main.strip():  # "After the dog barks, what ...?"
            anchor, _, main = anchor.partition(",")
        if _subject(anchor):
            apart = bool(SHOWING & set(main.split())) and not found.when
            side = 1 if relation[1] == "after" else -1
            return replace(
                found, subject=_subject(anchor if apart else f"{main} {anchor}"), side=side, apart=apart
            )
    return replace(found, subject=_subject(text), summary=not _subject(text) and bool(_SUMMARY.search(text)))


def _subject(text: str) -> str:
    words = [word.strip('?.!,;:"') for word in re.sub(r"(?<=at|re|ho)['’]s\b", "", text).split()]
    kept = [word for word in words if word and word not in ASKING | SHOWING]
    return "" if set(kept) <= GENERAL else " ".join(kept)


def is_english(question: str) -> bool:
    """A rough test: a few words with none of English's commonest among them are another language."""
    words = re.findall(r"[^\W\d]+", question.lower())
    if set(words) & (ASKING | SHOWING | {"the", "and", "of", "with", "to", "at"}) - {
        "i",
        "me",
        "s",
        "was",
        "do",
    }:
        return True
    return question.isascii() and not (len(words) > 3 and question.rstrip().endswith("?"))
