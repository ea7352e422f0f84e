"""Folders in the layout of AGQA v2: `<split>_balanced.txt`, which is JSON, and Charades' videos."""

from pathlib import Path

from locans.datasets.folders import Folder, fields, optional_field
from locans.datasets.records import Record
from locans.errors import InputError
from locans.media.files import read_json


def read_agqa(path: str | Path, split: str) -> list[Record]:
    folder = Folder(path)
    file = folder.file(f"{split}_balanced.txt")
    entries = read_json(file)
    if not isinstance(entries, dict):
        raise InputError(f"{file.name} must look like {{id: {{question, answer, video_id}}}}.")
    videos, records = folder.videos(), []
    for key, entry in entries.items():
        video, question, answer = fields(entry, ("video_id", "question", "answer"), f"{key} in {file.name}")
        kind = optional_field(entry, "ans_type").lower()
        records.append(Record(video, key, question, answer, kind=kind, video=videos.get(video)))
    return records
