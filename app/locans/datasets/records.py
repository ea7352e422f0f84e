"""The record that every video QA reader yields."""

from dataclasses import dataclass
from pathlib import Path

from locans.spans import Span


@dataclass(frozen=True)
class Record:
    video_id: str
    question_id: str  # unique within its video
    question: str
    answer: str  # with options, the right option's text; empty when it is not known
    options: tuple[str, ...] = ()
    kind: str = ""  # the data set's question type
    boundaries: tuple[Span, ...] = ()  # where its annotators found the evidence
    video: Path | None = None  # None when the folder has no such file
    other_answers: tuple[str, ...] = ()  # also right, for an open question
    locate_only: bool = False  # `question` describes a span, and the task is only to find it
    duration: float | None = None  # of the video, where the annotations give it

    @property
    def id(self) -> str:
        return f"{self.video_id}_{self.question_id}"
