"""The slow work that a visit calls for."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from PIL import Image

from locans.errors import InputError
from locans.guide.appliance import Appliance, Materials
from locans.guide.result import Plan
from locans.media.buttons import write_buttons
from locans.progress import Progress
from locans.ui.guide import bundle, work
from locans.ui.guide.visit import Picture, Visit, open_photo, open_video
from locans.ui.serving.relay import Stage
from locans.ui.visits.folder import Folder
from locans.ui.visits.model import MODELS, Chore, copying

PAGE_SIDE, MOST_PAGES = 1600, 6  # pixels along the longer side of a manual's page, and pages of one plan

Step = Stage | Appliance | Plan | tuple[int, Picture]


def chores(visit: Visit, setup: work.GuideEngineChoice, folder: Folder) -> Iterator[tuple[str, Chore]]:
    yield from visit.downloading(partial(_writer, visit, folder))
    if visit.kit.video:
        yield from copying(visit.kit, open_video(visit.kit.video))
    if visit.kit.has_instructions and visit.finished != visit.changes:
        yield MODELS, _plan(visit, setup, folder)


def _plan(visit: Visit, setup: work.GuideEngineChoice, folder: Folder) -> Chore:
    """Read the appliance, answer the question if there is one, and picture the pages that the plan cites."""
    kit, pdf = visit.kit, visit.kit.pdf

    def pictured(steps: Iterator[Stage | Appliance | Plan]) -> Iterator[Step]:
        pages: tuple[int, ...] = ()
        for step in steps:
            pages = step.pages if isinstance(step, Plan) else pages
            yield step
        for number in pages[:MOST_PAGES]:
            if pdf and number not in kit.pages:
                yield Stage("Fetching the manual's pages")
                (path := pdf.path.with_name(f"page-{number}.jpg")).write_bytes(pdf.jpeg(number, PAGE_SIDE))
                with Image.open(path) as picture:
                    yield number, Picture(path, picture.size)

    def take(step: Appliance | Plan | tuple[int, Picture]) -> None:
        if isinstance(step, Appliance):
            note(step)
            kit.adopt(step, folder)
        elif isinstance(step, Plan):
            visit.plan = replace(step, photo=None)
        else:
            kit.pages[step[0]] = step[1]

    def end(failure: str) -> None:
        visit.finished, visit.failure = visit.changes, failure

    def note(given: Materials | Appliance) -> None:
        visit.digests |= {part.digest for part in (given.photo, given.video, given.pdf) if part}

    def steps() -> Iterator[Step]:
        note(given := kit.given())
        return pictured(work.guide(given, visit.question, setup, visit.section))

    return Chore(visit.changes, steps, take, end)


def _writer(visit: Visit, folder: Folder, kind: str) -> Callable[[Progress], Path]:
    plan, layout, panel = visit.plan, visit.kit.layout, visit.kit.panel
    if kind == "appliance":
        return bundle.writer(visit.kit, folder)

    def write(progress: Progress) -> Path:
        if kind == "card" and plan and layout:
            from locans.figures.card import save_card

            progress("Drawing the card", 0.0)
            path = folder.new_file("steps.pdf")
            save_card(replace(plan, photo=open_photo(panel) if panel else None), path, layout.buttons)
        elif kind == "buttons" and layout:
            write_buttons(path := folder.new_file("buttons.csv"), layout)
        else:
            raise InputError("There is nothing to download yet.")
        return path

    return write
