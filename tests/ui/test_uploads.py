import os
import shutil
import time
from types import SimpleNamespace

import pytest
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient

from locans.ui.serving import uploads
from locans.ui.serving.guard import Guard


def test_expired_files_go_and_then_the_oldest_until_the_rest_fit(tmp_path, monkeypatch):
    monkeypatch.setenv("LOCANS_CACHE", str(tmp_path))
    monkeypatch.setenv("GRADIO_TEMP_DIR", "")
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
