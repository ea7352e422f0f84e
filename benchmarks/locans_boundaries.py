"""The LocAns network trained on human boundaries, cross-validated by video.

    locans features VIDEOS --frames 32 --out runs/features
    python benchmarks/locans_boundaries.py CAPTIONS runs/features [--also OTHER_DATA_SET ...]

Each fold is tested by a network that chose its best epoch on the next fold, and trained on the rest. Other
data sets are never trained on, and get the mean over the folds' networks. Prints a Markdown table of mIoU.
"""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import torch
import typer

from locans.ask.network.inputs import WHOLE
from locans.datasets.feature_files import FeatureFiles
from locans.datasets.msrvtt import hashed
from locans.datasets.reading import read_dataset
from locans.evaluation.intervals import estimate, paired_difference
from locans.models.processes import start_accelerator
from locans.spans import iou
from locans.training.locans.corpus import Corpus
from locans.training.locans.data import LoadedCorpus
from locans.training.locans.presets import PRESETS
from locans.training.locans.task import LocAnsTask
from locans.training.loop import Schedule, train

ROWS = {
    "Eq. 6, 15 proposals": {"scorer": "eq6"},
    "Similarity scorer, 15 proposals": {},
    "Similarity scorer, 21 proposals": {"scales": (1, 2, 3, 5, 10)},
}


def main(
    captions: Path,
    features: Path,
    also: list[Path] | None = None,
    out: Path = Path("runs/boundaries"),
    folds: int = 5,
    batch_size: int = 8,  # a small sample needs small batches to get enough steps
) -> None:
    preset, accelerator = PRESETS["activitynet-captions"], start_accelerator()
    sets = {
        folder.name: [r for r in read_dataset(folder) if r.boundaries] for folder in [captions, *(also or ())]
    }
    own, everything = sets[captions.name], [record for records in sets.values() for record in records]
    data = LoadedCorpus.load(
        Corpus(everything, [], [], [], [], []), FeatureFiles(features), preset.setup, accelerator
    )
    videos = sorted({record.video_id for record in own}, key=hashed)
    fold_of = {video: number % folds for number, video in enumerate(videos)}

    overlaps = defaultdict(lambda: defaultdict(list))  # by row, then by record
    for number, (row, changes) in enumerate(ROWS.items()):
        setup = preset.setup.changed(**changes, batch_size=batch_size)
        for fold in range(folds):
            parts = [
                [r for r in own if min((fold_of[r.video_id] - fold) % folds, 2) == part] for part in range(3)
            ]
            test, validation, training = parts
            corpus = Corpus(training, validation, [], [], [], [])
            task = LocAnsTask(replace(data, corpus=corpus), preset, setup, accelerator)
            run = train(task, Schedule(setup.epochs, setup.batch_size), out / f"{number}-{fold}")
            torch.manual_seed(fold)
            unseen = test + everything[len(own) :]
            inputs, _, boundaries = data.examples(unseen, setup).batch(range(len(unseen)), accelerator.device)
            for when, network in {"before": task.build()[0].eval(), "after": run.network}.items():
                with torch.no_grad():
                    winners = network.locator(network.encode(inputs), network.masks).argmax(-1).tolist()
                for record, winner, truth in zip(unseen, winners, boundaries, strict=True):
                    overlaps[f"{row}, {when} training"][record].append(iou(network.spans[winner], truth))
                    overlaps["Whole video"][record] = [iou(WHOLE, truth)]
                    best = max(iou(span, truth) for span in network.spans)
                    overlaps[f"Best of {len(network.spans)} proposals"][record] = [best]

    print(f"| mIoU | {' | '.join(sets)} |\n{'|---' * (len(sets) + 1)}|")
    columns = [(records, [record.video_id for record in records]) for records in sets.values()]
    means = {
        row: [[fmean(values[r]) for r in records] for records, _ in columns]
        for row, values in overlaps.items()
    }
    for row in sorted(means, key=lambda row: "training" in row):
        cells = (str(estimate(values, names)) for values, (_, names) in zip(means[row], columns, strict=True))
        print(f"| {row} | {' | '.join(cells)} |")
    for row in ROWS:
        pairs = zip(means[f"{row}, before training"], means[f"{row}, after training"], columns, strict=True)
        gains = (str(paired_difference(before, after, names)) for before, after, (_, names) in pairs)
        print(f"| {row}: gain from training | {' | '.join(gains)} |")


if __name__ == "__main__":
    typer.run(main)
