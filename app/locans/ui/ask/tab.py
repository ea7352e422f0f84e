"""The Ask tab: which function each action goes to."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from locans.datasets.examples import read_examples
from locans.ui.ask import actions, views
from locans.ui.ask.browser import DatasetBrowser
from locans.ui.ask.chores import chores
from locans.ui.ask.menu import Menu
from locans.ui.ask.visit import Draft, Visit
from locans.ui.failure import one_sentence
from locans.ui.serving.relay import Stage
from locans.ui.visits.folder import Folder
from locans.ui.visits.model import Action, Chore
from locans.ui.visits.mount import mount

SCRIPTS = [Path(__file__).with_name(name) for name in ("player.js", "transcript.js", "camera.js", "ask.js")]


class AskTab:
    kind = Visit

    def __init__(self, menu: Menu, browser: DatasetBrowser | None, key: str) -> None:
        self.menu, self.browser, self.key = menu, browser, f"ask {key}"
        self.examples = [] if browser else read_examples()
        mount(views.shell(self.examples), SCRIPTS)

    def begin(self, folder: Folder) -> Visit:
        visit = Visit()
        try:
            if self.browser:
                self.browser.go(visit, 0, folder)
        except Exception as error:
            visit.error = one_sentence(error)
        return visit

    def act(self, visit: Visit, action: Action, folder: Folder) -> None:
        browser = self.browser
        match action:
            case {"action": "type", "name": name, "value": str(choice)} if (
                browser and name in browser.filters
            ):
                browser.filter(visit, name, choice, folder)
            case {"action": "go", "index": int(number)} if browser:
                browser.go(visit, number - 1, folder)
            case {"action": "step", "index": int(step)} if browser:
                browser.go(visit, visit.position + step, folder)
            case {"action": "type", "name": str(name), "value": str() | bool() as value}:
                actions.type_in(visit, name, value, action.get("about"))
            case {"action": "add", "role": "video", "file": receipt}:
                with folder.received(receipt) as path:
                    visit.digests.add(actions.open_video(visit, path, folder).video.file.digest)
            case {"action": "add", "role": "subtitles", "file": receipt}:
                with folder.received(receipt) as path:
                    actions.use_subtitles(visit, path, folder)
            case {"action": "unsubtitle"}:
                actions.use_subtitles(visit, None, folder)
            case {"action": "example", "index": int(index)}:
                if not actions.open_record(visit, self.examples[index], folder, "Reference").first.finished:
                    actions.ask(visit, self.menu, alone=True)
            case {"action": "ask"}:
                actions.ask(visit, self.menu)
            case {"action": "again" | "alone" as how} if visit.case:
                draft, visit.draft = visit.draft, Draft(visit.case.query.question)
                actions.ask(visit, self.menu, alone=how == "alone")
                visit.draft = draft
            case {"action": "stop"}:
                actions.stop(visit)
            case _:
                actions.adjust(visit, action)

    def chores(self, visit: Visit, folder: Folder) -> Iterable[tuple[str, Chore]]:
        return chores(visit, self.menu, folder)

    def draw(self, visit: Visit, stages: Mapping[str, Stage]) -> dict[str, str]:
        return views.parts(visit, stages, self.menu, self.browser)
