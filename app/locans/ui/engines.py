"""The engines that a tab offers. Visitors choose by name, and never give a path."""

from typing import NamedTuple

from locans.ask.result import PRETRAINED
from locans.models.checkpoint import Checkpoint, shipped_names


class Offer(NamedTuple):
    """Both are None for the pretrained engine."""

    source: str | None
    checkpoint: Checkpoint | None


def offers(checkpoint: str | None, kind: str) -> dict[str, Offer]:
    """By name: the one that the server was started with, the pretrained one, then those that ship."""
    named: dict[str, Offer] = {}
    for source in (checkpoint, None, *shipped_names(f"{kind}-")):
        found = Checkpoint.find(source, kind) if source else None
        named.setdefault(found.name if found else PRETRAINED, Offer(source, found))
    return named


def described(named: dict[str, Offer], pretrained: str, network: str) -> str:
    """What to say beside the choice, given what each of the two kinds does."""
    about = [
        f"{name}: {network} {found.trained_on}" if found else f"{name}: {pretrained}"
        for name, (_, found) in named.items()
    ]
    return " ".join([*about, "The paper's own tables have not been reproduced."])
