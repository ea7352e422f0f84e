"""The Guide's tab: what each action does to the visit."""

import mimetypes
from collections.abc import Iterable, Mapping
from pathlib import Path

from locans import limits
from locans.errors import InputError
from locans.media.files import read_json
from locans.resources import shipped
from locans.settings import Settings
from locans.text.tidy import checked_question
from locans.ui.engines import described, offers
from locans.ui.guide import bundle, views, work
from locans.ui.guide.chores import chores
from locans.ui.guide.visit import Kit, Visit
from locans.ui.serving.relay import Stage
from locans.ui.visits.folder import Folder
from locans.ui.visits.model import Action, Chore
from locans.ui.visits.mount import mount

SCRIPTS = [
    Path(__file__).with_name(f"{name}.js") for name in ("picture", "manual", "editor", "saved", "guide")
]
EXAMPLE = shipped("assets") / "guide"
ROLES = ("manual", "video", "photo", "buttons")


class GuideTab:
    kind, key = Visit, "guide"

    def __init__(self, settings: Settings, checkpoint: str | None) -> None:
        """Engines are offered by name, and the one that the server was given is first."""
        offered = offers(checkpoint, "aqtc")
        self.engines = {
            name: work.GuideEngineChoice(settings, offer.source) for name, offer in offered.items()
        }
        self.about = described(offered, "reads the labels.", "the paper's network picks each button.")
        self.example = read_json(EXAMPLE / "example.json")
        self.suggestions = [one["question"] for one in self.example["questions"]]
        mount(views.shell(), SCRIPTS)

    def begin(self, folder: Folder) -> Visit:
        return Visit()

    def act(self, visit: Visit, action: Action, folder: Folder) -> None:
        kit = visit.kit
        match action:
            case {"action": "type", "name": "question" | "text" as name, "value": str(text)}:
                limits.SCRIPT.check(len(text), "The text")
                visit.draft, kit.typed = (text, kit.typed) if name == "question" else (visit.draft, text)
                return
            case {"action": "stop"}:
                visit.finished, visit.failure = visit.changes, "Stopped. Ask again to go on."
                return
            case {"action": "section", "index": int(section)}:
                visit.asks += 1
                visit.changed(section)
                return
            case {"action": "type", "name": "engine", "value": str(name)}:
                visit.engine = name
            case {"action": "add", "role": "appliance", "file": receipt}:
                with folder.received(receipt) as path:
                    _replace_kit(visit, bundle.read(path, folder), folder)
                    folder.discard(path)
            case {"action": "add", "role": str(role), "file": receipt} if role in ROLES:
                with folder.received(receipt) as path:
                    is_video = role == "manual" and (mimetypes.guess_type(path)[0] or "").startswith("video/")
                    _use(visit, "video" if is_video else role, path, folder)
            case {"action": "remove", "role": str(role)} if role in ROLES:
                _use(visit, role, None, folder)
            case {"action": "example"}:
                example = Kit(lent=["video", "photo"])
                example.use_video(folder.copy(EXAMPLE / self.example["video"]))
                example.use_photo(folder.copy(EXAMPLE / self.example["photo"]))
                _replace_kit(visit, example, folder)
                _ask(visit, self.suggestions[0])
            case {"action": "suggestion", "index": int(index)}:
                _ask(visit, self.suggestions[index])
            case {"action": "ask"}:
                _ask(visit, visit.draft)
            case {"action": "edit", "buttons": rows, "layout": layout}:
                kit.edit(rows, layout)
            case {"action": "correct"}:
                kit.use_typed()
            case {"action": "revert"}:
                kit.drop_text()
            case {"action": "restore"}:
                kit.typed, kit.set_aside = kit.set_aside, ""
                kit.use_typed()
        visit.changed()

    def chores(self, visit: Visit, folder: Folder) -> Iterable[tuple[str, Chore]]:
        return chores(visit, self.engines[self._engine(visit)], folder)

    def draw(self, visit: Visit, stages: Mapping[str, Stage]) -> dict[str, str]:
        return views.parts(visit, {"stages": stages, "tab": self, "engine": self._engine(visit)})

    def _engine(self, visit: Visit) -> str:
        return visit.engine if visit.engine in self.engines else next(iter(self.engines))


def _ask(visit: Visit, question: str) -> None:
    """Changes to the text count, whether or not they were applied."""
    asked = checked_question(question)
    visit.kit.use_typed()
    if not visit.kit.has_instructions:
        visit.changed()
        raise InputError("There are no instructions: add a manual or a video, or paste some text.")
    visit.draft, visit.question, visit.asks = question, asked, visit.asks + 1


def _use(visit: Visit, role: str, path: Path | None, folder: Folder) -> None:
    """Instructions of the visitor's own are for another appliance, so the example's files go."""
    kit, before = visit.kit, visit.files
    getattr(kit, f"use_{role}")(path)
    kit.lent = [other for other in kit.lent if other != role]
    if path and role in ("manual", "video") and kit.lent:
        for other in kit.lent:
            getattr(kit, f"use_{other}")(None)
        kit.lent, visit.draft, visit.question = [], "", ""
    _discard_unused(before, visit, folder)


def _replace_kit(visit: Visit, kit: Kit, folder: Folder) -> None:
    before = visit.files
    visit.kit, visit.draft, visit.question = kit, "", ""
    _discard_unused(before, visit, folder)


def _discard_unused(before: list[Path], visit: Visit, folder: Folder) -> None:
    needed = {path.parent for path in visit.files}
    for path in before:
        if path.parent not in needed:
            folder.discard(path)
