"""What a question asks for: a task, a fact or help with a fault; and its parts, if it has several."""

import re
from dataclasses import dataclass

from locans.guide import wording
from locans.guide.words import NEGATIONS, topical
from locans.text.quantities import Quantity, quantities, with_digits
from locans.text.stems import words

TASK, FACT, FAULT = KINDS = "task", "fact", "fault"
MOST_PARTS = 12

_BETWEEN_PARTS = re.compile(r"[,;?!]|\.(?!\d)|\b(?:and|then|but|with|using)\b|(?=\bwithout\b)", re.IGNORECASE)


@dataclass(frozen=True)
class Request:
    text: str
    kind: str
    parts: tuple[str, ...]  # what is wanted, in order
    refused: tuple[str, ...]  # what is not, as in "but don't start it"
    values: tuple[Quantity, ...]

    @property
    def asks_how(self) -> bool:
        return self.kind == TASK and words(self.text)[:1] == ["how"]

    @classmethod
    def of(cls, question: str) -> "Request":
        kind = wording.likeliest(KINDS, request_features(question))
        parts = [part.strip() for part in _BETWEEN_PARTS.split(question) if topical(part)][:MOST_PARTS]
        refused = (
            [part for part in parts[1:] if NEGATIONS & {*words(part)[:3]} - {"no"}] if kind == TASK else []
        )
        wanted = [part for part in parts if part not in refused] if kind == TASK else []
        return cls(
            question,
            kind,
            tuple(wanted or [question]),
            tuple(refused),
            tuple(quantities(with_digits(question))),
        )


def request_features(question: str) -> dict[str, float]:
    said = words(question)
    features = {f"has {word}": 0.5 for word in said}
    for clause in question.split(","):
        opening = words(clause)[:3]
        features |= {f"opens {' '.join(opening[:n])}": 1.0 for n in (1, 2, 3)}
    features["negates"] = float(bool(NEGATIONS & {*said}))
    features["opens with a topic"] = float(said[:1] == topical(question)[:1])
    return features
