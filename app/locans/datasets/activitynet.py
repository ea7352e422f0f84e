"""Folders in the layout of ActivityNet-QA: `<split>_q.json`, `<split>_a.json` and `v_<name>.mp4`."""

from pathlib import Path
from typing import Any

from locans.datasets.folders import Folder, fields, optional_field
from locans.datasets.records import Record
from locans.errors import InputError
from locans.media.files import read_json

TYPES = ("motion", "spatial", "temporal", "yes/no", "colour", "object", "location", "number", "other")
KINDS = {str(number): name for number, name in enumerate(TYPES)}


def read_activitynet(path: str | Path, split: str) -> list[Record]:
    folder = Folder(path)
    questions = _by_id(folder.file(f"{split}_q.json"))
    answers = _by_id(folder.file(f"{split}_a.json"))
    if unpaired := questions.keys() ^ answers.keys():
        raise InputError(f"{min(unpaired)} is in only one of {split}_q.json and {split}_a.json.")
    videos, records = folder.videos(), []
    for key, entry in questions.items():
        name, question = fields(entry, ("video_name", "question"), f"{key} in {split}_q.json")
        (answer,) = fields(answers[key], ("answer",), f"{key} in {split}_a.json")
        kind = optional_field(answers[key], "type")
        video = videos.get(f"v_{name}") or videos.get(name)
        number = key.removeprefix(f"v_{name}_")
        records.append(Record(f"v_{name}", number, question, answer, kind=KINDS.get(kind, kind), video=video))
    return records


def _by_id(path: Path) -> dict[str, dict[str, Any]]:
    entries = read_json(path)
    if not isinstance(entries, list):
        raise InputError(f"{path.name} must be a JSON list.")
    found: dict[str, dict[str, Any]] = {}
    for number, entry in enumerate(entries, 1):
        (key,) = fields(entry, ("question_id",), f"Entry {number} of {path.name}")
        if found.setdefault(key, entry) != entry:
            raise InputError(f"{path.name} has two different entries for {key}.")
    return found
