import pytest

from stand_in import RedFinder


@pytest.fixture
def finder(monkeypatch):
    return RedFinder().install(monkeypatch)
