"""A folder of videos to a folder of features, a file for each, so that a run can stop anywhere and go on."""

from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from locans.datasets.feature_files import RECIPE, SUFFIX, VideoFeatureRecipe
from locans.datasets.folders import Folder
from locans.errors import InputError
from locans.media import files
from locans.media.bulk import Sample, read_videos
from locans.media.files import write_atomically
from locans.progress import Progress, silent

if TYPE_CHECKING:
    from accelerate import Accelerator


@dataclass(frozen=True)
class Extraction:
    written: int
    kept: int  # from an earlier run
    failures: list[str]  # a sentence for each video that has no features
    notes: list[str]
    readers: dict[str, int]  # how many videos each one read

    @property
    def faults(self) -> list[str]:
        return [*self.notes, *(f"Skipped: {failure}" for failure in self.failures)]


def list_videos(folder: Folder) -> list[Path]:
    """Every video in the folder and below it. A file's name, without its ending, is the video's id."""
    found: dict[str, Path] = {}
    for path in folder.video_files():
        first = found.setdefault(path.stem, path)
        if first.resolve() != path.resolve():
            raise InputError(f"{first} and {path} would both have the id {path.stem}: rename one.")
    return list(found.values())


def check_folder(out: Path, recipe: VideoFeatureRecipe) -> None:
    """Refuse a folder in which other features would be mixed with these, or lost."""
    made = VideoFeatureRecipe.read(out)
    if made and made != recipe:
        raise InputError(f"{out} has {made.frames} frames of {made.backbone} a video: choose another folder.")
    if not made and any(out.glob(f"*{SUFFIX}")):
        raise InputError(f"{out} holds safetensors files but no {RECIPE}: choose another folder.")


def extract(
    videos: list[Path],
    out: Path,
    recipe: VideoFeatureRecipe,
    accelerator: "Accelerator",
    workers: int = 2,
    timeout: float = 300,
    progress: Progress = silent,
) -> Extraction:
    """Write the features that `out` lacks. The processes take the videos in turn.

    `timeout` is in seconds, for one reader on one video.
    """
    from accelerate.utils import gather_object

    from locans.models.backbone import load_backbone
    from locans.models.device import Runtime

    check_folder(out, recipe)
    own = videos[accelerator.process_index :: accelerator.num_processes]
    missing = [path for path in own if not _is_done(path, out)]
    readers, failures, notes = [], [], []
    if missing:
        backbone = load_backbone(recipe.backbone, Runtime.choose(str(accelerator.device)))
        write_atomically(out / RECIPE, bytes(recipe))
        with closing(read_videos(missing, recipe.frames, workers, timeout)) as samples:
            for done, (path, sample) in enumerate(samples):
                progress(f"Encoding {len(missing)} videos", done / len(missing))
                if isinstance(sample, str):
                    failures.append(sample)
                    _file(path, out).unlink(missing_ok=True)  # of what the video used to be
                    continue
                _write(path, out, backbone.embed_images(sample.frames), sample)
                readers.append(sample.reader)
                notes += [f"{path.name}: {note}" for note in sample.notes]
    readers, failures, notes = (sorted(gather_object(part)) for part in (readers, failures, notes))
    kept = len(videos) - len(readers) - len(failures)
    return Extraction(len(readers), kept, failures, notes, dict(Counter(readers)))


def _file(video: Path, out: Path) -> Path:
    return out / f"{video.stem}{SUFFIX}"


def _stamp(video: Path) -> str:
    return f"{video.stat().st_size} {video.stat().st_mtime_ns}"


def _write(video: Path, out: Path, features: np.ndarray, sample: Sample) -> None:
    source = {"duration": repr(sample.duration), "sha256": sample.digest, "stamp": _stamp(video)}
    arrays = {"features": features, "times": np.array(sample.times)}
    write_atomically(_file(video, out), safetensors.numpy.save(arrays, source))


def _is_done(video: Path, out: Path) -> bool:
    """Whether whole features exist, and of this very video. A copy has another stamp but the same digest."""
    try:
        with safe_open(_file(video, out), "np") as stored:
            source = stored.metadata()
        return source["stamp"] == _stamp(video) or source["sha256"] == files.digest(video)
    except (OSError, SafetensorError, KeyError, TypeError):
        return False
