"""`locans evaluate` on a folder in AssistQ's layout."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rich.table import Column, Table

from locans.cli import terminal
from locans.datasets.assistq import Sample, read_assistq
from locans.evaluation.assistq import metrics as metrics
from locans.models.checkpoint import Checkpoint
from locans.progress import silent


def run(
    folder: Path, split: str | None, checkpoint: str | None, out: Path, limit: int | None, as_json: bool
) -> None:
    """Score every candidate, print the metrics, and write the challenge's submission file under `out`."""
    samples = first_questions(read_assistq(folder, split), limit)
    notes = check_all(samples)
    if checkpoint:
        Checkpoint.find(checkpoint, "aqtc")
    out.mkdir(parents=True, exist_ok=True)
    submission = out / (f"submission-first-{limit}.json" if limit else "submission.json")

    from locans.evaluation.assistq.run import score_all, write_submission
    from locans.evaluation.assistq.scorers import load_scorer
    from locans.models.processes import start_accelerator
    from locans.settings import Settings

    accelerator = start_accelerator()
    with terminal.progress_bar() as bar:
        progress = bar if accelerator.is_main_process else silent
        progress("Loading the models", 0.0)
        scorer = load_scorer(checkpoint, Settings(device=str(accelerator.device)))
        scores = score_all(scorer.score, samples, accelerator, progress)
    if not accelerator.is_main_process:
        return
    write_submission(submission, samples, scores)
    if not (results := metrics.report(samples, scores)):
        notes.append("This split has no right answers, so there are no metrics.")
    if as_json:
        terminal.print_json(
            {"engine": scorer.name, "metrics": results, "submission": str(submission), "notes": notes}
        )
    else:
        print_report(results, f"AssistQ steps, scored by {scorer.name}")
    for note in [*notes, f"The submission file is {submission}"]:
        terminal.err.print(note, soft_wrap=True)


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


def print_report(results: metrics.Report, title: str) -> None:
    if results:
        (corner, *headings), *rows = metrics.table(results)
        caption = "MRR is the mean of 1 / rank, and the challenge's of candidates / rank."
        columns = (Column(heading.replace(" ", "\n"), justify="right") for heading in headings)
        table = Table(Column(corner, no_wrap=True), *columns, title=title, caption=caption, box=None)
        for row in rows:
            table.add_row(*row)
        terminal.out.print(table)
