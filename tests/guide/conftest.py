import pytest

from locans.guide.guide import Guide
from locans.media.files import read_json
from locans.resources import shipped


@pytest.fixture(scope="session")
def guide():
    return Guide.load()


@pytest.fixture(scope="session")
def example():
    """The generated washer's references, with the paths of its video and photo."""
    folder = shipped("assets") / "guide"
    found = read_json(folder / "example.json")
    return found | {key: folder / found[key] for key in ("video", "photo")}
