"""R@1 on a generated test set, apart for Power and Start, which every appliance has, and for the rest.

python benchmarks/aqtc_by_function.py runs/appliances runs/appliances-aqtc-generated/submission.json
"""

from collections import defaultdict
from pathlib import Path
from statistics import fmean

import typer

from locans.datasets.appliances.catalogue import Role
from locans.datasets.appliances.folders import invent
from locans.datasets.assistq import GENERATED, ChoiceStep
from locans.evaluation.assistq.metrics import step_metrics
from locans.media.files import read_json


def main(folder: Path, submission: Path) -> None:
    made, scored, groups = read_json(folder / GENERATED), read_json(submission), defaultdict(list)
    for _, name, _, lesson in invent(0, made["test"], made["seed"]):
        for steps, entry in zip(lesson.questions.values(), scored.get(name, []), strict=False):
            for step, scores in zip(steps, entry["scores"], strict=True):
                if ChoiceStep(step.candidates, "", step.correct).button_only:
                    common = step.control.function.role in (Role.POWER, Role.START)
                    row = step_metrics(scores, step.correct)["R@1"], 1 / len(scores)
                    groups["Power or Start" if common else "Another function"].append(row)
    print("Steps whose candidates differ only in their button:")
    for name, rows in sorted(groups.items()):
        recall, chance = map(fmean, zip(*rows, strict=True))
        print(f"  {name}: R@1 {recall:.1%}, chance {chance:.1%}, on {len(rows)} steps")


if __name__ == "__main__":
    typer.run(main)
