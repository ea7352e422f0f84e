"""Use an installed locans from outside its checkout: both commands, the page, and all that ships."""

import json
import socket
import subprocess
import time
import urllib.request

import locans
from locans.models.checkpoint import shipped_names
from locans.resources import shipped


def run(*arguments: object) -> dict:
    return json.loads(subprocess.check_output(["locans", *map(str, arguments), "--json"]))


assets = shipped("assets")
assert "site-packages" in locans.__file__ and "site-packages" in str(assets), "not the installed copy"
assert {name.partition("-")[0] for name in shipped_names()} == {"locans", "aqtc"}

checkpoint = shipped_names("locans-")[0]
result = run(
    "ask", assets / "ask" / "animals.mp4", "a white dog lies on the floor", "--checkpoint", checkpoint
)
assert result["checkpoint"] == checkpoint and len(result["proposals"]) == 15, result

example = json.loads((assets / "guide" / "example.json").read_text(encoding="utf-8"))
asked, files = example["questions"][0], [assets / "guide" / example[name] for name in ("video", "photo")]
plan = run("guide", asked["question"], "--video", files[0], "--photo", files[1])
assert len([button for step in plan["steps"] for button in step["buttons"]]) >= len(asked["must"]), plan

with socket.create_server(("127.0.0.1", 0)) as probe:
    port = probe.getsockname()[1]
server, page = subprocess.Popen(["locans", "serve", "--port", str(port)]), ""
try:
    while not page:
        assert server.poll() is None, "the server stopped"
        try:
            page = urllib.request.urlopen(f"http://127.0.0.1:{port}").read().decode()
        except OSError:
            time.sleep(0.5)
    assert "white parrot" in page and "playhead" in page
finally:
    server.terminate()
print("The installed wheel works.")
