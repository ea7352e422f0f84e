"""Running a pipeline over many questions, resumably, in one process or several."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from locans import __version__
from locans.ask.pipeline import Pipeline
from locans.ask.result import Result
from locans.ask.video import Video
from locans.datasets.records import Record
from locans.errors import InputError
from locans.evaluation import predictions
from locans.evaluation.predictions import Prediction, VideoIdentities
from locans.media.video import VideoFile
from locans.models import hub
from locans.models.checkpoint import Checkpoint
from locans.progress import Progress, silent
from locans.settings import Settings

OTHER_RELEASE = "Another release of locans began this run, and its answers are kept. A new --out asks anew."


@dataclass(frozen=True)
class PipelineChoice:
    """All that decides the predictions, apart from the questions and their videos."""

    checkpoint: str | None = None
    settings: Settings = field(default_factory=Settings)
    transcribe: bool = True

    def to_dict(self) -> dict[str, Any]:
        folder = Checkpoint.find(self.checkpoint, "locans").folder if self.checkpoint else None
        fitted = self.settings.weights and Path(self.settings.weights).expanduser()
        contents = {"checkpoint": folder, "weights": fitted}  # which can be trained again under the same name
        fingerprints = {name: hub.fingerprint(path) if path else None for name, path in contents.items()}
        public = {"answerer_url": self.settings.server, "transcribe": self.transcribe}
        return asdict(self.settings) | fingerprints | public


@dataclass(frozen=True)
class Answered:
    predictions: dict[str, Prediction]  # by question id
    skipped: dict[str, str]  # why each of the other questions has none
    notes: list[str]


def answer_all(
    records: Sequence[Record],
    choice: PipelineChoice,
    out: Path,
    source: dict[str, Any] | None = None,
    progress: Progress = silent,
) -> Answered | None:
    """Ask the questions that `out` has no prediction for. The processes take the videos in turn.

    `source` goes into `run.json`, to say where the questions are. Only the main process gets a result.
    """
    settings = choice.to_dict()
    predictions.check(out, settings)  # at once, before torch loads

    from accelerate.utils import gather_object

    from locans.models.processes import on_main_process, start_accelerator

    accelerator = start_accelerator()
    process, progress = accelerator.process_index, progress if accelerator.is_main_process else silent
    with ExitStack() as held:

        def begin() -> set[str]:
            held.enter_context(predictions.locked(out))
            predictions.begin(out, settings, source)
            return set(predictions.read(out, records))

        done, by_video = on_main_process(accelerator, begin), defaultdict(list)
        for record in records:
            if record.id not in done:
                by_video[record.video_id].append(record)
        mine, skipped = list(by_video.values())[process :: accelerator.num_processes], []
        for record, prediction in _predict(mine, choice, progress):
            if isinstance(prediction, str):
                skipped.append((record.id, prediction))
            else:
                predictions.append(out, prediction, process)
        reasons = dict(gather_object(skipped))
        if not accelerator.is_main_process:
            return None
        found = predictions.read(out, records)
    changed = "The video changed while it was being read."
    left_out = {record.id: reasons.get(record.id, changed) for record in records if record.id not in found}
    mixed = done and predictions.describe(out).get("locans") != __version__
    return Answered(found, left_out, [OTHER_RELEASE] if mixed else [])


def _predict(
    videos: list[list[Record]], choice: PipelineChoice, progress: Progress
) -> Iterator[tuple[Record, Prediction | str]]:
    """Each record with its prediction, or with the reason why it has none."""

    @cache
    def load() -> Pipeline:
        progress("Loading the models", 0.0)
        return Pipeline.load(choice.checkpoint, choice.settings, lazy=True)

    total, done, identities = sum(map(len, videos)), 0, VideoIdentities()
    for records in videos:
        opened = _open(records[0], load, choice.transcribe, identities)
        for record in records:
            progress(f"Answering {total:,} question{'s' * (total != 1)}", done / total)
            done += 1
            if isinstance(opened, str):
                yield record, opened
                continue
            video, identity = opened
            try:
                result = _ask(load(), video, record)
            except InputError as error:
                yield record, str(error)
            else:
                own = {"question": record.question, "presence": result.location.presence, "video": identity}
                yield record, {"id": record.id, **result.to_dict(), **own}


def _open(
    record: Record, load: Callable[[], Pipeline], transcribe: bool, identities: VideoIdentities
) -> tuple[Video, dict[str, Any]] | str:
    """The record's video with its identity, or what is wrong with it."""
    if record.video is None:
        return f"The folder has no video {record.video_id}."
    try:
        identity, file = identities.of(record.video), VideoFile.open(record.video)
    except (InputError, OSError) as error:
        return str(error)
    pipeline = load()  # a wrong setting is no fault of this video, so it ends the run
    try:
        return pipeline.open(file, transcribe=transcribe), identity
    except InputError as error:
        return str(error)


def _ask(pipeline: Pipeline, video: Video, record: Record) -> Result:
    """The labels stay here."""
    if record.locate_only:
        return pipeline.locate(video, record.question)
    return pipeline.ask(video, record.question, record.options)
