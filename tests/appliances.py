"""Small generated data sets in AssistQ's layout, written once for all tests."""

import json
import shutil

from locans.datasets.appliances.folders import write_dataset

SEED = 14  # not the shipped checkpoint's, so it has seen none of these


def dataset(tmp_path_factory):
    """Four appliances to train on and two to test on. Do not change it: use `copy_of`."""
    folder = tmp_path_factory.getbasetemp() / "appliances"
    if not folder.exists():
        write_dataset(folder, train=4, test=2, seed=SEED)
    return folder


def copy_of(folder, tmp_path, edit=None, name="test_with_gt.json"):
    """A copy in which `edit` has changed each question's record."""
    copy = shutil.copytree(folder, tmp_path / "copy")
    content = json.loads((copy / name).read_text())
    for records in content.values() if edit else ():
        for record in records:
            edit(record)
    (copy / name).write_text(json.dumps(content))
    return copy
