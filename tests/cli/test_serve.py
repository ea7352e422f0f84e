import sys
from types import SimpleNamespace

import pytest

from locans import Settings
from locans.cli import site_from

URL = "http://127.0.0.1:8000/v1"


@pytest.fixture(autouse=True)
def page_of_its_arguments(monkeypatch):
    monkeypatch.setitem(sys.modules, "locans.ui.page", SimpleNamespace(build=lambda *arguments: arguments))


def test_each_answerer_gets_its_own_url_and_the_common_settings():
    flags = f"--answerer a --answerer-url {URL} --answerer b --answerer-url local --frames 4"
    settings, *_, answerers = site_from(flags.split()).demo
    assert answerers == [Settings(answerer="a", answerer_url=URL, frames=4), Settings(answerer="b", frames=4)]
    assert settings == answerers[0]
    assert site_from([]).demo[-1] == [Settings()]


def test_which_answerer_a_url_belongs_to_is_not_guessed(capsys):
    with pytest.raises(SystemExit):
        site_from(["--answerer", "a", "--answerer", "b", "--answerer-url", URL])
    assert "one --answerer-url for each" in capsys.readouterr().err
