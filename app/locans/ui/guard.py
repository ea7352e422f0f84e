"""Closes the ways in which Gradio would fetch a URL that a visitor names."""

import re
from collections.abc import Awaitable, Callable
from pathlib import Path

import gradio as gr
from gradio_client.utils import is_http_url_like
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

REFUSAL = "Upload the file itself: this app does not fetch URLs."
_FETCHING_ROUTE = re.compile(r"/(?:file[=/]\s*[a-z]+://|proxy=|run-history/)", re.IGNORECASE)

Mover = Callable[[str | Path | None], Awaitable[str | None]]


class RefuseFetchingRoutes:
    """Middleware: Gradio's `/file=URL` and `/proxy=URL` stream any address through the server."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = scope["type"] == "http" and _FETCHING_ROUTE.search(scope["path"])
        await (PlainTextResponse(REFUSAL, 403) if refused else self.app)(scope, receive, send)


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
