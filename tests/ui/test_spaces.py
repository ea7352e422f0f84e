"""What can be checked of a Space without an account."""

import re
import shutil
import subprocess
from fnmatch import fnmatch

import pytest
import yaml
from gradio_client import Client, handle_file

from locans import Settings
from locans.models.hub import REVISIONS
from serving import ROOT, running_app

pytestmark = pytest.mark.model

# ZeroGPU's decorator, as far as the app can tell: the call runs in a fork, and is pickled both ways.
FORKING_SPACES = """
import functools, inspect, multiprocessing, os, pickle, sys

assert "torch" not in sys.modules, "spaces must be imported before torch"
os.environ["OMP_NUM_THREADS"] = "1"  # CPU thread pools do not survive a fork, and a real Space uses its GPU


def GPU(duration):
    def decorate(function):
        streams = inspect.isgeneratorfunction(function)

        def work(pipe, call):
            arguments, options = pickle.loads(call)
            open(os.environ["FORKED"], "a").write(function.__name__ + " ")
            result = function(*arguments, **options)
            for item in result if streams else [result]:
                pipe.send(item)

        def stream(*arguments, **options):
            receiver, sender = multiprocessing.Pipe(False)
            call = pickle.dumps((arguments, options))
            multiprocessing.get_context("fork").Process(target=work, args=(sender, call)).start()
            sender.close()
            try:
                while True:
                    yield receiver.recv()
            except EOFError:
                pass

        return functools.wraps(function)(stream if streams else lambda *a, **o: next(stream(*a, **o)))

    return decorate
"""


def test_the_front_matter_fits_the_app():
    card = yaml.safe_load((ROOT / "README.md").read_text(encoding="utf-8").split("---")[1])
    assert (card["sdk"], card["app_file"], card["python_version"]) == ("gradio", "app.py", "3.12")
    assert len(card["short_description"]) <= 60
    preloaded = {entry.split()[0]: entry.split()[-1] for entry in card["preload_from_hub"]}
    assert {
        Settings.locator,
        Settings.answerer,
    } <= preloaded.keys() and preloaded.items() <= REVISIONS.items()


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git clone")
def test_the_uploaded_files_alone_answer_with_the_model_in_another_process(tmp_path, scene):
    excluded = re.findall(r'--exclude "(.+?)"', (ROOT / "docs" / "deploying.md").read_text(encoding="utf-8"))
    tracked = subprocess.run(
        ["git", "ls-files", "-z"], cwd=ROOT, capture_output=True, text=True, check=True
    ).stdout
    for name in filter(None, tracked.split("\0")):
        if not any(fnmatch(name, pattern) for pattern in excluded):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, tmp_path / name)
    assert not (tmp_path / "tests").exists()
    (tmp_path / "spaces.py").write_text(FORKING_SPACES)
    cache, forked = tmp_path / "cache", tmp_path / "forked"
    env = {"SPACES_ZERO_GPU": "true", "LOCANS_CACHE": str(cache), "FORKED": str(forked)}

    with running_app(root=tmp_path, env=env) as address:
        client, entries = Client(address, verbose=False), [set(cache.rglob("*.val"))]
        for _ in range(2):
            result = client.predict(handle_file(scene), "When is the screen red?", api_name="/ask")
            assert result["span"] == pytest.approx([12, 16], abs=0.5)
            entries.append(set(cache.rglob("*.val")))
    assert forked.read_text() == "ask ask "
    assert entries[0] < entries[1] == entries[2]  # a value that is computed again gets a new file
