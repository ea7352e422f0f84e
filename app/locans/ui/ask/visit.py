"""Everything that the Ask tab remembers about one visitor."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock

import numpy as np
from PIL import Image

from locans.ask.query import Query
from locans.ask.result import Answer, Level, Result
from locans.ask.video import Video
from locans.spans import Span
from locans.ui.ask.form import Form
from locans.ui.ask.work import AskEngineChoice
from locans.ui.serving.relay import Stage

MOST_CASES = 50  # earlier questions that stay listed
THUMBNAIL = (200, 200)  # pixels at most
STRIP_FRAMES = 10


def thumbnail(picture: np.ndarray) -> str:
    """A small JPEG as a data URL."""
    image, buffer = Image.fromarray(picture), io.BytesIO()
    image.thumbnail(THUMBNAIL)
    image.save(buffer, "JPEG", quality=75)
    return f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"


@dataclass(frozen=True)
class OtherRun:
    """The saved result of the run that the data-set browser compares with."""

    name: str
    result: Result

    def beside(self, shown: Result) -> Result:
        """With the same boundaries and right answer as the shown result."""
        whole = Span(0, self.result.duration)
        return self.result.against(
            [span for span in shown.boundaries if span.overlap(whole)], shown.right_answer
        )


@dataclass(eq=False)
class Case:
    """One question, and the answers from whichever other spans the visitor has tried."""

    result: Result
    setup: AskEngineChoice
    tried: dict[Span, Answer] = field(default_factory=dict)
    compared: Span | None = None  # shown beside the located and whole-video answers
    swept: bool = False  # Figure 3 was asked for
    ticked: bool = True  # included when several are downloaded
    other_run: OtherRun | None = None


@dataclass(eq=False)
class Screening:
    """One video and all that belongs to it. A new video replaces this whole, so nothing stale stays."""

    video: Video
    playable: Path | None = None
    copying: Stage | None = None
    unplayable: str = ""  # why no copy could be made
    lent: Form = field(default_factory=Form)  # what an example or a data set filled in
    reference: tuple[Span, ...] = ()  # an example's boundaries, which no person annotated
    cases: list[Case] = field(default_factory=list)
    case: Case | None = None
    boundaries: tuple[Span, ...] = ()
    selection: Span | None = None
    zoom: int = 0
    _strips: dict[Span, list[str]] = field(default_factory=dict)
    _thumbnails: dict[float, str] = field(default_factory=dict)

    def show(self, case: Case | None) -> None:
        if case and case not in self.cases:
            self.cases = [*self.cases, case][-MOST_CASES:]
        self.case, self.selection, self.zoom = case, None, 0

    @property
    def level(self) -> Level | None:
        return self.case.result.location.levels[self.zoom] if self.case else None

    @property
    def window(self) -> Span:
        return self.level.window if self.level and self.zoom else self.video.file.whole

    def strip(self) -> list[str]:
        if (window := self.window) not in self._strips:
            self._strips[window] = [
                thumbnail(picture) for _, picture in self.video.strip(window, STRIP_FRAMES)
            ]
        return self._strips[window]

    def thumbnails(self, times: Sequence[float]) -> list[tuple[float, str]]:
        missing = sorted(set(times) - set(self._thumbnails))
        self._thumbnails |= zip(missing, map(thumbnail, self.video.shown(missing)), strict=True)
        return [(time, self._thumbnails[time]) for time in times]


@dataclass(frozen=True, eq=False)
class Job:
    """Model work that was asked for: encoding, a `query`, or the answers from some `spans` for a `case`."""

    screening: Screening
    setup: AskEngineChoice
    query: Query | None = None
    case: Case | None = None
    spans: tuple[Span, ...] = ()


@dataclass(eq=False)
class Visit:
    screening: Screening | None = None
    waiting: Job | None = None  # for its turn in the queue
    job: Job | None = None  # the latest; any other that is still running stops
    stage: Stage | None = None
    saving: Stage | None = None  # of a download
    error: str = ""
    boundary_hint: str = ""
    right_answer: str = ""

    def __post_init__(self) -> None:
        self.lock = Lock()  # so that one visitor's clicks take effect in order; Gradio would copy a field

    def __deepcopy__(self, memo: object) -> "Visit":
        """Gradio copies the first state for each new visitor."""
        return Visit()

    def start(self, job: Job | None) -> None:
        """Replace whatever was running. None only stops it."""
        self.job = self.waiting = job
        self.stage = Stage("Waiting for the model") if job else None
