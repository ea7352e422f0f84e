import json
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file
from typer.testing import CliRunner

import appliances
from locans.cli import app
from locans.errors import InputError, LocansError
from toy_qa import in_two_processes

pytestmark = pytest.mark.model

QUICK = [
    *("--preset", "small", "--text", "sentence-transformers/all-MiniLM-L6-v2", "--frame-size", "32"),
    *("--mask-size", "32", "--close-up-size", "64", "--width", "24", "--dropout", "0", "--epochs", "4"),
    *("--optimizer", "sgd", "--learning-rate", "0.05", "--batch-size", "30"),
]


def locans(*arguments):
    result = CliRunner().invoke(app, [*map(str, arguments), "--json"], catch_exceptions=False)
    return json.loads(result.stdout)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return appliances.dataset(tmp_path_factory)


@pytest.fixture(scope="module")
def trained(folder, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    return out, locans("train", "aqtc", folder, "--out", out, *QUICK)


def test_the_checkpoint_scores_as_the_trained_network_did(folder, trained, tmp_path):
    checkpoint, summary = trained
    report = locans("evaluate", folder, "--checkpoint", checkpoint, "--out", tmp_path)
    assert report["metrics"]["all"] == pytest.approx(summary["test"]["all"])
    assert "3 generated appliances" in (checkpoint / "README.md").read_text()

    submission = json.loads((tmp_path / "submission.json").read_text())
    for name, records in json.loads((folder / "test_with_gt.json").read_text()).items():
        for record, entry in zip(records, submission[name], strict=True):
            assert entry["question"] == record["question"]
            assert list(map(len, entry["scores"])) == list(map(len, record["answers"]))


def test_a_split_without_answers_gets_the_same_submission_and_no_metrics(folder, trained, tmp_path):
    blind = appliances.copy_of(folder, tmp_path, lambda record: record.pop("correct"))
    reports = [
        locans("evaluate", data, "--checkpoint", trained[0], "--out", tmp_path / data.name, "--limit", 3)
        for data in (folder, blind)
    ]
    assert reports[0]["metrics"] and not reports[1]["metrics"]
    first, second = (
        (tmp_path / data.name / "submission-first-3.json").read_text() for data in (folder, blind)
    )
    assert first == second and first.count('"question"') == 3


def test_two_processes_train_and_evaluate_as_one_does(folder, trained, tmp_path):
    checkpoint, summary = trained
    in_two_processes(["train", "aqtc", folder, "--out", tmp_path / "run", *QUICK])
    one, two = (load_file(run / "model.safetensors") for run in (checkpoint, tmp_path / "run"))
    torch.testing.assert_close(one, two, atol=1e-4, rtol=1e-3)
    report = json.loads(
        in_two_processes(["evaluate", folder, "--checkpoint", checkpoint, "--out", tmp_path, "--json"])
    )
    assert report["metrics"]["all"] == pytest.approx(summary["test"]["all"])


def test_a_run_is_not_continued_with_other_settings(folder, trained):
    with pytest.raises(InputError, match="differs in"):
        locans("train", "aqtc", folder, "--out", trained[0], *QUICK, "--step-network", "mlp")


def test_a_backbone_that_cannot_be_downloaded_is_an_error(folder, tmp_path, monkeypatch):
    def offline(*arguments, **options):
        raise OSError

    monkeypatch.setattr("huggingface_hub.snapshot_download", offline)
    with pytest.raises(LocansError, match=r"vit_base.* could not be downloaded"):
        locans("train", "aqtc", folder, "--out", tmp_path)


def test_a_broken_folder_is_refused_before_torch_loads(folder, tmp_path):
    broken = appliances.copy_of(folder, tmp_path, lambda record: record["correct"].append(1), "train.json")
    command = [sys.executable, "-X", "importtime", "-m", "locans", "train", "aqtc", broken, "--out", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2 and 'needs "correct"' in done.stderr.splitlines()[-1]
    assert " torch\n" not in done.stderr
