"""The LocAns paper's Tables IV and V and Figure 4, and the scorers beyond it, on joined MSR-VTT clips.

    locans features MSRVTT/videos --frames 4 --out runs/msrvtt-features
    python benchmarks/locans_comparisons.py MSRVTT runs/msrvtt-features

Prints a Markdown table of means and standard deviations over the seeds. Finished runs are not repeated.
"""

import math
import statistics
from pathlib import Path

import typer

from locans.cli.terminal import err
from locans.datasets.feature_files import FeatureFiles
from locans.datasets.folders import Folder
from locans.models.processes import start_accelerator
from locans.training.locans.corpus import Corpus
from locans.training.locans.data import LoadedCorpus
from locans.training.locans.presets import PRESETS
from locans.training.locans.task import LocAnsTask, train_and_measure

PAPER = {"scorer": "eq6", "answers": "vocabulary", "label_prior": 0.0, "locator_owns_cross": True}
ONE_PHASE = PAPER | {"epochs": 6}  # as many epochs of the answer loss as 12 alternating ones have
ROWS = {
    "full": PAPER,
    "no-ql": ONE_PHASE | {"variant": "no-ql"},
    "no-ql-loss": ONE_PHASE | {"variant": "no-ql-loss"},
    "soft-attention": ONE_PHASE | {"variant": "soft-attention"},
    **{
        f"bundled-{weight}": ONE_PHASE | {"strategy": "bundled", "weight": weight}
        for weight in (0.01, 0.1, 1.0)
    },
    "similarity": PAPER | {"scorer": "similarity"},
    "shipped": {},
}
COLUMNS = {
    "Accuracy": ("Test", "accuracy"),
    "Located by question": ("Test", "located"),
    "Located by caption": ("Test, by caption", "located"),
    "Pseudo label located": ("Test", "labelled"),
}


def main(
    msrvtt: Path, features: Path, out: Path = Path("runs/comparisons"), seeds: int = 3, only: str = ""
) -> None:
    preset, accelerator = PRESETS["msrvtt"], start_accelerator()
    corpus = Corpus.read(Folder(msrvtt), preset, preset.setup)
    data = LoadedCorpus.load(corpus, FeatureFiles(features), preset.setup, accelerator)
    print(f"| Run | Best epoch | {' | '.join(f'{name}, before | after' for name in COLUMNS)} |")
    print("|---" * (2 + 2 * len(COLUMNS)) + "|")
    for name in only.split(",") if only else ROWS:
        figures = []
        for seed in range(seeds):
            err.print(f"{name}, seed {seed}")
            task = LocAnsTask(data, preset, preset.setup.changed(**ROWS[name], seed=seed), accelerator)
            run, scores = train_and_measure(task, out / f"{name}-{seed}")
            percents = [
                100 * when.get(measure, math.nan)
                for split, measure in COLUMNS.values()
                for when in scores[split]
            ]
            figures.append([run.best.epoch, *percents])
        print(f"| {name} | {' | '.join(map(summary, zip(*figures, strict=True)))} |", flush=True)


def summary(values: tuple[float, ...]) -> str:
    if math.isnan(values[0]):
        return "–"
    spread = f" ± {statistics.stdev(values):.1f}" if len(values) > 1 else ""
    return f"{statistics.mean(values):.1f}{spread}"


if __name__ == "__main__":
    typer.run(main)
