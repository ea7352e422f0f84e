import socket

import huggingface_hub.constants
import pytest

from locans import LocansError, Settings
from locans.models import hub


@pytest.fixture
def no_network(monkeypatch):
    def refuse(*arguments, **options):
        raise OSError("Network is unreachable")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    huggingface_hub.close_session()


def test_a_model_on_disk_needs_no_network(pipeline, no_network):
    assert hub.fetch(Settings.locator).name == hub.REVISIONS[Settings.locator]


def test_a_model_that_cannot_be_downloaded_is_one_sentence(no_network, monkeypatch, tmp_path):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(LocansError, match="could not be downloaded"):
        hub.fetch(Settings.locator)
