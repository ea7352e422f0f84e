"""How often the Guide names the right buttons, on real manuals and on a photo of a real panel.

python benchmarks/guide_accuracy.py DATA [--misses]

DATA has `manuals/*/` (manual.txt, buttons.csv, tasks.json, questions.json) and `panels/*/` (manual.txt,
panel.jpg, other-view.jpg, buttons.csv, tasks.json). The references only score what the Guide gives.
"""

from pathlib import Path
from statistics import mean

import typer

from locans.guide.appliance import Materials
from locans.guide.guide import Guide
from locans.guide.panel import views
from locans.guide.result import Plan
from locans.media.buttons import Button, read_buttons
from locans.media.files import read_json
from locans.media.photo import Photo

HELD_OUT = ("bottle_washer_3", "dehumidifier_3")  # never read while the rules were written
USUAL = {"power on off", "program", "start pause"}  # a task on the panel may add these


def named(plan: Plan) -> set[str]:
    return {button.name for step in plan.steps for button in step.buttons}


def score_manuals(guide: Guide, folders: list[Path], title: str, misses: bool) -> None:
    exact, f1, short = [], [], []
    for folder in folders:
        appliance = guide.open(Materials.read(script=folder / "manual.txt", buttons=folder / "buttons.csv"))
        for task in read_json(folder / "tasks.json"):
            got, wanted = named(guide.ask(appliance, task["question"])), set(task["buttons"])
            exact.append(got == wanted)
            f1.append(2 * len(got & wanted) / (len(got) + len(wanted)))
            if misses and got != wanted:
                print(f"  {folder.name}: +{sorted(got - wanted)} -{sorted(wanted - got)} {task['question']}")
        for task in read_json(folder / "questions.json"):
            plan, must = guide.ask(appliance, task["question"]), set(task["must"])
            short.append(must <= named(plan) <= must | set(task["may"]) and plan.found == bool(must))
            if misses and not short[-1]:
                print(f"  {folder.name}: {sorted(named(plan))} for {task['question']}")
    print(
        f"{title}: {len(folders)} manuals, short questions {sum(short)}/{len(short)}, "
        f"long tasks exact {sum(exact)}/{len(exact)} ({mean(exact):.0%}), F1 {mean(f1):.3f}"
    )


def score_panel(guide: Guide, folder: Path) -> None:
    appliance = guide.open(Materials.read(script=folder / "manual.txt", photo=folder / "panel.jpg"))
    truth = read_buttons(folder / "buttons.csv")[0].buttons

    def true_name(button: Button, boxes: tuple[Button, ...] | list[Button] = truth) -> str | None:
        return next((b.name for b in boxes if b.box and button.box and b.box.holds(*button.box.centre)), None)

    found = [true_name(button) for button in appliance.buttons]
    right = 0
    for task in (tasks := read_json(folder / "tasks.json")):
        plan, must = guide.ask(appliance, task["question"]), set(task["buttons"])
        got = {true_name(button) for step in plan.steps for button in step.buttons}
        right += must <= got <= must | USUAL and plan.found == bool(must)
    # The other view has no reference boxes, so the buttons found on it alone are the check.
    other = guide.open(Materials.read(script=folder / "manual.txt", photo=folder / "other-view.jpg"))
    carried = views.carry(truth, Photo.open(folder / "panel.jpg"), other.photo) or []
    landed = sum(true_name(button, other.buttons) == button.name for button in carried)
    print(
        f"{folder.name}: buttons {len(set(found) - {None})}/{len(truth)} with {found.count(None)} extra, "
        f"tasks {right}/{len(tasks)}, carried to the other view {landed}/{len(truth)}"
    )


def main(data: Path, misses: bool = False) -> None:
    guide, folders = Guide.load(), sorted(data.glob("manuals/*/"))
    score_manuals(guide, folders, "All", misses)
    score_manuals(guide, [folder for folder in folders if folder.name in HELD_OUT], "Held out", False)
    for folder in sorted(data.glob("panels/*/")):
        score_panel(guide, folder)


if __name__ == "__main__":
    typer.run(main)
