"""Running a pipeline over a data set, resumably, in one process or several."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from locans.ask.pipeline import Pipeline
from locans.datasets.records import Record
from locans.errors import InputError
from locans.evaluation import metrics, predictions
from locans.models.processes import start_accelerator
from locans.progress import Progress, silent


@dataclass(frozen=True)
class Report:
    accuracy: dict[str, metrics.Estimate]
    grounding: dict[str, dict[str, metrics.Estimate]]
    skipped: dict[str, str]  # why, by question id; these are in no figure

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def evaluate(
    load: Callable[[], Pipeline], records: Sequence[Record], out: Path, progress: Progress = silent
) -> Report | None:
    """Answer the questions that `out` has no prediction for. Only the main process gets the report."""
    accelerator = start_accelerator()
    done = predictions.read(out, list(records))
    accelerator.wait_for_everyone()  # so that all share out the same list
    waiting = sorted((r for r in records if r.id not in done), key=lambda record: record.video_id)
    videos = [list(group) for _, group in groupby(waiting, key=lambda record: record.video_id)]
    mine = videos[accelerator.process_index :: accelerator.num_processes]
    skipped = _answer(load, mine, out, accelerator.process_index, progress)
    skipped = accelerator.gather_for_metrics(skipped, use_gather_object=True)
    if not accelerator.is_main_process:
        return None

    done = predictions.read(out, list(records))
    outcomes = [predictions.outcome(record, done[record.id]) for record in records if record.id in done]
    if not outcomes:
        raise InputError(f"No question could be answered: {skipped[0][1]}")
    return Report(metrics.accuracy(outcomes), metrics.grounding(outcomes), dict(skipped))


def _answer(
    load: Callable[[], Pipeline], videos: list[list[Record]], out: Path, process: int, progress: Progress
) -> list[tuple[str, str]]:
    """Save a prediction for each record, and give back (id, reason) for those that could have none."""
    records = [record for group in videos for record in group]
    skipped = [(r.id, f"The folder has no video {r.video_id}.") for r in records if r.video is None]
    present = [(record, record.video) for record in records if record.video]
    if not present:
        return skipped
    progress("Loading the models", 0.0)
    pipeline, video = load(), None
    for count, (record, path) in enumerate(present):
        progress("Answering the questions", count / len(present))
        try:
            if video is None or video.file.path != path.absolute():
                video = pipeline.open(path)
            result = pipeline.ask(video, record.question, record.options)  # the labels stay here
        except InputError as error:
            skipped.append((record.id, str(error)))
        else:
            predictions.append(
                out, {"id": record.id, **result.to_dict(), "question": record.question}, process
            )
    return skipped
