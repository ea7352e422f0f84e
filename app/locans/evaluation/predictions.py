"""A run's saved predictions: a folder with `run.json`, and one JSON line for each question."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from locans import __version__
from locans.ask.result import Result
from locans.datasets.records import Record
from locans.errors import InputError
from locans.evaluation.metrics import Outcome, word_f1
from locans.media.files import digest, read_json, write_atomically
from locans.media.speech.subtitles import SUFFIXES, neighbours
from locans.media.video import VideoFile
from locans.settings import Settings
from locans.spans import Span

FORMAT = 1
RUN, PREDICTIONS, LOCK = "run.json", "predictions*.jsonl", ".lock"
SAME_LENGTH = 0.5  # seconds; predictions that have no digest of their video are checked by its length

Prediction = dict[str, Any]
"""`Result.to_dict()`, with the question's `id` in the data set and the identity of its `video`."""


def describe(folder: Path) -> dict[str, Any]:
    """The contents of `run.json`, which must be one that locans wrote."""
    run = None
    with suppress(InputError):
        run = read_json(run_folder(folder) / RUN)
    if not (isinstance(run, dict) and type(run.get("format")) is int and run.keys() & {"locans", "locator"}):
        raise InputError(f"{folder} is not a run's folder: it has no {RUN} that `locans evaluate` wrote.")
    if run["format"] > FORMAT:
        raise InputError(f"{folder} was written by a newer release of locans.")
    return run


def run_folder(path: Path) -> Path:
    """A run is named by its folder, or by any file in it."""
    path = path.expanduser()
    return path.parent if path.is_file() else path


def check(folder: Path, settings: dict[str, Any]) -> None:
    """Refuse a folder in which a run with these settings would replace, or be mixed with, something else."""
    if folder.is_file():
        raise InputError(f"{folder} is a file: give --out a folder for the predictions.")
    begun = any(folder.glob(PREDICTIONS))
    if not begun and not (folder / RUN).exists():
        return
    earlier = asdict(Settings()) | describe(folder)  # a setting that did not exist yet had its default
    if "locans" not in earlier:
        del earlier["transcriber"]  # release 0.1 never used it here
    if begun and (changed := [name for name, value in settings.items() if earlier.get(name, value) != value]):
        raise InputError(f"{folder} holds a run with another {changed[0]}: choose a new name with --out.")


def begin(folder: Path, settings: dict[str, Any], source: dict[str, Any] | None = None) -> None:
    """Start a run, or go on with the one in `folder`. `source` says where its questions are."""
    check(folder, settings)
    begun = any(folder.glob(PREDICTIONS))
    run = describe(folder) if begun else {"format": FORMAT, "locans": __version__, **settings}
    write_atomically(folder / RUN, f"{json.dumps(run | (source or {}), indent=2)}\n".encode())


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep any other run out of the folder. The system frees the lock if this process is killed."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / LOCK).acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another run is writing to {folder}: wait for it, or use another --out.") from None
    with held:
        yield


def append(folder: Path, prediction: Prediction, process: int = 0) -> None:
    """Each process has a file of its own. A line that a kill cut short is closed off first."""
    with (folder / PREDICTIONS.replace("*", f"-{process}" if process else "")).open("ab+") as file:
        file.seek(max(0, file.tell() - 1))
        opening = b"" if file.read(1) in (b"", b"\n") else b"\n"
        file.write(opening + json.dumps(prediction).encode() + b"\n")


def read(folder: Path, records: Sequence[Record]) -> dict[str, Prediction]:
    """The saved predictions for these records, by id. One whose question or video has changed is left out."""
    describe(folder)
    by_id, found = {record.id: record for record in records}, dict[str, Prediction]()
    videos = VideoIdentities()
    for path in sorted(run_folder(folder).glob(PREDICTIONS)):
        for line in path.read_bytes().splitlines():
            with suppress(ValueError, KeyError, TypeError):  # cut short by a kill, or not among the records
                saved = json.loads(line)
                record, options = by_id[saved["id"]], tuple(option["text"] for option in saved["options"])
                same_question = (saved["question"], options) == (record.question, record.options)
                if same_question and videos.still_fits(saved, record.video):
                    found[record.id] = max(saved, found.get(record.id, saved), key=lambda p: "video" in p)
    return found


def outcome(record: Record, prediction: Prediction) -> Outcome:
    """An answer is marked as the page marks it, against each right answer that the record has."""
    rights, correct, overlap = [*filter(None, (record.answer, *record.other_answers))], None, None
    if record.answer in record.options:
        correct = prediction["answer"] == record.answer
    elif rights:
        result = Result.from_dict(prediction)
        marks = [result.against((), right).correct for right in rights]
        correct = any(marks) or marks[0]
        overlap = None if record.options else word_f1(result.answer, rights)
    span, duration = Span(*prediction["span"]), prediction["duration"]
    return Outcome(record.kind, correct, span, duration, record.boundaries, record.video_id, overlap)


class VideoIdentities:
    """What tells a video, with its subtitle files, from any other. Each file is read at most once."""

    def __init__(self) -> None:
        self.digest = cache(digest)
        self.duration = cache(lambda path: VideoFile.open(path).duration)
        self.subtitles = cache(
            lambda folder: sorted(p for p in neighbours(folder) if p.suffix.lower() in SUFFIXES)
        )

    def of(self, path: Path) -> dict[str, Any]:
        """The stamp saves reading the video again. A copy has another stamp, but the same digest."""
        return {"stamp": _stamp(path), "sha256": self.digest(path), "subtitles": self._subtitle_digests(path)}

    def still_fits(self, prediction: Prediction, path: Path | None) -> bool:
        """Whether a prediction is of the video that is there now."""
        if path is None:  # predictions can be scored on a machine that lacks the videos
            return True
        try:
            if saved := prediction.get("video"):
                same = saved["stamp"] == _stamp(path) or saved["sha256"] == self.digest(path)
                return bool(same and saved["subtitles"] == self._subtitle_digests(path))
            return bool(abs(prediction["duration"] - self.duration(path)) <= SAME_LENGTH)
        except (OSError, InputError):
            return False

    def _subtitle_digests(self, video: Path) -> list[str]:
        start = f"{video.stem.lower()}."
        return [
            self.digest(path) for path in self.subtitles(video.parent) if path.name.lower().startswith(start)
        ]


def _stamp(path: Path) -> str:
    """No program can set a file's change time, so a replacement of the same size and date shows too."""
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
