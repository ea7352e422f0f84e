"""What a user brings, checked without loading a model, and the appliance that is understood from it."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

from locans.errors import InputError
from locans.media.buttons import Button, Layout, read_buttons
from locans.media.files import existing
from locans.media.pdf import PdfFile, is_pdf
from locans.media.photo import Photo
from locans.media.script import Line, read_script
from locans.media.speech import sound
from locans.media.speech.subtitles import subtitles_of
from locans.media.video import VideoFile

File = str | Path | None


@dataclass(frozen=True, eq=False)
class Materials:
    """Instructions and a panel. What is missing, the Guide takes from the video or the photo."""

    script: tuple[Line, ...] = ()
    video: VideoFile | None = None
    photo: Photo | None = None
    layout: Layout | None = None
    drawn_on: Photo | None = None  # the picture that the layout's boxes are on, if that is known
    pdf: PdfFile | None = None  # the manual, in place of a script
    sources: tuple[Path, ...] = ()  # every file that was read

    @staticmethod
    def require(video: object, script: object) -> None:
        if not (video or script):
            raise InputError("Give the instructions: a video, a script or manual, or both.")

    @classmethod
    def read(
        cls,
        video: File = None,
        script: File = None,
        photo: File = None,
        buttons: File = None,
        look_beside: bool = True,
    ) -> "Materials":
        cls.require(video, script)
        film = VideoFile.open(video) if video else None
        pdf = PdfFile.open(script) if script and is_pdf(script) else None
        lines = (
            own_script(film, look_beside) if film and not script else () if pdf else read_script(script or "")
        )
        sources = tuple(existing(path) for path in (video, script, photo, buttons) if path)
        materials = cls(tuple(lines), film, Photo.open(photo) if photo else None, pdf=pdf, sources=sources)
        return materials.with_buttons(Path(buttons).expanduser(), look_beside) if buttons else materials

    def with_buttons(self, path: Path, look_beside: bool = True) -> "Materials":
        """With the boxes of a buttons.csv. The picture that it names is used if it lies beside the file."""
        layouts, photo = read_buttons(path), self.photo
        layout = layouts[0]
        if photo:
            image, size = photo.name, photo.size
            layout = max(layouts, key=lambda one: (one.is_of(image), one.size == size))
        name = PureWindowsPath(layout.image).name  # with either kind of slash
        places = [folder / name for folder in (path.parent, path.parent / "images") if name and look_beside]
        beside = next((place for place in places if place.is_file()), None)
        own = Photo.open(beside) if beside else None
        named = replace(self, sources=(*self.sources, beside)) if beside else self
        if photo is None or own is None or own.digest == photo.digest:
            photo = photo or own
            return replace(named, photo=photo, layout=_fitted(layout, photo, path.name) if photo else layout)
        return replace(named, layout=_fitted(layout, own, path.name), drawn_on=own)


def own_script(video: VideoFile, look_beside: bool = False) -> tuple[Line, ...]:
    """A video's subtitles. None means that its narration must be transcribed."""
    lines = tuple(subtitles_of(video, look_beside))
    if not lines and not sound.has_sound(video):
        raise InputError(f"{video.path.name} has no sound and no subtitles: add a script.")
    return lines


def _fitted(layout: Layout, photo: Photo, name: str) -> Layout:
    if layout.size and abs(layout.size[0] * photo.size[1] / (layout.size[1] * photo.size[0]) - 1) > 0.02:
        raise InputError(
            f"The boxes in {name} are for a picture of {layout.size[0]} × {layout.size[1]}, "
            f"but {photo.name} is {photo.size[0]} × {photo.size[1]}."
        )
    layout = layout.scaled(photo.size)
    for button in layout.buttons:
        if button.box and (button.box.x >= photo.size[0] or button.box.y >= photo.size[1]):
            raise InputError(f"{name} puts {button.name!r} outside {photo.name}.")
    return layout


@dataclass(frozen=True, eq=False)
class Appliance:
    """The instructions as lines and the panel as buttons. It pickles, and threads can share it."""

    script: tuple[Line, ...]
    buttons: tuple[Button, ...]
    photo: Photo | None = None
    video: VideoFile | None = None
    notes: tuple[str, ...] = ()  # how the parts that the user did not bring were made
    pdf: PdfFile | None = None  # the manual, in place of a script

    @property
    def key(self) -> Hashable:
        """The same for the same contents."""
        return (
            self.script,
            self.buttons,
            *(part and part.digest for part in (self.photo, self.video, self.pdf)),
        )

    @property
    def layout(self) -> Layout:
        return Layout(self.buttons, self.photo.name, self.photo.size) if self.photo else Layout(self.buttons)
