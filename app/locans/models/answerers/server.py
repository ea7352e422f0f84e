"""A model behind an OpenAI-compatible server, such as Ollama, vLLM or LM Studio."""

import base64
import io
import math
import os
import re
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field, replace
from queue import SimpleQueue
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import anyio
import openai
from anyio.from_thread import start_blocking_portal
from PIL import Image

from locans import limits
from locans.errors import InputError, LocansError
from locans.models.answerers.chat import MOST_TOKENS, Frame, Piece, caption, pieces_of
from locans.models.answerers.replies import Token
from locans.settings import Settings
from locans.text.tidy import printable

KEY = "LOCANS_API_KEY"
FRAMES = 12
RETRIES = 2  # after a rate limit, a server's error or a failed connection
CONNECTING = 10.0  # seconds
JPEG_QUALITY = 90
SHEET = 2  # frames' lengths that the longer side of a picture of several frames may have
LONGEST_REASON = 200  # characters of a server's own message
CHARACTERS_A_TOKEN = 4  # about
FRAME_TOKENS, TOKEN_PIXELS = 60, 32 * 32  # models spend more on a frame, unless it has fewer such patches
UNSEEN = "The server counted too few tokens for the frames: {} may be a text-only model that never saw them."
THIS_MACHINE = ("localhost", "127.0.0.1", "::1", "0.0.0.0")

# What a request can do without, by the word that a server uses when it refuses it.
OPTIONAL: dict[str, dict[str, Any]] = {
    "logprobs": {"logprobs": True, "top_logprobs": 20},
    "stream_options": {"stream_options": {"include_usage": True}},
    "temperature": {"temperature": 0},
    "max_tokens": {"max_tokens": MOST_TOKENS},
}

_ABOUT_PICTURES = re.compile(r"\bimage|multi-?modal|\bvision\b", re.IGNORECASE)
_TOO_LARGE = re.compile(r"context|too (?:long|large)|maximum model length", re.IGNORECASE)


@dataclass(frozen=True)
class Allowance:
    """What a server accepts, as far as its refusals have shown."""

    pictures: float = math.inf  # in one request
    optional: frozenset[str] = field(default_factory=lambda: frozenset(OPTIONAL))


