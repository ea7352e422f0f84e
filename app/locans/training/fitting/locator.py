"""Fitting the locator: weights for a span's features, and for a frame's, from spans that people marked."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np

from locans.ask import wording as words
from locans.ask.evidence.timeline import Timeline
from locans.ask.evidence.watching import Watcher
from locans.ask.locating.belief import overlaps
from locans.ask.locating.features import candidates
from locans.ask.locating.locate import locate, named_span
from locans.ask.locating.matches import frame_features
from locans.ask.query import Query
from locans.ask.video import Video
from locans.datasets import everyday
from locans.datasets.reading import read_dataset
from locans.errors import InputError
from locans.media.cache import Cache
from locans.media.video import VideoFile
from locans.models.fitted import Fitted, Linear, save
from locans.models.loader import Models
from locans.progress import Progress
from locans.settings import Settings
from locans.spans import Span, iop, iou
from locans.training.fitting.linear import Choice, fit_choice, fit_logistic, folds

SHARPNESS = 16  # the power of a span's IoU by which it is wanted
L2, FRAME_L2 = 0.006, 7.0
NEAR, FAR = 100, 300  # spans that stand for all of an example's: the best, and a sample of the others


@dataclass(frozen=True)
class Marked:
    """A question or description, and where people found it."""

    source: str
    video: Path
    query: Query
    spans: tuple[Span, ...]
    complete: bool  # its spans are all the places that match


@dataclass(frozen=True, eq=False)
class Example:
    marked: Marked
    wording: words.Wording
    timeline: Timeline


def fit_locator(
    folders: Sequence[Path], videos: Path | None, settings: Settings, out: Path, progress: Progress
) -> dict[str, dict[str, float]]:
    """Save weights that are fitted on all the folders, and give cross-validated figures for each."""
    marked = [one for folder in folders for one in read_marked(folder, videos)]
    examples = list(watch(marked, Models(settings), Cache(), progress))
    progress("Fitting", 0.0)
    fit = fitter(examples, Fitted.load("locator", [settings.locator]))
    figures = report(examples, fit)
    save("locator", [settings.locator], fit(np.ones(len(examples), bool)).parts, out)
    return figures


def read_marked(folder: Path, videos: Path | None) -> list[Marked]:
    """From everyday questions, or from any data set that `locans evaluate` reads."""
    if (folder / everyday.NAME).is_file():
        marked = [
            Marked(folder.name, case.video, Query.of(case.question), case.spans, case.kind != "what")
            for case in everyday.read_everyday(folder, videos)
            if case.spans and case.kind in ("find", "every", "what")
        ]
    else:
        marked = [
            Marked(
                folder.name, record.video, Query.of(record.question, record.options), record.boundaries, False
            )
            for record in read_dataset(folder)
            if record.boundaries and record.video
        ]
    if not marked:
        raise InputError(f"{folder} has no video with a marked span.")
    return marked


def watch(marked: Sequence[Marked], models: Models, cache: Cache, progress: Progress) -> Iterator[Example]:
    """Those that ask about the picture, each with its timeline."""
    watcher = Watcher(models.locator)
    by_video = [list(group) for _, group in groupby(marked, key=lambda one: one.video)]
    for done, group in enumerate(by_video):
        progress("Watching the videos", done / len(by_video))
        video = Video(VideoFile.open(group[0].video), cache)
        for one in group:
            if not ((wording := words.read(one.query.question, models)).heard and one.complete):
                yield Example(one, wording, watcher.timeline(video, one.query, wording))


def fitter(examples: Sequence[Example], fallback: Fitted) -> Callable[[np.ndarray], Fitted]:
    """What fits the weights on those examples that a mask chooses.

    Frames are fitted only on examples that mark every place. Without any, they keep `fallback`'s weights.
    """
    choices = [_choice(example, seed) for seed, example in enumerate(examples)]
    frames = [_frames(example) if example.marked.complete else [] for example in examples]

    def fit(mask: np.ndarray) -> Fitted:
        chosen: list[int] = np.flatnonzero(mask).tolist()
        sizes = Counter(examples[n].marked.source for n in chosen)  # so that no one source dominates
        spans = [replace(choices[n], weight=sizes[examples[n].marked.source] ** -0.5) for n in chosen]
        rows = [row for n in chosen for row in frames[n]]
        match = _fit_frames(rows) if rows else fallback["match"]
        return Fitted({"span": fit_choice(spans, L2), "match": match}, "")

    return fit


def cross_validate(
    examples: Sequence[Example], fit: Callable[[np.ndarray], Fitted], groups: np.ndarray
) -> list[Span]:
    """Each example's span, from weights that were fitted without its group."""
    weights = {group: fit(groups != group) for group in set(groups.tolist())}
    return [
        named_span(example.wording, example.timeline.whole.length)
        or locate(example.timeline, example.wording, weights[group]).span
        for example, group in zip(examples, groups.tolist(), strict=True)
    ]


def report(examples: Sequence[Example], fit: Callable[[np.ndarray], Fitted]) -> dict[str, dict[str, float]]:
    """By source, in percent. The first three are cross-validated by video."""
    sources = np.array([example.marked.source for example in examples])
    truths = [example.marked.spans for example in examples]
    by_video = folds([example.marked.video.stem for example in examples])
    if len(set(by_video)) < 2:
        raise InputError("Fitting needs marked spans in at least two videos.")
    spans = cross_validate(examples, fit, by_video)
    columns = {
        "mIoU": list(map(iou, spans, truths)),
        "mIoP": list(map(iop, spans, truths)),
        "middle inside": [any(t.holds(s.middle) for t in ts) for s, ts in zip(spans, truths, strict=True)],
        "mIoU, whole video": list(map(iou, [example.timeline.whole for example in examples], truths)),
    }
    if len(set(sources)) > 1:
        columns["mIoU, source left out"] = list(map(iou, cross_validate(examples, fit, sources), truths))
    return {
        source: {"n": (own := sources == source).sum()}
        | {name: 100 * np.array(values)[own].mean() for name, values in columns.items()}
        for source in dict.fromkeys(sources.tolist())
    }


def _choice(example: Example, seed: int) -> Choice:
    every = candidates(example.timeline, example.wording)
    wanted = overlaps(every.spans, np.array(example.marked.spans)).max(1) ** SHARPNESS + 1e-30
    near, far = np.split(np.argsort(-wanted, kind="stable"), [NEAR])
    sample = np.random.default_rng(seed).permutation(far)[:FAR]
    kept = np.concatenate([near, sample])
    stands_for = np.repeat([1, len(far) / max(len(sample), 1)], [len(near), len(sample)])
    wanted = wanted[kept] * stands_for
    features = {name: values[kept] for name, values in every.features.items()}
    return Choice(features, wanted / wanted.sum(), every.offset[kept] + np.log(stands_for))


def _frames(example: Example) -> list[tuple[dict[str, float], bool, float]]:
    """Each frame's features, whether it matches, and its weight. A long video weighs little more."""
    features, times = frame_features(example.timeline, example.wording), example.timeline.times
    return [
        (
            {name: values[n] for name, values in features.items()},
            any(span.holds(time) for span in example.marked.spans),
            len(times) ** -0.5,
        )
        for n, time in enumerate(times)
    ]


def _fit_frames(rows: Sequence[tuple[dict[str, float], bool, float]]) -> Linear:
    features, labels, weights = zip(*rows, strict=True)
    return fit_logistic(features, labels, FRAME_L2, weights)
