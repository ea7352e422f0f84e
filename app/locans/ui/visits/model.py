"""What a tab must provide: a visit as plain data, and how to change it, complete it and draw it.

A visit says what was asked for and what is done, so the work that is left follows from it. That is why it
can go on after a reload, a lost connection or a restart.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

from locans.media import transcode
from locans.media.video import VideoFile
from locans.progress import Progress
from locans.ui.serving.relay import Stage, relay
from locans.ui.visits.folder import Folder

MODELS, COPY, DOWNLOAD = "models", "copy", "download"  # the kinds of chore; one of each can run at a time

Action = dict[str, Any]
"""What the visitor did, as the browser sent it: its `id`, the `action`'s name, and its details."""


class Chore(NamedTuple):
    """Slow work. It runs for as long as the visit still calls for a chore with the same key."""

    key: Hashable
    steps: Callable[[], Iterable[Any]]  # gives a lazy stream of `Stage`s and results
    take: Callable[[Any], None]  # puts one result into the visit
    end: Callable[[str], None]  # gets the failure or "", and leaves the visit without need of this chore


@dataclass
class Download:
    id: str  # of the action that asked for it
    kind: str
    path: Path | None = None  # once it is written


@dataclass(eq=False)
class Visit:
    error: str = ""
    download: Download | None = None
    applied: list[str] = field(default_factory=list)  # ids of the latest actions, which may be sent again
    digests: set[str] = field(default_factory=set)  # of all the files that it has brought to the cache

    @property
    def files(self) -> list[Path]:
        """Those that it cannot do without."""
        return []

    def downloading(self, writer: Callable[[str], Callable[[Progress], Path]]) -> Iterator[tuple[str, Chore]]:
        """The chore of a wanted download. `writer` takes what it needs from the visit, to write later."""
        if not (download := self.download) or download.path:
            return

        def steps() -> Iterator[Path | Stage]:
            write = writer(download.kind)
            return relay(lambda progress: [write(progress)])

        def end(failure: str) -> None:
            if failure:
                self.download, self.error = None, failure

        yield DOWNLOAD, Chore(download.id, steps, lambda path: setattr(download, "path", path), end)


class Played(Protocol):
    playable: Path | None
    unplayable: str  # why no copy could be made


def copying(owner: Played, video: VideoFile) -> Iterator[tuple[str, Chore]]:
    """The chore of a copy that browsers can play, if there is none yet."""

    def steps() -> Iterator[Path | Stage]:
        return relay(lambda progress: [transcode.playable(video, video.path.parent, progress)])

    if not (owner.playable or owner.unplayable):
        take, end = (partial(setattr, owner, name) for name in ("playable", "unplayable"))
        yield COPY, Chore(video.path, steps, take, end)


V = TypeVar("V", bound=Visit)


class Tab(Protocol[V]):
    kind: type[V]
    key: str  # visits that were kept under another key are not this tab's

    def begin(self, folder: Folder) -> V:
        """A new visit."""
        ...

    def act(self, visit: V, action: Action, folder: Folder) -> None:
        """Quickly, and without any model. An action that fails must leave the visit as it was."""
        ...

    def chores(self, visit: V, folder: Folder) -> Iterable[tuple[str, Chore]]:
        """The work that is left, by kind. Of several of one kind, the first runs."""
        ...

    def draw(self, visit: V, stages: Mapping[str, Stage]) -> dict[str, str]:
        """The page's parts, by the id of the element that each fills. `stages` are the running chores'."""
        ...
