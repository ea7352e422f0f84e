"""The slow work that a visit calls for, most urgent first."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from locans.ask.result import Answer
from locans.ui.ask import downloads, work
from locans.ui.ask.menu import Menu
from locans.ui.ask.visit import Attempt, Case, Screening, Visit
from locans.ui.serving.gpu import ZERO_GPU
from locans.ui.visits.folder import Folder
from locans.ui.visits.model import MODELS, Chore, copying


def chores(visit: Visit, menu: Menu, folder: Folder) -> Iterator[tuple[str, Chore]]:
    yield from visit.downloading(partial(downloads.writer, visit.screening, folder))
    if not (screening := visit.screening):
        return
    yield from copying(screening, screening.video.file)
    for case in reversed(screening.cases):
        setup = menu.setup(case.choice, screening.subtitles)
        if case.first.state == "waiting":
            yield MODELS, _answer(screening, case, case.first, setup)
        if case.second and case.second.state == "waiting":
            other = menu.setup(replace(case.choice, answerer=case.choice.beside), screening.subtitles)
            yield MODELS, _answer(screening, case, case.second, other)
        if case.wanted:
            yield MODELS, _explore(visit, screening, case, setup)
    setup = menu.setup(replace(visit.choice, scales=""), screening.subtitles)
    asked = any(case.first.state != "unasked" for case in screening.cases)
    if screening.heard is None and (asked or not screening.cases):  # browsing alone runs no model
        yield MODELS, _prepare(visit, screening, setup)
    elif screening.heard and screening.listening:
        yield MODELS, _listen(visit, screening, setup)


def _answer(screening: Screening, case: Case, attempt: Attempt, setup: work.AskEngineChoice) -> Chore:
    def end(failure: str) -> None:
        attempt.state, attempt.failure = "failed" if failure else "done", failure
        work.anticipate(setup, screening.video.file)  # while the visitor reads or types

    steps = partial(work.ask, setup, screening.video.file, case.query, case.after)
    return Chore((attempt, setup), steps, partial(setattr, attempt, "result"), end)


def _explore(visit: Visit, screening: Screening, case: Case, setup: work.AskEngineChoice) -> Chore:
    untried = [span for span in case.wanted if span not in case.answers]
    spans = iter(untried)

    def take(answer: Answer) -> None:
        case.tried.append(replace(answer, span=next(spans)))

    def end(failure: str) -> None:
        case.wanted, visit.error = (), failure or visit.error

    steps = partial(work.answer_from, setup, screening.video.file, case.query, untried, case.after)
    return Chore((case, case.wanted), steps, take, end)


def _prepare(visit: Visit, screening: Screening, setup: work.AskEngineChoice) -> Chore:
    heard: list[work.Heard] = []

    def end(failure: str) -> None:
        screening.heard = heard[0] if heard else work.Heard()
        screening.listening = not (screening.heard.whole or ZERO_GPU)  # there it would spend the quota
        if not screening.cases:  # a question shows its own failure
            visit.error = failure or visit.error
        work.anticipate(setup, screening.video.file)

    return Chore((screening, setup), partial(work.prepare, setup, screening.video.file), heard.append, end)


def _listen(visit: Visit, screening: Screening, setup: work.AskEngineChoice) -> Chore:
    def take(heard: work.Heard) -> None:
        if not screening.heard or len(heard.lines) >= len(screening.heard.lines):  # it resumes from the start
            screening.heard = heard

    def end(failure: str) -> None:
        screening.listening, visit.error = False, failure or visit.error

    return Chore(("listen", screening, setup), partial(work.listen, setup, screening.video.file), take, end)
