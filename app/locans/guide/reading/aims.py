"""Where one task ends and the next begins, in a narration or other text that has no headings."""

import re
from collections.abc import Iterable

from locans.guide.reading.sentences import ORDER, Sentence
from locans.guide.words import GRAMMAR
from locans.text.stems import words

LONG_PAUSE = 6.0  # seconds of silence after which a narrator has moved on
LONGEST = 2000  # characters about one task


def _opening(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\W*(?:(?:and|so|now|ok|okay|alright|but|or)\W+)*(?:{pattern})\b", re.IGNORECASE)


_FIRST = _opening("first|to begin|(?:start|begin) by")
_NEXT = _opening(r"then|next|after|second|third|once(?! an? )|when|each|this|that|it|\w+ it again")
_LAST = _opening("finally|last|lastly|(?:when|once) (?:everything|all|you(?:.re| are) (?:ready|done))")
_AIM = _opening("to|if|for|in order|let.s|let me|how|here.s how|you can")
_REMARK = _opening("the|there|you|we|i")
_PURPOSE = re.compile(r"\b(?:to|for) \w", re.IGNORECASE)


def by_aim(sentences: Iterable[Sentence]) -> list[list[Sentence]]:
    """A task opens with a new aim. All from "First, ..." to "Finally, ..." is one, whatever lies between."""
    tasks: list[list[Sentence]] = []
    opened = None  # the task that has "First"
    for sentence in sentences:
        if _LAST.match(sentence.text) and opened is not None:
            tasks[opened:], opened = [[one for task in tasks[opened:] for one in task]], None
        elif not tasks or _moves_on(sentence, tasks[-1]):
            tasks.append([])
        if _FIRST.match(sentence.text):
            opened = len(tasks) - 1
        tasks[-1].append(sentence)
    return tasks


def _moves_on(sentence: Sentence, task: list[Sentence]) -> bool:
    text, last = sentence.text, task[-1]
    paused = sentence.span and last.span and sentence.span.start - last.span.end > LONG_PAUSE
    if paused or sum(len(one.text) for one in task) > LONGEST:
        return True
    if not any(one.kind == ORDER for one in task) or _NEXT.match(text) or _LAST.match(text):
        return False
    if _AIM.match(text) or _FIRST.match(text):
        return True
    if sentence.kind != ORDER or [*words(text), ""][0] in GRAMMAR - {"and", "now", "just", "please"}:
        return not _REMARK.match(text)
    # "Press A to do this. Press B to do that." is a tour of the panel, unless an aim was announced.
    announced = task[0].kind != ORDER or _AIM.match(task[0].text) or _FIRST.match(task[0].text)
    return not announced and all(_PURPOSE.search(one.text) for one in (sentence, task[0]))
