"""A plan: what the page, the command line, the card and the API present."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from locans.media.buttons import Box, Button
from locans.media.photo import Photo
from locans.media.script import Line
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
    source: str = ""  # the whole sentence, of which `text` may be one clause

    def to_dict(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "buttons": [_button(button) for button in self.buttons],
            "span": self.span and [round(time, 2) for time in self.span],
            "source": self.source or self.text,
            "detail": self.detail,
            "section": self.section,
            "note": self.note,
            "candidates": [{**_button(c.button), "score": round(c.score, 3)} for c in self.candidates],
        }


@dataclass(frozen=True)
class Plan:
    question: str
    steps: tuple[Step, ...]
    engine: str = PRETRAINED
    notes: tuple[str, ...] = ()  # such as the parts of the question that the instructions do not cover
    photo: Photo | None = field(default=None, compare=False, repr=False)  # the picture that boxes are on

    @property
    def found(self) -> bool:
        return bool(self.steps)

    def numbered(self) -> dict[Box, list[int]]:
        """Each box that is pressed, with the numbers of its steps."""
        numbers: dict[Box, list[int]] = {}
        for number, step in enumerate(self.steps, 1):
            for box in dict.fromkeys(button.box for button in step.buttons if button.box):
                numbers.setdefault(box, []).append(number)
        return numbers

    def to_dict(self) -> dict[str, Any]:
        return {
            "found": self.found,
            "steps": [step.to_dict() for step in self.steps],
            "question": self.question,
            "engine": self.engine,
            "notes": list(self.notes),
        }


class Ranker(Protocol):
    """A trained network that scores each planned step with each of the panel's buttons."""

    def rank(
        self,
        question: str,
        steps: Sequence[Step],
        buttons: Sequence[Button],
        photo: Photo,
        script: Sequence[Line],
        video: VideoFile | None,
    ) -> list[list[float]]:
        """For each step, a probability for each of `buttons`, which all have boxes on `photo`.

        Every step is about one control. `step.buttons` holds the Guide's own reading of it, if it has one.
        """
        ...


def _button(button: Button) -> dict[str, Any]:
    return {"name": button.name, "box": button.box and list(button.box.rounded())}
