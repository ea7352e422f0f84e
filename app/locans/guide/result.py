"""A plan: what the page, the command line, the card and the API present."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, Protocol

from locans.guide.reading.blocks import Place
from locans.media.buttons import Box, Button
from locans.media.photo import Photo
from locans.media.video import VideoFile
from locans.spans import Span

PRETRAINED, CHECKPOINT = "pretrained", "checkpoint"


@dataclass(frozen=True)
class Candidate:
    """A button that was scored for a step."""

    button: Button
    score: float  # 0 to 1


@dataclass(frozen=True)
class Step:
    text: str  # the instructions' own words
    buttons: tuple[Button, ...] = ()  # in the order of pressing; none for a step such as "Close the lid"
    span: Span | None = None  # where the video shows it
    section: str = ""  # the heading that the sentence stands under
    note: str = ""  # what the user should know, such as that a button cannot be placed
    candidates: tuple[Candidate, ...] = ()  # best first, where any were scored
    detail: str = ""  # what the instructions go on to say of it: "Each press adds one hour."
    optional: bool = False  # it is in the procedure, but this question does not need it
    places: tuple[Place, ...] = ()  # its lines in a PDF

    @property
    def source(self) -> str:
        """The whole sentence."""
        return self.text

    @property
    def page(self) -> int | None:
        return self.places[0].page if self.places else None

    def to_dict(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "buttons": [_button(button) for button in self.buttons],
            "span": self.span and [round(time, 2) for time in self.span],
            "source": self.source,
            "detail": self.detail,
            "section": self.section,
            "note": self.note,
            "candidates": [{**_button(c.button), "score": round(c.score, 3)} for c in self.candidates],
            "optional": self.optional,
            "page": self.page,
        }


@dataclass(frozen=True)
class Alternative:
    """Another section that may be the one wanted."""

    title: str
    pages: tuple[int, ...]
    section: int  # to give to `Guide.ask`

    def to_dict(self) -> dict[str, Any]:
        return {"title": self.title, "pages": list(self.pages)}


@dataclass(frozen=True)
class Plan:
    question: str
    steps: tuple[Step, ...] = ()
    engine: str = PRETRAINED
    notes: tuple[str, ...] = ()  # such as the parts of the question that the instructions do not cover
    photo: Photo | None = field(default=None, compare=False, repr=False)  # the picture that boxes are on
    title: str = ""  # of the section that was found
    answer: str | None = None  # the manual's own words, for a fact or a fault
    warnings: tuple[str, ...] = ()
    sure: bool = False  # otherwise it is a guess
    pages: tuple[int, ...] = ()  # of a PDF, the best first
    places: tuple[Place, ...] = ()  # the lines of the answer and the warnings in a PDF
    alternatives: tuple[Alternative, ...] = ()

    @property
    def found(self) -> bool:
        return bool(self.steps or self.answer)

    @property
    def source(self) -> str:
        """Where it is in the instructions, in words."""
        where = [f"“{self.title}”" * bool(self.title), f"page {self.pages[0]}" if self.pages else ""]
        return f"From {', '.join(filter(None, where))}" if any(where) else ""

    @property
    def numbers(self) -> list[int | None]:
        """Each step's number. An optional step has none."""
        counts = accumulate(int(not step.optional) for step in self.steps)
        return [None if step.optional else count for step, count in zip(self.steps, counts, strict=True)]

    def numbered(self) -> dict[Box, list[int]]:
        """Each box that must be pressed, with the numbers of its steps."""
        numbers: dict[Box, list[int]] = {}
        for number, step in enumerate((step for step in self.steps if not step.optional), 1):
            for box in dict.fromkeys(b.box for b in step.buttons if b.box):
                numbers.setdefault(box, []).append(number)
        return numbers

    def to_dict(self) -> dict[str, Any]:
        return {
            "found": self.found,
            "steps": [step.to_dict() for step in self.steps],
            "question": self.question,
            "engine": self.engine,
            "notes": list(self.notes),
            "title": self.title,
            "answer": self.answer,
            "warnings": list(self.warnings),
            "sure": self.sure,
            "pages": list(self.pages),
            "alternatives": [alternative.to_dict() for alternative in self.alternatives],
        }


class Ranker(Protocol):
    """A trained network that scores each planned step with each of the panel's buttons."""

    def rank(
        self,
        question: str,
        steps: Sequence[Step],
        buttons: Sequence[Button],
        photo: Photo,
        script: Sequence[str],
        video: VideoFile | None,
    ) -> list[list[float]]:
        """For each step, a probability for each of `buttons`, which all have boxes on `photo`.

        Every step is about one control. `step.buttons` holds the Guide's own reading of it, if it has one.
        """
        ...


def _button(button: Button) -> dict[str, Any]:
    return {"name": button.name, "box": button.box and list(button.box.rounded())}
