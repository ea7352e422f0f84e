"""Running the app as its users do, in a process of its own."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[1]


@contextmanager
def running_app(*arguments, root=ROOT, env=None):
    """`python app.py` on a free port. Gives its address."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [sys.executable, "app.py", "--port", str(port), *map(str, arguments)]
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, cwd=root, env=os.environ | (env or {}), stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + 300
            while not _listening(port):
                assert process.poll() is None and time.monotonic() < deadline, "the app did not start"
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            with suppress(psutil.NoSuchProcess):
                for worker in psutil.Process(process.pid).children():  # ZeroGPU's would outlive the app
                    worker.kill()
            process.terminate()
            process.wait()
            log.seek(0)
            print(log.read().decode(errors="replace"))


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
