"""A checkpoint against the pretrained Guide on a real panel.

    python benchmarks/aqtc_real_panel.py DATA/panels/washing_machine

The folder has panel.jpg, buttons.csv, manual.txt, and tasks.json with the buttons that each plan must name.
"""

from pathlib import Path

import typer

from locans.guide.appliance import Materials
from locans.guide.guide import Guide
from locans.guide.network.ranker import TrainedRanker
from locans.media.files import read_json


def main(folder: Path, checkpoint: str = "aqtc-generated") -> None:
    guide = Guide.load()
    appliance = guide.open(
        Materials.read(None, folder / "manual.txt", folder / "panel.jpg", folder / "buttons.csv")
    )
    tasks = [task for task in read_json(folder / "tasks.json") if task["buttons"]]
    for name, ranker in (("pretrained", None), (checkpoint, TrainedRanker.load(checkpoint))):
        right = 0
        for task in tasks:
            steps = guide.ask(appliance, task["question"], ranker=ranker).steps
            named = [button.name for step in steps if not step.optional for button in step.buttons]
            right += set(task["buttons"]) <= set(named)
            print(f"  {task['question']} {named}")
        print(f"{name}: {right} of {len(tasks)} tasks have all their buttons")


if __name__ == "__main__":
    typer.run(main)
