"""What can be checked of a Space without an account: the real `spaces` package, with no card behind it."""

import json
import re
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import asdict
from fnmatch import fnmatch
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from os import environ
from urllib.parse import parse_qsl, urlsplit
from uuid import uuid4

import httpx
import numpy as np
import pytest
import yaml
from gradio_client import Client, handle_file
from PIL import Image, ImageDraw, ImageFont

from locans import Settings
from locans.models import hub
from locans.models.checkpoint import shipped_names
from locans.settings import REVISIONS
from scenes import write_video
from serving import ROOT, running_app
from tiny_models import write_tiny_models

# Python runs this before the app. A worker's only steps that need a card are left out.
NO_CARD = """
import spaces.zero.torch
spaces.zero.torch.init = spaces.zero.torch.move = lambda *arguments, **options: None
"""

LONG_WORK = """
import os, sys, time
from pathlib import Path
from locans.errors import InputError
from locans.ui.serving.gpu import on_gpu
from locans.ui.serving.turns import Turn

def pieces(progress, folder):
    for name in "ab":
        if not (folder / name).exists():
            progress(name, 0)
            (folder / name).write_text(str(os.getpid()))
            time.sleep(1.1)
    progress("last", 0)
    raise InputError("One sentence.")

with Turn():  # another visitor's, in this process
    try:
        list(on_gpu(pieces, Path(sys.argv[1])))
    except InputError as error:
        print(f"[{os.getpid()}|{error}]")
"""


# In the thread that imports it, `spaces` imitates a card, and refuses to mix its tensors with a CPU's.
IMITATED_CARD = """
import sys, spaces, numpy as np
from locans import Settings
from locans.models.answerers.smolvlm import Exchange
from locans.models.loader import Models

models, pictures = Models(Settings(*sys.argv[1:], frame_side=84)), [np.zeros((40, 60, 3), np.uint8)] * 2
model, asked = models.answerer.model, [Exchange("Why?", reply=" So", shown=(n,)) for n in (0, 1)]
frames = model.see(pictures)
results = [
    *(models.locator.embed_regions(pictures), models.locator.embed_texts(["red"])),
    *model.log_likelihoods(frames, asked),
    [score for some in (asked, asked[:1]) for reply in model.write(frames, some, 3) for _, score in reply],
]
print(models.runtime.device, all(np.isfinite(each).all() for each in results))
"""


