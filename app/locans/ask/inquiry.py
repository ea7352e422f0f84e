"""One question about one video, and its evidence: what is seen, said and written, gathered when needed."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from locans.ask.batching import Batch
from locans.ask.evidence.passages import match_features
from locans.ask.evidence.screen import read_screens
from locans.ask.evidence.timeline import Timeline
from locans.ask.evidence.watching import Watcher
from locans.ask.following import Request
from locans.ask.locating.cuts import places_at_cuts
from locans.ask.locating.locate import Places, beside, locate, looked_closer, named_span
from locans.ask.query import Query
from locans.ask.result import SPEECH, Quote
from locans.ask.video import Video
from locans.ask.wording import Wording
from locans.models.fitted import Fitted
from locans.models.loader import Models
from locans.progress import Progress
from locans.spans import Span

SPOKEN = 0.15  # the chance of being about speech, above which a question waits for a long video's transcript
MOST_SCREENS, FEW_SCREENS = 24, 8  # that are read for a question which may be about them, and for any other
WRITTEN = 0.3  # the chance of being about words, above which any frame may be read
LOOKS_WRITTEN = 1.5  # logits of `Watcher.writing`, above which a frame is read for any question
SAME_SHOT = 0.9  # cosine
NOT_SEARCHED = "The speech of this long video was not searched. To search it, ask what is said or mentioned."


@dataclass(frozen=True)
class Tools:
    """What all questions share."""

    models: Models
    watcher: Watcher
    locating: Fitted
    answering: Fitted


@dataclass(frozen=True)
class Shared:
    """What the answers from several spans to one question have in common."""

    frames: list[float] = field(default_factory=list)  # the only ones that the answerer is shown, if any
    batch: Batch = field(default_factory=Batch)


@dataclass(eq=False)
class Inquiry:
    tools: Tools
    video: Video
    query: Query
    request: Request
    progress: Progress
    only: Span | None = None  # the user's choice of span, outside which nothing counts
    notes: list[str] = field(default_factory=list)
    shared: Shared = field(default_factory=Shared)

    @property
    def wording(self) -> Wording:
        return self.request.wording

    @property
    def window(self) -> Span:
        return self.only or self.wording.window(self.video.duration)

    @property
    def settled(self) -> Span | None:
        """The span, where the pictures have no say in it."""
        return self.only or self.request.anchor or named_span(self.wording, self.video.duration)

    @cached_property
    def timeline(self) -> Timeline:
        query = replace(self.query, question=self.request.question)

        def gather(closer: Sequence[float]) -> Timeline:
            return self.tools.watcher.timeline(self.video, query, self.wording, closer, self.progress)

        return gather(()) if self.settled else looked_closer(gather, self.wording, self.tools.locating)

    @cached_property
    def seen(self) -> Places:
        """Where the pictures put the evidence."""
        if not (span := self.settled):
            places = locate(self.timeline, self.wording, self.tools.locating)
            return places_at_cuts(places, self.video, self.timeline)
        step = 0 if self.only else self.request.step
        return Places.only(beside(span, self.timeline, step) if step else span)

    @cached_property
    def spoken(self) -> list[Quote]:
        """Of a long video, only a question that may be about speech waits for all of it."""
        wording, video = self.wording, self.video
        wanted = wording.heard or wording.kind == "summary" or wording.chance("said") > SPOKEN
        if video.listening and not (wanted or self.only or wording.during):
            self.notes += [NOT_SEARCHED] if video.speaks else []
            return []
        lines = video.said(self.window, self.progress)
        return [Quote(SPEECH, line.text, line.span.within(video.file.whole)) for line in lines if line.span]

    @cached_property
    def written(self) -> list[Quote]:
        timeline, wording = self.timeline, self.wording
        frames = timeline.during(self.window)
        writing = self.tools.watcher.writing(self.video, timeline.embeddings)[frames]
        needed = wording.chance("read") > WRITTEN or (wording.chance("said") > WRITTEN and not self.spoken)
        order = np.argsort(-(writing + timeline.relevance[frames]), kind="stable")
        wanted = frames[order[needed | (writing[order] > LOOKS_WRITTEN)]]
        repeats = np.tril(timeline.likeness[wanted][:, wanted] > SAME_SHOT, -1).sum(1)
        wanted = wanted[np.argsort(repeats, kind="stable")]  # one frame of each shot, before a second of any
        most = MOST_SCREENS if needed else FEW_SCREENS
        return read_screens(self.video, timeline, wanted.tolist(), most, self.tools.models, self.progress)

    @cached_property
    def passages(self) -> list[Quote]:
        return [*self.spoken, *([] if self.wording.heard and self.spoken else self.written)]

    @cached_property
    def passage_features(self) -> dict[str, np.ndarray]:
        """How each passage matches. There must be some."""
        asked = self.wording.topic or self.request.question
        if self.wording.kind not in ("find", "yesno", "times", "duration"):
            asked = f"{self.request.topic} {self.request.question}".strip()
        return match_features(self.passages, asked, self.tools.models, self.video.cache)
