"""Any video data set, with its layout told from the names of its files."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from locans.datasets.activitynet import read_activitynet
from locans.datasets.agqa import read_agqa
from locans.datasets.folders import Folder
from locans.datasets.moments import read_activitynet_captions, read_charades_sta, read_qvhighlights
from locans.datasets.nextqa import read_nextqa
from locans.datasets.questions import read_questions
from locans.datasets.records import Record
from locans.errors import InputError

DEFAULT_SPLITS = ("val", "val_1", "test", "val_2", "train")  # the first one present is the default

Reader = Callable[[Folder, str, str], list[Record]]
"""From a folder, the name of its annotation file and the split."""


class Layout(NamedTuple):
    name: str
    example: str
    pattern: str  # of an annotation file's name, in lower case; the group is the split
    read: Reader


def _by_split(read: Callable[[Path, str], list[Record]]) -> Reader:
    return lambda folder, _, split: read(folder.path, split)


def _by_file(read: Callable[[Folder, Path], list[Record]]) -> Reader:
    return lambda folder, name, _: read(folder, folder.file(name))


LAYOUTS = (
    Layout("NExT-QA", "val.csv", r"(.+)\.csv", _by_split(read_nextqa)),
    Layout("ActivityNet-QA", "val_q.json", r"(.+)_q\.json", _by_split(read_activitynet)),
    Layout("AGQA", "test_balanced.txt", r"(.+)_balanced\.txt", _by_split(read_agqa)),
    Layout(
        "ActivityNet Captions", "val_1.json", r"(?:ucfcrime_)?(.+)\.json", _by_file(read_activitynet_captions)
    ),
    Layout("Charades-STA", "charades_sta_test.txt", r"charades_sta_(.+)\.txt", _by_file(read_charades_sta)),
    Layout(
        "QVHighlights",
        "highlight_val_release.jsonl",
        r"highlight_(.+)_(?:release|with_gt)\.jsonl",
        _by_file(read_qvhighlights),
    ),
)


class _Annotations(NamedTuple):
    layout: Layout
    name: str
    split: str


def read_dataset(folder: str | Path, split: str | None = None) -> list[Record]:
    """A split's records, or those of a table of questions as `locans batch` reads it.

    Where data sets share a folder, `split` can be the name of one's annotation file.
    """
    if Path(folder).expanduser().is_file():
        return read_questions(folder).records
    files = Folder(folder)
    read, errors = {}, []
    for layout, name, its_split in _annotation_files(files, split):
        try:
            read[name] = layout.read(files, name, its_split)
        except InputError as error:  # a name such as val.json does not make a file a data set's
            errors.append(error)
    if not read:
        raise errors[0]
    if len(read) > 1:
        raise InputError(f"{files.path} holds several data sets. Give {' or '.join(read)} as the split.")
    ((name, records),) = read.items()
    if not records:
        raise InputError(f"{name} has no questions.")
    return records


def _annotation_files(folder: Folder, split: str | None) -> list[_Annotations]:
    found = [
        _Annotations(layout, name, match[1])
        for layout in LAYOUTS
        for name in folder.named
        if (match := re.fullmatch(layout.pattern, name))
    ]
    for wanted in [split.strip().lower()] if split else DEFAULT_SPLITS:
        if chosen := [file for file in found if wanted in (file.split, file.name)]:
            return chosen
    if present := [name for name in DEFAULT_SPLITS if any(file.split == name for file in found)]:
        raise InputError(f"{folder.path} has no split {split}. It has {', '.join(present)}.")
    examples = ", ".join(f"{layout.example} ({layout.name})" for layout in LAYOUTS)
    raise InputError(f"{folder.path} has no annotations that locans reads, such as {examples}.")
