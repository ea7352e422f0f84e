"""A run's losses and validation measures by epoch, as a plot and as JSON."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from locans.figures.style import save, styled
from locans.media.files import write_atomically
from locans.training.state import Epoch

PLOT, HISTORY = "curves.png", "history.json"
INCHES, DOTS_PER_INCH = (10, 3.8), 100


def plot_curves(history: Sequence[Epoch], best: Epoch, folder: Path) -> None:
    with styled():
        save(_draw(history, best), folder / PLOT, DOTS_PER_INCH)
    write_atomically(folder / HISTORY, json.dumps([asdict(epoch) for epoch in history], indent=2).encode())


def _draw(history: Sequence[Epoch], best: Epoch) -> Figure:
    figure = Figure(figsize=INCHES)
    figure.subplots_adjust(left=0.06, right=0.98, bottom=0.13, top=0.91, wspace=0.15)
    parts = [{k: v for k, v in e.losses.items() if k != "loss"} or e.losses for e in history]  # or their sum
    panels = {"Training loss": parts, "Validation": [e.measures for e in history]}
    for axes, (title, rows) in zip(figure.subplots(1, 2, sharex=True), panels.items(), strict=True):
        for name in dict.fromkeys(name for row in rows for name in row):
            points = [(e.epoch, row[name]) for e, row in zip(history, rows, strict=True) if name in row]
            axes.plot(*zip(*points, strict=True), marker="o", markersize=3, label=name.replace("_", " "))
        axes.axvline(best.epoch, color="grey", linestyle=":", label="best epoch")
        axes.set(title=title, xlabel="Epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False, fontsize="small")
    return figure
