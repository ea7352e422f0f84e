"""What a visitor can choose under Settings. They choose by name, and never give a model or an address."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from locans.ask.result import PRETRAINED
from locans.settings import Settings
from locans.spans import PAPER_SCALES, TABLE_VI
from locans.ui.ask.work import AskEngineChoice
from locans.ui.engines import described, offers

PROPOSAL_SETS = {f"{', '.join(f'1/{n}' for n in scales)} ({sum(scales)})": scales for scales in TABLE_VI}


@dataclass(frozen=True)
class Choice:
    """A name that the menu does not have, such as an empty one, stands for its first."""

    engine: str = ""
    answerer: str = ""
    beside: str = ""  # a second answerer, or none
    scales: str = ""
    listen: bool = True


class Menu:
    def __init__(self, settings: Sequence[Settings], checkpoint: str | None) -> None:
        self.engines, self.proposal_sets = offers(checkpoint, "locans"), PROPOSAL_SETS
        about = described(self.engines, "SigLIP2 locates and the answerer answers.", "the paper's network.")
        self.about = f"{about} MSR-VTT is for research use only."
        short = [Path(str(one.answerer)).name for one in settings]
        self.answerers = {
            name if short.count(name) == 1 else one.answerer_name: one
            for name, one in zip(short, settings, strict=True)
        }

    def resolved(self, choice: Choice) -> Choice:
        """With the menu's own names. A checkpoint answers by itself, so it has no answerer to choose."""
        engine, answerer, scales = (
            name if name in names else next(iter(names))
            for name, names in (
                (choice.engine, self.engines),
                (choice.answerer if self.answers(choice) else "", self.answerers),
                (choice.scales, PROPOSAL_SETS),
            )
        )
        paired = self.answers(choice) and choice.beside in self.answerers.keys() - {answerer}
        return Choice(engine, answerer, choice.beside if paired else "", scales, choice.listen)

    def answers(self, choice: Choice) -> bool:
        """Whether the chosen engine uses an answerer."""
        return (choice.engine if choice.engine in self.engines else next(iter(self.engines))) == PRETRAINED

    def setup(self, choice: Choice, subtitles: Path | None = None) -> AskEngineChoice:
        choice = self.resolved(choice)
        scales = PROPOSAL_SETS[choice.scales]
        return AskEngineChoice(
            self.answerers[choice.answerer],
            self.engines[choice.engine].source,
            transcribe=choice.listen,
            scales=None if scales == PAPER_SCALES else scales,
            subtitles=subtitles,
        )

    def servers(self, choice: Choice) -> list[str]:
        """The hosts that a question would send frames to."""
        choice = self.resolved(choice)
        names = filter(None, (choice.answerer, choice.beside)) if self.answers(choice) else ()
        urls = [self.answerers[name].server for name in names]
        return sorted({urlsplit(url).netloc for url in urls if url})
