"""Write videos joined from MSR-VTT clips, where the span of each caption or question is known exactly.

    python benchmarks/joined.py DATA OUT

OUT/joined-5 gets 20 videos of five clips, and OUT/joined-40 three of 40 clips, about ten minutes each.
OUT/joined-short has questions in place of captions, on 12 videos of 20 seconds and on 10 slide shows.
All are in the layout of ActivityNet Captions, which `locans evaluate` and `locans fit locator` read.
"""

import argparse
import csv
import json
import random
from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import Path

import av
from footage import join

from locans.media.video import VideoFile
from locans.spans import Span

FIRST_CLIP = 400  # the shipped checkpoint was trained on the clips before this one


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def videos(
    data: Path, folder: Path, clips: int, count: int, seconds: int | None = None
) -> Iterator[tuple[str, dict[str, Span]]]:
    """Each video's name, and where each clip lies in it."""
    names = [row["video_id"] for row in rows(data / "captions.csv")[FIRST_CLIP:]]
    random.Random(seconds or clips).shuffle(names)
    for number in range(count):
        own, name = (
            names[number * clips : (number + 1) * clips],
            f"v_{clips}-{'shots' if seconds else 'clips'}-{number}",
        )
        sources = [data / "videos" / f"{clip}.mp4" for clip in own]
        spans = join(sources, folder / "videos" / f"{name}.mp4", (298, 224), 1, seconds=seconds)
        yield name, dict(zip(own, spans, strict=True))


def slide_shows(data: Path, folder: Path, count: int) -> Iterator[tuple[str, dict[str, Span]]]:
    """The same for videos of four stills, each the middle of a clip, held for 3 to 48 seconds."""
    rng = random.Random(0)
    names = [row["video_id"] for row in rows(data / "captions.csv")[FIRST_CLIP:]]
    for number in range(count):
        held = {clip: round(3 * 16 ** rng.random()) for clip in rng.sample(names, 4)}
        with av.open(str(folder / "videos" / f"v_stills-{number}.mp4"), "w") as out:
            stream = out.add_stream("libx264", 1, width=298, height=224)
            for clip, seconds in held.items():
                video = VideoFile.open(data / "videos" / f"{clip}.mp4")
                (picture,) = video.frames([video.whole.middle], (298, 224))
                for _ in range(seconds):
                    out.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
            out.mux(stream.encode())
        spans = (Span(*pair) for pair in pairwise([0, *accumulate(held.values())]))
        yield f"v_stills-{number}", dict(zip(held, spans, strict=True))


def describe(folder: Path, joined: list[tuple[str, dict[str, Span]]], texts: dict[str, str]) -> None:
    described = {
        name: {
            "duration": max(spans.values()).end,
            "timestamps": [span for clip, span in spans.items() if clip in texts],
            "sentences": [texts[clip] for clip in spans if clip in texts],
        }
        for name, spans in joined
    }
    (folder / "val.json").write_text(json.dumps(described), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds msrvtt/")
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    data = arguments.data / "msrvtt"
    captions = {row["video_id"]: row["sentence"] for row in rows(data / "captions.csv")}
    for clips, count in ((5, 20), (40, 3)):
        folder = arguments.out / f"joined-{clips}"
        describe(folder, list(videos(data, folder, clips, count)), captions)

    # A clip's longest question, since its short ones, such as "who is talking?", fit any clip.
    by_length = sorted(rows(data / "qa.csv"), key=lambda row: len(row["question"]))
    folder = arguments.out / "joined-short"
    joined = [*videos(data, folder, 5, 12, seconds=4), *slide_shows(data, folder, 10)]
    describe(folder, joined, {f"video{row['video_id']}": row["question"] for row in by_length})


if __name__ == "__main__":
    main()
