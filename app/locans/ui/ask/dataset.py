"""A data set to step through, with the predictions that `locans evaluate` saved for it."""

from dataclasses import dataclass
from pathlib import Path

from locans.ask.result import Result
from locans.datasets.nextqa import read_nextqa
from locans.datasets.records import Record
from locans.errors import InputError
from locans.evaluation import predictions as saved

ANY = "Any"
ANSWERS, GROUNDINGS = [ANY, "Right", "Wrong"], [ANY, "Grounded", "Not grounded"]


@dataclass(frozen=True)
class DatasetRun:
    records: list[Record]
    predictions: dict[str, saved.Prediction]

    @classmethod
    def open(cls, folder: Path, split: str | None, predictions: Path | None) -> "DatasetRun":
        records = read_nextqa(folder, split)
        found = saved.read(predictions, records) if predictions else {}
        if predictions and not found:
            raise InputError(f"{predictions} has no prediction for a question in {folder}.")
        return cls(records, found)

    @property
    def kinds(self) -> list[str]:
        return [ANY, *sorted({record.kind for record in self.records} - {""})]

    def matching(self, kind: str, answer: str, grounding: str) -> list[Record]:
        return [record for record in self.records if {kind, answer, grounding} <= self._tags(record)]

    def result(self, record: Record) -> Result | None:
        return Result.from_dict(self.predictions[record.id]) if record.id in self.predictions else None

    def _tags(self, record: Record) -> set[str]:
        tags = {ANY, record.kind}
        if record.id in self.predictions:
            outcome = saved.outcome(record, self.predictions[record.id])
            tags.add(ANSWERS[1 if outcome.correct else 2])
            if record.boundaries:
                tags.add(GROUNDINGS[1 if outcome.grounded else 2])
        return tags
