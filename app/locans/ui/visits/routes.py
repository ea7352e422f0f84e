"""The two routes of a tab: one takes a file, and one takes actions and gives what has changed on the page."""

import asyncio
import hashlib
import time
from contextlib import suppress
from typing import Annotated, Any

import anyio
import gradio as gr
from cachetools import TTLCache
from gradio.context import LocalContext
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.formparsers import MultiPartException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from locans.ui.failure import one_sentence
from locans.ui.visits.desk import Desk
from locans.ui.visits.model import Tab

OPEN_VISITS, IDLE_SECONDS = 500, 3600  # in memory; any other is read from disk again
LONGEST_WAIT, GLANCE = 1.0, 0.1  # seconds that a request waits for news, and between its looks
SHORTEST_SECRET = 32  # characters


class SentAction(BaseModel):
    model_config = ConfigDict(extra="allow")
    id: Annotated[str, Field(max_length=64)]
    action: str


class Message(BaseModel):
    actions: Annotated[list[SentAction], Field(max_length=50)] = []
    shown: dict[str, str] = {}  # a mark for each part that the page has, which is then not sent again
    after: int | None = None  # wait for a later version than this
    expected: bool = False


class Reception:
    """Finds the visit by a secret that its browser made, and that only that browser keeps."""

    def __init__(self, name: str, tab: Tab[Any]) -> None:
        self.tab, self.desks = tab, TTLCache[str, Desk](OPEN_VISITS, IDLE_SECONDS)
        self.routes = [
            Route(f"/gradio_api/visit/{name}", self.exchange, methods=["POST"]),
            Route(f"/gradio_api/visit/{name}/upload", self.upload, methods=["POST"]),
        ]

    def desk(self, request: Request) -> Desk | None:
        if len(secret := request.headers.get("x-visit", "")) < SHORTEST_SECRET:
            return None
        name = hashlib.sha256(f"{self.tab.key} {secret}".encode()).hexdigest()[:32]
        self.desks[name] = desk = self.desks.get(name) or Desk(self.tab, name)
        return desk

    async def exchange(self, request: Request) -> Response:
        message = None
        with suppress(ValidationError, ClientDisconnect):
            message = Message.model_validate_json(await request.body())
        if not (message and (desk := self.desk(request))):
            return PlainTextResponse("The server could not read the page's request.", 400)
        if message.after is not None:
            desk.heard, deadline = time.monotonic(), time.monotonic() + LONGEST_WAIT
            await asyncio.sleep(GLANCE)
            while desk.version == message.after and time.monotonic() < deadline:
                await asyncio.sleep(GLANCE)
        LocalContext.request.set(gr.Request(request))
        actions = [action.model_dump() for action in message.actions]
        try:
            news = await run_in_threadpool(desk.exchange, actions, message.expected)
        except Exception as error:
            return PlainTextResponse(one_sentence(error), 500)
        marks = {name: hashlib.sha256(part.encode()).hexdigest()[:16] for name, part in news["parts"].items()}
        parts = {name: part for name, part in news["parts"].items() if message.shown.get(name) != marks[name]}
        return JSONResponse(news | {"parts": parts, "shown": marks})

    async def upload(self, request: Request) -> Response:
        """The body is the file. Gives the receipt that an action can name it by."""
        if not (desk := self.desk(request)):
            return PlainTextResponse("The server could not read the page's request.", 400)
        path, whole = desk.folder.new_file(request.query_params.get("name", "")), False
        try:
            async with await anyio.open_file(path, "wb") as file:
                async for chunk in request.stream():
                    await file.write(chunk)
            whole = True
        except (ClientDisconnect, MultiPartException):
            return PlainTextResponse("The upload was broken off.", 400)
        except OSError as error:
            return PlainTextResponse(one_sentence(error), 507)
        finally:
            if not whole:
                desk.folder.discard(path)
        return PlainTextResponse(path.parent.name)
