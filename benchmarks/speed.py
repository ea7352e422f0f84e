"""The default settings against the stock recipe, with the models loaded. Run it on an idle machine.

    python benchmarks/speed.py DATA [VIDEO]...

Each side has a process of its own, and writes exactly ten tokens. Every video starts with an empty cache.
"""

import argparse
import multiprocessing
import resource
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from footage import join, loop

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


def footage(data: Path, work: Path) -> dict[str, Path]:
    videos = sorted((data / "nextqa" / "videos").glob("*.mp4"))
    usual = data / "nextqa" / "videos" / "4260763967.mp4"
    join([usual], work / "short.mp4", (640, 480), 30, seconds=10)
    join([usual], work / "phone.mp4", (3840, 2160), 30, seconds=10, phone=True)
    join(videos, work / "720p.mp4", (1280, 720), 30)
    return {
        "10s": work / "short.mp4",
        "34s": usual,
        "4k": work / "phone.mp4",
        "10min": loop(work / "720p.mp4", work / "10min.mp4", 600),
        "1h": loop(work / "720p.mp4", work / "1h.mp4", 3600),
    }


def peak_memory() -> float:
    return (
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    )


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def time_stock(videos: dict[str, Path]) -> dict[str, Timing]:
    """It keeps nothing, so a further question costs what the first does."""
    from stock import Stock

    stock = Stock()
    stock.model.generate(
        **stock.processor(text="Hello", return_tensors="pt").to(stock.device), max_new_tokens=2
    )
    return {
        name: Timing(seconds(stock.ask, path, QUESTIONS[0], TOKENS), peak=peak_memory())
        for name, path in videos.items()
    }


def time_ours(videos: dict[str, Path]) -> dict[str, Timing]:
    from locans import Pipeline
    from locans.media.cache import Cache

    engine: Any = Pipeline.load().engine
    spent: Counter[str] = Counter()

    def clock(owner: object, method: str, stage: str) -> None:
        inner = getattr(owner, method)

        def timed(*arguments: object) -> Any:
            start, value = time.perf_counter(), inner(*arguments)
            value = list(value) if isinstance(value, Iterator) else value
            spent.update({stage: time.perf_counter() - start})
            return value

        setattr(owner, method, timed)

    write, engine.answerer._end = engine.answerer.write, -1  # no token ends the answer early
    engine.answerer.write = lambda frames, exchange, most: write(frames, exchange, TOKENS)
    clock(engine.watcher.model, "embed_images", "SigLIP2 frames")
    clock(engine.watcher.model, "embed_texts", "SigLIP2 text")
    clock(engine.answerer, "see", "SmolVLM2 frames")
    clock(engine.answerer, "write", "SmolVLM2 text")

    timings = {}
    for name, path in videos.items():
        with tempfile.TemporaryDirectory() as folder:
            pipeline = Pipeline(engine, cache=Cache(Path(folder)))
            spent.clear()
            start = time.perf_counter()
            pipeline.ask(video := pipeline.open(path), QUESTIONS[0])
            first = time.perf_counter() - start
            stages = {**spent, "decoding and the rest": first - sum(spent.values())}
            further = [seconds(pipeline.ask, video, question) for question in QUESTIONS[1:]]
            timings[name] = Timing(first, further, stages, peak_memory())
    return timings


def apart(side: Callable[[dict[str, Path]], dict[str, Timing]], videos: dict[str, Path]) -> dict[str, Timing]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(side, videos).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds nextqa/")
    parser.add_argument("videos", nargs="*", help="some of: 10s 34s 4k 10min 1h")
    parser.add_argument(
        "--work", type=Path, default=Path("runs/footage"), help="for the videos that it makes"
    )
    parser.add_argument("--no-stock", action="store_true", help="time only the default settings")
    arguments = parser.parse_args()
    videos = footage(arguments.data, arguments.work)
    videos = {name: videos[name] for name in arguments.videos or videos}
    ours = apart(time_ours, videos)
    stock = (
        {} if arguments.no_stock else apart(time_stock, {n: path for n, path in videos.items() if n != "1h"})
    )

    print("| Video | Stock | First answer | Further, median | Peak memory | Stock's |\n|" + "---|" * 6)
    for name, timing in ours.items():
        theirs = stock.get(name)
        times = [
            f"{value:.1f} s" + (f" ({theirs.first / value:.1f}x)" if theirs else "")
            for value in (timing.first, statistics.median(timing.further))
        ]
        cells = [f"{theirs.first:.1f} s", f"{theirs.peak:.1f} GB"] if theirs else ["", ""]
        print("|", " | ".join([name, cells[0], *times, f"{timing.peak:.1f} GB", cells[1]]), "|")
    stages = list(next(iter(ours.values())).stages)
    print("\n| First answer |", " | ".join(stages), f"|\n|{'---|' * (len(stages) + 1)}")
    for name, timing in ours.items():
        print(f"| {name} |", " | ".join(f"{timing.stages[stage]:.1f} s" for stage in stages), "|")


if __name__ == "__main__":
    main()
