import json

import pytest
import torch

from locans.errors import InputError
from locans.models import checkpoint
from locans.models.checkpoint import Card, Checkpoint, save_checkpoint, shipped_names

CARD = Card("A layer", "Nothing.", "Apache-2.0.", "locans train", "None.")


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "checkpoints" / "locans-layer"
    save_checkpoint(folder, "locans", {"trained_on": "Ones."}, {"weight": torch.ones(2, 3)}, CARD)
    return folder


def test_a_checkpoint_is_found_by_folder_shipped_name_or_hub_id(folder, monkeypatch):
    monkeypatch.setattr(checkpoint, "shipped", lambda name: folder.parent)
    monkeypatch.setattr(checkpoint.hub, "fetch", {"owner/layer": folder}.get)
    assert (shipped_names("locans-"), shipped_names("aqtc-")) == (["locans-layer"], [])
    for name in (folder, "locans-layer", "checkpoints/locans-layer", "owner/layer"):
        found, layer = Checkpoint.find(name, "locans"), torch.nn.Linear(3, 2, bias=False)
        found.load_into(layer)
        assert (found.trained_on, layer.weight.sum()) == ("Ones.", 6)
    with pytest.raises(InputError, match=r"no checkpoint locans-lair.*locans-layer"):
        Checkpoint.find("locans-lair", "locans")


def test_what_cannot_be_used_is_refused_with_its_cause(folder):
    with pytest.raises(InputError, match="needs an AQTC checkpoint"):
        Checkpoint.find(folder, "aqtc")
    with pytest.raises(InputError, match="do not fit"):
        Checkpoint.find(folder, "locans").load_into(torch.nn.Linear(4, 4))
    (folder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="incomplete or damaged"):
        Checkpoint.find(folder, "locans").weights()
    (folder / "config.json").write_text(json.dumps({"kind": "locans", "format": 2}))
    with pytest.raises(InputError, match="format 2"):
        Checkpoint.find(folder, "locans")
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(InputError, match=r"no model\.safetensors"):
        Checkpoint.find(folder, "locans")
