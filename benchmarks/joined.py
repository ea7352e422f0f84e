"""Write videos joined from MSR-VTT clips, where each caption's span is known exactly.

    python benchmarks/joined.py DATA OUT

OUT/joined-5 gets 20 videos of five clips, and OUT/joined-40 three of 40 clips, about ten minutes each.
Both are in the layout of ActivityNet Captions, which `locans evaluate` and `locans fit locator` read.
"""

import argparse
import csv
import json
import random
from pathlib import Path

from footage import join

FIRST_CLIP = 400  # the shipped checkpoint was trained on the clips before this one


def write(data: Path, folder: Path, clips: int, videos: int) -> None:
    with (data / "msrvtt" / "captions.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))[FIRST_CLIP:]
    random.Random(clips).shuffle(rows)
    described = {}
    for number in range(videos):
        own, name = rows[number * clips : (number + 1) * clips], f"v_{clips}-clips-{number}"
        sources = [data / "msrvtt" / "videos" / f"{row['video_id']}.mp4" for row in own]
        spans = join(sources, folder / "videos" / f"{name}.mp4", (298, 224), 1)
        sentences = [row["sentence"] for row in own]
        described[name] = {"duration": spans[-1].end, "timestamps": spans, "sentences": sentences}
    (folder / "val.json").write_text(json.dumps(described), encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds msrvtt/")
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    write(arguments.data, arguments.out / "joined-5", clips=5, videos=20)
    write(arguments.data, arguments.out / "joined-40", clips=40, videos=3)
