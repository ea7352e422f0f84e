"""What the pipeline needs from a model that locates and answers."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol

from locans.ask.query import Query
from locans.ask.result import Answer, Location, Result
from locans.ask.video import Video
from locans.progress import Progress
from locans.spans import Scales, Span


class Engine(Protocol):
    """An engine keeps nothing about any video or question, so threads can share it."""

    @property
    def name(self) -> str:
        """`pretrained`, or the checkpoint's name."""
        ...

    @property
    def model_names(self) -> Mapping[str, str]:
        """The pretrained models that it uses, by job."""
        ...

    @property
    def listens(self) -> bool:
        """Whether it has any use for speech."""
        ...

    def prepare(self, video: Video, progress: Progress) -> None:
        """Do and cache the work that no question changes."""
        ...

    def anticipate(self, video: Video, progress: Progress) -> None:
        """Do and cache work that only some questions will need. It changes no result."""
        ...

    def ask(
        self, video: Video, query: Query, scales: Scales | None, after: Result | None, progress: Progress
    ) -> Iterator[tuple[Location, Answer]]:
        """First the location with an empty answer, and then the answer as it grows.

        `scales` is the proposal set, or None for the engine's own. `after` is the previous question's result.
        """
        ...

    def answers(
        self, video: Video, query: Query, spans: Sequence[Span], after: Result | None, progress: Progress
    ) -> Iterator[Answer]:
        """The answer from each span alone."""
        ...
