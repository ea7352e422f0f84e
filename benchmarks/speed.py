"""The default settings against the stock recipe, with the models loaded. Run it on an idle machine.

    python benchmarks/speed.py [DATA] [VIDEO]... [--stock VIDEO=SECONDS]... [--random-weights]

The videos are 10s, 34s, speech, 4k, 10min and 1h. Only `speech`, which is the 34 s video again, is listened
to. They are made from DATA/nextqa, or without DATA from the examples. Each side has a process of its own, and
writes exactly ten tokens. Every video starts with an empty cache.
"""

import argparse
import multiprocessing
import resource
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from footage import join, loop

from locans import Settings
from locans.cli import wait_without_spinning
from locans.resources import shipped

VIDEOS = ["10s", "34s", "speech", "4k", "10min", "1h"]
SOURCES = 4  # videos that the long ones repeat
TOKENS = 10
QUESTIONS = [
    "What is the child holding?",
    "What is happening at the beginning of the video?",
    "What are the people wearing near the end?",
    "What is on the floor?",
    "What is going on in the middle of the video?",
    "What is this video about?",
    "Why is someone looking down?",
    "What colour is the wall?",
]


@dataclass
class Timing:
    first: float = 0.0
    further: list[float] = field(default_factory=list)
    stages: dict[str, float] = field(default_factory=dict)  # of the first answer
    peak: float = 0.0  # GB, for the process so far


def footage(name: str, data: Path | None, work: Path) -> Path:
    """One of VIDEOS, made unless that was done before."""
    work = work / ("nextqa" if data else "examples")
    if data:
        usual = data / "nextqa" / "videos" / "4260763967.mp4"
        sources = sorted(usual.parent.glob("*.mp4"))[:SOURCES]
    else:
        sources = sorted((shipped("assets") / "ask").glob("*.mp4"))
        join(sources, usual := work / "34s.mp4", (640, 480), 30, seconds=34 / len(sources))
    if name in ("10min", "1h"):
        join(sources, work / "720p.mp4", (1280, 720), 30)
        return loop(work / "720p.mp4", work / f"{name}.mp4", 600 if name == "10min" else 3600)
    if name in ("10s", "4k"):
        size = (640, 480) if name == "10s" else (3840, 2160)
        join([usual], work / f"{name}.mp4", size, 30, seconds=10, phone=name == "4k")
        return work / f"{name}.mp4"
    return usual


def peak_memory() -> float:
    return (
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    )


