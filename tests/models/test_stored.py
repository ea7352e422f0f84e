import os

import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from locans import Settings
from locans.models import hub
from locans.models.loading.stored import stored
from locans.models.loading.vocabulary import Vocabulary


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("LOCANS_CACHE", str(tmp_path))
    return tmp_path / "models"


def numbers():
    return {"numbers": torch.arange(100_001, dtype=torch.int32)}


def test_it_is_computed_once(folder):
    stored(("a",), numbers)
    assert torch.equal(stored(("a",), pytest.fail)["numbers"], numbers()["numbers"])


@pytest.mark.parametrize("damage", [lambda b: b[:-9], lambda b: b[:-9] + b"\xff" + b[-8:], lambda b: b""])
def test_a_damaged_file_is_made_again(folder, damage):
    stored(("a",), numbers)
    (file,) = folder.iterdir()
    file.write_bytes(damage(whole := file.read_bytes()))
    assert torch.equal(stored(("a",), numbers)["numbers"], numbers()["numbers"])
    assert file.read_bytes() == whole


def test_what_was_unused_for_longest_makes_room(folder, monkeypatch):
    monkeypatch.setenv("LOCANS_MODELS_MB", "1")
    for name in "ab":
        stored((name,), numbers)
    for file in folder.iterdir():
        os.utime(file, (0, 0))
    stored(("a",), pytest.fail)
    stored(("c",), numbers)
    assert len(list(folder.iterdir())) == 2
    assert stored(("a",), pytest.fail) and stored(("c",), pytest.fail)


def test_a_folder_that_cannot_be_written_only_costs_time(folder):
    folder.write_text("in the way")
    assert len(stored(("a",), numbers)["numbers"]) == 100_001


@pytest.mark.model
def test_a_tokenizer_for_one_text_gives_the_tokens_of_the_whole_one():
    folder = hub.fetch(Settings.locator)
    whole, vocabulary = Tokenizer.from_file(str(folder / "tokenizer.json")), Vocabulary(folder)

    @given(st.text())
    @example("what is the unbelievably   small child holding?\n\n<table> <eos> 1,250.5 kg")
    @example("赤い車はどこですか 🚗 ¿dónde está? \U000e01ef")
    def agree(text):
        assert vocabulary.tokenizer([text]).encode(text).ids == whole.encode(text).ids

    agree()
