"""The answer vocabulary of a data set that has no options."""

from collections import Counter
from collections.abc import Iterable

from locans.datasets.records import Record


def answer_key(answer: str) -> str:
    return " ".join(answer.lower().split())


def commonest_answers(records: Iterable[Record], size: int) -> list[str]:
    """Commonest first. Ties go by the alphabet, so that the order of the rows changes nothing."""
    counts = Counter(answer_key(record.answer) for record in records)
    return sorted(counts, key=lambda answer: (-counts[answer], answer))[:size]
