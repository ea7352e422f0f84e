import json
import subprocess
import sys
import time

import h5py
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

from locans.ask.network.design import Design
from locans.ask.network.model import LocAns, boundary_labels
from locans.cli.training.locans import parse_scales
from locans.datasets.feature_files import FeatureFiles
from locans.datasets.folders import Folder
from locans.errors import InputError
from locans.models.checkpoint import Checkpoint
from locans.spans import Span
from locans.training import loop
from locans.training.locans.corpus import Corpus
from locans.training.locans.data import LoadedCorpus
from locans.training.locans.presets import PRESETS
from locans.training.locans.task import LocAnsTask
from locans.training.state import Epoch
from toy_qa import (
    COLOURS,
    SMALL,
    WORDS,
    in_this_process,
    in_two_processes,
    toy_videos,
    write_glove,
    write_toy,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("toy")


@pytest.fixture(scope="module")
def toy(folder):
    return write_toy(folder)


@pytest.fixture(autouse=True)
def no_plot(monkeypatch):
    monkeypatch.setattr(Figure, "savefig", lambda *arguments, **options: None)


@pytest.fixture
def task(folder, toy):
    preset, accelerator = PRESETS["activitynet-qa"], loop.start_accelerator()
    setup = preset.setup.changed(width=16, clips=5, text=str(folder / "glove.txt"))
    corpus = Corpus.read(Folder(folder), preset, setup)
    data = LoadedCorpus.load(corpus, FeatureFiles(folder / "features"), setup, accelerator)
    return LocAnsTask(data, preset, setup, accelerator)


def weights(folder):
    return Checkpoint.find(folder, "locans").weights()


@pytest.mark.model
def test_training_learns_to_answer_on_unseen_videos(tmp_path):
    settings = ["--self-layers", 0, "--dropout", 0, "--cross-in-predictor", "--epochs", 9]
    printed = in_this_process(*write_toy(tmp_path / "data", 400), "--out", tmp_path, *settings, "--json")
    test = json.loads(printed)["results"]["Test"]
    assert test["before"]["accuracy"] < 0.4 and test["after"]["accuracy, colour"] > 0.8
    assert f"{100 * test['after']['accuracy']:.1f}" in (tmp_path / "README.md").read_text()


def test_each_phase_leaves_the_others_weights_unchanged_bit_for_bit(task):
    network, optimizer = task.build()
    locator = {name for name, _ in network.named_parameters() if name.startswith(("locator.", "cross."))}
    rest = {name for name, _ in network.named_parameters()} - locator
    for epoch in (1, 2, 3, 4):  # from the third on, Adam has momentum for the frozen weights too
        before = {name: weight.clone() for name, weight in network.named_parameters()}
        task.begin_epoch(network, epoch)
        optimizer.zero_grad()
        task.losses(network, range(16), epoch)["loss"].backward()
        optimizer.step()
        changed = {
            name for name, weight in network.named_parameters() if not torch.equal(weight, before[name])
        }
        trained = rest if epoch % 2 else locator
        assert changed <= trained and len(changed) > 0.8 * len(trained)


@pytest.mark.model
def test_equation_6_learns_to_locate_when_its_labels_are_right(task, monkeypatch):
    def places(inputs):
        """The fifth, as a proposal, that shows the thing which the question's last word names."""
        return 10 + (inputs.video[:, :, :5] @ inputs.text[:, 0, -1, :5, None])[..., 0].argmax(1)

    torch.manual_seed(0)
    network = LocAns(Design(width=32, heads=2, self_layers=0, dropout=0, clips=5), 9, len(WORDS), 4)
    monkeypatch.setattr(network, "pseudo_labels", lambda encoded, answers: places(encoded.inputs))
    optimizer = torch.optim.Adam(network.parameters(), 0.003)
    inputs, answers, _ = task.training.batch(range(64), "cpu")
    network.video_embedding.standardize.fit(inputs.video.flatten(0, 1))
    network.text_embedding.standardize.fit(inputs.text.flatten(0, 2))
    for _ in range(200):
        shuffled = inputs._replace(video=inputs.video.take_along_dim(torch.rand(64, 5, 1).argsort(1), 1))
        optimizer.zero_grad()
        network(shuffled, answers, answer_loss=False)["locator_loss"].backward()
        optimizer.step()
    unseen = task.validation.batch(range(25), "cpu").inputs
    assert (network.locator(network.encode(unseen), network.masks).argmax(1) == places(unseen)).sum() >= 20


def test_human_labels_favour_the_best_proposal_and_pseudo_labels_fill_the_gaps(task):
    labels = boundary_labels([(Span(0.4, 0.6),), (), (Span(2, 3),)], (1, 2, 3, 4, 5))
    assert labels[0].argmax() == 12 and labels.sum(1).tolist() == pytest.approx([1, 0, 0])
    network = task.build()[0].eval()
    inputs, answers, _ = task.training.batch(range(3), "cpu")
    pseudo, none, some = (
        network(inputs, answers, human_labels=h)["locator_loss"] for h in (None, 0 * labels, labels)
    )
    assert none.item() == pytest.approx(pseudo.item()) != some.item()


@pytest.mark.model
def test_described_spans_teach_it_to_locate_in_unseen_videos(tmp_path):
    (tmp_path / "features").mkdir()
    splits = {"train": {}, "test": {}}
    for number, (features, pairs) in enumerate(toy_videos(300)):
        np.save(tmp_path / "features" / f"v_{number}.npy", features)
        spans, sentences = [[10 * i, 10 * i + 10] for i in range(5)], [f"the {thing}" for thing, _ in pairs]
        entry = {"duration": 50, "timestamps": spans, "sentences": sentences}
        splits["train" if number % 10 else "test"][f"v_{number}"] = entry
    for split, entries in splits.items():
        (tmp_path / f"{split}.json").write_text(json.dumps(entries))
    data = [tmp_path, "--features", tmp_path / "features", "--text", write_glove(tmp_path / "glove.txt")]
    settings = [
        *SMALL,
        "--scorer",
        "eq6",
        "--scales",
        "1,5",
        "--self-layers",
        0,
        "--dropout",
        0,
        "--epochs",
        8,
    ]
    printed = in_this_process("train", "locans", *data, *settings, "--out", tmp_path / "run", "--json")
    test = json.loads(printed)["results"]["Test"]
    assert test["before"]["IoU"] < 0.3 and test["after"]["IoU"] > 0.8 and "accuracy" not in test["after"]


def test_bundled_training_minimises_equation_10(toy, tmp_path):
    in_this_process(*toy, "--out", tmp_path, "--epochs", 1, "--strategy", "bundled", "--weight", 0.3)
    losses = json.loads((tmp_path / "history.json").read_text())[1]["losses"]
    assert losses["loss"] == pytest.approx(losses["answer_loss"] + 0.3 * losses["locator_loss"])


def test_the_learning_rate_halves_on_a_plateau(task):
    history = [Epoch(i, "", {}, {"accuracy": score}) for i, score in enumerate([0, 0.3, 0.2, 0.3, 0.1, 0.2])]
    assert [task.learning_rate(0, history[:n]) for n in (5, 6)] == [1e-4, 5e-5]


@pytest.mark.parametrize("variant", ["no-ql", "no-ql-loss", "soft-attention"])
def test_nextqas_h5_features_train_each_variant_by_multiple_choice(tmp_path, variant):
    videos = list(toy_videos(40))
    with h5py.File(tmp_path / "app_mot_train.h5", "w") as file:
        file["ids"], file["feat"] = range(40), np.stack([features for features, _ in videos])
    rows = ["video,question,answer,qid,type,a0,a1,a2,a3"]
    for video in range(40):  # the right option's place changes, and its text does not
        options = np.roll(COLOURS, video)
        rows.append(f"{video},what colour is the cat,{video % 4},0,TP,{','.join(options)}")
    (tmp_path / "train.csv").write_text("\n".join(rows))
    data = [tmp_path, "--features", tmp_path, "--text", write_glove(tmp_path / "glove.txt"), *SMALL]
    run = ["--out", tmp_path / "run", "--variant", variant, "--epochs", 3, "--batch-size", 8, "--json"]
    after = json.loads(in_this_process("train", "locans", *data, *run))["results"]["Validation"]["after"]
    assert after["accuracy"] == after["accuracy, temporal: before and after"] == 1


@pytest.mark.model
def test_two_processes_train_as_one_does(toy, tmp_path):
    same = [
        *toy,
        "--epochs",
        3,
        "--dropout",
        0,
        "--batch-size",
        107,
        "--json",
    ]  # the last batch has one example
    one = json.loads(in_this_process(*same, "--out", tmp_path / "one"))
    two = json.loads(in_two_processes([*same, "--out", tmp_path / "two"]))
    assert one["results"] == two["results"]
    for name, weight in weights(tmp_path / "one").items():
        if not name.endswith("key.bias"):  # softmax cancels it, so Adam follows its rounding errors
            torch.testing.assert_close(weights(tmp_path / "two")[name], weight, atol=2e-3, rtol=0, msg=name)


@pytest.mark.model
def test_a_killed_mixed_precision_run_ends_with_the_same_weights(toy, tmp_path):
    def start(name):
        options = ["--epochs", "4", "--mixed-precision", "bf16", "--out", str(tmp_path / name)]
        return subprocess.Popen([sys.executable, "-m", "locans", *toy, *options])

    with start("cut") as process:
        while not (tmp_path / "cut" / "config.json").exists() and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert process.returncode != 0
    assert start("cut").wait() == start("whole").wait() == 0
    for file in ("model.safetensors", "history.json"):
        assert (tmp_path / "cut" / file).read_bytes() == (tmp_path / "whole" / file).read_bytes()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--scorer", "similarity"], "need one SigLIP2 model"),
        (["--answers", "choice"], "has no options"),
        (["--weight", "0.1"], "add --strategy bundled"),
        (["--text", "glove.6B.txt"], "no file glove.6B.txt"),
        (["--labels", "boundaries"], "No training question has a boundary"),
        (["--answers", "none"], "use --labels boundaries"),
        (["--preset", "agqa"], "no train_balanced.txt"),
    ],
)
def test_settings_that_do_not_fit_are_refused(toy, tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        in_this_process(*toy, "--out", tmp_path, *options)


@given(
    st.sets(st.integers(1, 99), min_size=1),
    st.sampled_from(["{}", "1/{}"]),
    st.sampled_from([",", ", ", " "]),
)
def test_scales_are_read_as_counts_or_fractions(scales, form, between):
    assert parse_scales("{" + between.join(map(form.format, scales)) + "}") == tuple(sorted(scales))
    with pytest.raises(InputError):
        parse_scales(f"2/{max(scales)}")
