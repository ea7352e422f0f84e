"""Locating in videos joined from clips, where the truth is known exactly.

    python benchmarks/grounding.py DATA [clips] [long] [joined]

clips   videos of five MSR-VTT clips, asked by their captions, and by captions of clips that they lack
long    the same with 40 clips, about ten minutes
joined  the NExT-QA videos as one: answers from the located span, against as many frames spread evenly
"""

import argparse
import csv
import random
from pathlib import Path

from footage import join

from locans import Pipeline
from locans.ask.answering import writing
from locans.ask.pretrained import PretrainedEngine
from locans.ask.query import Query
from locans.datasets.nextqa import read_nextqa
from locans.evaluation.metrics import estimate
from locans.media.video import sample_times
from locans.spans import iou

FIRST_CLIP = 400  # the locator's constants were chosen on the clips before this one


def report(name: str, values: list[float]) -> None:
    print(f"{name}: {estimate(values)}, n = {len(values)}", flush=True)


def by_caption(pipeline: Pipeline, data: Path, work: Path, clips: int, videos: int, absent: int) -> None:
    with (data / "msrvtt" / "captions.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))[FIRST_CLIP:]
    random.Random(clips).shuffle(rows)
    hits, overlaps, doubted, flagged = [], [], [], []
    for number in range(videos):
        own, path = rows[number * clips : (number + 1) * clips], work / f"clips-{clips}-{number}.mp4"
        spans = join(
            [data / "msrvtt" / "videos" / f"{row['video_id']}.mp4" for row in own], path, (298, 224), 1
        )
        video = pipeline.open(path)
        for row, span in zip(own, spans, strict=True):
            located = next(pipeline.stream(video, row["sentence"]))
            hits.append(float(span.holds(located.span.middle)))
            overlaps.append(iou(located.span, [span]))
            doubted.append(float(not located.found))
        for row in rows[-1 - number * absent :: -1][:absent]:
            flagged.append(float(not next(pipeline.stream(video, row["sentence"])).found))
    report(f"{clips} clips, midpoint in the right one (chance {100 / clips:g})", hits)
    report(f"{clips} clips, mIoU", overlaps)
    report(f"{clips} clips, absent events flagged", flagged)
    report(f"{clips} clips, present events flagged", doubted)


def joined(pipeline: Pipeline, data: Path, work: Path) -> None:
    records, sources = read_nextqa(data / "nextqa"), sorted((data / "nextqa" / "videos").glob("*.mp4"))
    spans = dict(zip(sources, join(sources, work / "joined.mp4", (640, 480), 5), strict=True))
    video, engine = pipeline.open(work / "joined.mp4"), pipeline.engine
    assert isinstance(engine, PretrainedEngine)
    times = sample_times(video.file.whole, engine.frames)
    frames, embeddings = (
        engine.answerer.see(video.file.frames(times, video.file.fit(640))),
        engine.watcher.look(video, times)[1],
    )
    located, even, hits = [], [], []
    for record in records:
        result = pipeline.ask(video, record.question, record.options)
        located.append(float(result.answer == record.answer))
        hits.append(float(spans[record.video or Path()].holds(result.span.middle)))
        query = Query.of(record.question, record.options)
        pictured = engine.watcher.pictured(video, embeddings, query).mean(0)
        chances = writing.weigh_options(engine.answerer, frames, query.question, "", query.choices, pictured)
        even.append(float(record.options[chances.argmax()] == record.answer))
    report(f"{len(sources)} videos joined, midpoint in the right one", hits)
    report("accuracy from the located span", located)
    report("accuracy from evenly spread frames", even)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds msrvtt/ and nextqa/")
    parser.add_argument("parts", nargs="*", default=["clips", "long", "joined"])
    parser.add_argument("--work", type=Path, default=Path("runs/footage"), help="for the joined videos")
    arguments = parser.parse_args()
    pipeline = Pipeline.load()
    if "clips" in arguments.parts:
        by_caption(pipeline, arguments.data, arguments.work, clips=5, videos=20, absent=5)
    if "long" in arguments.parts:
        by_caption(pipeline, arguments.data, arguments.work, clips=40, videos=3, absent=15)
    if "joined" in arguments.parts:
        joined(pipeline, arguments.data, arguments.work)


if __name__ == "__main__":
    main()
