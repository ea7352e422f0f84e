"""A stand-in for an OpenAI-compatible server on 127.0.0.1, and views to show an answerer."""

import base64
import io
import json
import math
import re
from contextlib import contextmanager
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from typing import NamedTuple

import numpy as np
from PIL import Image

from locans.models.answerers.interface import View

HANG = object()  # as a reply or a chunk: say nothing more, until the client leaves


class Refusal(NamedTuple):
    status: int
    message: str = ""


class Request(NamedTuple):
    path: str
    headers: Message
    body: dict

    @property
    def text(self):
        return "".join(part.get("text", "") for part in self.body["messages"][0]["content"])

    @property
    def pictures(self):
        urls = [
            part["image_url"]["url"] for part in self.body["messages"][0]["content"] if "image_url" in part
        ]
        return [np.asarray(Image.open(io.BytesIO(base64.b64decode(url.split(",")[1])))) for url in urls]


def chunk(text=None, chances=None, finish=None, **delta):
    """`chances` are the probabilities of the likeliest tokens, with `text` among them."""
    top = [{"token": token, "logprob": math.log(chance)} for token, chance in (chances or {}).items()]
    logprobs = chances and {
        "content": [{"token": text, "logprob": math.log(chances[text]), "top_logprobs": top}]
    }
    return {
        "choices": [
            {"index": 0, "delta": {"content": text, **delta}, "logprobs": logprobs, "finish_reason": finish}
        ]
    }


def saying(text, finish="stop"):
    return [*map(chunk, re.findall(r"\s*\S+", text)), chunk(finish=finish), {"choices": []}]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request := Request(self.path, self.headers, body))
        reply = self.server.reply(request) if callable(self.server.reply) else self.server.reply
        if reply is HANG:
            self.hang()
        elif isinstance(reply, Refusal):
            self.begin(reply.status, "application/json")
            self.wfile.write(json.dumps({"error": {"message": reply.message}}).encode())
        elif isinstance(reply, bytes):
            self.begin(200, "text/html")
            self.wfile.write(reply)
        else:
            self.begin(200, "text/event-stream")
            for each in saying(reply) if isinstance(reply, str) else reply:
                self.hang() if each is HANG else self.wfile.write(f"data: {json.dumps(each)}\n\n".encode())

    def handle(self):
        """A client that leaves with a chunk unread resets the connection, instead of closing it."""
        try:
            super().handle()
        except ConnectionError:
            self.server.left.set()

    def begin(self, status, kind):
        self.send_response(status)
        for header in {"Content-Type": kind, "retry-after-ms": "1", "Location": "/elsewhere"}.items():
            self.send_header(*header)
        self.end_headers()

    def hang(self):
        self.rfile.read(1)
        self.server.left.set()

    def log_message(self, *arguments):
        pass


@contextmanager
def chat_server():
    """Set its `reply`: text, chunks, a `Refusal`, a page's bytes, `HANG`, or a function of the request."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.reply, server.requests, server.left = "Red.", [], Event()
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def view_of(*pictures, **more):
    """A frame every second. A picture may be given as a colour."""
    frames = [np.full((48, 64, 3), p, np.uint8) if isinstance(p, tuple) else p for p in pictures]
    times = tuple(map(float, range(len(frames))))
    return View("video", times, lambda: frames, lambda key, encode, batch: encode(frames), **more)
