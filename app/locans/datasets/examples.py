"""The example questions that ship in `assets/`."""

from locans.datasets.records import Record
from locans.media.files import read_json
from locans.resources import shipped
from locans.spans import Span


def read_examples() -> list[Record]:
    folder = shipped("assets") / "ask"
    return [
        Record(
            video_id=entry["video"],
            question_id=str(number),
            question=entry["question"],
            answer=entry.get("answer", ""),
            options=tuple(entry.get("options", ())),
            kind=entry.get("shows", ""),
            boundaries=tuple(Span(*pair) for pair in entry.get("reference_boundaries", ())),
            video=folder / entry["video"],
        )
        for number, entry in enumerate(read_json(folder / "examples.json"))
    ]
