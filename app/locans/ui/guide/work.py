"""The tab's calls to the models. On ZeroGPU they run on the CPU, so the Guide spends nobody's quota."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

from locans.guide.appliance import Appliance, Materials
from locans.guide.result import Plan, Ranker
from locans.models.loader import LOADING
from locans.progress import Progress
from locans.settings import Settings
from locans.ui.serving.gpu import off_gpu
from locans.ui.serving.relay import Stage, relay
from locans.ui.serving.turns import Turn

if TYPE_CHECKING:
    from locans.guide.guide import Guide


@dataclass(frozen=True)
class GuideEngineChoice:
    """Where the models run, and which checkpoint ranks the buttons, if any."""

    settings: Settings = field(default_factory=Settings)
    checkpoint: str | None = None


@cache
def _guide(settings: Settings) -> "Guide":
    from locans.guide.guide import Guide

    return Guide.load(settings=off_gpu(settings))


@cache
def _ranker(setup: GuideEngineChoice) -> Ranker | None:
    if setup.checkpoint is None:
        return None
    from locans.guide.network.ranker import TrainedRanker

    loaded = _guide(setup.settings)
    return TrainedRanker.load(setup.checkpoint, loaded.models.runtime, loaded.cache)


def guide(
    given: Materials | Appliance, question: str, setup: GuideEngineChoice, section: int | None = None
) -> Iterator[Stage | Appliance | Plan]:
    """The appliance, and then the plan if there is a question."""

    def work(progress: Progress) -> Iterator[Appliance | Plan]:
        if not _guide.cache_info().currsize:
            progress("Loading the models", 0.0)
        with LOADING:
            loaded, ranker = _guide(setup.settings), _ranker(setup)
        appliance = given if isinstance(given, Appliance) else loaded.open(given, progress)
        yield appliance
        if question:
            yield loaded.ask(appliance, question, progress, ranker, section)
        else:
            loaded.study(appliance, progress)  # while the visitor types

    yield from relay(work, Turn())
