"""Scoring a whole AssistQ split, in one process or several, and the challenge's submission file."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from locans.datasets.assistq import Sample, read_assistq
from locans.errors import InputError
from locans.evaluation.assistq.metrics import Report, Scores, report
from locans.media.files import write_atomically
from locans.models.checkpoint import Checkpoint
from locans.progress import Progress, silent
from locans.settings import Settings

if TYPE_CHECKING:  # a broken folder is refused before torch loads
    from accelerate import Accelerator


@dataclass(frozen=True)
class AssistqEvaluation:
    engine: str
    metrics: Report
    submission: str  # the file's path
    notes: list[str]


def evaluate_assistq(
    folder: Path,
    out: Path,
    split: str | None = None,
    checkpoint: str | None = None,
    settings: Settings | None = None,
    limit: int | None = None,
    progress: Progress = silent,
) -> AssistqEvaluation | None:
    """Score every candidate, and write the submission file in `out`. Only the main process gets a result."""
    samples, settings = first_questions(read_assistq(folder, split), limit), settings or Settings()
    notes = check_all(samples)
    if checkpoint:
        Checkpoint.find(checkpoint, "aqtc")
    out.mkdir(parents=True, exist_ok=True)

    from locans.evaluation.assistq.scorers import load_scorer
    from locans.models.processes import start_accelerator

    accelerator = start_accelerator()
    progress = progress if accelerator.is_main_process else silent
    progress("Loading the models", 0.0)
    scorer = load_scorer(checkpoint, replace(settings, device=settings.device or str(accelerator.device)))
    scores = score_all(scorer.score, samples, accelerator, progress)
    if not accelerator.is_main_process:
        return None
    submission = out / (f"submission-first-{limit}.json" if limit else "submission.json")
    write_submission(submission, samples, scores)
    if not (metrics := report(samples, scores)):
        notes.append("This split has no right answers, so there are no metrics.")
    return AssistqEvaluation(scorer.name, metrics, str(submission), notes)


def score_all(
    score: Callable[[Sample], Scores],
    samples: Sequence[Sample],
    accelerator: "Accelerator",
    progress: Progress = silent,
) -> list[Scores]:
    """The processes take the appliances in turn, and each gets all the scores."""
    from accelerate.utils import gather_object

    mine = range(len(samples))[accelerator.process_index :: accelerator.num_processes]
    done: list[tuple[int, Scores | str]] = []
    for index in mine:
        progress("Scoring the candidates", len(done) / len(mine))
        try:
            done.append((index, score(samples[index])))
        except InputError as error:  # raised only after the others have stopped waiting for this process
            done.append((index, f"In {samples[index].name}: {error}"))
            break
    results = [result for _, result in sorted(gather_object(done))]
    if faults := [result for result in results if isinstance(result, str)]:
        raise InputError(faults[0])
    return results


def write_submission(path: Path, samples: Sequence[Sample], scores: Sequence[Scores]) -> None:
    submission = {
        sample.name: [
            {"question": question.text, "scores": steps}
            for question, steps in zip(sample.questions, by_question, strict=True)
        ]
        for sample, by_question in zip(samples, scores, strict=True)
    }
    write_atomically(path, json.dumps(submission).encode())


def first_questions(samples: list[Sample], limit: int | None) -> list[Sample]:
    if limit is None:
        return samples
    kept = []
    for sample in samples:
        if limit > 0:
            kept.append(replace(sample, questions=sample.questions[:limit]))
        limit -= len(sample.questions)
    return kept


def check_all(samples: Sequence[Sample]) -> list[str]:
    """Refuse a broken appliance before any model loads. Returns what the user should be told."""
    missing = [f"{control} of {sample.name}" for sample in samples for control in sample.check()]
    if not missing:
        return []
    return [f"Controls that candidates name but buttons.csv lacks: {len(missing)}, such as {missing[0]}."]
