"""Closes what Gradio leaves open: routes that the page does not use, URLs as inputs, and endless requests."""

import re
import shutil
from collections.abc import Awaitable, Callable
from pathlib import Path

import gradio as gr
from gradio_client.utils import is_http_url_like
from starlette.datastructures import Headers
from starlette.formparsers import MultiPartException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from locans import limits
from locans.ui.serving.uploads import uploads_folder

REFUSAL = "Upload the file itself: this app does not fetch URLs."
CLOSED = "This app does not offer that route."
NO_ROOM = "The server's disk has no room for this file."
ENVELOPE = 2**20  # bytes that a request may hold beside its file or its text
ESCAPED = 12  # bytes that a character takes in JSON, at most

_FETCHING = re.compile(r"file[=/]\s*[a-z]+://|proxy=", re.IGNORECASE)
# What the page and the API clients call. Of the rest, one would hand any upload to the system's ffmpeg.
_OFFERED = re.compile(
    r"file[=/]|(?:visit|queue|call|heartbeat|stream|dev)/"
    r"|(?:upload|upload_progress|cancel|reset|info|openapi\.json|app_id|startup-events)/?$"
)

Mover = Callable[[str | Path | None], Awaitable[str | None]]


class Guard:
    """Middleware, which sees a request before Gradio does."""

    def __init__(self, app: ASGIApp) -> None:
        self.uploads = RequestBodyLimitMiddleware(_tidy(app), int(limits.UPLOAD.value * 2**20) + ENVELOPE)
        self.others = RequestBodyLimitMiddleware(app, int(limits.SCRIPT.value * ESCAPED) + ENVELOPE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        route = scope.get("path", "").partition("/gradio_api/")[2]
        uploading = route.rpartition("/")[2] == "upload" and route.startswith(("upload", "visit/"))
        app: ASGIApp = self.uploads if uploading else self.others
        if _FETCHING.match(route):
            app = PlainTextResponse(REFUSAL, 403)
        elif route and not _OFFERED.match(route):
            app = PlainTextResponse(CLOSED, 403)
        elif uploading and _size(scope) > shutil.disk_usage(uploads_folder()).free:
            app = PlainTextResponse(NO_ROOM, 507)
        await app(scope, receive, send)


def _tidy(app: ASGIApp) -> ASGIApp:
    """Gradio deletes what it has of an upload only after a fault in the form, so a break is made into one."""

    async def upload(scope: Scope, receive: Receive, send: Send) -> None:
        whole = False

        async def receive_or_fail() -> Message:
            nonlocal whole
            message = await receive()
            if message["type"] == "http.disconnect" and not whole:
                raise MultiPartException("The upload was broken off.")
            whole = not message.get("more_body")
            return message

        await app(scope, receive_or_fail, send)

    return upload


def _size(scope: Scope) -> int:
    return int(Headers(scope=scope).get("content-length", 0))


def refuse_url_inputs(demo: gr.Blocks) -> None:
    """Gradio downloads a URL that is given as a file to any input, before a listener can object."""

    def guarded(move: Mover) -> Mover:
        async def move_if_local(source: str | Path | None) -> str | None:
            if is_http_url_like(str(source)):
                raise gr.Error(REFUSAL, print_exception=False)
            return await move(source)

        return move_if_local

    for block in demo.blocks.values():
        vars(block)["async_move_resource_to_block_cache"] = guarded(block.async_move_resource_to_block_cache)
