"""The tab's calls to the models. What goes in and out pickles: on ZeroGPU they run in another process."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from locans.guide.appliance import Appliance, Materials
from locans.guide.result import Plan, Ranker
from locans.progress import Progress
from locans.ui.gpu import ZERO_GPU, on_gpu
from locans.ui.loading import LOADING
from locans.ui.relay import Stage, relay

if TYPE_CHECKING:
    from locans.guide.guide import Guide


@cache
def _guide() -> "Guide":
    from locans.guide.guide import Guide

    return Guide.load()


@cache
def _ranker(checkpoint: str | None) -> Ranker | None:
    if checkpoint is None:
        return None
    from locans.guide.trained import TrainedRanker

    return TrainedRanker.load(checkpoint, _guide().runtime, _guide().cache)


def warm(checkpoints: Iterable[str | None]) -> None:
    """ZeroGPU needs every model loaded before the page opens. Elsewhere, each loads when first wanted."""
    if ZERO_GPU:
        _guide().listener()
        for checkpoint in checkpoints:
            _ranker(checkpoint)


@on_gpu
def guide(
    given: Materials | Appliance, question: str, checkpoint: str | None
) -> Iterator[Stage | Appliance | Plan]:
    """The appliance, and then the plan if there is a question."""

    def work(progress: Progress) -> Iterator[Appliance | Plan]:
        if not _guide.cache_info().currsize:
            progress("Loading the models", 0.0)
        with LOADING:
            loaded, ranker = _guide(), _ranker(checkpoint)
        appliance = given if isinstance(given, Appliance) else loaded.open(given, progress)
        yield appliance
        if question:
            yield loaded.ask(appliance, question, progress, ranker)
        else:
            loaded.study(appliance, progress)  # while the visitor types

    yield from relay(work)
