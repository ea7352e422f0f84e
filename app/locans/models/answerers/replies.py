"""Reading a chat model's reply: what follows its thinking, and which option it means."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

LONGEST = 600  # characters of an answer
LEAST = 1e-9  # the probability that is left for options which a model did not list, at least
THINKING = "<think>"

# Some chat templates open the thinking themselves, so a reply may only close it.
_THOUGHT = re.compile(r".*(?:</think(?:ing)?>|◁/think▷|\[/THINK\])", re.DOTALL)
_STILL_THINKING = re.compile(r"\s*(?:<think|◁think|\[THINK)")
_MARKUP = re.compile(r"</?answer>|<\|\w+\|>|\*\*|<[/|]?[a-z_]*$")  # the last is a tag that is still arriving
_ANSWER_IS = r"(?i:(?:the )?(?:correct |best |final )?(?:answer|option|choice)(?: is)?(?: option)?)\W+"


class Token(NamedTuple):
    text: str
    log_probability: float
    rivals: Mapping[str, float]  # the log-probabilities of the likeliest tokens in its place


def without_thoughts(raw: str) -> str:
    text = raw[thought.end() :] if (thought := _THOUGHT.match(raw)) else raw
    return "" if _STILL_THINKING.match(text) else _MARKUP.sub("", text).strip()


def tokens_of_thought(tokens: Sequence[Token]) -> int:
    """How many of the first tokens are thinking."""
    if not (thought := _THOUGHT.match("".join(token.text for token in tokens))):
        return 0
    return int(np.searchsorted(np.cumsum([len(token.text) for token in tokens]), thought.end())) + 1


def shortened(text: str) -> str:
    return text if len(text) <= LONGEST else text[:LONGEST].rsplit(" ", 1)[0] + "…"


def opening_label(text: str, labels: Sequence[str]) -> int | None:
    """The label that a reply starts with, as in "B", "(b) a dog" or "Answer: B", but not "A dog"."""
    found = re.match(rf"\W*(?:{_ANSWER_IS})?{_any_of(labels)}", text)
    return found.lastindex - 1 if found and found.lastindex else None


def named_later(text: str, labels: Sequence[str], options: Sequence[str]) -> int | None:
    """The label that an explanation ends on, or else the one option that the reply spells out."""
    if stated := list(re.finditer(rf"(?:{_ANSWER_IS}|\n\W*){_any_of(labels)}", text)):
        listing = len({found.lastindex for found in stated if found[0].startswith("\n")}) > 1
        if (last := stated[-1]).lastindex and not (listing and last[0].startswith("\n")):
            return last.lastindex - 1
    said, plain = _words(text), [_words(option) for option in options]
    held = [option for option in plain if option.strip() and option in said]
    longest = max(held, key=len, default="")
    denied = re.search(r" (?:not|no|cannot|t) ", said.replace(longest, " ")) if held else None
    return plain.index(longest) if held and not denied and all(one in longest for one in held) else None


def label_odds(tokens: Sequence[Token], labels: Sequence[str], chosen: int) -> np.ndarray | None:
    """Each label's log-probability where the reply gives the chosen one. None if the model does not tell."""
    wanted = [_words(label) for label in labels]
    token = next((token for token in tokens if _words(token.text) == wanted[chosen]), None)
    if token is None or len(token.rivals) < 2:
        return None
    chances = {
        text: np.exp(score) for text, score in {**token.rivals, token.text: token.log_probability}.items()
    }
    unlisted = max(LEAST, min(*chances.values(), 1 - sum(chances.values())))  # the most that one can have
    return np.log(
        [sum(p for text, p in chances.items() if _words(text) == label) or unlisted for label in wanted]
    )


def _any_of(labels: Sequence[str]) -> str:
    """A group for each. A single letter may be a word, so it counts only where no other word follows."""
    ends = r"(?=[.):\],]|\s*$|\s*\n| [(–-]| because\b)" if len(labels[0]) == 1 else r"\b"
    return f"(?i:{'|'.join(f'({label})' for label in labels)}){ends}"


def _words(text: str) -> str:
    """Between spaces, so that one holds another only as whole words."""
    return " " + " ".join(re.findall(r"[\w+#]+", text.casefold())) + " "
