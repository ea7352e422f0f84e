"""Scoring a whole AssistQ split, in one process or several, and the challenge's submission file."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

from accelerate import Accelerator
from accelerate.utils import gather_object

from locans.datasets.assistq import Sample
from locans.errors import InputError
from locans.evaluation.assistq.metrics import Scores
from locans.media.files import write_atomically
from locans.progress import Progress, silent


def score_all(
    score: Callable[[Sample], Scores],
    samples: Sequence[Sample],
    accelerator: Accelerator,
    progress: Progress = silent,
) -> list[Scores]:
    """The processes take the appliances in turn, and each gets all the scores."""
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
