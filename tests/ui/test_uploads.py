import os
import time

from locans.ui import uploads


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
