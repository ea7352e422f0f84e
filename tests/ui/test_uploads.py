import asyncio
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import gradio as gr
import pytest
from gradio.routes import App
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient

from locans.ui.serving import uploads
from locans.ui.serving.guard import Guard


def test_expired_files_go_and_then_the_oldest_until_the_rest_fit(tmp_path, monkeypatch):
    monkeypatch.setenv("LOCANS_CACHE", str(tmp_path))
    monkeypatch.setenv("GRADIO_TEMP_DIR", "")
    monkeypatch.delenv("LOCANS_KEEP_HOURS", raising=False)
    paths = {hours: uploads.new_file("a.mp4") for hours in (0, 1, 2, 25)}
    for hours, path in paths.items():
        path.write_bytes(bytes(2**20))
        os.utime(path, (time.time() - hours * 3600,) * 2)
    uploads.sweep()
    assert [hours for hours, path in paths.items() if path.exists()] == [0, 1, 2]
    monkeypatch.setenv("LOCANS_UPLOADS_MB", "2")
    uploads.sweep()
    assert [hours for hours, path in paths.items() if path.exists()] == [0, 1]


@pytest.mark.parametrize(("megabytes", "free", "status"), [(1, 9, 200), (4, 9, 413), (1, 0.5, 507)])
def test_an_upload_must_fit_the_limit_and_the_disk(monkeypatch, megabytes, free, status):
    monkeypatch.setenv("GRADIO_TEMP_DIR", "")
    monkeypatch.setenv("LOCANS_MAX_UPLOAD_MB", "2")
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=free * 2**20))
    client = TestClient(Guard(PlainTextResponse("taken")))
    assert client.post("/gradio_api/upload", content=bytes(megabytes * 2**20)).status_code == status


@pytest.mark.parametrize("ending", [{"type": "http.disconnect"}, {"type": "http.request", "body": b""}])
def test_an_upload_that_never_arrives_whole_leaves_no_file(tmp_path, monkeypatch, ending):
    monkeypatch.setenv("LOCANS_CACHE", str(tmp_path))
    monkeypatch.setenv("GRADIO_TEMP_DIR", "")
    folder, seen = uploads.uploads_folder(), []
    with gr.Blocks() as demo:
        demo.max_file_size = None
    app = App.create_app(demo, app_kwargs={"middleware": [Middleware(Guard)]})
    head = b'--x\r\nContent-Disposition: form-data; name="files"; filename="a.mp4"\r\n\r\n'
    messages = [{"type": "http.request", "body": head + bytes(2**16), "more_body": True}, ending]

    async def receive():
        seen.extend(folder.iterdir())
        return messages.pop(0)

    async def send(message):
        pass

    headers = [(b"content-type", b"multipart/form-data; boundary=x"), (b"host", b"127.0.0.1")]
    scope = {"type": "http", "method": "POST", "path": "/gradio_api/upload", "query_string": b""}
    with ThreadPoolExecutor(1) as apart:  # Playwright may have an event loop in this thread
        apart.submit(asyncio.run, app(scope | {"headers": headers}, receive, send)).result()
    if ending["type"] == "http.request":  # a form that stops short passes for an empty one, until the sweep
        monkeypatch.setattr(uploads, "BUSY_SECONDS", -1)
        uploads.sweep()
    assert seen and not list(folder.iterdir())
