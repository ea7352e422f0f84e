"""Answering through any chat model that takes pictures, whether it runs here or on a server."""

import re
import string
import time
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import NamedTuple, Protocol

import numpy as np
from PIL import Image

from locans.models.answerers import replies
from locans.models.answerers.interface import Reply, View, Weighing
from locans.models.answerers.replies import Token
from locans.text.tidy import printable

SIDE = 512  # pixels, of a frame's longer side
MOST_TOKENS = 2048  # of a reply, with the thinking before it
PULSE = 0.25  # seconds between chances to cancel
SOURCES = {"speech": "Said", "screen": "Written on screen"}
CUT_OFF = "The answerer's reply was cut off before its end."

# Inside "<image>", "<|im_end|>" or "[IMG]". An invisible space there keeps a user's text from being a token.
_IN_TAG = re.compile(r"(?<=<)(?=[^\s<>]+>)|(?<=\[)(?=/?[A-Z_]{3,}\])")


class Frame(NamedTuple):
    time: float
    picture: Image.Image


class Piece(NamedTuple):
    """The next part of a reply. An empty one only shows that the model is still at work."""

    text: str = ""
    tokens: tuple[Token, ...] = ()  # of that text, if the model tells
    complete: bool = False  # whether the model ended here, and was not cut off
    note: str = ""  # a sentence for the user


class Chat(Protocol):
    def reply(
        self, frames: Sequence[Frame], request: str, words: Sequence[str] = ()
    ) -> Generator[Piece, None, None]:
        """A piece at least every `PULSE`. Closing it cancels the request. It should be one of `words`."""
        ...


@dataclass
class Said:
    """A reply so far."""

    raw: str = ""
    tokens: list[Token] = field(default_factory=list)  # since the thinking ended
    complete: bool = False

    @property
    def text(self) -> str:
        return replies.without_thoughts(self.raw)

    def add(self, piece: Piece) -> None:
        self.raw += piece.text
        self.tokens = [*self.tokens, *piece.tokens] if self.text else []
        self.tokens = self.tokens[replies.tokens_of_thought(self.tokens) :]
        self.complete |= piece.complete


@dataclass
class ChatAnswerer:
    chat: Chat
    frames: int
    side: int = SIDE

    def write(self, view: View, question: str) -> Iterator[Reply]:
        request = f"Question: {question}\nAnswer in one short sentence, in the language of the question."
        said, shown = Said(), ""
        with closing(self._ask(view, request, said)) as steps:
            for _ in steps:
                if (text := replies.shortened(printable(" ".join(said.text.split())))) != shown:
                    yield Reply(shown := text)
        scores = [token.log_probability for token in said.tokens]
        yield Reply(shown, float(np.mean(scores)) if scores else None)

    def weigh(self, view: View, question: str, options: Sequence[str]) -> Weighing:
        lettered = len(options) <= len(string.ascii_uppercase)
        labels = [string.ascii_uppercase[n] if lettered else str(n + 1) for n in range(len(options))]
        listed = "".join(f"{label}. {text}\n" for label, text in zip(labels, options, strict=True))
        request = f"Question: {question}\nOptions:\n{listed}"
        request += f"Answer with the option's {'letter' if lettered else 'number'} alone."
        return self._choose(view, request, labels, options)

    def verify(self, view: View, question: str) -> float:
        chosen = self._choose(view, f"Question: {question}\nAnswer yes or no.", ("Yes", "No"))
        if isinstance(chosen, np.ndarray):
            return float(chosen[0] - chosen[1])
        return {0: np.inf, 1: -np.inf, None: 0.0}[chosen]

    def _choose(
        self, view: View, request: str, labels: Sequence[str], options: Sequence[str] = ()
    ) -> np.ndarray | int | None:
        for _ in self._ask(view, request, said := Said(), labels):
            pass
        if (first := replies.opening_label(said.text, labels)) is None:
            return replies.named_later(said.text, labels, options) if said.complete else None
        odds = replies.label_odds(said.tokens, labels, first)
        return first if odds is None else odds

    def _ask(
        self, view: View, request: str, said: Said, words: Sequence[str] = ()
    ) -> Generator[None, None, None]:
        """Fill `said`, with a step for each piece."""
        frames = [
            Frame(*pair) for pair in zip(view.times, map(Image.fromarray, view.pictures()), strict=True)
        ]
        for frame in frames:
            frame.picture.thumbnail((self.side, self.side))
        lines = [f"{SOURCES[source]} at {at:.1f} s: {text}\n" for source, text, at in view.passages]
        request = f"\nThese are frames of one video, in order.\n{''.join(lines)}{request}"
        request, reported = _IN_TAG.sub("\u200b", request), time.monotonic()
        with closing(self.chat.reply(frames, request, words)) as pieces:
            for piece in pieces:
                said.add(piece)
                view.notes.extend([piece.note] if piece.note else [])
                if time.monotonic() - reported >= PULSE:
                    view.progress("Answering", 0.0)
                    reported = time.monotonic()
                yield
        view.notes.extend([] if said.complete else [CUT_OFF])


def caption(frames: Sequence[Frame]) -> str:
    """What comes before a picture, which may hold several frames."""
    times = ", ".join(f"{frame.time:.1f} s" for frame in frames)
    return f"Frame at {times}:" if len(frames) == 1 else f"Frames at {times}, row by row:"


def pieces_of(work: Future[None], pieces: SimpleQueue[Piece | None]) -> Iterator[Piece]:
    """What another thread's work puts in the queue, and then its error, if it has one."""
    work.add_done_callback(lambda _: pieces.put(None))
    while True:
        try:
            piece = pieces.get(timeout=PULSE)
        except Empty:
            piece = Piece()
        if piece is None:
            work.result()
            return
        yield piece
