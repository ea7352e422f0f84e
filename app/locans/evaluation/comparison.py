"""Two runs on the same questions: their paired differences, and where they disagree."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from locans.datasets.reading import read_dataset
from locans.datasets.records import Record
from locans.errors import InputError
from locans.evaluation import metrics, predictions
from locans.evaluation.intervals import Difference, paired_difference
from locans.evaluation.metrics import Outcome
from locans.evaluation.predictions import Prediction
from locans.spans import iou

SAME_SPAN = 0.5  # the IoU with each other from which two spans count as the same
SAME_ANSWER = 0.5  # likewise, the word F1 of two open answers


@dataclass(frozen=True)
class Pair:
    """One question, as each run answered it."""

    record: Record
    answers: tuple[str, str]
    first: Outcome
    second: Outcome

    @classmethod
    def of(cls, record: Record, first: Prediction, second: Prediction) -> "Pair":
        outcomes = predictions.outcome(record, first), predictions.outcome(record, second)
        return cls(record, (first["answer"], second["answer"]), *outcomes)

    @property
    def answers_differ(self) -> bool:
        """Open answers differ if only one is right, or if they share few words."""
        first, second = self.answers
        if self.record.options or first == second:
            return first != second
        return self.first.correct != self.second.correct or metrics.word_f1(first, [second]) < SAME_ANSWER

    @property
    def spans_differ(self) -> bool:
        return self.first.span != self.second.span and iou(self.first.span, [self.second.span]) < SAME_SPAN


@dataclass(frozen=True)
class Change:
    """One metric on one type of question, in percent."""

    first: float
    second: float
    difference: Difference  # the second less the first


@dataclass(frozen=True)
class Comparison:
    questions: int  # that both runs answered
    videos: int
    left_out: int  # questions that only one of them answered
    metrics: dict[str, dict[str, Change]]  # by metric, then by question type
    different_answers: list[str]  # question ids
    different_spans: list[str]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def dataset_of(runs: Sequence[Path], dataset: Path | None, split: str | None) -> tuple[Path, str | None]:
    """The data set and the split that were given, or else those that the runs were made on."""
    run = next((run for run in map(predictions.describe, runs) if run.get("dataset")), {})
    if dataset is None and not (run and Path(run["dataset"]).exists()):
        why = f"{run['dataset']} is no longer there" if run else f"{runs[0]} does not name its data set"
        raise InputError(f"{why}: give the questions' folder with --dataset.")
    return dataset or Path(run["dataset"]), split or run.get("split")


def compare_runs(
    first: Path, second: Path, dataset: Path | None = None, split: str | None = None
) -> Comparison:
    """No model runs. The labels come from the data set as it is now."""
    records = read_dataset(*dataset_of([first, second], dataset, split))
    ours, theirs = predictions.read(first, records), predictions.read(second, records)
    pairs = [Pair.of(r, ours[r.id], theirs[r.id]) for r in records if r.id in ours and r.id in theirs]
    if not pairs:
        raise InputError(
            f"{first} and {second} have no question in common: "
            f"they answer {len(ours)} and {len(theirs)} of the data set's {len(records)}."
        )
    return Comparison(
        len(pairs),
        len({pair.record.video_id for pair in pairs}),
        len(ours.keys() ^ theirs.keys()),
        _changes(pairs),
        [pair.record.id for pair in pairs if pair.answers_differ],
        [pair.record.id for pair in pairs if pair.spans_differ],
    )


def _changes(pairs: Sequence[Pair]) -> dict[str, dict[str, Change]]:
    scored = [(pair.first, _scores(pair.first), _scores(pair.second)) for pair in pairs]
    table: dict[str, dict[str, Change]] = {}
    for metric in dict.fromkeys(metric for _, scores, _ in scored for metric in scores):
        rows = [(outcome, ours[metric], theirs[metric]) for outcome, ours, theirs in scored if metric in ours]
        table[metric] = {}
        for name, group in metrics.by_type([outcome for outcome, _, _ in rows]).items():
            outcomes, first, second = zip(*(rows[i] for i in group), strict=True)
            difference = paired_difference(first, second, [outcome.video for outcome in outcomes])
            table[metric][name] = Change(100 * fmean(first), 100 * fmean(second), difference)
    return table


def _scores(outcome: Outcome) -> dict[str, float]:
    answers = {"accuracy": outcome.correct, "word F1": outcome.word_f1}
    scores = {metric: float(value) for metric, value in answers.items() if value is not None}
    return scores | (metrics.grounding_scores(outcome, [outcome.span]) if outcome.boundaries else {})
