"""A run's saved predictions: a folder with `run.json`, and one JSON line for each question."""

import json
from pathlib import Path
from typing import Any

from locans.datasets.records import Record
from locans.errors import InputError
from locans.evaluation.metrics import Outcome
from locans.media.files import read_json, write_atomically
from locans.spans import Span

FORMAT = 1
RUN, PREDICTIONS = "run.json", "predictions*.jsonl"

Prediction = dict[str, Any]
"""`Result.to_dict()`, with the question's `id` in the data set."""


def begin(folder: Path, recipe: dict[str, Any]) -> None:
    """Start a run in `folder`, or check that the one there was made in the same way."""
    run = {"format": FORMAT, **recipe}
    if (folder / RUN).exists() and any(folder.glob(PREDICTIONS)):
        earlier = _run(folder)
        if changed := [name for name in run if earlier.get(name) != run[name]]:
            raise InputError(
                f"{folder} holds a run with another {changed[0]}: choose a new folder with --out."
            )
        return
    write_atomically(folder / RUN, f"{json.dumps(run, indent=2)}\n".encode())


def append(folder: Path, prediction: Prediction, process: int = 0) -> None:
    """Each process has a file of its own. A line that a kill cut short is closed off first."""
    with (folder / PREDICTIONS.replace("*", f"-{process}" if process else "")).open("ab+") as file:
        file.seek(max(0, file.tell() - 1))
        opening = b"" if file.read(1) in (b"", b"\n") else b"\n"
        file.write(opening + json.dumps(prediction).encode() + b"\n")


def read(folder: Path, records: list[Record]) -> dict[str, Prediction]:
    """The saved predictions for these records, by id. A question that was edited since has none."""
    folder = folder.parent if folder.is_file() else folder
    _run(folder)
    asked = {record.id: [record.question, list(record.options)] for record in records}
    found = {}
    for path in sorted(folder.glob(PREDICTIONS)):
        for line in path.read_bytes().splitlines():
            try:
                prediction = json.loads(line)
            except ValueError:
                continue  # cut short by a kill, so that question is asked again
            if asked.get(prediction["id"]) == [
                prediction["question"],
                [o["text"] for o in prediction["options"]],
            ]:
                found[prediction["id"]] = prediction
    return found


def outcome(record: Record, prediction: Prediction) -> Outcome:
    correct = prediction["answer"] == record.answer
    return Outcome(record.kind, correct, Span(*prediction["span"]), prediction["duration"], record.boundaries)


def _run(folder: Path) -> dict[str, Any]:
    if not (folder / RUN).is_file():
        raise InputError(f"{folder} is not the output of `locans evaluate`: it has no {RUN}.")
    run = read_json(folder / RUN)
    if run["format"] > FORMAT:
        raise InputError(f"{folder} was written by a newer release of locans.")
    return dict(run)
