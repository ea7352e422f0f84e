"""A visit while its page is open: its actions in order, its chores in threads, and its copy on disk."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import copy_context
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from threading import Lock, Semaphore, Thread
from typing import Any, ClassVar

from pydantic import TypeAdapter

from locans import limits
from locans.media.cache import Cache, cache_folder
from locans.media.files import write_atomically
from locans.ui.failure import one_sentence
from locans.ui.serving import uploads
from locans.ui.serving.relay import Stage
from locans.ui.visits.folder import Folder
from locans.ui.visits.model import COPY, DOWNLOAD, MODELS, Action, Chore, Download, Tab

ABSENCE = 10.0  # seconds without a word from the page, after which its chores pause
REMEMBERED = 100  # ids of actions
EXPIRED = "Your earlier work here has expired, since files are kept for {:g} hours. Add them again."
BUSY = "The server is too busy just now: try again in a minute."
PLACES = {MODELS: Semaphore(8), COPY: Semaphore(4), DOWNLOAD: Semaphore(4)}  # for all visitors together

_codec: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


def visits_folder() -> Path:
    """Apart from the uploads, since the page serves those."""
    (folder := cache_folder() / "visits").mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def sweep() -> None:
    for path in visits_folder().iterdir():
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > limits.RETENTION.value * 3600:
                path.unlink()


@dataclass(eq=False)
class Run:
    chore: Chore
    stage: Stage


class Desk:
    """Every change to the visit, and every look at it, happens under one lock."""

    runs_of_all: ClassVar[set[Run]] = set()

    def __init__(self, tab: Tab[Any], name: str) -> None:
        self.tab, self.folder, self.saved = tab, Folder(name), visits_folder() / f"{name}.json"
        self.lock, self.runs, self.version = Lock(), dict[str, Run](), 0
        self.visit: Any = None
        self.kept = False  # whether it is on disk
        self.heard, self.context = time.monotonic(), copy_context()

    def exchange(self, actions: Sequence[Action], expected: bool) -> dict[str, Any]:
        """Apply the actions, and say what the page now shows. It `expected` a visit if it has seen one."""
        with self.lock:
            self.context = copy_context()  # in which ZeroGPU finds whose quota to spend
            self._restore(expected)
            for action in actions:
                if action["id"] not in self.visit.applied:
                    self._apply(action)
            if actions and actions[-1]["action"] != "forget":
                self._save()
            self.heard = time.monotonic()
            self._settle()
            download = self.visit.download
            return {
                "parts": self.tab.draw(self.visit, {kind: run.stage for kind, run in self.runs.items()}),
                "version": self.version,
                "busy": bool(self.runs),
                "kept": self.kept,
                "download": download and download.path and [download.id, uploads.url(download.path)],
            }

    def _restore(self, expected: bool) -> None:
        if self.visit is None:
            with suppress(OSError, ValueError):  # there is none, or another version of the app wrote it
                self.visit, self.kept = _codec(self.tab.kind).validate_json(self.saved.read_bytes()), True
        needed = [*self.visit.files, *[self.saved] * self.kept] if self.visit else []
        if lost := not all(path.exists() for path in needed):
            self._forget()
        self.visit = self.visit or self.tab.begin(self.folder)
        if lost or (expected and not self.kept):
            self.visit.error = EXPIRED.format(limits.RETENTION.value)

    def _apply(self, action: Action) -> None:
        self.version += 1
        if action["action"] != "type":
            self.visit.error = ""
        try:
            match action:
                case {"action": "forget"}:
                    for digest in self.visit.digests:
                        Cache().forget(digest)
                    self._forget()
                case {"action": "download", "kind": str(kind)}:
                    self.folder.discard(self.visit.download and self.visit.download.path)
                    self.visit.download = Download(action["id"], kind)
                case _:
                    self.tab.act(self.visit, action, self.folder)
        except Exception as error:
            self.visit.error = one_sentence(error)
        self.visit.applied = [*self.visit.applied, action["id"]][-REMEMBERED:]

    def _forget(self) -> None:
        self.runs.clear()
        self.saved.unlink(missing_ok=True)
        self.folder.clear()
        self.visit, self.kept = self.tab.begin(self.folder), False

    def _save(self) -> None:
        content = _codec(self.tab.kind).dump_json(self.visit, warnings=False, fallback=lambda n: n.item())
        with suppress(OSError):  # with a full disk, the visit lasts as long as the server
            write_atomically(self.saved, content)
            self.kept = True
            os.utime(self.folder.path)  # which keeps its files too

    def _settle(self) -> None:
        """Run the chores that the visit calls for, and no others."""
        wanted = dict(reversed(list(self.tab.chores(self.visit, self.folder))))
        self.runs = {
            kind: run
            for kind, run in self.runs.items()
            if kind in wanted and wanted[kind].key == run.chore.key
        }
        for kind in wanted.keys() - self.runs.keys():
            if len(self.runs_of_all) >= limits.QUEUE.value:
                wanted[kind].end(BUSY)
                continue
            self.runs[kind] = run = Run(wanted[kind], Stage("Waiting for its turn"))
            self.runs_of_all.add(run)
            Thread(target=self.context.copy().run, args=(self._work, kind, run), daemon=True).start()

    def _work(self, kind: str, run: Run) -> None:
        failure = ""
        try:
            with PLACES[kind]:
                self._follow(kind, run)
        except Exception as error:
            failure = one_sentence(error) if self.runs.get(kind) is run else ""
        self.runs_of_all.discard(run)
        with self.lock:
            if self.runs.get(kind) is run:
                del self.runs[kind]
                run.chore.end(failure)
                self.version += 1
                if self.kept:
                    self._save()
                self._settle()

    def _follow(self, kind: str, run: Run) -> None:
        with self.lock:
            steps = run.chore.steps() if self._goes_on(kind, run) else ()
        for step in steps:
            with self.lock:
                if not self._goes_on(kind, run):
                    return
                if isinstance(step, Stage):
                    run.stage = step
                else:
                    run.chore.take(step)
                self.version += 1

    def _goes_on(self, kind: str, run: Run) -> bool:
        if time.monotonic() - self.heard > ABSENCE:
            self.runs.clear()
        return self.runs.get(kind) is run
