"""A data set to step through, with the predictions of one run, or of two that are compared."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from locans.ask.result import Result
from locans.datasets.reading import read_dataset
from locans.datasets.records import Record
from locans.errors import InputError
from locans.evaluation import predictions as saved
from locans.evaluation.comparison import Pair, dataset_of

ANY = "Any"
RIGHT, WRONG = "Right", "Wrong"
GROUNDED, NOT_GROUNDED = "Grounded", "Not grounded"
DISAGREE, ANSWERS_DIFFER, SPANS_DIFFER = "Disagree", "Answers differ", "Spans differ"
ONLY_THIS, ONLY_OTHER, AGREE = "Only this run is right", "Only the other is right", "Agree"
TYPE, ANSWER, SPAN, TWO_RUNS = "Type", "Saved answer", "Saved span", "The two runs"  # the filters


@dataclass(frozen=True)
class SavedRun:
    name: str
    predictions: dict[str, saved.Prediction]

    @classmethod
    def open(cls, folder: Path, records: list[Record], dataset: Path) -> "SavedRun":
        if not (found := saved.read(folder, records)):
            raise InputError(f"{folder} has no prediction for a question in {dataset}.")
        return cls(saved.run_folder(folder).resolve().name, found)

    def result(self, record: Record) -> Result | None:
        return Result.from_dict(self.predictions[record.id]) if record.id in self.predictions else None


@dataclass(frozen=True)
class DatasetView:
    records: list[Record]
    run: SavedRun | None = None
    other: SavedRun | None = None  # the run that it is compared with

    @classmethod
    def open(
        cls, dataset: Path | None, split: str | None, run: Path | None = None, other: Path | None = None
    ) -> "DatasetView":
        """A run names its own data set, so `dataset` is needed only without one."""
        if other and not run:
            raise InputError("--compare needs --predictions, the run to compare with.")
        dataset, split = dataset_of(folders := [*filter(None, (run, other))], dataset, split)
        records = read_dataset(dataset, split)
        return cls(records, *(SavedRun.open(folder, records, dataset) for folder in folders))

    @property
    def filters(self) -> dict[str, list[str]]:
        """The choices of each filter that applies to these questions. The first is the default."""
        tags = set().union(*self._tags)
        choices = {
            TYPE: [ANY, *sorted(value for name, value in tags if name == TYPE)],
            ANSWER: [ANY, RIGHT, WRONG],
            SPAN: [ANY, GROUNDED, NOT_GROUNDED],
            TWO_RUNS: [DISAGREE, ANSWERS_DIFFER, SPANS_DIFFER, ONLY_THIS, ONLY_OTHER, AGREE, ANY],
        }
        return {name: values for name, values in choices.items() if name in dict(tags)}

    def matching(self, chosen: dict[str, str]) -> list[Record]:
        wanted = {(name, value) for name, value in chosen.items() if value != ANY}
        return [record for record, tags in zip(self.records, self._tags, strict=True) if wanted <= tags]

    @cached_property
    def _tags(self) -> list[set[tuple[str, str]]]:
        """For each record, the (filter, choice) pairs that it passes."""
        return [{tag for tag, holds in self._tests(record).items() if holds} for record in self.records]

    def _tests(self, record: Record) -> dict[tuple[str, str], bool]:
        tests = {(TYPE, record.kind): bool(record.kind)}
        if not (self.run and (ours := self.run.predictions.get(record.id))):
            return tests
        outcome = saved.outcome(record, ours)
        tests[ANSWER, RIGHT if outcome.correct else WRONG] = outcome.correct is not None
        tests[SPAN, GROUNDED if outcome.grounded else NOT_GROUNDED] = bool(record.boundaries)
        if self.other and (theirs := self.other.predictions.get(record.id)):
            pair = Pair.of(record, ours, theirs)
            right = [o.grounded if o.correct is None else o.correct for o in (pair.first, pair.second)]
            tests |= {
                (TWO_RUNS, DISAGREE if pair.answers_differ or pair.spans_differ else AGREE): True,
                (TWO_RUNS, ANSWERS_DIFFER): pair.answers_differ,
                (TWO_RUNS, SPANS_DIFFER): pair.spans_differ,
                (TWO_RUNS, ONLY_THIS if right[0] else ONLY_OTHER): right[0] != right[1],
            }
        return tests
