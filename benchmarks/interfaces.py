"""Time Ask's features through the command line, the page's API and Python. Run it on an idle machine.

    python benchmarks/interfaces.py DATA [commands] [features] [manuals] [ahead] [soak]

commands  starting the command line and the page, and asking through each
features  each kind of question, all 15 answers, exports and copies, on a short and a long video
manuals   the Guide on a small and a large PDF
ahead     what encoding ahead costs while the page is idle, and what it saves
soak      200 requests from 8 visitors over 20 videos, with the server's memory and disk along the way

Each row has the time by the clock, and then processor time.
"""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import psutil
from footage import join
from gradio_client import Client, handle_file
from speed import QUESTIONS, footage, processor_time

from locans import Pipeline
from locans.ask.proposal_answers import ProposalAnswers
from locans.media.cache import cache_folder
from locans.resources import shipped

ROOT = Path(__file__).parents[1]
OPTIONS = "a toy\na book\na cup\na phone\na ball"
KINDS = {
    "every match": "When is there a child?",
    "yes or no": "Is there a dog?",
    "screen text": "What is written on the sign?",
    "speech": "What do they say about the toy?",
    "a summary": "What is this video about?",
}

Videos = Callable[[str], Path]


@contextmanager
def timed(name: str) -> Iterator[None]:
    start, used = time.perf_counter(), processor_time()
    yield
    print(f"| {name} | {time.perf_counter() - start:.2f} s | {processor_time() - used:.2f} s |", flush=True)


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


def commands(video: Videos, work: Path) -> None:
    def locans(*arguments: object) -> None:
        command = [sys.executable, "-m", "locans", *map(str, arguments)]
        subprocess.run(command, capture_output=True, check=__file__ not in arguments)

    for name in ("10s", "1h"):  # made before any clock starts
        video(name)
    with timed("`locans --help`"):
        locans("--help")
    with timed("`locans ask`, refusing a file"):
        locans("ask", __file__, "Why?")
    with timed("`locans ask`, first use: loading, 10 s video"):
        locans("ask", video("10s"), QUESTIONS[0])
    with timed("`locans ask`, a further question: loading, cached video"):
        locans("ask", video("10s"), QUESTIONS[1])
    for kind, question in KINDS.items():
        with timed(f"`locans ask`, {kind}: loading, cached video"):
            locans("ask", video("10s"), question)
    (table := work / "questions.csv").write_text(
        "video,question\n" + "".join(f"{video('10s')},{question}\n" for question in QUESTIONS[2:])
    )
    with timed(f"`locans batch`, {len(QUESTIONS[2:])} questions: loading, cached video"):
        locans("batch", table, "--out", work / "answers.csv")
    with serving() as (address, server):
        client = Client(address, verbose=False)
        for name, length, question in [
            ("the rest of loading the models, cached video", "10s", 0),
            ("first answer, 34 s video", "34s", 0),
            ("a further question", "34s", 1),
        ]:
            with timed(f"`/ask`: {name}"):
                client.predict(handle_file(video(length)), QUESTIONS[question], api_name="/ask")
        for kind, question in KINDS.items():
            with timed(f"`/ask`: {kind}"):
                client.predict(handle_file(video("34s")), question, api_name="/ask")
        print(f"| The server's memory | {server.memory_info().rss / 1e9:.1f} GB |")
        Client(address, verbose=False).submit(handle_file(video("1h")), QUESTIONS[0], api_name="/ask")
        time.sleep(20)
        with timed("`/ask`: a further question, while another visitor's hour is being encoded"):
            client.predict(handle_file(video("34s")), QUESTIONS[2], api_name="/ask")


def features(video: Videos, data: Path, work: Path) -> None:
    """Through Python. The page and the command line only present these results."""
    from locans.figures.cases import save_cases
    from locans.media import transcode
    from locans.media.video import VideoFile

    pipeline = Pipeline.load()
    for name in ("34s", "10min"):
        path = video(name)
        with timed(f"{name}: opening, which encodes the frames and listens"):
            opened = pipeline.open(path)
        for kind, question in KINDS.items():
            with timed(f"{name}: {kind}"):
                pipeline.ask(opened, question)
        with timed(f"{name}: a question with five options"):
            result = pipeline.ask(opened, QUESTIONS[0], OPTIONS)
        with timed(f"{name}: answers from all 15 proposals"):
            ProposalAnswers.ask(pipeline, opened, result)
        for kind in ("png", "svg", "pdf"):
            with timed(f"{name}: exporting {kind}"):
                save_cases([(opened, result)], work / f"figure.{kind}")
        with timed(f"{name}: cutting out the located clip"):
            transcode.cut(opened.file, result.span, work / "clip.mp4")
    with timed("45 s of narration: opening, which encodes the frames and listens"):
        pipeline.open(shipped("assets") / "guide" / "washer.mp4")
    for name, path in {
        "19 s of VP6": data / "nextqa/videos/2793260225.mp4",
        "10 s of 4K": video("4k"),
    }.items():
        with timed(f"A playable copy of {name}"):
            transcode.playable(VideoFile.open(path), work)


def manuals(data: Path) -> None:
    from locans import Guide

    guide = Guide.load()
    by_size = sorted((data / "pdf-manuals").glob("*.pdf"), key=lambda path: path.stat().st_size)
    for path in (by_size[0], by_size[-1]):
        for name, question in {"first": "How do I clean it?", "a further": "Why does it not start?"}.items():
            with timed(f"A PDF of {path.stat().st_size / 1e6:.1f} MB: {name} question"):
                guide.plan(question, script=path)


def ahead(video: Videos) -> None:
    pipeline = Pipeline.load()
    with timed("34s: encoding, and encoding ahead"):
        pipeline.anticipate(opened := pipeline.open(video("34s")))
    with timed("34s: the first answer after that"):
        pipeline.ask(opened, QUESTIONS[0])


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
    parser.add_argument("data", type=Path, help="the folder that holds msrvtt/, nextqa/ and pdf-manuals/")
    parser.add_argument("parts", nargs="*", default=["commands", "features", "manuals", "ahead", "soak"])
    parser.add_argument(
        "--work", type=Path, default=Path("runs/footage"), help="for the videos that it makes"
    )
    arguments = parser.parse_args()
    data, work = arguments.data.absolute(), arguments.work.absolute()
    video = partial(footage, data=data, work=work)
    (models := cache_folder() / "models").mkdir(parents=True, exist_ok=True)
    for part in arguments.parts:
        with tempfile.TemporaryDirectory() as cache:
            Path(cache, "models").symlink_to(models)  # so that no part makes the int8 weights again
            os.environ["LOCANS_CACHE"] = cache
            {
                "commands": partial(commands, video, Path(cache)),
                "features": partial(features, video, data, Path(cache)),
                "manuals": partial(manuals, data),
                "ahead": partial(ahead, video),
                "soak": partial(soak, data, work, Path(cache)),
            }[part]()


if __name__ == "__main__":
    main()
