"""The default engine: the paper's scheme on pretrained models. SigLIP2 locates, and SmolVLM2 answers."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from locans.ask.answering import routes
from locans.ask.answering.checking import ANSWERERS_WORD, Finding
from locans.ask.answering.looking import share_frames, view
from locans.ask.evidence import background
from locans.ask.evidence.watching import Watcher
from locans.ask.following import understand
from locans.ask.inquiry import Inquiry, Tools
from locans.ask.locating.levels import levels
from locans.ask.query import Query
from locans.ask.result import PRETRAINED, Answer, Location, Result
from locans.ask.video import Video
from locans.media.cache import Cache
from locans.models.answerers.tuned import TunedAnswerer
from locans.models.fitted import Fitted
from locans.models.loader import Models
from locans.progress import Progress, silent
from locans.settings import ZERO_GPU
from locans.spans import PAPER_SCALES, Scales, Span, clock
from locans.text.language import is_english

MOST_ANTICIPATED = 55  # frames: two minutes' survey
FEW_SPANS = 3  # that are each answered from frames of their own
OTHER_LOCATOR = "The locator's weights were fitted for {}: `locans fit locator` fits them for yours."
OTHER_MODELS = "No confidence is given, since it was fitted for {}: `locans fit answers` fits it for yours."


class PretrainedEngine:
    name, listens = PRETRAINED, True

    def __init__(self, models: Models) -> None:
        settings = models.settings
        self.model_names: Mapping[str, str] = {
            job: str(getattr(settings, job))
            for job in ("locator", "answerer", "transcriber", "encoder", "reader", "detector")
        } | ({"server": settings.server} if settings.server else {})
        locating = Fitted.load("locator", [settings.locator], settings.weights)
        answering = Fitted.load("answers", [settings.locator, settings.answerer_name], settings.weights)
        if not answering.suits:
            answering = replace(answering, parts={**answering.parts, "check": ANSWERERS_WORD})
        self.tools = Tools(models, Watcher(models.locator), locating, answering)

    def warm(self, cache: Cache) -> None:
        """Load what nearly every question needs, and run it once."""
        models = self.tools.models
        _ = models.answerer, models.encoder, is_english("warm")
        if ZERO_GPU:  # which cannot compute yet
            return
        for sentences in (background.EVERYDAY, background.WRITING):
            self.tools.watcher.constant(sentences, cache)
        models.locator.embed_regions([np.zeros((64, 64, 3), np.uint8)])
        if isinstance(models.answerer, TunedAnswerer):
            models.answerer.model.warm(models.settings.frames or models.answerer.frames)

    def prepare(self, video: Video, progress: Progress) -> None:
        self.tools.watcher.survey(video, progress)

    def anticipate(self, video: Video, progress: Progress) -> None:
        times, _ = self.tools.watcher.survey(video, progress)
        answerer, on_cpu = self.tools.models.answerer, self.tools.models.runtime.on_cpu
        if isinstance(answerer, TunedAnswerer) and on_cpu and len(times) <= MOST_ANTICIPATED:
            answerer.tokens(view(video, times.tolist(), progress=progress))

    def inquire(
        self,
        video: Video,
        query: Query,
        after: Result | None,
        progress: Progress = silent,
        only: Span | None = None,
    ) -> Inquiry:
        return Inquiry(
            self.tools, video, query, understand(query.question, after, self.tools.models), progress, only
        )

    def ask(
        self, video: Video, query: Query, scales: Scales | None, after: Result | None, progress: Progress
    ) -> Iterator[tuple[Location, Answer]]:
        inquiry = self.inquire(video, query, after, progress)
        shown, location = None, None
        for found, answer in routes.answer(inquiry):
            if found is not shown or location is None:
                shown, location = found, _location(inquiry, found, scales or PAPER_SCALES)
            yield location, self._finished(inquiry, replace(answer, span=location.span))

    def answers(
        self, video: Video, query: Query, spans: Sequence[Span], after: Result | None, progress: Progress
    ) -> Iterator[Answer]:
        first, models = self.inquire(video, query, after, progress), self.tools.models
        inquiries = [replace(first, only=span, notes=[]) for span in spans]
        if len(spans) > FEW_SPANS and models.tuned and models.runtime.on_cpu:  # where frames are the cost
            share_frames(inquiries)
        each = [routes.answer(inquiry) for inquiry in inquiries]
        if models.tuned:
            each = [_until_answerer(steps) for steps in each]
        for inquiry, steps in zip(inquiries, each, strict=True):
            answer = deque(steps, maxlen=1)[0][1]
            yield self._finished(inquiry, replace(answer, span=inquiry.window))

    def _finished(self, inquiry: Inquiry, answer: Answer) -> Answer:
        """With its confidence, and what the user should know about it."""
        locating, answering, previous = self.tools.locating, self.tools.answering, inquiry.request.previous
        notes = list(dict.fromkeys(inquiry.notes))
        if (named := inquiry.wording.during) and named.start >= inquiry.video.duration:
            notes.append(
                f"The video ends at {clock(inquiry.video.duration)}, before the time in the question."
            )
        if not locating.suits:
            notes.append(OTHER_LOCATOR.format(locating.fitted_for))
        if not answering.suits:
            notes.append(OTHER_MODELS.format(answering.fitted_for))
        elif answer.signals:
            chance = float(answering["confidence"].chance(answer.signals))
            answer = replace(answer, confidence=chance, sure=chance >= answering["sure"].score({}))
        return replace(answer, notes=tuple(notes), follows=previous.query.question if previous else "")


def _until_answerer(steps: Iterator[routes.Step]) -> Iterator[routes.Step]:
    """The same steps, with those taken that note a view for the answerer, so that it gets many at once."""
    first = next(steps)
    return chain([first, *islice(steps, first[1].kind in ("open", "choice"))], steps)


def _location(inquiry: Inquiry, found: Finding, scales: Scales) -> Location:
    places, there = found.places, found.odds > 0
    return Location(
        levels(places.belief, inquiry.timeline, scales),
        places.span,
        bool(there),
        places.matches if there else (),
        found.chance,
    )
