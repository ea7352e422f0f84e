"""What the visitor can do. The quick actions only change a `Visit`; the slow ones yield as they go."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from locans import limits, spans
from locans.ask.query import Query
from locans.ask.result import Answer, Result
from locans.ask.video import Video
from locans.errors import InputError
from locans.media import transcode
from locans.media.cache import Cache
from locans.media.video import VideoFile
from locans.spans import Span
from locans.text.tidy import tidy
from locans.ui.ask import work
from locans.ui.ask.form import Form, typed
from locans.ui.ask.visit import Case, Job, Screening, Visit
from locans.ui.failure import one_sentence
from locans.ui.serving import uploads
from locans.ui.serving.relay import Stage, relay


@contextmanager
def reporting(visit: Visit) -> Iterator[None]:
    """Show a failure on the page, as one sentence."""
    try:
        yield
    except Exception as error:
        visit.error = one_sentence(error)


def open_video(visit: Visit, path: str | None, setup: work.AskEngineChoice, cache: Cache) -> None:
    """Replace the video, and start encoding it."""
    if path and visit.screening and visit.screening.video.file.path == Path(path) and Path(path).exists():
        return
    visit.screening = None
    visit.start(None)
    if path:
        file = VideoFile.open(path)
        screening = Screening(Video(file, cache), file.path if transcode.plays_in_browsers(file) else None)
        screening.strip()
        visit.screening = screening
        visit.start(Job(screening, setup))


def copy_for_browser(visit: Visit) -> Iterator[None]:
    screening = visit.screening
    if not screening or screening.playable or screening.copying:
        return
    file, folder = screening.video.file, uploads.uploads_folder()
    try:
        for step in relay(lambda progress: [transcode.playable(file, folder, progress)]):
            if visit.screening is not screening:
                return
            if isinstance(step, Stage):
                screening.copying = step
                yield
            else:
                screening.playable = step
    except Exception as error:
        screening.unplayable = one_sentence(error)
    finally:
        screening.copying = None


def mark(visit: Visit, form: Form) -> None:
    """Take in the boundary and the right answer. They are compared with results, and reach no model."""
    visit.boundary_hint, visit.right_answer = "", tidy(form.right_answer)[: int(limits.QUESTION.value)]
    if not (screening := visit.screening):
        return
    try:
        limits.QUESTION.check(len(form.boundary), "The boundary")
        found = spans.parse_spans(form.boundary)
        screening.boundaries = tuple(spans.checked(span, screening.video.duration) for span in found)
    except InputError as error:
        screening.boundaries, visit.boundary_hint = (), str(error)
    # While the next question is being typed, its labels are not the shown one's.
    if (case := screening.case) and tidy(form.question) == case.result.query.question:
        case.result = case.result.against(screening.boundaries, visit.right_answer)


def ask(visit: Visit, form: Form, setup: work.AskEngineChoice) -> Form:
    """Gives the text boxes as they should now read: an example's labels do not fit a new question."""
    if not visit.screening:
        raise InputError("Add a video first, or choose an example.")
    if tidy(form.question) != tidy(visit.screening.lent.question):
        form, visit.screening.lent = form.without(visit.screening.lent), Form()
    query = Query.of(form.question, form.options)
    visit.screening.show(None)
    mark(visit, form)
    visit.start(Job(visit.screening, setup, query))
    return form


def adjust(visit: Visit, form: Form, event: dict[str, Any]) -> Form:
    """A click or a drag in one of the views. Gives the text boxes as they should now read."""
    if not (screening := visit.screening):
        return form
    case, boundaries = screening.case, list(screening.boundaries)
    match event:
        case {"action": "stop"}:
            visit.start(None)
        case {"action": "select", "start": start, "end": end}:
            screening.selection = spans.checked((start, end), screening.video.duration)
        case {"action": "zoom", "index": int(index)} if case and 0 <= index < len(
            case.result.location.levels
        ):
            screening.zoom = index
        case {"action": "tick", "index": int(index)}:
            screening.cases[index].ticked ^= True
        case {"action": "reopen", "index": int(index)}:
            if visit.job and visit.job.query and not case:  # its result would take the reopened one's labels
                visit.start(None)
            screening.show(screening.cases[index])
            form = Form.of(screening.cases[index].result)
        case {"action": "boundary", "start": start, "end": end}:
            index = event.get("index", len(boundaries))
            boundaries[index : index + 1] = [spans.checked((start, end), screening.video.duration)]
            form = replace(form, boundary=typed(boundaries))
        case {"action": "unmark", "index": int(index)}:
            form = replace(form, boundary=typed(boundaries[:index] + boundaries[index + 1 :]))
        case {"action": "begin" | "finish" as edge, "time": time}:
            form = replace(form, boundary=typed(_move_edge(boundaries, edge, time, screening.video.duration)))
        case {"action": "compare"} if case:
            case.compared = screening.selection or screening.video.file.whole
            _explore(visit, screening, case, [case.compared, screening.video.file.whole])
        case {"action": "sweep"} if case and screening.level and case.result.query.options:
            case.swept = True
            _explore(visit, screening, case, [proposal.span for proposal in screening.level.proposals])
    mark(visit, form)
    return form


def _move_edge(boundaries: list[Span], edge: str, time: float, duration: float) -> list[Span]:
    """Move one edge of the last boundary to the playhead. Past its other edge, begin a new boundary."""
    last = boundaries[-1] if boundaries else Span(math.inf, -math.inf)
    if edge == "begin":
        kept, span = (
            (boundaries[:-1], (time, last.end)) if time < last.end else (boundaries, (time, duration))
        )
    else:
        kept, span = (boundaries[:-1], (last.start, time)) if time > last.start else (boundaries, (0, time))
    return [*kept, spans.checked(span, duration)]


def _explore(visit: Visit, screening: Screening, case: Case, wanted: list[Span]) -> None:
    if untried := tuple(span for span in dict.fromkeys(wanted) if span not in case.tried):
        visit.start(Job(screening, case.setup, case=case, spans=untried))


def run_job(visit: Visit) -> Iterator[None]:
    """Do the visitor's waiting job, until it is done or another replaces it."""
    job, visit.waiting = visit.waiting, None
    if job is None:
        return
    screening, file, asked = job.screening, job.screening.video.file, None
    steps: Iterator[Stage | Result | Answer | work.Heard]
    if job.case:
        steps = work.answer_from(job.setup, file, job.case.result.query, job.spans)
    else:
        steps = work.ask(job.setup, file, job.query) if job.query else work.prepare(job.setup, file)
    try:
        for step in steps:
            if visit.job is not job:
                return
            if isinstance(step, Stage):
                visit.stage = step
            elif isinstance(step, Answer) and job.case:
                job.case.tried[job.spans[len(set(job.spans) & set(job.case.tried))]] = step
            elif isinstance(step, Result) and asked:
                asked.result = replace(asked.result, reply=step.reply)
            elif isinstance(step, Result):
                screening.show(
                    asked := Case(step.against(screening.boundaries, visit.right_answer), job.setup)
                )
            yield
        asked = None
        work.anticipate(job.setup, file)  # while the visitor reads or types
    finally:
        if asked and asked in screening.cases:  # it was interrupted, and half an answer is no result
            screening.cases.remove(asked)
            if screening.case is asked:
                screening.show(None)
        if visit.job is job:
            visit.start(None)
