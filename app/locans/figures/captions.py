"""The words above a case in a figure."""

import textwrap
import unicodedata
from typing import NamedTuple

from locans.ask.result import SCREEN, SPEECH, Result
from locans.figures.style import BLUE, GREEN, GREY, INK, RED
from locans.text.tidy import tidy

SOURCES = {SPEECH: "Said", SCREEN: "On screen"}
WIDE_LETTERS = 0.55  # as many Chinese or Japanese letters fit a line, for each Latin one


class Caption(NamedTuple):
    text: str
    colour: str = INK
    weight: str = "normal"


def captions(result: Result) -> list[Caption]:
    chances = zip(result.query.choices, result.reply.probabilities, strict=False)
    quotes = [f"{SOURCES.get(q.source, 'Seen')} at {q.span}: “{q.one_line}”" for q in result.evidence]
    return [
        Caption(f"Q: {result.query.question}", INK, "bold"),
        *_answer(result),
        Caption(
            " · ".join(f"{text} ({chance:.0%})" for text, chance in chances)
            or " · ".join(result.query.choices)
        ),
        *map(Caption, quotes),
        Caption(" · ".join(_facts(result)), GREY),
    ]


def _answer(result: Result) -> list[Caption]:
    """A summary has a line for each chapter. A result that was only located has no answer."""
    if not result.answer:
        return []
    verdict = {None: "", True: "  ✓ success", False: f"  ✗ failure (right answer: {result.right_answer})"}
    colour = {None: GREY if result.guess else BLUE, True: GREEN, False: RED}[result.correct]
    text = f"{'Best guess' if result.guess else 'A'}: {result.answer}{verdict[result.correct]}"
    return [Caption(line, colour, "bold") for line in text.splitlines()]


def _facts(result: Result) -> list[str]:
    facts = [f"{result.engine} engine", str(result.span)]
    facts += [f"{len(result.matches)} matches"] if len(result.matches) > 1 else []
    facts += [] if result.confidence is None else [f"{result.confidence:.0%} likely to be right"]
    facts += [f"IoU {result.iou:.2f}", f"IoP {result.iop:.2f}"] if result.boundaries else []
    return facts + ([] if result.found else ["nothing matches, and this span is only the closest"])


def wrapped(text: str, columns: float, most_lines: int | None = None) -> list[str]:
    wide = any(unicodedata.east_asian_width(character) == "W" for character in text)
    width = max(2, int(columns * WIDE_LETTERS if wide else columns))
    return textwrap.wrap(tidy(text), width, max_lines=most_lines, placeholder="…")