class ServerChat:
    def __init__(self, settings: Settings) -> None:
        """Nothing is sent until a question needs it."""
        url, key = urlsplit(str(settings.answerer_url).strip()), os.environ.get(KEY, "").strip()
        if not re.fullmatch(r"[ -~]*", key):
            raise InputError(f"{KEY} holds a character that no key has: set it again.")
        user, password = unquote(url.username or ""), unquote(url.password or "")
        basic = base64.b64encode(f"{user}:{password}".encode()).decode() if user or password else ""
        self._model, self._address, self._query = (
            settings.answerer,
            settings.server,
            dict(parse_qsl(url.query)),
        )
        self._authorization = f"Basic {basic}" if basic else f"Bearer {key or 'none'}"
        self._secrets = [*filter(None, (key, basic, password or user, url.password, *self._query.values()))]
        self._through_proxy = url.hostname not in THIS_MACHINE
        self._allowance, self._wait = Allowance(), limits.SERVER_WAIT.value

    def reply(
        self, frames: Sequence[Frame], request: str, words: Sequence[str] = ()
    ) -> Generator[Piece, None, None]:
        """The request is a task in another thread, so it can be cancelled while the server is silent."""
        pieces = SimpleQueue[Piece | None]()
        with start_blocking_portal() as portal:
            work = portal.start_task_soon(self._run, frames, request, pieces.put)
            try:
                yield from pieces_of(work, pieces)
            finally:
                work.cancel()

    async def _run(self, frames: Sequence[Frame], request: str, put: Callable[[Piece], None]) -> None:
        try:
            async with self._client() as client:
                with anyio.fail_after(self._wait):  # for all tries together
                    stream, heard = await self._open(client, frames, request), False
                async with stream:
                    async for chunk in stream:
                        heard = True
                        for choice in chunk.choices or ():
                            put(_piece(choice))
                        if (
                            frames
                            and chunk.usage
                            and self._unseen(chunk.usage.prompt_tokens or 0, frames, request)
                        ):
                            put(Piece(note=UNSEEN.format(self._model)))
            if heard:
                return
            sentence = self._not_a_chat()
        except (openai.APIError, TimeoutError) as error:
            sentence = self._explained(error)
        except (ValueError, TypeError, AttributeError):  # the client does not check what it is sent
            sentence = self._not_a_chat()
        raise LocansError(sentence)  # with no cause attached, since that may hold the key

    def _unseen(self, tokens: int, frames: Sequence[Frame], request: str) -> bool:
        """Some servers drop the pictures for a text-only model. Far fewer tokens mean a cached prompt."""
        text = len(request) / CHARACTERS_A_TOKEN
        each = min(FRAME_TOKENS, math.prod(frames[0].picture.size) / TOKEN_PIXELS)
        return text / 2 < tokens < text + each * min(len(frames), self._allowance.pictures)

    def _client(self) -> openai.AsyncOpenAI:
        """It sends nothing of the user's OpenAI account, and follows no redirect."""
        account: dict[str, Any] = dict.fromkeys(("OpenAI-Organization", "OpenAI-Project"), openai.omit)
        return openai.AsyncOpenAI(
            api_key="none",
            base_url=self._address,
            default_headers={"Authorization": self._authorization, **account},
            default_query=self._query,
            timeout=openai.Timeout(self._wait, connect=CONNECTING),
            max_retries=RETRIES,
            http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False, trust_env=self._through_proxy),
        )

    async def _open(self, client: openai.AsyncOpenAI, frames: Sequence[Frame], request: str) -> Any:
        """Ask for less after each refusal that less may cure, and remember what was accepted."""
        allowance = self._allowance
        while True:
            count = int(min(len(frames), allowance.pictures))
            optional = {name: value for word in allowance.optional for name, value in OPTIONAL[word].items()}
            messages: Any = [{"role": "user", "content": _content(frames, count, request)}]
            try:
                stream = await client.chat.completions.create(
                    model=self._model, messages=messages, stream=True, **optional
                )
            except openai.APIStatusError as error:
                reason = _reason(error)
                if error.status_code not in (400, 403, 413, 422, 500):
                    raise
                if refused := {word for word in allowance.optional if word in reason.lower()}:
                    allowance = replace(allowance, optional=allowance.optional - refused)
                elif count > 1 and (
                    error.status_code == 413 or _ABOUT_PICTURES.search(reason) or _TOO_LARGE.search(reason)
                ):
                    allowance = replace(allowance, pictures=count // 2)
                else:
                    raise
            else:
                self._allowance = allowance
                return stream

    def _explained(self, error: Exception) -> str:
        server, status = f"The server at {self._address}", getattr(error, "status_code", None)
        reason = shown = _reason(error)
        for secret in sorted(self._secrets, key=len, reverse=True):
            shown = shown.replace(secret, "…")
        quoted = f" (“{shown[:LONGEST_REASON].rstrip('.')}”)" if shown else ""
        if isinstance(error, openai.APITimeoutError | TimeoutError):
            return f"{server} did not answer in time: try again, or raise {limits.SERVER_WAIT.variable}."
        if isinstance(error, openai.APIConnectionError):
            return f"{server} could not be reached, or hung up: check that it is running, and its URL."
        if status in (401, 403):  # its own words may repeat part of the key
            return f"{server} refused the key: set {KEY} to one that may use {self._model}."
        if status == 429:
            return f"{server} has reached a rate limit or a quota: wait, and ask again."
        if status == 404:
            return f"{server} has no model {self._model}: check the name, and that the URL ends in /v1."
        if status and status < 400:
            return f"{server} redirects elsewhere: give the address that it leads to."
        if _ABOUT_PICTURES.search(reason) and not _TOO_LARGE.search(reason):
            return f"{server} takes no pictures for {self._model}: choose a vision model{quoted}."
        return f"{server} failed to answer{f' with status {status}' if status else ''}{quoted}."

    def _not_a_chat(self) -> str:
        return (
            f"The server at {self._address} did not stream a chat completion: check that the URL ends in /v1."
        )


def _reason(error: Exception) -> str:
    """The server's own words, without any picture that it repeats. Servers differ in where they are."""
    body = getattr(error, "body", None)
    said = (body.get("message") or body.get("detail")) if isinstance(body, dict) else body
    return printable(" ".join(re.sub(r"data:image\S*", "…", str(said or "")).split()))


def _content(frames: Sequence[Frame], count: int, request: str) -> list[dict[str, Any]]:
    """The frames in `count` pictures, so that a limit on pictures loses no frame."""
    content: list[dict[str, Any]] = []
    for number in range(count):
        some = frames[number * len(frames) // count : (number + 1) * len(frames) // count]
        _sheet([frame.picture for frame in some]).save(jpeg := io.BytesIO(), "JPEG", quality=JPEG_QUALITY)
        url = f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
        content += [{"type": "text", "text": caption(some)}, {"type": "image_url", "image_url": {"url": url}}]
    return [*content, {"type": "text", "text": request}]


def _sheet(pictures: Sequence[Image.Image]) -> Image.Image:
    (width, height), columns = pictures[0].size, math.ceil(math.sqrt(len(pictures)))
    sheet = Image.new("RGB", (columns * width, math.ceil(len(pictures) / columns) * height))
    for number, picture in enumerate(pictures):
        sheet.paste(picture, (number % columns * width, number // columns * height))
    sheet.thumbnail((SHEET * max(width, height),) * 2)
    return sheet


def _piece(choice: Any) -> Piece:
    """Thinking that a server sends apart, as `reasoning` or `reasoning_content`, is left out."""
    text = (choice.delta.content if choice.delta else None) or ""
    scored = choice.logprobs.content if text and choice.logprobs else None
    tokens = tuple(
        Token(
            one.token, one.logprob, {rival.token: rival.logprob for rival in reversed(one.top_logprobs or ())}
        )
        for one in scored or ()
        if one.logprob is not None
    )
    return Piece(
        text, tokens, choice.finish_reason not in (None, "length", "content_filter", "abort", "error")
    )
