"""MSR-VTT clips with `qa.csv` and `captions.csv`, and long videos joined from them.

A joined video has a question about one of its clips, so its true boundary is known.
"""

import hashlib
import random
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path

from locans.datasets.folders import Folder
from locans.datasets.records import Record
from locans.errors import InputError
from locans.media.files import read_rows
from locans.spans import Span

SPLITS = {"train": (0, 65), "val": (65, 80), "test": (80, 100)}  # per cent of the clips, in hashed order


def read_msrvtt(path: str | Path, split: str) -> list[Record]:
    """The questions on a split's clips. No clip is in two splits."""
    folder = Folder(path)
    clips, videos = _clips(folder, split), folder.videos()
    rows = _table(folder.file("qa.csv"), ("question", "answer", "qid"))
    return [
        Record(clip, number, question, answer, video=videos.get(clip))
        for clip, (question, answer, number) in rows
        if clip in clips
    ]


def read_captions(path: str | Path, split: str) -> list[Record]:
    """Captions in place of questions. They have no answer, and serve only to measure the locator."""
    folder = Folder(path)
    clips = _clips(folder, split)
    rows = _table(folder.file("captions.csv"), ("sentence",))
    return [Record(clip, "caption", sentence, "") for clip, (sentence,) in rows if clip in clips]


def hashed(name: str) -> bytes:
    """A sort key that shuffles alike on every machine."""
    return hashlib.sha256(name.encode()).digest()


def at_most(records: Sequence[Record], each: int) -> list[Record]:
    """A fixed random choice of up to `each` questions on every video."""
    by_video = defaultdict(list)
    for record in sorted(records, key=lambda record: hashed(record.question_id)):
        by_video[record.video_id].append(record)
    return [record for video in sorted(by_video) for record in by_video[video][:each]]


@dataclass(frozen=True)
class Joined:
    """Whole clips, end to end."""

    clips: tuple[str, ...]
    spans: tuple[Span, ...]

    @classmethod
    def around(
        cls, clip: str, count: int, pool: Sequence[str], durations: Mapping[str, float], seed: str
    ) -> "Joined":
        """`count` clips: this one, in a random place among others from `pool`."""
        chance = random.Random(seed)
        clips = [other for other in chance.sample(pool, count) if other != clip][: count - 1]
        clips.insert(chance.randrange(count), clip)
        edges = accumulate((durations[name] for name in clips), initial=0.0)
        return cls(tuple(clips), tuple(Span(*pair) for pair in pairwise(edges)))

    @property
    def duration(self) -> float:
        return self.spans[-1].end

    def boundary(self, clip: str) -> Span:
        return self.spans[self.clips.index(clip)]

    def shown_at(self, time: float) -> tuple[str, float]:
        """The clip on screen, and the fraction of it that has gone by."""
        clip, span = next(pair for pair in zip(self.clips, self.spans, strict=True) if time < pair[1].end)
        return clip, (time - span.start) / span.length


def _clips(folder: Folder, split: str) -> set[str]:
    if split not in SPLITS:
        raise InputError(f"The splits of MSR-VTT's clips are {', '.join(SPLITS)}, not {split}.")
    clips = sorted({clip for clip, _ in _table(folder.file("captions.csv"), ("sentence",))}, key=hashed)
    start, end = (len(clips) * percent // 100 for percent in SPLITS[split])
    return set(clips[start:end])


def _table(path: Path, columns: tuple[str, ...]) -> Iterator[tuple[str, list[str]]]:
    """Each row's clip, and its cells in these columns. One file writes `video7021` and the other `7021`."""
    rows, columns = read_rows(path), ("video_id", *columns)
    headers = ([cell.lower().replace(" ", "_").replace("-", "_") for cell in cells] for _, cells in rows)
    at, header = next(((i, names) for i, names in enumerate(headers) if "video_id" in names), (0, []))
    if any(header.count(name) != 1 for name in columns):
        raise InputError(f"{path.name} needs a header that has each of {', '.join(columns)} once.")
    places = [header.index(name) for name in columns]
    for line, cells in rows[at + 1 :]:
        if len(cells) <= max(places) or any(cells[len(header) :]) or not all(cells[i] for i in places):
            raise InputError(f"{path.name}, line {line}, has a cell too many, too few or empty.")
        clip, *values = (cells[i] for i in places)
        yield re.sub(r"^(\d+)(?:[.,]0+)?$", r"video\1", clip), values  # a spreadsheet may save 7 as 7.0
