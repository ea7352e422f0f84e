import json

import pytest
import torch
from torch import nn

from locans.errors import InputError, LocansError
from locans.models.checkpoint import Card, Checkpoint
from locans.training import loop
from locans.training.loop import Schedule, train

POINTS = torch.randn(50, 3, generator=torch.Generator().manual_seed(0))
SIDES = (POINTS.sum(1) > 0).long()
POINTS += 2 * SIDES[:, None] - 1  # a margin
SCHEDULE = Schedule(epochs=3, batch_size=8)


class Sides:
    """Which side of a plane a point lies on."""

    kind, score = "locans", "accuracy"
    training_size, validation_size = 30, 20

    def __init__(self, rate=0.1):
        self.config = {"training": {"rate": rate}}

    def build(self):
        network = nn.Sequential(nn.Dropout(0.1), nn.Linear(3, 2))
        return network, torch.optim.Adam(network.parameters())

    def begin_epoch(self, network, epoch):
        return ""

    def learning_rate(self, epochs_done, history):
        return self.config["training"]["rate"]

    def losses(self, network, examples, epoch):
        return {"loss": nn.functional.cross_entropy(network(POINTS[examples]), SIDES[examples])}

    def measure(self, network, examples):
        rows = [30 + example for example in examples]
        return {"accuracy": (network(POINTS[rows]).argmax(1) == SIDES[rows]).tolist()}

    def card(self, history, best):
        return Card("Sides", "Points.", "None.", "train", f"Epoch {best.epoch}.")


@pytest.fixture
def no_plot(monkeypatch):
    monkeypatch.setattr(loop, "plot_curves", lambda *arguments: None)


def test_a_run_learns_and_leaves_a_checkpoint_with_curves(tmp_path):
    run = train(Sides(), SCHEDULE, tmp_path)
    assert run.best.measures["accuracy"] >= 0.85 > run.history[0].measures["accuracy"]
    assert torch.equal(Checkpoint.find(tmp_path, "locans").weights()["1.weight"], run.network[1].weight)
    assert [epoch["epoch"] for epoch in json.loads((tmp_path / "history.json").read_text())] == [0, 1, 2, 3]
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_the_best_epoch_is_kept_when_later_ones_are_worse(tmp_path, no_plot):
    class Spoilt(Sides):
        def losses(self, network, examples, epoch):
            return {"loss": super().losses(network, examples, epoch)["loss"] * (1 if epoch < 3 else -9)}

    run = train(Spoilt(), Schedule(epochs=6, batch_size=4), tmp_path)
    assert run.history[-1].measures["accuracy"] < 0.5
    assert (
        sum(Sides().measure(run.network, range(20))["accuracy"]) / 20 == run.best.measures["accuracy"] > 0.8
    )


@pytest.mark.parametrize("steps", [0, 2, 4, 9])
def test_an_interrupted_run_ends_with_the_same_weights(tmp_path, monkeypatch, no_plot, steps):
    whole = train(Sides(), SCHEDULE, tmp_path / "whole")
    monkeypatch.setattr(loop, "SAVE_INTERVAL", 0)
    before, after = iter(range(steps)), []
    with pytest.raises(StopIteration):
        train(Sides(), SCHEDULE, tmp_path / "cut", lambda *_: next(before))
    resumed = train(Sides(), SCHEDULE, tmp_path / "cut", lambda *report: after.append(report))
    assert len(after) == 12 - steps
    assert torch.equal(resumed.network[1].weight, whole.network[1].weight)
    assert resumed.history[-1].losses == pytest.approx(whole.history[-1].losses)


def test_another_run_or_checkpoint_is_never_overwritten(tmp_path, no_plot):
    train(Sides(), SCHEDULE, tmp_path)
    with pytest.raises(InputError, match="differs in rate"):
        train(Sides(rate=0.2), SCHEDULE, tmp_path)
    (tmp_path / "resume.safetensors").write_bytes(b"damaged")
    with pytest.raises(InputError, match="is damaged"):
        train(Sides(), SCHEDULE, tmp_path)
    (tmp_path / "resume.safetensors").unlink()
    with pytest.raises(InputError, match="would overwrite"):
        train(Sides(), SCHEDULE, tmp_path)


def test_a_loss_that_is_not_a_number_stops_the_run(tmp_path, no_plot):
    with pytest.raises(LocansError, match="not a number in epoch 1"):
        train(Sides(rate=float("inf")), SCHEDULE, tmp_path)
