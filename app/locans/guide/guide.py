"""The Guide: read an appliance's instructions and panel once, then plan the steps for any question."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from cachetools import LRUCache, cached

from locans.errors import InputError
from locans.guide.appliance import Appliance, File, Materials
from locans.guide.panel import labels as labelling
from locans.guide.panel import views
from locans.guide.panel.contents import Panel, read_panel
from locans.guide.panel.hands import Hands
from locans.guide.planning.manual import Manual
from locans.guide.planning.planner import RUNNERS_UP, plan_steps
from locans.guide.reading.instructions import read_instructions
from locans.guide.reading.names import spoken_of
from locans.guide.reading.passages import sentences
from locans.guide.result import CHECKPOINT, PRETRAINED, Candidate, Plan, Ranker, Step
from locans.media.buttons import Button, Layout
from locans.media.cache import Cache
from locans.media.files import existing
from locans.media.photo import Photo
from locans.media.script import Line
from locans.media.video import VideoFile
from locans.models.loader import Models
from locans.progress import Progress, silent
from locans.settings import Settings
from locans.spans import Span
from locans.text.language import is_english
from locans.text.tidy import checked_question

KEPT = 4  # appliances that stay in memory, ready for further questions
NOT_COVERED = "The instructions do not cover this question."


class Guide:
    def __init__(self, models: Models, cache: Cache, ranker: Ranker | None = None) -> None:
        self.models, self.cache, self.ranker = models, cache, ranker
        _ = models.encoder  # every question needs it
        self._opened = cached(LRUCache(KEPT), lambda paths, _: tuple(map(_stamp, paths)), Lock())(
            lambda paths, progress: self.open(Materials.read(*paths), progress)
        )
        self._studied = cached(LRUCache(KEPT), lambda appliance, _: appliance.key, Lock())(self._study)

    @classmethod
    def load(
        cls,
        checkpoint: str | Path | None = None,
        *,
        speech: str | Path | None = None,
        encoder: str | Path | None = None,
        device: str | None = None,
        precision: str | None = None,
        cache: Cache | None = None,
        settings: Settings | None = None,
    ) -> "Guide":
        """With a checkpoint, the paper's network ranks the panel's buttons for each planned step.

        `speech` (the transcriber), `encoder`, `device` and `precision` override those in `settings`.
        """
        given = {"transcriber": speech, "encoder": encoder, "device": device, "precision": precision}
        changes: dict[str, Any] = {name: str(value) for name, value in given.items() if value}
        models, cache = Models(replace(settings or Settings(), **changes)), cache or Cache()
        ranker = None
        if checkpoint:
            from locans.guide.network.ranker import TrainedRanker

            ranker = TrainedRanker.load(checkpoint, models.runtime, cache)
        return cls(models, cache, ranker)

    def plan(
        self,
        question: str,
        video: File = None,
        script: File = None,
        photo: File = None,
        buttons: File = None,
        progress: Progress = silent,
    ) -> Plan:
        """The steps for a question, from a video or a script and from a photo or a buttons.csv."""
        question = checked_question(question)
        return self.ask(self._opened((video, script, photo, buttons), progress), question, progress)

    def open(self, materials: Materials, progress: Progress = silent) -> Appliance:
        """Transcribe the video, choose a view of the panel and find its buttons, where needed."""
        script, video, photo, layout = materials.script, materials.video, materials.photo, materials.layout
        notes = list(video.notes) if video else []
        if photo is None and video and (layout is None or layout.is_of(views.FRAME)):
            progress("Looking for the clearest view", 0.0)
            photo = views.clearest_view(video, self.models.ocr, self.cache)
            notes.append("The picture is the video's clearest view of the panel.")
        if not script and video:
            script = self._narration(video, photo, layout, progress)
        buttons = list(layout.buttons) if layout else None
        if buttons and photo and materials.drawn_on:
            progress("Carrying the boxes over", 0.0)
            buttons = views.carry(buttons, materials.drawn_on, photo)
            if buttons is None:
                notes.append(
                    f"{photo.name} does not match {materials.drawn_on.name}, so its buttons were found anew."
                )
        elsewhere = layout and photo and layout.image and not (materials.drawn_on or layout.is_of(photo.name))
        if photo and (buttons is None or elsewhere):
            progress("Finding the buttons", 0.0)
            found = labelling.find_buttons(self._panel(photo), spoken_of(sentences(script)))
            if buttons and (moved := labelling.realigned(buttons, found)):
                notes.append(
                    "The boxes were drawn on another picture, and were moved to their labels on this one."
                )
                buttons = moved
            buttons = found if buttons is None else buttons
        return Appliance(script, tuple(buttons or ()), photo, video, tuple(notes))

    def ask(
        self, appliance: Appliance, question: str, progress: Progress = silent, ranker: Ranker | None = None
    ) -> Plan:
        """`ranker` stands in for the one that the Guide was loaded with."""
        question, ranker = checked_question(question), ranker or self.ranker
        manual = self.study(appliance, progress)
        steps, notes = plan_steps(question, manual, self.models.encoder.embed)
        steps = [replace(step, span=_played(step.span, appliance)) for step in steps]
        if not steps:
            notes = [
                NOT_COVERED,
                *([] if is_english(question) else ["Questions and instructions must be in English."]),
            ]
        if ranker:
            steps = _ranked(ranker, question, steps, appliance)
        return Plan(
            question,
            tuple(steps),
            CHECKPOINT if ranker else PRETRAINED,
            (*notes, *appliance.notes),
            appliance.photo,
        )

    def study(self, appliance: Appliance, progress: Progress = silent) -> Manual:
        """All the work that does not depend on the question. It is kept for further questions."""
        return self._studied(appliance, progress)

    def labels(
        self, photo: Photo, buttons: Sequence[Button], script: Sequence[Line] = ()
    ) -> dict[Button, str]:
        """The words or symbol printed on or beside each of these boxes, where any can be read."""
        return labelling.read_labels(self._panel(photo), buttons, spoken_of(sentences(script)))

    def _narration(
        self, video: VideoFile, photo: Photo | None, layout: Layout | None, progress: Progress
    ) -> tuple[Line, ...]:
        progress("Reading the panel", 0.0)
        names = [b.name for b in layout.buttons if not labelling.is_nameless(b)] if layout else []
        names = names or ([text.text for text in self._panel(photo).texts] if photo else [])
        expected = dict.fromkeys(
            name.title() for name in names if re.fullmatch(r"[A-Za-z][A-Za-z /]{2,}", name)
        )
        if lines := self.models.transcriber.transcribe(video, self.cache, progress, list(expected)):
            return tuple(lines)
        raise InputError(f"No speech was heard in {video.path.name}: add a script.")

    def _panel(self, photo: Photo) -> Panel:
        return read_panel(photo, self.models.ocr, self.cache)

    def _study(self, appliance: Appliance, progress: Progress) -> Manual:
        progress("Reading the instructions", 0.0)
        photo, buttons, said = appliance.photo, appliance.buttons, sentences(appliance.script)
        given: dict[Button, Button] = {}
        printed, pointer = {}, None
        if photo:
            if any(
                map(labelling.is_nameless, buttons)
            ):  # they are known by their labels until a plan is made
                labels = self.labels(photo, buttons, appliance.script)
                given = {replace(b, name=labels[b]): b for b in labels if labelling.is_nameless(b)}
                buttons = (*given, *(b for b in buttons if b not in given.values()))
            printed = labelling.printed_near(self._panel(photo), buttons)
            pointer = (
                Hands(appliance.video, photo, buttons, self.cache, progress).touched
                if appliance.video
                else None
            )
        return Manual(said, *read_instructions(said, buttons, given, pointer), printed, self._embed_once)

    def _embed_once(self, texts: Sequence[str]) -> np.ndarray:
        return self.models.encoder.embed_once(texts, self.cache)


def _stamp(path: File) -> Hashable:
    """Changes when the file does, so that an edited file is not answered from memory."""
    if not path:
        return None
    stat = (file := existing(path)).stat()
    return file, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def _played(span: Span | None, appliance: Appliance) -> Span | None:
    """A step's span inside the video. A script can go on after its video ends."""
    if span is None or appliance.video is None:
        return span
    inside = span.within(appliance.video.whole)
    return inside if inside.length else None


def _ranked(ranker: Ranker, question: str, steps: list[Step], appliance: Appliance) -> list[Step]:
    """The network chooses the button of each step that is about one control."""
    placed = [button for button in appliance.buttons if button.box]
    if appliance.photo is None or not placed:
        raise InputError("A checkpoint ranks buttons by their look, so it needs a photo with buttons on it.")
    single = [n for n, step in enumerate(steps) if len(step.buttons) == 1 or (step.note and not step.buttons)]
    if not single:
        return steps
    rows = ranker.rank(
        question, [steps[n] for n in single], placed, appliance.photo, appliance.script, appliance.video
    )
    steps = list(steps)
    for n, row in zip(single, rows, strict=True):
        ranked = sorted(map(Candidate, placed, row), key=lambda candidate: -candidate.score)
        best, read = ranked[0].button, steps[n].buttons
        note = (
            f"The network chose this button. The pretrained engine gives “{read[0].name}”."
            if read and read != (best,)
            else ""
        )
        steps[n] = replace(steps[n], buttons=(best,), note=note, candidates=tuple(ranked[:RUNNERS_UP]))
    return steps
