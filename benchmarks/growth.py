"""Processor time and memory at the usual size of each input, and at ten times that.

    python benchmarks/growth.py DATA [ask] [hour] [guide] [training]

The models are loaded, and each row starts from an empty cache. Memory is the rise while the row runs.
"""

import argparse
import gc
import os
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import av
import psutil
from PIL import Image
from speed import peak_memory, processor_time

from locans import Guide, Pipeline, Span
from locans.datasets.msrvtt import read_captions
from locans.media.cache import Cache
from locans.media.script import Line
from locans.media.video import VideoFile
from locans.resources import shipped

QUESTION = "How do I delay the start?"


def memory() -> int:
    total = 0
    for process in (me := psutil.Process(), *me.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total


def measured(work: Callable[[], object]) -> str:
    gc.collect()
    samples, done = [memory()], threading.Event()

    def watch() -> None:
        while not done.wait(0.1):
            samples.append(memory())

    threading.Thread(target=watch, daemon=True).start()
    start = processor_time()
    work()
    done.set()
    return f"{processor_time() - start:.1f} s, {(max(samples) - samples[0]) / 1e9:.2f} GB"


def row(name: str, usual: int, prepare: Callable[[int], Callable[[], object]]) -> None:
    cells = [measured(prepare(size)) for size in (usual, 10 * usual)]
    print(f"| {name}: {usual:,} |", " | ".join(cells), "|", flush=True)


def fresh(work: Path) -> Cache:
    return Cache(Path(tempfile.mkdtemp(dir=work)))


def ask(data: Path, work: Path) -> None:
    pipeline = Pipeline.load()
    _ = pipeline.models.reader, pipeline.models.transcriber.decoder
    sentences = [record.question for record in read_captions(data / "msrvtt", "train")]
    video = pipeline.open(data / "nextqa" / "videos" / "4260763967.mp4")
    pipeline.anticipate(video)

    def subtitles(count: int) -> Callable[[], object]:
        parts = enumerate(Span(0, video.duration).split(count))
        lines = tuple(Line(f"{sentences[i % len(sentences)]} {i}", part) for i, part in parts)
        return partial(pipeline.ask, replace(video, lines=lines), "What is the child holding?")

    question = f"What is shown while {' and '.join(sentences)}"
    row("Characters in a question", 100, lambda n: partial(pipeline.ask, video, question[:n]))
    row("Options", 2, lambda n: partial(pipeline.ask, video, "What is shown?", sentences[:n]))
    row("Lines of subtitles", 500, subtitles)

    def narrated(seconds: int) -> Callable[[], object]:
        path = repeated(shipped("assets") / "guide" / "washer.mp4", work / f"{seconds}.mkv", seconds // 45)
        pipeline.cache = fresh(work)
        return lambda: pipeline.ask(pipeline.open(path), "What is said about the delay?")

    row("Seconds of speech that a question needs", 45, narrated)


def hour(data: Path, work: Path) -> None:
    """A narrated hour. Its memory is the peak of the whole process, so run this part alone."""
    path = repeated(shipped("assets") / "guide" / "washer.mp4", work / "hour.mkv", 80)
    pipeline, stages = Pipeline.load(), set[str]()
    for question in ("What colour is the machine?", "Is there a hand?", "What is said about the delay?"):
        start = processor_time()
        pipeline.ask(pipeline.open(path), question, progress=lambda stage, _: stages.add(stage))
        listened = "listened" if any("Listening" in stage for stage in stages) else "did not listen"
        cell = f"{processor_time() - start:.1f} s, peak {peak_memory():.1f} GB, {listened}"
        print(f"| An hour: {question} | {cell} | |", flush=True)


def guide(data: Path, work: Path) -> None:
    washer, example = data / "panels" / "washing_machine", shipped("assets") / "guide"
    manuals = "\n\n".join(path.read_text("utf-8") for path in sorted(data.glob("manuals/*/manual.txt")))
    loaded = Guide.load()
    loaded.plan(QUESTION, video=example / "washer.mp4", photo=example / "washer.jpg")  # loads every model

    def plan(question: str = QUESTION, **files: Path) -> Callable[[], object]:
        loaded.cache = fresh(work)
        return partial(loaded.plan, question, **{"script": washer / "manual.txt", **files})

    def table(count: int) -> Path:
        words = sorted({word for word in manuals.lower().split() if word.isalpha() and len(word) > 4})
        rows = [f"{word},{i % 20 * 50},{i // 20 * 50},40,40" for i, word in enumerate(words[::3][:count])]
        (path := work / f"{count}.csv").write_text("\n".join(rows), "utf-8")
        return path

    def manual(characters: int) -> Callable[[], object]:
        (path := work / f"{characters}.txt").write_text((2 * manuals)[:characters], "utf-8")
        return plan(script=path, buttons=table(20))

    def photo(megapixels: int) -> Callable[[], object]:
        image = Image.open(washer / "panel.jpg")
        scale = (megapixels * 1e6 / (image.width * image.height)) ** 0.5
        image.resize((int(image.width * scale), int(image.height * scale))).save(work / f"{megapixels}.jpg")
        return plan(photo=work / f"{megapixels}.jpg")

    def narration(seconds: int) -> Callable[[], object]:
        path = repeated(example / "washer.mp4", work / f"{seconds}.mkv", round(seconds / 45))
        return partial(loaded.plan, QUESTION, video=path, photo=example / "washer.jpg")

    task, buttons = " ".join(re.findall(r"Press [^.\n]+\.", manuals)), table(19)
    plan(buttons=buttons)()
    row("Characters in a further task", 100, lambda n: plan(task[:n], buttons=buttons))
    row("Characters in a manual", 20_000, manual)
    row("Buttons", 20, lambda count: plan(buttons=table(count)))
    row("Megapixels in a photo", 12, photo)
    row("Seconds of narrated video", 45, narration)


def repeated(source: Path, target: Path, times: int) -> Path:
    """With its sound, and not encoded again."""
    length = VideoFile.open(source).duration + 0.5
    with av.open(str(source)) as given, av.open(str(target), "w") as out:
        streams = [out.add_stream_from_template(stream) for stream in given.streams]
        for turn in range(times):
            given.seek(0)
            for packet in given.demux():
                if packet.size:
                    shift = round(turn * length / packet.time_base)
                    packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                    packet.stream = streams[packet.stream_index]
                    out.mux(packet)
    return target


def training(data: Path, work: Path) -> None:
    """Whole commands, so these rows include loading the models."""
    clips = sorted((data / "msrvtt" / "videos").glob("*.mp4"))

    def locans(*arguments: object) -> Callable[[], object]:
        command = [sys.executable, "-m", "locans", *map(str, arguments)]
        return partial(subprocess.run, command, capture_output=True, check=True)

    def features(count: int) -> Callable[[], object]:
        (videos := work / f"{count}" / "videos").mkdir(parents=True)
        for clip in clips[:count]:
            (videos / clip.name).symlink_to(clip)
        for name in ("qa.csv", "captions.csv"):
            header, *rows = (data / "msrvtt" / name).read_text("utf-8").splitlines()
            ids = {name for clip in clips[:count] for name in (clip.stem, clip.stem.removeprefix("video"))}
            kept = [line for line in rows if line.split(",")[header.split(",").index("video_id")] in ids]
            (videos.parent / name).write_text("\n".join([header, *kept]), "utf-8")
        return locans("features", videos, "--frames", 4, "--out", work / f"features-{count}")

    def train(count: int, epochs: int) -> Callable[[], object]:
        given, out = work / f"features-{count}", work / f"run-{count}"
        return locans(
            "train", "locans", work / f"{count}", "--features", given, "--out", out, "--epochs", epochs
        )

    row("`locans features`, clips of 4 frames", 30, features)
    row("`locans train locans`, text features and one epoch, clips", 30, partial(train, epochs=1))
    row("The same again, for ten more epochs, clips", 30, partial(train, epochs=11))


def main() -> None:
    parts = {part.__name__: part for part in (ask, hour, guide, training)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "data", type=Path, help="the folder that holds manuals/, msrvtt/, nextqa/ and panels/"
    )
    parser.add_argument("parts", nargs="*", default=["ask", "guide", "training"])
    arguments = parser.parse_args()
    print("| Input, and its usual size | Usual | Ten times |\n|---|---|---|")
    for name in arguments.parts:
        with tempfile.TemporaryDirectory() as work:
            os.environ["LOCANS_CACHE"] = str(Path(work, "cache"))
            parts[name](arguments.data.absolute(), Path(work))


if __name__ == "__main__":
    main()
