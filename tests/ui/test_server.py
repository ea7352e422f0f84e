"""The running app as a program, or a stranger, reaches it."""

import http.client
import http.server
import json
import socket
import subprocess
import sys
import threading
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError

from scenes import scene_frame, write_video
from serving import ROOT


def call(server, endpoint, *data):
    """The HTTP API without the client, which would upload local paths itself."""
    address = f"{server}/gradio_api/call/{endpoint}"
    request = urllib.request.Request(
        address, json.dumps({"data": data}).encode(), {"Content-Type": "application/json"}
    )
    event = json.load(urllib.request.urlopen(request))["event_id"]
    return urllib.request.urlopen(f"{address}/{event}").read().decode()


def file_named(path):
    return {"path": str(path), "meta": {"_type": "gradio.FileData"}}


def test_the_endpoint_gives_the_apis_result(server, pipeline, scene):
    client = Client(server, verbose=False)
    assert set(client.view_api(return_format="dict")["named_endpoints"]) == {"/ask", "/guide"}
    question, options = "Which colour is shown at 0:14?", ["blue", "red"]
    expected = pipeline.ask(pipeline.open(scene), question, options).against([(12, 16)]).to_dict()
    assert client.predict(handle_file(scene), question, options, "12-16", api_name="/ask") == expected
    assert expected["answer"] == "red"
    with pytest.raises(AppError, match="question is empty"):
        client.predict(handle_file(scene), " ", api_name="/ask")
    with pytest.raises(AppError, match="list of texts"):
        client.predict(handle_file(scene), "Why?", 5, api_name="/ask")
    with pytest.raises(AppError, match="not in the list"):
        client.predict(handle_file(scene), "Why?", engine=str(ROOT), api_name="/ask")


def test_eight_visitors_at_once_each_get_their_own_result(server, tmp_path):
    def visitor(start):
        path = write_video(
            tmp_path / f"{start}.mp4", lambda t: scene_frame(13 if start <= t < start + 4 else 0)
        )
        return Client(server, verbose=False).predict(
            handle_file(path), "When is the screen red?", api_name="/ask"
        )

    starts = range(1, 17, 2)
    with ThreadPoolExecutor(8) as pool:
        assert [result["span"][0] for result in pool.map(visitor, starts)] == pytest.approx(starts, abs=0.5)


def test_no_input_reads_another_file(server, scene):
    for video in (file_named(scene), {"path": str(scene)}, str(scene)):
        assert "event: error" in call(
            server, "ask", video, "When is the screen red?", None, "", "", "pretrained", False
        )
    for path in (scene, ROOT / "app.py"):
        with pytest.raises(urllib.error.HTTPError, match="403"):
            urllib.request.urlopen(f"{server}/gradio_api/file={path}")


def test_no_input_fetches_a_url(server):
    """Gradio itself would refuse this local address later, so the test looks for the app's own refusal."""
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler) as mock:
        threading.Thread(target=mock.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{mock.server_port}/a.mp4"
        for route in ("file=", "proxy="):
            with pytest.raises(urllib.error.HTTPError) as refusal:
                urllib.request.urlopen(f"{server}/gradio_api/{route}{url}")
            assert b"does not fetch URLs" in refusal.value.read()
        client = Client(server, verbose=False)
        for endpoint, inputs in {
            "/ask": {"video": handle_file(url)},
            "/guide": {"script": handle_file(url)},
        }.items():
            with pytest.raises(AppError, match="does not fetch URLs"):
                client.predict(question="Why?", api_name=endpoint, **inputs)
        mock.shutdown()


@pytest.mark.parametrize(
    "route", ["process_recording", "component_server", "deep_link", "run-history/records"]
)
def test_routes_that_the_page_does_not_use_are_closed(server, route):
    with pytest.raises(urllib.error.HTTPError) as refusal:
        urllib.request.urlopen(f"{server}/gradio_api/{route}", b"")
    assert b"does not offer" in refusal.value.read()


def test_a_request_that_is_too_large_is_refused_before_it_is_sent(server):
    connection = http.client.HTTPConnection(server.removeprefix("http://"), timeout=60)
    connection.request("POST", "/gradio_api/queue/join", headers={"Content-Length": 20 * 2**20})
    assert connection.getresponse().status == 413


def test_it_listens_on_this_machine_only(server):
    port = int(server.rpartition(":")[2])
    sockets = [
        c for child in psutil.Process().children() for c in child.net_connections() if c.status == "LISTEN"
    ]
    assert [c.laddr.ip for c in sockets if c.laddr.port == port] == ["127.0.0.1"]


def test_a_busy_port_is_one_sentence():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = [sys.executable, "app.py", "--port", str(taken.getsockname()[1])]
        done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 2 and "it is busy" in done.stderr and "Traceback" not in done.stderr
