"""What the visitor can do. An action only changes the visit: `chores` does what that leaves to be done."""

import math
from dataclasses import replace
from pathlib import Path

from locans import limits, spans
from locans.ask.query import Query
from locans.datasets.records import Record
from locans.errors import InputError
from locans.media import transcode
from locans.media.speech.subtitles import read_subtitles
from locans.spans import Span
from locans.ui.ask.menu import Menu
from locans.ui.ask.visit import Attempt, Case, Draft, Labels, Screening, Visit, opened, typed
from locans.ui.visits.folder import Folder
from locans.ui.visits.model import Action


def open_video(visit: Visit, path: Path, folder: Folder, origin: Path | None = None) -> Screening:
    """The last video's questions and labels go with it. A question that is not asked yet stays."""
    playable = path if transcode.plays_in_browsers(opened(path).file) else None
    close_video(visit, folder)
    visit.screening = Screening(path, origin, playable)
    return visit.screening


def close_video(visit: Visit, folder: Folder) -> None:
    if old := visit.screening:
        question = "" if old.origin and visit.repeated else visit.draft.question
        visit.screening, visit.draft = None, Draft(question, visit.draft.options)
        folder.discard(old.path)
        folder.discard(old.subtitles)


def use_subtitles(visit: Visit, path: Path | None, folder: Folder) -> None:
    screening = _screening(visit)
    if path and not any(
        line.span and line.span.start < screening.video.duration for line in read_subtitles(path)
    ):
        raise InputError(f"{path.name} has no line within this video's length.")
    folder.discard(screening.subtitles)
    screening.subtitles, screening.heard = path, None


def open_record(visit: Visit, record: Record, folder: Folder, source: str) -> Case:
    """Show an example or a data set's question, with its options and labels, without asking it."""
    if not record.video:
        raise InputError(f"The folder has no video {record.video_id}.")
    screening = visit.screening
    if not (screening and screening.origin == record.video):
        screening = open_video(visit, folder.copy(record.video), folder, record.video)
    whole, query = screening.video.file.whole, Query.of(record.question, record.options)
    boundary = typed([span.within(whole) for span in record.boundaries if span.overlap(whole)])
    earlier = next((case for case in screening.cases if case.query == query), None)
    screening.show(case := earlier or visit.new_case(query, Labels(boundary, record.answer, source)))
    visit.draft = Draft(query.question)
    return case


def ask(visit: Visit, menu: Menu, alone: bool = False) -> None:
    """The draft becomes a case. It is read after the shown one, unless it is to stand `alone`."""
    screening, shown, repeated = _screening(visit), visit.case, visit.repeated
    query, labels = Query.of(visit.draft.question, visit.options), visit.draft.labels
    if repeated:
        lent = labels if labels.boundary else repeated.labels
        labels = replace(lent, right_answer=labels.right_answer or repeated.labels.right_answer)
    case = visit.new_case(query, labels)
    case.choice = choice = menu.resolved(visit.choice)
    if shown and not alone:
        case.after = shown.after if repeated or not shown.first.finished else shown.first.finished
    case.first = Attempt(
        choice.answerer if len(menu.answerers) > 1 and menu.answers(choice) else "", "waiting"
    )
    case.second = Attempt(choice.beside, "waiting") if choice.beside else None
    stop(visit)
    if repeated and not repeated.first.finished:
        screening.cases.remove(repeated)
    screening.show(case)
    visit.draft = Draft(visit.draft.question)


def stop(visit: Visit) -> None:
    for case in visit.screening.cases if visit.screening else ():
        case.stop()


def type_in(visit: Visit, name: str, value: str | bool, about: object) -> None:
    """A field's new value. That of a case's label comes with the case's number, as `about`."""
    if isinstance(value, str):
        limits.SCRIPT.check(len(value), "The text")
    screening = visit.screening
    match name, value:
        case "question" | "options", str():
            setattr(visit.draft, name, value)
        case "boundary" | "right_answer", str(text):
            owner = screening and screening.numbered(int(str(about))) if about else visit.draft
            if owner and name == "boundary":
                owner.labels = Labels(text, owner.labels.right_answer)
            elif owner:
                owner.labels = replace(owner.labels, right_answer=text)
        case "engine" | "answerer" | "beside" | "scales", str():
            visit.choice = replace(visit.choice, **{name: value})  # type: ignore[arg-type]
        case "listen", bool(listen):
            visit.choice = replace(visit.choice, listen=listen)
    if screening and name in ("engine", "listen"):
        screening.heard, screening.listening = None, False


def adjust(visit: Visit, action: Action) -> None:
    """A click or a drag in one of the views."""
    screening, case = _screening(visit), visit.case
    whole, result = screening.video.file.whole, case and case.first.finished
    match action:
        case {"action": "select", "start": start, "end": end}:
            screening.selection = spans.checked((start, end), whole.end)
        case {"action": "zoom", "index": int(index)} if index >= 0:
            screening.zoom = index
        case {"action": "tick", "index": number} if ticked := screening.numbered(number):
            ticked.ticked ^= True
        case {"action": "reopen", "index": number} if earlier := screening.numbered(number):
            if visit.repeated or not visit.draft.question.strip():
                visit.draft.question = earlier.query.question
            screening.show(earlier)
        case {"action": "afresh"}:
            visit.draft.question = "" if visit.repeated else visit.draft.question
            screening.show(None)
        case {"action": "reuse"} if case:
            visit.draft.options = "\n".join(case.query.options)
        case {"action": "listen"}:
            screening.listening = True
        case {"action": "compare"} if case and result:
            case.compared = screening.selection or whole
            _explore(case, [case.compared, whole])
        case {"action": "sweep"} if case and result and screening.level and result.reply.probabilities:
            case.swept = True
            _explore(case, [proposal.span for proposal in screening.level.proposals])
        case {"action": "boundary" | "unmark" | "begin" | "finish"}:
            labels = visit.labelled.labels
            boundaries = _redrawn(labels.read(whole.end)[0], action, whole.end)
            visit.labelled.labels = Labels(typed(boundaries), labels.right_answer)


def _redrawn(boundaries: list[Span], action: Action, duration: float) -> list[Span]:
    """A new boundary replaces the one that it was dragged from, and those that it overlaps."""
    kept = [span for index, span in enumerate(boundaries) if index != action.get("index")]
    last, time = boundaries[-1] if boundaries else Span(math.inf, -math.inf), action.get("time", 0.0)
    match action["action"]:
        case "unmark":
            return kept
        case "begin":  # moves an edge of the last boundary to the playhead, or past it, starts another
            kept, edges = (kept[:-1], (time, last.end)) if time < last.end else (kept, (time, duration))
        case "finish":
            kept, edges = (kept[:-1], (last.start, time)) if time > last.start else (kept, (0, time))
        case _:
            edges = action["start"], action["end"]
    new = spans.checked(edges, duration)
    return [*(span for span in kept if not span.overlap(new)), new]


def _explore(case: Case, wanted: list[Span]) -> None:
    case.wanted = tuple(span for span in dict.fromkeys([*wanted, *case.wanted]) if span not in case.answers)


def _screening(visit: Visit) -> Screening:
    if not visit.screening:
        raise InputError("Add a video first, or choose an example.")
    return visit.screening
