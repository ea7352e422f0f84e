"""The words above a case in a figure."""

import textwrap
import unicodedata
from typing import NamedTuple

from locans.ask.result import Result
from locans.figures.style import BLUE, GREEN, GREY, INK, RED
from locans.text.tidy import tidy

WIDE_LETTERS = 0.55  # as many Chinese or Japanese letters fit a line, for each Latin one


class Caption(NamedTuple):
    text: str
    colour: str = INK
    weight: str = "normal"


def captions(result: Result) -> list[Caption]:
    verdict = {None: "", True: "  ✓ success", False: f"  ✗ failure (right answer: {result.right_answer})"}
    colour = {None: BLUE, True: GREEN, False: RED}[result.correct]
    chances = zip(result.query.choices, result.reply.probabilities, strict=False)
    facts = [f"{result.engine} engine", str(result.span)]
    facts += [f"IoU {result.iou:.2f}", f"IoP {result.iop:.2f}"] if result.boundaries else []
    facts += [] if result.found else ["nothing in the video matches, so this is a guess"]
    return [
        Caption(f"Q: {result.query.question}", INK, "bold"),
        Caption(f"A: {result.answer}{verdict[result.correct]}", colour, "bold"),
        Caption(" · ".join(f"{text} ({chance:.0%})" for text, chance in chances)),
        Caption(" · ".join(facts), GREY),
    ]


def wrapped(text: str, columns: float, most_lines: int | None = None) -> list[str]:
    wide = any(unicodedata.east_asian_width(character) == "W" for character in text)
    width = max(2, int(columns * WIDE_LETTERS if wide else columns))
    return textwrap.wrap(tidy(text), width, max_lines=most_lines, placeholder="…")