@contextmanager
def zero_gpu(folder, **more):
    """A stand-in for the scheduler. Gives a Space's environment, and each call's seconds and visitor."""
    asked = []

    class Scheduler(BaseHTTPRequestHandler):
        def do_POST(self):
            url = urlsplit(self.path)
            query = dict(parse_qsl(url.query))
            if url.path == "/schedule":
                asked.append((int(query["durationSeconds"]), query.get("token")))
            spent = query.get("token") == "spent"
            self.send_response(429 if spent else 200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            lent = {"idle": True, "nvidiaIndex": 0, "nvidiaUUID": "none", "allowToken": "yes"}
            self.wfile.write(json.dumps({"left": 3, "wait": 3600} if spent else lent).encode())

        def log_message(self, *_):
            pass

    (folder / "sitecustomize.py").write_text(NO_CARD)
    (folder / "cgroup").write_text("1:devices:/space\n")
    with ThreadingHTTPServer(("127.0.0.1", 0), Scheduler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        env = {
            "SPACES_ZERO_GPU": "true",
            "SPACES_ZERO_DEVICE_API_URL": f"http://127.0.0.1:{server.server_port}",
            "ZEROGPU_PROC_SELF_CGROUP_PATH": str(folder / "cgroup"),
            "ZEROGPU_OFFLOAD_DIR": str(folder / "offload"),
            "PYTHONPATH": str(folder),
        }
        try:
            yield env | more, asked
        finally:  # left running on its closed socket, it would spin
            server.shutdown()


def card():
    return yaml.safe_load((ROOT / "README.md").read_text(encoding="utf-8").split("---")[1])


def preloaded():
    rows = map(str.split, card()["preload_from_hub"])
    return {name: (files.split(","), revision) for name, files, revision in rows}


def test_the_front_matter_preloads_every_model_that_the_page_can_load():
    assert (card()["sdk"], card()["app_file"], card()["python_version"]) == ("gradio", "app.py", "3.12")
    assert len(card()["short_description"]) <= 60
    named = json.dumps(asdict(Settings())) + "".join(
        (ROOT / "checkpoints" / name / "config.json").read_text() for name in shipped_names("")
    )
    wanted = {name: revision for name, revision in REVISIONS.items() if f'"{name}"' in named}
    assert {name: revision for name, (_, revision) in preloaded().items()} == wanted
    assert all(set(files) <= set(hub.ESSENTIAL) for files, _ in preloaded().values())


@pytest.mark.skipif(sys.platform != "linux", reason="ZeroGPU's client reads /proc")
def test_long_work_goes_on_in_further_calls_and_its_error_stays_one_sentence(tmp_path):
    with zero_gpu(tmp_path, LOCANS_GPU_SECONDS="2") as (env, asked):
        env["PYTHONPATH"] += f":{ROOT / 'app'}"
        command = [sys.executable, "-c", LONG_WORK, tmp_path]
        printed = subprocess.run(command, env=environ | env, stdout=subprocess.PIPE, text=True, timeout=300)
    pid, sentence = re.search(r"\[(\d+)\|(.*)\]", printed.stdout).groups()
    assert sentence == "One sentence." and pid not in {(tmp_path / name).read_text() for name in "ab"}
    assert len(asked) > 1 and asked[1][0] == 2 * asked[0][0]


@pytest.mark.model
@pytest.mark.skipif(sys.platform != "linux", reason="ZeroGPU's client reads /proc")
def test_the_path_for_a_card_keeps_its_tensors_on_the_card(tmp_path):
    settings = write_tiny_models(tmp_path)
    with zero_gpu(tmp_path) as (env, _):
        command = [sys.executable, "-c", IMITATED_CARD, settings.locator, settings.answerer]
        done = subprocess.run(command, cwd=ROOT / "app", env=environ | env, capture_output=True, text=True)
    assert done.stdout.endswith("cuda True\n"), done.stderr


def on_page(address, visitor, *actions):
    """What the page shows once the actions' work is done, through the routes that its script calls."""
    route, headers = f"{address}/gradio_api/visit/ask", {"x-visit": "v" * 32, "x-ip-token": visitor}
    for action in actions:
        action["id"] = uuid4().hex
        if path := action.get("file"):
            sent = httpx.post(f"{route}/upload?name={path.name}", content=path.read_bytes(), headers=headers)
            action["file"] = sent.text
    news = httpx.post(route, json={"actions": actions}, headers=headers, timeout=60).json()
    while news["busy"]:
        news = httpx.post(route, json={"after": news["version"]}, headers=headers, timeout=60).json()
    return "".join(news["parts"].values())


def asking(question):
    return {"action": "type", "name": "question", "value": question}, {"action": "ask"}


def upload(target):
    """The files that the documented command sends."""
    excluded = re.findall(r'--exclude "(.+?)"', (ROOT / "docs" / "deploying.md").read_text(encoding="utf-8"))
    tracked = subprocess.run(["git", "ls-files", "-z"], cwd=ROOT, capture_output=True, text=True, check=True)
    for name in filter(None, tracked.stdout.split("\0")):
        if not any(fnmatch(name, pattern) for pattern in excluded):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, target / name)
    assert not (target / "tests").exists()
    return target


def preload(target):
    """A hub cache as a Space's build leaves it: the listed files, and each repository's list of all files."""
    for name, (files, revision) in preloaded().items():
        if name in asdict(Settings()).values():
            whole = hub.fetch(name)
            (snapshot := target / whole.parents[1].name / "snapshots" / revision).mkdir(parents=True)
            for file in files:
                (snapshot / file).symlink_to((whole / file).resolve(strict=True))
            for listing in whole.parents[1].glob("trees"):
                shutil.copytree(listing, snapshot.parents[1] / "trees")
    return target


def sign(time):
    picture = Image.new("RGB", (480, 270), "red" if 12 <= time < 16 else "blue")
    if time < 6:
        ImageDraw.Draw(picture).text((60, 100), "Room 4172", "white", ImageFont.load_default(64))
    return np.asarray(picture)


@pytest.mark.model
@pytest.mark.skipif(sys.platform != "linux" or not (ROOT / ".git").exists(), reason="needs Linux and a clone")
def test_the_uploaded_and_preloaded_files_alone_answer_offline_in_one_call_a_question(tmp_path):
    video = handle_file(path := write_video(tmp_path / "sign.mp4", sign))
    (script := tmp_path / "script.txt").write_text("How to start it?\nPress the Start button.")
    (buttons := tmp_path / "buttons.csv").write_text("Start,10,10,40,40\nStop,60,10,40,40")
    space = {"HF_HUB_CACHE": str(preload(tmp_path / "hub")), "HF_HUB_OFFLINE": "1"}
    space |= {"LOCANS_CACHE": str(tmp_path / "cache"), "LOCANS_GPU_SECONDS": "900"}  # a CPU does the work
    with (
        zero_gpu(tmp_path, **space) as (env, asked),
        running_app("--device", "cpu", root=upload(tmp_path / "space"), env=env) as address,
    ):
        client = Client(address, verbose=False)
        result = client.predict(video, "Which room number is written on the sign?", api_name="/ask")
        assert "4172" in result["answer"] and len(asked) == 2  # between them, the sign is read without a GPU
        result = client.predict(video, "When is the screen red?", api_name="/ask")
        assert result["span"] == pytest.approx([12, 16], abs=0.5) and len(asked) == 3
        plan = client.predict(
            "How do I start it?", script=handle_file(script), buttons=handle_file(buttons), api_name="/guide"
        )
        assert plan["steps"] and len(asked) == 3

        on_page(address, "anna", {"action": "add", "role": "video", "file": path})
        assert len(asked) == 3
        assert 'data-state="done"' in on_page(address, "anna", *asking("Is there a sign?"))
        assert [visitor for _, visitor in asked[3:]] == ["anna"]
        assert '"alert">You have exceeded your ZeroGPU quota' in on_page(address, "spent", *asking("Why?"))
