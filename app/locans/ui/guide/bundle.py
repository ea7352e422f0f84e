"""An appliance as one ZIP file: `manual/NAME`, `video/NAME`, `photo/NAME`, `text.txt` and `buttons.csv`."""

import shutil
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from locans import limits
from locans.errors import InputError
from locans.media.buttons import format_buttons
from locans.media.files import read_text
from locans.progress import Progress
from locans.ui.guide.visit import Kit
from locans.ui.visits.folder import Folder

TEXT, BUTTONS = "text.txt", "buttons.csv"
ROLES = ("manual", "video", "photo")
MOST_PACKED = 20  # times that a ZIP may grow as it is unpacked, beyond its text


def writer(kit: Kit, folder: Folder) -> Callable[[Progress], Path]:
    if kit.own and not kit.layout:
        raise InputError("The buttons are not placed yet: save the appliance once they are.")
    files = {role: path for role, path in zip(ROLES, (kit.manual, kit.video, kit.panel), strict=True) if path}
    texts = {
        TEXT: kit.text if kit.typed is None else kit.typed,
        BUTTONS: kit.layout and format_buttons(kit.layout),
    }
    if not (files or any(texts.values())):
        raise InputError("There is no appliance to save yet.")
    name = next((path.stem for path in files.values()), "appliance")

    def write(progress: Progress) -> Path:
        progress("Packing the appliance", 0.0)
        with zipfile.ZipFile(target := folder.new_file(f"{name}.locans.zip"), "w") as bundle:
            for role, path in files.items():
                bundle.write(path, f"{role}/{path.name}")
            for member, text in texts.items():
                if text:
                    bundle.writestr(member, text)
        return target

    return write


def read(path: Path, folder: Folder) -> Kit:
    found = _unpacked(path, folder)
    kit = Kit()
    for role in ROLES:
        getattr(kit, f"use_{role}")(found.get(role))
    kit.use_buttons(found.get(BUTTONS))
    kit.drawn_on = kit.photo if kit.own else None
    if TEXT in found:
        limits.SCRIPT.check(found[TEXT].stat().st_size / 4, "The appliance's text")
        kit.typed = read_text(found[TEXT])
        kit.use_typed()
    return kit


def _unpacked(path: Path, folder: Folder) -> dict[str, Path]:
    """Names in the file only say what a member is. Each is written to a place of our own."""
    found = {}
    try:
        with zipfile.ZipFile(path) as bundle:
            named = {
                member.filename.partition("/")[0]: member for member in bundle.infolist() if member.file_size
            }
            members = {role: named[role] for role in (*ROLES, TEXT, BUTTONS) if role in named}
            size = sum(member.file_size for member in members.values())
            limits.UPLOAD.check(size / 2**20, path.name)
            plausible = size <= MOST_PACKED * path.stat().st_size + 4 * limits.SCRIPT.value
            for role, member in members.items() if plausible else ():
                found[role] = folder.new_file(PurePosixPath(member.filename).name)
                with bundle.open(member) as source, found[role].open("wb") as target:
                    shutil.copyfileobj(source, target)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError):
        found = {}
    if not found:
        raise InputError(f"{path.name} is not an appliance that was saved here, or it is damaged.")
    return found
