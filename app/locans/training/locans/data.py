"""A corpus with its video and text features loaded."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from accelerate import Accelerator

from locans.ask.network.inputs import to_clips
from locans.datasets.feature_files import FeatureFiles, Features, VideoFeatureRecipe
from locans.datasets.records import Record
from locans.errors import InputError
from locans.media.video import VideoFile
from locans.models import hub
from locans.models.tokens.encoders import TextEncoder, plain, text_kind
from locans.progress import Progress, silent
from locans.training.locans.corpus import Corpus
from locans.training.locans.examples import Examples, texts_of
from locans.training.locans.presets import LocansConfig
from locans.training.locans.text_store import prepare_texts

MOST_MISSING = 0.5  # of a split's videos; past it, the features must be those of something else


@dataclass(frozen=True)
class LoadedCorpus:
    corpus: Corpus  # without the questions whose videos have no features
    videos: dict[str, Features]
    text: TextEncoder
    recipe: VideoFeatureRecipe | None  # None for features that were made elsewhere

    @classmethod
    def load(
        cls,
        corpus: Corpus,
        files: FeatureFiles,
        setup: LocansConfig,
        accelerator: Accelerator,
        progress: Progress = silent,
    ) -> "LoadedCorpus":
        _check_one_space(setup, files.recipe)
        videos = _read_videos(corpus.records, files, setup, progress)
        corpus = _with_features(corpus, videos, files.path)
        texts = (text for record in corpus.records for text in texts_of(record, setup.design))
        answers = map(plain, corpus.vocabulary if setup.design.answers == "embedded" else ())
        text = prepare_texts(setup.text, chain(texts, answers), accelerator, progress)
        return cls(corpus, videos, text, files.recipe)

    def examples(self, records: Sequence[Record], setup: LocansConfig) -> Examples:
        return Examples(records, self.videos, self.text, self.corpus.vocabulary, setup.design, setup.join)

    @property
    def video_width(self) -> int:
        return next(iter(self.videos.values())).rows.shape[1]


def _check_one_space(setup: LocansConfig, recipe: VideoFeatureRecipe | None) -> None:
    if setup.design.needs_siglip and not (
        recipe
        and text_kind(setup.text) == "siglip"
        and hub.fetch(recipe.backbone).samefile(hub.fetch(setup.text))
    ):
        raise InputError(
            "The similarity scorer and embedded answers need one SigLIP2 model for both `locans features` "
            "and --text: with other features, use --scorer eq6, and not --answers embedded."
        )


def _read_videos(
    records: Sequence[Record], files: FeatureFiles, setup: LocansConfig, progress: Progress
) -> dict[str, Features]:
    """By video id. Features may be filed under that, or under the name of the video's file."""
    names = {r.video_id: r.video.stem for r in records if r.video and r.video.stem in files}
    names |= {r.video_id: r.video_id for r in records if r.video_id in files}
    stated = {record.video_id: record.duration for record in records}
    taught = {r.video_id: r for r in records if r.boundaries and setup.labels == "boundaries"}
    videos = {}
    for done, (video_id, name) in enumerate(names.items()):
        progress("Reading video features", done / len(names))
        rows, duration = files[name]
        if not (duration := duration or stated.get(video_id)) and video_id in taught:
            duration = _video_duration(taught[video_id])
        videos[video_id] = Features(rows if setup.join > 1 else to_clips(rows, setup.design.clips), duration)
    widths = {features.rows.shape[1]: name for name, features in videos.items()}
    if len(widths) > 1:
        raise InputError(f"The features of {' and '.join(list(widths.values())[:2])} differ in width.")
    return videos


def _video_duration(record: Record) -> float:
    """Features that were made elsewhere do not say how long their video is."""
    if record.video is None:
        raise InputError(
            f"To place its boundaries, the length of {record.video_id} is needed: add the video."
        )
    return VideoFile.open(record.video).duration


def _with_features(corpus: Corpus, videos: dict[str, Features], path: Path) -> Corpus:
    kept, notes = [], []
    for split in ("training", "validation", "test"):
        records = getattr(corpus, split)
        wanted = {record.video_id for record in records}
        lacking = wanted - videos.keys()
        kept.append([record for record in records if record.video_id in videos])
        if lacking:
            count = f"{len(lacking)} of the {len(wanted)} {split} videos, such as {min(lacking)}"
            if len(lacking) > MOST_MISSING * len(wanted) and split != "test":
                raise InputError(f"{path} has no features for {count}.")
            notes.append(f"There are no features for {count}, so their questions are left out.")
    captions = [record for record in corpus.captions if record.video_id in videos]
    return Corpus(kept[0], kept[1], kept[2], captions, corpus.vocabulary, corpus.notes + notes)
