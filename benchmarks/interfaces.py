"""Time Ask's features through the command line, the page's API and Python. Run it on an idle machine.

    python benchmarks/interfaces.py DATA [commands] [features] [ahead] [soak]

commands  starting the command line and the page, and asking through each
features  the timeline, exports, the playable copy and all 15 answers, on a short and a long video
ahead     what encoding ahead costs while the page is idle, and what it saves
soak      200 requests from 8 visitors over 20 videos, with the server's memory and disk along the way
"""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from footage import join
from gradio_client import Client, handle_file
from speed import QUESTIONS, footage

from locans import Pipeline, Settings
from locans.spans import PAPER_SCALES, proposals

ROOT = Path(__file__).parents[1]
OPTIONS = "a toy\na book\na cup\na phone\na ball"


@contextmanager
def timed(name: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    print(f"| {name} | {time.perf_counter() - start:.2f} s |", flush=True)


@contextmanager
def serving() -> Iterator[tuple[str, psutil.Process]]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = psutil.Popen(
        [sys.executable, "app.py", "--port", str(port)], cwd=ROOT, stdout=subprocess.DEVNULL
    )
    try:
        with timed("`python app.py`, until it serves the page"):
            while server.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.05)
        yield f"http://127.0.0.1:{port}", server
    finally:
        server.terminate()


def commands(videos: dict[str, Path]) -> None:
    def locans(*arguments: object) -> None:
        subprocess.run(
            [sys.executable, "-m", "locans", *map(str, arguments)], capture_output=True, check=False
        )

    with timed("`locans --help`"):
        locans("--help")
    with timed("`locans ask`, refusing a file"):
        locans("ask", __file__, "Why?")
    with timed("`locans ask`, first use: loading, 10 s video"):
        locans("ask", videos["10s"], QUESTIONS[0])
    with timed("`locans ask`, a further question: loading, cached video"):
        locans("ask", videos["10s"], QUESTIONS[1])
    with serving() as (address, server):
        client = Client(address, verbose=False)
        for name, video, question in [
            ("the rest of loading the models, cached video", "10s", 0),
            ("first answer, 34 s video", "34s", 0),
            ("a further question", "34s", 1),
        ]:
            with timed(f"`/ask`: {name}"):
                client.predict(handle_file(videos[video]), QUESTIONS[question], api_name="/ask")
        print(f"| The server's memory | {server.memory_info().rss / 1e9:.1f} GB |")
        Client(address, verbose=False).submit(handle_file(videos["1h"]), QUESTIONS[0], api_name="/ask")
        time.sleep(45)
        with timed("`/ask`: a further question, while another visitor's hour is being encoded"):
            client.predict(handle_file(videos["34s"]), QUESTIONS[2], api_name="/ask")


def features(videos: dict[str, Path], data: Path) -> None:
    from locans.ui.ask import work
    from locans.ui.ask.menu import Menu
    from locans.ui.ask.tab import AskTab
    from locans.ui.visits.desk import Desk

    def do(action: str, until: str = "", **details: object) -> None:
        """As the page would, and wait for the chores of one kind."""
        desk.exchange([{"id": str(time.time_ns()), "action": action, **details}], False)
        while until in desk.runs:
            time.sleep(0.1)
            desk.exchange([], False)

    work.anticipate = lambda setup, file: None  # it is timed apart
    desk = Desk(AskTab(Menu([Settings()], None), None, ""), "benchmark")
    for name in ("34s", "10min"):
        receipt = desk.folder.copy(videos[name]).parent.name
        with timed(f"{name}: opening, with the frame strip"):
            do("add", role="video", file=receipt)
        do("type", "models", name="question", value=QUESTIONS[0])
        do("type", name="options", value=OPTIONS)
        with timed(f"{name}: a question with five options, once encoded"):
            do("ask", "models")
        with timed(f"{name}: drawing the timeline and the answer"):
            desk.exchange([], False)
        for kind in ("png", "svg", "pdf", "mp4"):
            with timed(f"{name}: exporting {kind}"):
                do("download", "download", kind=f"answer.{kind}")
        with timed(f"{name}: answers from all 15 proposals"):
            do("sweep", "models")
    for name, path in {
        "19 s of VP6": data / "nextqa/videos/2793260225.mp4",
        "10 s of 4K HEVC": videos["4k"],
    }.items():
        with timed(f"A playable copy of {name}"):
            do("add", "copy", role="video", file=desk.folder.copy(path).parent.name)


def ahead(videos: dict[str, Path]) -> None:
    pipeline = Pipeline.load()
    with timed("34s: encoding, and encoding ahead"):
        pipeline.anticipate(video := pipeline.open(videos["34s"]))
    with timed("34s: the first answer after that"):
        pipeline.ask(video, QUESTIONS[0])
    with timed("34s: answers from all 15 proposals after that"):
        for proposal in proposals(video.file.whole, PAPER_SCALES):
            pipeline.answer_from(video, proposal.span, QUESTIONS[0], OPTIONS)


def soak(data: Path, work: Path, cache: Path) -> None:
    """Every question is new, and every fifth has options."""
    clips = sorted((data / "msrvtt" / "videos").glob("*.mp4"))[:20]
    for number, clip in enumerate(clips):
        join([clip], work / f"soak-{number}.mp4", (298, 224), 1, seconds=6)
    with serving() as (address, server), ThreadPoolExecutor(8) as pool:
        clients = [Client(address, verbose=False) for _ in range(8)]

        def visit(number: int) -> None:
            question, options = f"What is person {number} holding?", None if number % 5 else OPTIONS
            video = handle_file(work / f"soak-{number % 20}.mp4")
            clients[number % 8].predict(video, question, options, api_name="/ask")

        for done in range(40, 201, 40):
            list(pool.map(visit, range(done - 40, done)))
            disk = sum(path.stat().st_size for path in cache.rglob("*") if path.is_file())
            memory = server.memory_info().rss
            print(f"| After {done} requests | {memory / 1e9:.2f} GB | {disk / 1e6:.1f} MB on disk |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds msrvtt/ and nextqa/")
    parser.add_argument("parts", nargs="*", default=["commands", "features", "ahead", "soak"])
    parser.add_argument(
        "--work", type=Path, default=Path("runs/footage"), help="for the videos that it makes"
    )
    arguments = parser.parse_args()
    data, work = arguments.data.absolute(), arguments.work.absolute()
    for part in arguments.parts:
        with tempfile.TemporaryDirectory() as cache:
            os.environ["LOCANS_CACHE"] = cache
            if part == "soak":
                soak(data, work, Path(cache))
            elif part == "features":
                features(footage(data, work), data)
            elif part == "ahead":
                ahead(footage(data, work))
            else:
                commands(footage(data, work))


if __name__ == "__main__":
    main()
