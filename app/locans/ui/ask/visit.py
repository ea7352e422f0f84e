"""Everything that the Ask tab keeps for one visitor. Options and labels belong to their question."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Literal

from locans import limits, spans
from locans.ask.proposal_answers import ProposalAnswers
from locans.ask.query import Query
from locans.ask.result import Answer, Level, Result
from locans.ask.video import Video
from locans.errors import InputError
from locans.media.cache import Cache
from locans.media.video import VideoFile
from locans.spans import Span
from locans.text.tidy import tidy
from locans.ui.ask.menu import Choice
from locans.ui.ask.work import Heard
from locans.ui.visits import model

MOST_CASES = 50  # questions that stay listed


@dataclass(frozen=True)
class Labels:
    """What a person says is right, as they typed it. It is compared with results, and reaches no model."""

    boundary: str = ""
    right_answer: str = ""
    source: str = "Human"  # of the boundary; an example's is a "Reference", which no person annotated

    def read(self, duration: float) -> tuple[list[Span], str]:
        """The boundaries, or else why they cannot be read."""
        try:
            limits.QUESTION.check(len(self.boundary), "The boundary")
            return [spans.checked(span, duration) for span in spans.parse_spans(self.boundary)], ""
        except InputError as error:
            return [], str(error)

    def beside(self, result: Result) -> Result:
        return result.against(self.read(result.duration)[0], tidy(self.right_answer))


def typed(boundaries: Sequence[Span]) -> str:
    """Spans as someone would type them."""
    return "; ".join("-".join(f"{time:.2f}".rstrip("0").rstrip(".") for time in span) for span in boundaries)


@dataclass(eq=False)
class Attempt:
    """One answerer's go at a question, or one saved run's."""

    name: str = ""
    state: Literal["unasked", "waiting", "done", "stopped", "failed"] = "unasked"
    result: Result | None = None  # as far as it has come
    failure: str = ""

    @property
    def finished(self) -> Result | None:
        return self.result if self.state == "done" else None


@dataclass(eq=False)
class Case:
    """One question, and all that was asked and said about it."""

    number: int
    query: Query
    labels: Labels
    choice: Choice
    after: Result | None = None  # the previous result, in case this is a follow-up
    first: Attempt = field(default_factory=Attempt)
    second: Attempt | None = None  # shown beside the first
    tried: list[Answer] = field(default_factory=list)  # from other spans
    wanted: tuple[Span, ...] = ()  # spans that are being answered from
    compared: Span | None = None  # shown beside the located and whole-video answers
    swept: bool = False  # Figure 3 was asked for
    ticked: bool = True  # included when several are downloaded

    @property
    def attempts(self) -> list[Attempt]:
        return [self.first, self.second] if self.second else [self.first]

    @property
    def answers(self) -> dict[Span, Answer]:
        return {answer.span: answer for answer in self.tried}

    @property
    def busy(self) -> bool:
        return bool(self.wanted) or any(attempt.state == "waiting" for attempt in self.attempts)

    def from_proposals(self, result: Result, level: Level) -> ProposalAnswers:
        return ProposalAnswers(result, level, {a.span: a for a in self.tried if a.probabilities})

    def asks(self, question: str) -> bool:
        """Whether that is this question, apart from capitals and punctuation."""
        own, other = (re.findall(r"\w+", tidy(text).casefold()) for text in (self.query.question, question))
        return own == other

    def stop(self) -> None:
        self.wanted = ()
        for attempt in self.attempts:
            if attempt.state == "waiting":
                attempt.state = "stopped"


@dataclass
class Draft:
    """The next question, while it is typed."""

    question: str = ""
    options: str | None = None  # None until they are typed
    labels: Labels = Labels()


@lru_cache(16)
def opened(path: Path) -> Video:
    """A visit's file never changes, so its path is enough to know it by."""
    return Video(VideoFile.open(path), Cache())


@dataclass(eq=False)
class Screening:
    """One video and all that belongs to it. A new video replaces this whole, so nothing stale stays."""

    path: Path
    origin: Path | None = None  # of an example or a data set's video
    playable: Path | None = None
    unplayable: str = ""  # why no copy could be made
    subtitles: Path | None = None
    heard: Heard | None = None  # None until the models have opened the video
    listening: bool = False  # to the rest of a long video
    cases: list[Case] = field(default_factory=list)
    shown: int | None = None  # a case's number
    selection: Span | None = None
    zoom: int = 0

    @property
    def video(self) -> Video:
        return opened(self.path)

    @property
    def case(self) -> Case | None:
        return self.numbered(self.shown)

    def numbered(self, number: object) -> Case | None:
        return next((case for case in self.cases if case.number == number), None)

    def show(self, case: Case | None) -> None:
        if case and case not in self.cases:
            self.cases = [*(kept for kept in self.cases if kept.first.result), case][-MOST_CASES:]
        self.shown, self.selection, self.zoom = case.number if case else None, None, 0

    @property
    def level(self) -> Level | None:
        levels = self.case.first.result.location.levels if self.case and self.case.first.result else ()
        return levels[min(self.zoom, len(levels) - 1)] if levels else None

    @property
    def window(self) -> Span:
        return self.level.window if self.level and self.zoom else self.video.file.whole


@dataclass(eq=False)
class Visit(model.Visit):
    screening: Screening | None = None
    draft: Draft = field(default_factory=Draft)
    choice: Choice = field(default_factory=Choice)
    numbered: int = 0  # cases so far
    filters: dict[str, str] = field(default_factory=dict)  # of a data set that is browsed
    position: int = 0  # among the questions that pass them

    @property
    def files(self) -> list[Path]:
        kept = self.screening
        return [path for path in (kept.path, kept.playable, kept.subtitles) if path] if kept else []

    @property
    def case(self) -> Case | None:
        return self.screening.case if self.screening else None

    @property
    def repeated(self) -> Case | None:
        """The shown case, if the draft is the same question. It then lends what the draft lacks."""
        return self.case if self.case and self.case.asks(self.draft.question) else None

    @property
    def options(self) -> str:
        if self.draft.options is None and self.repeated:
            return "\n".join(self.repeated.query.options)
        return self.draft.options or ""

    @property
    def labelled(self) -> Case | Draft:
        """Whose boundary the timeline shows."""
        return self.case or self.draft

    def new_case(self, query: Query, labels: Labels) -> Case:
        self.numbered += 1
        return Case(self.numbered, query, labels, self.choice)
