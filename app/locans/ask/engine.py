"""What the pipeline needs from a model that locates and answers."""

from collections.abc import Iterator
from typing import Protocol

from locans.ask.query import Query
from locans.ask.result import Answer, Location
from locans.ask.video import Video
from locans.progress import Progress
from locans.spans import Scales, Span


class Engine(Protocol):
    """An engine keeps nothing about any video or question, so threads can share it."""

    @property
    def name(self) -> str:
        """`pretrained`, or the checkpoint's name."""
        ...

    def prepare(self, video: Video, progress: Progress) -> None:
        """Do and cache the work that no question changes."""
        ...

    def anticipate(self, video: Video, progress: Progress) -> None:
        """Do and cache work that only some questions will need. It changes no result."""
        ...

    def locate(self, video: Video, query: Query, scales: Scales | None, progress: Progress) -> Location:
        """`scales` is the proposal set, or None for the engine's own."""
        ...

    def answer(self, video: Video, query: Query, span: Span) -> Iterator[Answer]:
        """The answer from `span` alone, as it grows. The last one is complete."""
        ...
