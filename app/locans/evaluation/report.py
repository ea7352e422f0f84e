"""Evaluating on a data set: its predictions, and the metrics that they earn."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from locans.datasets.reading import read_dataset
from locans.errors import InputError
from locans.evaluation import metrics, predictions
from locans.evaluation.intervals import Estimate
from locans.evaluation.run import PipelineChoice, answer_all
from locans.progress import Progress, silent

NO_LABELS = "These questions have no right answers and no boundaries, so there are no metrics."


@dataclass(frozen=True)
class Report:
    accuracy: dict[str, Estimate]  # by question type
    word_f1: dict[str, Estimate]  # likewise, for open questions
    grounding: dict[str, dict[str, Estimate]]  # by locator, then by metric
    videos: int
    skipped: dict[str, str]  # why, by question id; these are in no figure
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def evaluate_dataset(
    dataset: Path,
    out: Path,
    split: str | None = None,
    choice: PipelineChoice | None = None,
    limit: int | None = None,
    progress: Progress = silent,
) -> Report | None:
    """Predictions are saved in `out`, and those that it has are kept. Only the main process gets a report."""
    records = read_dataset(dataset, split)[:limit]
    source = {"dataset": str(dataset.resolve()), "split": split}
    if (answered := answer_all(records, choice or PipelineChoice(), out, source, progress)) is None:
        return None
    saved = answered.predictions
    if not saved:
        raise InputError(f"No question could be answered. {next(iter(answered.skipped.values()))}")
    outcomes = [predictions.outcome(record, saved[record.id]) for record in records if record.id in saved]
    accuracy, grounding = metrics.accuracy(outcomes), metrics.grounding(outcomes)
    return Report(
        accuracy,
        metrics.mean_by_type(outcomes, lambda outcome: outcome.word_f1),
        grounding,
        len({outcome.video for outcome in outcomes}),
        answered.skipped,
        answered.notes + [NO_LABELS] * (not accuracy and not grounding),
    )
