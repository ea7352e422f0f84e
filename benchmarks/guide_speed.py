"""Seconds for each of the Guide's stages, from an empty cache, with the models loaded.

python benchmarks/guide_speed.py [--photo PANEL.jpg --script MANUAL.txt] [--pdf MANUAL.pdf]

It times the generated example, and then the photo and manuals that are given.
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
import typer

from locans.guide.appliance import Materials
from locans.guide.guide import Guide
from locans.guide.panel.views import clearest_view
from locans.media.cache import Cache
from locans.resources import shipped

FIRST, FURTHER = "How do I delay the start?", "Turn it on, wash wool with less spin, and start."

Value = TypeVar("Value")


def timed(stage: str, work: Callable[[], Value]) -> Value:
    wall, cpu = time.perf_counter(), time.process_time()
    value = work()
    print(f"| {stage} | {time.perf_counter() - wall:.2f} | {time.process_time() - cpu:.2f} |")
    return value


def time_appliance(guide: Guide, materials: Materials) -> None:
    assert materials.photo
    timed(
        "Photo, {} × {}: print and shapes".format(*materials.photo.size),
        lambda: guide.labels(materials.photo, []),
    )
    what = f"Transcript of {materials.video.duration:.0f} s, and naming" if materials.video else "Naming"
    appliance = timed(f"{what} the buttons", lambda: guide.open(materials))
    size = sum(len(line.text) for line in appliance.script)
    timed(f"First question, on {size:,} characters", lambda: guide.ask(appliance, FIRST))
    timed("A further question", lambda: guide.ask(appliance, FURTHER))


def main(photo: Path | None = None, script: Path | None = None, pdf: Path | None = None) -> None:
    example = shipped("assets") / "guide"
    with tempfile.TemporaryDirectory() as folder:
        guide = Guide.load(cache=Cache(Path(folder)))
        _ = guide.models.transcriber
        guide.models.ocr.read(np.zeros((64, 64, 3), np.uint8))
        guide.models.ocr.read_key(np.zeros((64, 64, 3), np.uint8))
        print(f"{guide.models.runtime}, {torch.get_num_threads()} threads\n")
        print("| Stage | Wall | CPU |\n|---|---|---|")
        materials = Materials.read(video=example / "washer.mp4", photo=example / "washer.jpg")
        time_appliance(guide, materials)
        timed(
            "The video's clearest view", lambda: clearest_view(materials.video, guide.models.ocr, guide.cache)
        )
        if photo and script:
            time_appliance(guide, Materials.read(script=script, photo=photo))
        if pdf:
            manual = guide.open(Materials.read(script=pdf))
            studied = timed(f"Reading and indexing {pdf.name}", lambda: guide.study(manual))
            timed(f"A question, on {len(studied.passages)} passages", lambda: guide.ask(manual, FIRST))
            timed("One in several parts", lambda: guide.ask(manual, FURTHER))


if __name__ == "__main__":
    typer.run(main)
