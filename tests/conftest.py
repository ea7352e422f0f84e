import os
import shutil

import pytest
from hypothesis import settings

from awkward import write_awkward
from scenes import write_video
from serving import ROOT, running_app

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# Milliseconds that a browser waits for one step. On a busy machine, give more seconds in $PATIENCE.
PATIENCE = int(os.environ.get("PATIENCE", 40)) * 1000
MARKED_BY_FIXTURE = {"pipeline": "model", "guide": "model", "server": "model", "browser": "browser"}


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items):
    for item in items:
        for fixture in MARKED_BY_FIXTURE.keys() & set(item.fixturenames):
            item.add_marker(MARKED_BY_FIXTURE[fixture])


@pytest.fixture(scope="session", autouse=True)
def cache_folder(tmp_path_factory):
    """Tests never touch the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOCANS_CACHE", str(folder := tmp_path_factory.mktemp("cache")))
        yield folder


@pytest.fixture(scope="session")
def shared():
    """Benchmark data, which is not part of the project."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the benchmark data in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def scene(tmp_path_factory):
    """20 s of blue, except from 12 s to 16 s, when it is red."""
    return write_video(tmp_path_factory.mktemp("scene") / "scene.mp4")


@pytest.fixture(scope="session")
def awkward(tmp_path_factory):
    """A folder with the same scene as 13 kinds of file."""
    return write_awkward(tmp_path_factory.mktemp("awkward"))


@pytest.fixture(scope="session")
def pipeline():
    from locans import Pipeline

    return Pipeline.load()


@pytest.fixture(scope="session")
def server(scene):
    """The address of `python app.py`, once it has answered a question."""
    from gradio_client import Client, handle_file

    with running_app() as address:
        Client(address, verbose=False).predict(handle_file(scene), "What colour is it?", api_name="/ask")
        yield address


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE)
    names = ("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        own = shutil.which(playwright.chromium.executable_path)
        path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), own)
        if not path:
            (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium on PATH, or in $CHROMIUM")
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """Opens a new visitor's page. A script error, or a request to another host, fails the test."""
    contexts, faults = [], []

    def open_page(**options):
        contexts.append(browser.new_context(**{"viewport": {"width": 1280, "height": 1400}, **options}))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.route(
            lambda url: url.startswith("http") and not url.startswith("http://127.0.0.1:"),
            lambda route: (faults.append(route.request.url), route.abort()),
        )
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def page(visit):
    return visit()
