from pathlib import Path

import pytest

from scenes import scene_frame, write_video
from serving import running_app

COLOUR_APP = Path(__file__).with_name("colour_app")
ANSWERERS = {"small": "local", "remote": "http://user:hunter2@127.0.0.1:9/v1", "broken": "local"}


@pytest.fixture(scope="session")
def gate_path(tmp_path_factory):
    return tmp_path_factory.mktemp("gate") / "open"


@pytest.fixture
def gate(gate_path):
    """Until this file is made, a question that says "slowly" is not finished."""
    gate_path.unlink(missing_ok=True)
    yield gate_path
    gate_path.touch()


@pytest.fixture(scope="session")
def colour_app(gate_path):
    """Starts the app with the engine of colour_app/, which needs no models and calls no server."""
    return lambda *arguments: running_app(*arguments, root=COLOUR_APP, env={"GATE": str(gate_path)})


@pytest.fixture(scope="session")
def site(colour_app):
    options = [
        part for name, url in ANSWERERS.items() for part in ("--answerer", name, "--answerer-url", url)
    ]
    with colour_app(*options) as address:
        yield address


@pytest.fixture(scope="session")
def twice(tmp_path_factory):
    """20 s of blue, which is red from 4 s to 6 s and from 13 s to 17 s."""
    path = tmp_path_factory.mktemp("twice") / "twice.mp4"
    return write_video(path, lambda time: scene_frame(13 if 4 <= time < 6 or 13 <= time < 17 else 0))
