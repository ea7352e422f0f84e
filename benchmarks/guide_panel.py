"""How well the Guide finds the buttons on a photo of a real panel.

    python benchmarks/guide_panel.py DATA/panels/washing_machine

The folder has manual.txt, panel.jpg, other-view.jpg, and buttons.csv, which only scores what the Guide finds.
`locans fit guide` measures the plans.
"""

from collections.abc import Sequence
from pathlib import Path

import typer

from locans.guide.appliance import Materials
from locans.guide.guide import Guide
from locans.guide.panel import views
from locans.media.buttons import Button, read_buttons


def name_at(button: Button, buttons: Sequence[Button]) -> str | None:
    return next((b.name for b in buttons if b.box and button.box and b.box.holds(*button.box.centre)), None)


def main(folder: Path) -> None:
    guide, truth = Guide.load(), read_buttons(folder / "buttons.csv")[0].buttons
    front, side = (
        guide.open(Materials.read(script=folder / "manual.txt", photo=folder / name))
        for name in ("panel.jpg", "other-view.jpg")
    )
    found = [name_at(button, truth) for button in front.buttons]
    # The other view has no reference boxes, so the buttons found on it alone are the check.
    carried = views.carry(truth, front.photo, side.photo) or []
    landed = sum(name_at(button, side.buttons) == button.name for button in carried)
    print(f"Buttons found: {len(set(found) - {None})} of {len(truth)}, and {found.count(None)} others")
    print(f"Carried to the other view: {landed} of {len(truth)}")


if __name__ == "__main__":
    typer.run(main)