def processor_time() -> float:
    """Seconds, of this process and of all that it has started."""
    total = 0.0
    for process in (me := psutil.Process(), *me.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def time_stock(videos: dict[str, Path], settings: Settings) -> dict[str, Timing]:
    """It keeps nothing, so a further question costs what the first does."""
    from stock import Stock

    folder = Path(settings.answerer)
    stock = Stock(folder, folder.with_name("processor")) if settings != Settings() else Stock()
    stock.model.generate(
        **stock.processor(text="Hello", return_tensors="pt").to(stock.device), max_new_tokens=2
    )
    return {
        name: Timing(seconds(stock.ask, path, QUESTIONS[0], TOKENS), peak=peak_memory())
        for name, path in videos.items()
    }


def time_ours(videos: dict[str, Path], settings: Settings) -> dict[str, Timing]:
    from locans import Pipeline
    from locans.media.cache import Cache

    if settings != Settings():
        from random_models import read_every_question_as_open

        read_every_question_as_open()
    pipeline = Pipeline.load(settings=settings)
    models: Any = pipeline.models
    spent: Counter[str] = Counter()

    def clock(owner: object, method: str, stage: str) -> None:
        inner = getattr(owner, method)

        def timed(*arguments: object, **options: object) -> Any:
            start, value = time.perf_counter(), inner(*arguments, **options)
            spent.update({stage: time.perf_counter() - start})
            return value

        setattr(owner, method, timed)

    smolvlm = models.answerer.model
    write, smolvlm._end = smolvlm.write, -1  # no token ends the answer early
    smolvlm.write = lambda frames, asked, most: [iter(list(each)) for each in write(frames, asked, TOKENS)]
    clock(models.locator, "embed_regions", "SigLIP2 frames")
    clock(smolvlm, "see", "SmolVLM2 frames")
    clock(smolvlm, "write", "SmolVLM2 text")
    models.ocr.read(np.zeros((64, 64, 3), np.uint8))  # which loads it
    clock(models.ocr, "read", "Screen text")
    if "speech" in videos:
        _ = models.reader, models.transcriber.decoder
        clock(models.transcriber, "hear", "Listening")

    timings = {}
    for name, path in videos.items():
        with tempfile.TemporaryDirectory() as folder:
            pipeline.cache = Cache(Path(folder))
            spent.clear()
            start = time.perf_counter()
            pipeline.ask(video := pipeline.open(path, transcribe=name == "speech"), QUESTIONS[0])
            first = time.perf_counter() - start
            stages = {**spent, "Decoding, and the rest": first - sum(spent.values())}
            further = [seconds(pipeline.ask, video, question) for question in QUESTIONS[1:]]
            timings[name] = Timing(first, further, stages, peak_memory())
    return timings


def apart(work: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def given_time(text: str) -> tuple[str, Timing]:
    name, _, value = text.partition("=")
    return name, Timing(float(value))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("names", nargs="*", metavar="[DATA] VIDEO")
    add("--work", type=Path, default=Path("runs/footage"), help="for the videos and models that it makes")
    add("--stock", type=given_time, action="append", default=[], help="its time in an earlier run here")
    add("--no-stock", action="store_true", help="time only the default settings")
    add("--random-weights", action="store_true", help="of the real shapes, so that nothing is downloaded")
    arguments = parser.parse_args()
    wait_without_spinning()  # on both sides
    names, settings = arguments.names, Settings()
    data = Path(names.pop(0)) if names and names[0] not in VIDEOS else None
    possible = [name for name in VIDEOS if name != "speech" or (data and not arguments.random_weights)]
    if not set(names) <= set(possible):
        parser.error(f"choose from {', '.join(possible)}: speech needs DATA and the real weights")
    videos = {name: footage(name, data, arguments.work) for name in names or possible}
    if arguments.random_weights:
        from random_models import write_random_models

        settings = apart(write_random_models, arguments.work / "random")
    ours, stock = apart(time_ours, videos, settings), dict(arguments.stock)
    untimed = {"34s" if name == "speech" else name: path for name, path in videos.items()}
    untimed = {name: path for name, path in untimed.items() if name not in (*stock, "1h")}
    if untimed and not arguments.no_stock:
        stock |= apart(time_stock, untimed, settings)
    report(ours, {"speech": stock.get("34s"), **stock})


def report(ours: dict[str, Timing], stock: dict[str, Timing | None]) -> None:
    print("| Video | Stock | First answer | Further, median | Peak memory | Stock's |\n|" + "---|" * 6)
    for name, timing in ours.items():
        theirs = stock.get(name)
        times = [
            f"{value:.2f} s" + (f" ({theirs.first / value:.1f}x)" if theirs else "")
            for value in (timing.first, statistics.median(timing.further))
        ]
        cells = [f"{theirs.first:.1f} s", f"{theirs.peak:.1f} GB" * bool(theirs.peak)] if theirs else ["", ""]
        print("|", " | ".join([name, cells[0], *times, f"{timing.peak:.1f} GB", cells[1]]), "|")
    stages = sorted({stage for timing in ours.values() for stage in timing.stages})
    print("\n| First answer |", " | ".join(stages), f"|\n|{'---|' * (len(stages) + 1)}")
    for name, timing in ours.items():
        print(f"| {name} |", " | ".join(f"{timing.stages.get(stage, 0):.2f} s" for stage in stages), "|")


if __name__ == "__main__":
    main()
