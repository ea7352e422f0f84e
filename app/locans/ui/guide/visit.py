"""Everything that the Guide's tab keeps for one visitor. It holds paths and no pictures."""

import secrets
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image
from pydantic import ConfigDict

from locans import limits
from locans.errors import InputError
from locans.guide.appliance import Appliance, Materials, own_script
from locans.guide.result import Plan
from locans.media.buttons import Box, Button, Layout, checked
from locans.media.pdf import PdfFile, is_pdf
from locans.media.photo import Photo
from locans.media.script import Line, format_script, parse_script
from locans.media.video import VideoFile
from locans.ui.guide.manuals import read_manual
from locans.ui.visits import model
from locans.ui.visits.folder import Folder

SHOWN = 2000  # pixels along the longer side of the photo that the browser gets

# A visit's file never changes, so its path is enough to know it by.
open_photo, open_video = lru_cache(4)(Photo.open), lru_cache(8)(VideoFile.open)


class Picture(NamedTuple):
    path: Path  # that a browser can show
    size: tuple[int, int]  # in the pixels that boxes are given in


@dataclass(eq=False)
class Kit:
    """What the visitor brought for one appliance. A file is checked before it replaces anything."""

    manual: Path | None = None
    pdf: PdfFile | None = None  # if that is what the manual is
    read: tuple[Line, ...] = ()  # from the manual, or else from the video
    text: str | None = None  # the visitor's own, which stands in for both
    typed: str | None = None  # and their changes to it, until those are used
    set_aside: str = ""  # their text, after a file has replaced it
    video: Path | None = None
    playable: Path | None = None
    unplayable: str = ""
    photo: Path | None = None
    frame: Path | None = None  # of the video, in place of a photo
    picture: Picture | None = None  # of one of those two
    layout: Layout | None = None  # on that picture; None until the buttons are known
    layout_id: str = ""  # changes when the server, and not the visitor, changes the boxes
    own: Layout | None = None  # boxes that the visitor made or loaded
    drawn_on: Path | None = None  # and their picture, if it is known
    notes: tuple[str, ...] = ()
    pages: dict[int, Picture] = field(default_factory=dict)  # of the manual, by number
    lent: list[str] = field(default_factory=list)  # which of its files are the example's

    @property
    def panel(self) -> Path | None:
        return self.photo or self.frame

    @property
    def transcript(self) -> str:
        """What the text box shows."""
        own = self.text if self.typed is None else self.typed
        return format_script(self.read) if own is None else own

    @property
    def has_instructions(self) -> bool:
        return bool(self.manual or self.video) if self.text is None else bool(self.text.strip())

    def use_manual(self, path: Path | None) -> None:
        pdf = PdfFile.open(path) if path and is_pdf(path) else None
        self.read = read_manual(path) if path and not pdf else ()
        self.manual, self.pdf, self.pages, self.layout = path, pdf, {}, None
        if path:
            self.drop_text()

    def use_video(self, path: Path | None) -> None:
        if path:
            open_video(path)
        if not self.manual and self.video:
            self.read = ()
            self.drop_text()
        self.video, self.playable, self.unplayable, self.frame, self.layout = path, None, "", None, None
        self.picture = self.picture if self.photo else None

    def use_photo(self, path: Path | None) -> None:
        self.picture = _picture(open_photo(path), path) if path else None
        self.photo, self.frame, self.layout = path, None, None

    def use_buttons(self, path: Path | None) -> None:
        photo = open_photo(self.photo) if self.photo else None
        self.own = Materials(photo=photo).with_buttons(path, look_beside=False).layout if path else None
        self.drawn_on = self.layout = None

    def use_typed(self) -> None:
        if self.typed is not None:
            if self.typed.strip():
                parse_script(self.typed, "The text")
            self.text = None if self.pdf and not self.typed.strip() else self.typed  # a PDF's box is empty
            self.typed = None

    def drop_text(self) -> None:
        self.set_aside, self.text, self.typed = self.typed or self.text or self.set_aside, None, None

    def edit(self, rows: Any, layout_id: object) -> None:
        """Take the boxes from the page's editor, as `[name, x, y, w, h]`."""
        if self.layout is None or layout_id != self.layout_id or not isinstance(rows, list):
            raise InputError("The picture changed before that edit arrived, so it was left out.")
        limits.BUTTONS.check(len(rows), "The panel")
        try:
            drawn = [Button(str(name), Box(*map(int, box))) for name, *box in rows]
        except (TypeError, ValueError, OverflowError):
            raise InputError("A button needs a name and a box of four numbers.") from None
        buttons = tuple(checked(button, self.layout.size, "The panel") for button in drawn)
        self.own = self.layout = replace(self.layout, buttons=buttons)
        self.drawn_on = self.panel

    def given(self) -> Materials | Appliance:
        """What the Guide is to work from: the appliance, once that is known."""
        video = open_video(self.video) if self.video else None
        photo = open_photo(self.panel) if self.panel else None
        script, pdf = (self.read, self.pdf) if self.text is None else (tuple(parse_script(self.text)), None)
        if self.layout is not None and (script or pdf):
            return Appliance(script, self.layout.buttons, photo, video, self.notes, pdf)
        if video and not (script or pdf):
            script = own_script(video)
        waiting = self.drawn_on and not (photo or video)  # for the next photo, since theirs was taken away
        drawn_on = open_photo(self.drawn_on) if self.drawn_on and not waiting else None
        return Materials(script, video, photo, None if waiting else self.own, drawn_on, pdf)

    def adopt(self, appliance: Appliance, folder: Folder) -> None:
        """Keep what the Guide found out."""
        if self.text is None:
            self.read = appliance.script
        if self.layout is not None:
            return
        if appliance.photo and not self.panel:
            self.frame = folder.new_file(appliance.photo.name)
            Image.fromarray(appliance.photo.pixels).save(self.frame, quality=95)
            self.picture = _picture(appliance.photo, self.frame)
        self.layout, self.notes, self.layout_id = appliance.layout, appliance.notes, secrets.token_hex(4)
        if self.own and not self.drawn_on:
            self.own, self.drawn_on = (self.layout, self.panel) if self.panel else (self.own, None)


def _picture(photo: Photo, path: Path) -> Picture:
    """A copy that any browser shows, without the original's metadata."""
    (shown := path.with_name(f"shown-{secrets.token_hex(4)}.jpg")).write_bytes(photo.jpeg(SHOWN))
    return Picture(shown, photo.size)


@dataclass(eq=False)
class Visit(model.Visit):
    __pydantic_config__ = ConfigDict(arbitrary_types_allowed=True)  # a plan could hold pixels, but not here

    kit: Kit = field(default_factory=Kit)
    draft: str = ""  # the next question, while it is typed
    question: str = ""
    section: int | None = None  # the alternative that the visitor chose
    engine: str = ""
    plan: Plan | None = None
    failure: str = ""  # why there is none
    asks: int = 0  # a new question turns the page to its steps
    changes: int = 0  # that the models must hear of
    finished: int = 0  # the last of those that they are done with

    @property
    def files(self) -> list[Path]:
        kit = self.kit
        shown = (picture.path for picture in (kit.picture, *kit.pages.values()) if picture)
        return [*filter(None, (kit.manual, kit.video, kit.playable, kit.panel, kit.drawn_on)), *shown]

    def changed(self, section: int | None = None) -> None:
        self.changes, self.section, self.plan, self.failure = self.changes + 1, section, None, ""
