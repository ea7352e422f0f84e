"""One visitor's appliance. It holds paths and no pictures, so that many visits take little memory."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from locans import limits
from locans.errors import InputError
from locans.guide.appliance import Appliance, Materials, own_script
from locans.guide.result import Plan
from locans.media import transcode
from locans.media.buttons import Box, Button, Layout, checked, write_buttons
from locans.media.pdf import PdfFile, is_pdf
from locans.media.photo import Photo
from locans.media.script import Line, format_script, parse_script, read_script
from locans.media.video import VideoFile
from locans.text.tidy import checked_question
from locans.ui.failure import one_sentence
from locans.ui.guide import work
from locans.ui.serving import uploads
from locans.ui.serving.relay import Stage, relay

SHOWN = 2000  # pixels along the longer side of the photo that the browser gets
PAGE_SIDE, MOST_PAGES = 1600, 6  # pixels along the longer side of a manual's page, and pages of one plan

# An upload's path is named after its contents, so it always means the same file.
_photo, _video = lru_cache(4)(Photo.open), lru_cache(8)(VideoFile.open)


class Files(NamedTuple):
    video: str | None = None
    script: str | None = None
    photo: str | None = None
    buttons: str | None = None


class PagePicture(NamedTuple):
    path: Path
    size: tuple[int, int]  # pixels


@dataclass
class Visit:
    files: Files = field(default_factory=Files)
    script: tuple[Line, ...] = ()
    pdf: PdfFile | None = None  # the manual, in place of a script
    picture: Path | None = None  # the photo, or the frame that stands in for one
    layout: Layout | None = None  # on that picture; None until the buttons are known
    own: tuple[Layout, Path | None] | None = None  # boxes that the visitor made, and their picture
    notes: tuple[str, ...] = ()
    question: str = ""
    section: int | None = None  # the alternative that the visitor chose
    setup: work.GuideEngineChoice = field(default_factory=work.GuideEngineChoice)
    plan: Plan | None = None
    # What the browser is told.
    shown: Path | None = None
    playable: Path | None = None
    pages: dict[int, PagePicture] = field(default_factory=dict)  # of the manual, by number
    layout_id: str = ""  # changes when the server, and not the visitor, changed the boxes
    stage: Stage | None = None
    error: str = ""
    asks: int = 0  # a new question turns the page to its steps
    turn: int = 0  # counts changes, so that work for an earlier state is dropped
    begun: int = 0  # the last turn whose work was started

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Show a failure on the page, as one sentence."""
        try:
            yield
        except Exception as error:
            self.error = one_sentence(error)

    @contextmanager
    def changing(self) -> Iterator[None]:
        self.turn, self.error, self.plan, self.stage = self.turn + 1, "", None, None
        with self.reporting():
            yield

    def take(self, files: Files) -> None:
        """Forget what came from the files that changed, and check the new ones."""
        old, self.files = self.files, files
        if files.video != old.video:
            self.playable = None
        if files.script != old.script or (files.video != old.video and not files.script):
            self.script, self.pdf, self.pages, self.layout = (), None, {}, None
        if files != old:
            self.section = None
        if files.photo != old.photo or (files.video != old.video and not files.photo):
            self.picture = self.shown = self.layout = None
        if files.buttons != old.buttons:
            self.own = self.layout = None
        video = _video(files.video) if files.video else None
        if files.photo and not self.picture:
            self._show(_photo(files.photo), Path(files.photo))
        if files.buttons and not (self.own and self.own[1]):
            given = Materials(photo=self.photo).with_buttons(Path(files.buttons), look_beside=False)
            self.own = (given.layout, None) if given.layout else None
        if self.script or self.pdf:
            return
        if files.script and is_pdf(files.script):
            self.pdf = PdfFile.open(files.script)
        elif files.script:
            self.script = tuple(read_script(files.script))
        elif video:
            self.script = own_script(video)

    def ask(self, question: str) -> None:
        self.question, self.section = "", None
        self.question, self.asks = checked_question(question), self.asks + 1
        Materials.require(self.files.video, self.script or self.files.script)

    def choose(self, section: int) -> None:
        """Answer the same question from another section."""
        self.section, self.asks = section, self.asks + 1

    def correct(self, text: str) -> None:
        self.script, self.pdf, self.section = tuple(parse_script(text, "The transcript")), None, None

    def edit(self, rows: Any) -> None:
        """Take the boxes from the page's editor, as `[name, x, y, w, h]`."""
        if self.layout is None or not isinstance(rows, list):
            raise InputError("There are no buttons to change yet.")
        limits.BUTTONS.check(len(rows), "The panel")
        try:
            drawn = [Button(str(name), Box(*map(int, box))) for name, *box in rows]
        except (TypeError, ValueError, OverflowError):
            raise InputError("A button needs a name and a box of four numbers.") from None
        self.layout = replace(
            self.layout, buttons=tuple(checked(b, self.layout.size, "The panel") for b in drawn)
        )
        self.own, self.section = (self.layout, self.picture), None

    def run(self) -> Iterator[None]:
        """Do whatever is left to do with the models. Yields whenever there is something new to show."""
        files, turn, begun, self.begun = self.files, self.turn, self.begun, self.turn
        if begun == turn or self.error or self.plan or not (files.video or self.script or self.pdf):
            return
        try:
            for step in work.guide(self._given(), self.question, self.setup, self.section):
                if self.turn != turn:
                    return
                if isinstance(step, Stage):
                    self.stage = step
                elif isinstance(step, Plan):
                    self.plan = replace(step, photo=None)
                elif self.layout is None:
                    self._adopt(step)
                yield
            yield from self._render_pages()
        finally:
            if self.turn == turn:
                self.stage = None

    def copy_for_browser(self) -> Iterator[None]:
        source = self.files.video
        if source and not self.playable:
            for step in relay(
                lambda progress: [transcode.playable(_video(source), uploads.uploads_folder(), progress)]
            ):
                if self.files.video != source:
                    return
                if isinstance(step, Path):
                    self.playable = step
                yield

    def export(self, kind: str) -> Path:
        if kind == "card" and self.plan:
            from locans.figures.card import save_card

            save_card(replace(self.plan, photo=self.photo), path := uploads.new_file("steps.pdf"))
        elif kind == "buttons" and self.layout:
            write_buttons(path := uploads.new_file("buttons.csv"), self.layout)
        else:
            raise InputError("There is nothing to download yet.")
        return path

    @property
    def photo(self) -> Photo | None:
        return _photo(str(self.picture)) if self.picture else None

    @property
    def transcript(self) -> str:
        return format_script(self.script)

    def _given(self) -> Materials | Appliance:
        video = _video(self.files.video) if self.files.video else None
        if self.layout is not None and (self.script or self.pdf):
            return Appliance(self.script, self.layout.buttons, self.photo, video, self.notes, self.pdf)
        layout, drawn_on = self.own or (None, None)
        if drawn_on and not self.picture:
            layout = None  # they belong to a photo that was taken away, and wait for the next
        own_photo = _photo(str(drawn_on)) if layout and drawn_on else None
        return Materials(self.script, video, self.photo, layout, own_photo, self.pdf)

    def _render_pages(self) -> Iterator[None]:
        pdf, pages = self.pdf, self.pages
        for number in self.plan.pages[:MOST_PAGES] if self.plan else ():
            if pdf and number not in pages:
                (path := uploads.new_file(f"page-{number}.jpg")).write_bytes(pdf.jpeg(number, PAGE_SIDE))
                with Image.open(path) as picture:
                    pages[number] = PagePicture(path, picture.size)
                yield

    def _adopt(self, appliance: Appliance) -> None:
        if appliance.photo and not self.picture:
            frame = uploads.new_file(appliance.photo.name)
            Image.fromarray(appliance.photo.pixels).save(frame, quality=95)
            self._show(appliance.photo, frame)
        self.script, self.layout, self.notes = appliance.script, appliance.layout, appliance.notes
        self.layout_id = secrets.token_hex(4)
        if self.own and not self.own[1]:
            self.own = self.layout, self.picture

    def _show(self, photo: Photo, path: Path) -> None:
        shown = uploads.new_file("panel.jpg")
        shown.write_bytes(photo.jpeg(SHOWN))
        self.picture, self.shown = path, shown
