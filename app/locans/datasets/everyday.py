"""Questions as people type them, each with its truth: a `questions.jsonl`, with one JSON object a line."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from locans.errors import InputError
from locans.media.files import read_text
from locans.spans import Span
from locans.text.quantities import CLOCK, quantities, with_digits
from locans.text.stems import words

NAME = "questions.jsonl"
SLACK = 1.0  # seconds that a label may be off
LONGEST_ANSWER = 400  # characters; reciting everything is no answer
ENOUGH = 0.6  # precision and recall, for a list of every place


@dataclass(frozen=True)
class Case:
    video: Path
    question: str
    kind: str  # `find`, `every`, `absent`, `count`, `yesno`, or any other name for an answer in words
    spans: tuple[Span, ...] = ()
    number: int | None = None
    yes: bool | None = None
    phrases: tuple[str, ...] = ()  # a right answer holds one of these
    after: str = ""  # the question that this one follows
    subtitles: Path | None = None
    options: tuple[str, ...] = ()  # with these, the one phrase is the right option
    source: str = ""  # the data set's name

    @property
    def present(self) -> bool | None:
        """Whether what the question names is in the video, where the label says."""
        return {"find": True, "every": True, "absent": False}.get(self.kind, self.yes)

    def is_right(self, answer: str, found: bool, span: Span, matches: Sequence[Span]) -> bool:
        if self.kind == "absent":
            return not found
        if self.kind == "find":
            return found and any(lands(span, truth) for truth in self.spans)
        if self.kind == "every":
            hits = [[lands(match, truth) for truth in self.spans] for match in matches or [span]]
            precision, recall = sum(map(any, hits)) / len(hits), sum(map(any, zip(*hits, strict=True)))
            return found and min(precision, recall / len(self.spans)) >= ENOUGH
        return self.accepts(answer)

    def accepts(self, answer: str) -> bool:
        """Whether an answer in words, a number, or yes or no is right."""
        if self.options:
            return answer in self.phrases
        if self.number is not None:
            numbers = [found.amount for found in quantities(with_digits(answer)) if found.unit != CLOCK]
            return numbers[:1] == [self.number]
        if self.yes is not None:
            return words(answer)[:1] == ["yes" if self.yes else "no"]
        untimed = re.sub(r"\d+:\d\d[:.\d]*", " ", answer)
        return len(answer) <= LONGEST_ANSWER and any(
            _plain(phrase) in _plain(answer if ":" in phrase else untimed) for phrase in self.phrases
        )


def lands(span: Span, truth: Span) -> bool:
    """Its middle lies in the true span, and it is not far longer."""
    near = Span(truth.start - SLACK, truth.end + SLACK)
    return near.holds(span.middle) and span.length <= 3 * truth.length + 4 * SLACK


def read_everyday(folder: Path, videos: Path | None = None) -> list[Case]:
    """The videos lie anywhere under the folder, or else under `videos`."""
    places = {path.name: path for root in (videos, folder) if root for path in sorted(root.rglob("*.*"))}
    cases = []
    for number, line in enumerate(read_text(folder / NAME).splitlines(), 1):
        try:
            if row := json.loads(line.strip() or "null"):
                spans = tuple(Span(float(start), float(end)) for start, end in row.get("spans", ()))
                truth = spans, row.get("number"), row.get("yes"), tuple(row.get("any", ()))
                subtitles = folder / row["subtitles"] if "subtitles" in row else None
                cases.append(
                    Case(
                        places[row["video"]],
                        row["question"],
                        row["kind"],
                        *truth,
                        row.get("after", ""),
                        subtitles,
                        (),
                        folder.name,
                    )
                )
        except KeyError as error:
            raise InputError(f"{folder / NAME}, line {number}: there is no {error}.") from None
        except (AttributeError, TypeError, ValueError):
            raise InputError(f"{folder / NAME}, line {number}, is not a labelled question.") from None
    return cases


def _plain(text: str) -> str:
    ungrouped = re.sub(r"(?<=\d),(?=\d{3})", "", text)
    return f" {' '.join(words(ungrouped))} "
