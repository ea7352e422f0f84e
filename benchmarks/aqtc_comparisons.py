"""The AQTC paper's comparisons, and those of our own choices, on a folder in AssistQ's layout.

    python -m locans.datasets.appliances runs/appliances
    python benchmarks/aqtc_comparisons.py runs/appliances runs/aqtc-comparisons

Each variant changes one thing in a preset. Run it again to go on after a stop.
"""

import json
from pathlib import Path
from statistics import fmean, stdev

import typer

from locans.cli import terminal
from locans.datasets import assistq
from locans.evaluation.assistq import metrics as metrics
from locans.guide.network.features import AqtcFeatureRecipe, Extractor
from locans.media.files import read_json, write_atomically
from locans.models.processes import start_accelerator
from locans.training.aqtc.presets import PRESETS
from locans.training.aqtc.task import AqtcSplits, GroundingTask, train_and_test

VARIANTS = {
    "gru": {},
    "mlp": {"step_network": "mlp"},
    "2-fps": {"fps": 2},
    "literal": {"literal": True},
    "no-close-ups": {"close_up_size": 0},
}
COLUMNS = ((metrics.ALL, "R@1"), (metrics.BUTTON_ONLY, "R@1"), (metrics.ALL, "R@3"))


def main(
    folder: Path, out: Path, preset: str = "small", seeds: int = 2, variant: list[str] | None = None
) -> None:
    splits = *assistq.hold_out(assistq.read_assistq(folder, "train")), assistq.read_assistq(folder, "test")
    accelerator, loaded = start_accelerator(), dict[AqtcFeatureRecipe, AqtcSplits]()

    def results(name: str, seed: int) -> metrics.Report:
        run, setup = out / f"{name}-{seed}", PRESETS[preset].changed(**VARIANTS[name], seed=seed)
        if (run / "test.json").exists():
            return read_json(run / "test.json")
        with terminal.progress_bar() as progress:
            if setup.recipe not in loaded:
                generated = assistq.is_generated(folder)
                loaded[setup.recipe] = AqtcSplits.load(
                    Extractor(setup.recipe), splits, generated, accelerator, progress
                )
            changes = [
                f"--{key.replace('_', '-')} {value}".removesuffix(" True")
                for key, value in VARIANTS[name].items()
            ]
            command = " ".join(
                [f"locans train aqtc {folder} --out {run} --preset {preset} --seed {seed}", *changes]
            )
            task = GroundingTask(loaded[setup.recipe], setup, accelerator.device, command)
            _, report = train_and_test(task, run, accelerator, progress=progress)
        write_atomically(run / "test.json", json.dumps(report).encode())
        return report

    names = variant or list(VARIANTS)
    reports = {(name, seed): results(name, seed) for seed in range(seeds) for name in names}
    print("| Variant | R@1 | R@1, only the button differs | R@3 |\n|---|---:|---:|---:|")
    for name in names:
        cells = [
            [100 * reports[name, seed][group][metric] for seed in range(seeds)] for group, metric in COLUMNS
        ]
        spread = [f"{fmean(cell):.1f}" + (f" ± {stdev(cell):.1f}" if seeds > 1 else "") for cell in cells]
        print(f"| {name} | {' | '.join(spread)} |")
    chance = [f"{100 * reports[names[0], 0][group]['chance R@1']:.1f}" for group, _ in COLUMNS[:2]]
    print(f"| chance | {' | '.join(chance)} | |")


if __name__ == "__main__":
    typer.run(main)
