"""Whisper: a video's speech as sentences, each with the time at which it is spoken."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from locans.errors import LocansError
from locans.media.cache import Cache
from locans.media.files import read_json
from locans.media.script import Line
from locans.media.speech import sound, voice
from locans.media.speech.voice import STEP, Piece
from locans.media.video import VideoFile
from locans.models import hub
from locans.models.device import Runtime
from locans.models.loader import on_first_use
from locans.models.speech.decoder import WINDOW, Decoder, Token
from locans.progress import Progress, silent
from locans.settings import WHISPER
from locans.spans import Span

RECIPE = 2  # for cache keys; count it up when the method changes
MARGIN = 0.6  # seconds heard on either side of the speech
GUESS = -1.0  # a line's mean log-probability, below which its words are not kept
CONTEXT_WEIGHT = 4  # tokens that the rest of the speech counts for in that mean, since a line may be one word
LONGEST_TOKEN = 0.8  # seconds; the rest of a token's time is a pause, or speech that was passed over
LONGEST_LINE = 12.0  # seconds; speech without punctuation is cut at this length
LONG_PAUSE = 2.0  # seconds, which end a line without punctuation
UNHEARD = 1.0  # seconds of speech between two lines, from which something was missed
CONJUNCTIONS = ("and", "or", "but")  # after a comma, these open a clause that gets its own times

_STOP = re.compile(r"(?<!\bMr)(?<!\bMs)(?<!\bMrs)(?<!\bDr)[.!?。？！।؟]\W*$")


@dataclass(frozen=True)
class Transcript:
    lines: list[Line]
    unheard: list[Span]  # where somebody speaks for a second or more, and no words could be made out


class Whisper:
    def __init__(self, name: str | Path = WHISPER, runtime: Runtime | None = None) -> None:
        folder = hub.fetch(name)
        if read_json(folder / "config.json").get("model_type") != "whisper":
            raise LocansError(f"{name} is not a Whisper model.")
        self.runtime = runtime or Runtime.choose()
        self.key = (hub.fingerprint(folder), self.runtime.key, RECIPE)  # for the cache
        self._folder = folder

    @on_first_use
    def decoder(self) -> Decoder:
        """A transcript that is cached needs none."""
        return Decoder(self._folder, self.runtime)

    def transcribe(
        self,
        video: VideoFile,
        cache: Cache,
        progress: Progress = silent,
        expected: Sequence[str] = (),
        within: Span | None = None,
    ) -> list[Line]:
        """The lines of `hear`, which also tells where there is speech that gave no words."""
        return self.hear(video, cache, progress, expected, within).lines

    def hear(
        self,
        video: VideoFile,
        cache: Cache,
        progress: Progress = silent,
        expected: Sequence[str] = (),
        within: Span | None = None,
    ) -> Transcript:
        """The spoken sentences, in the language that they are spoken in, and the speech that gave none.

        `expected` are names that may come up, such as a panel's labels. They help with English spelling.
        Each piece of about a minute is heard and cached by itself. `within` gives all that is in the pieces
        that it touches, just as the whole transcript has it. `progress` is called for each piece not cached.
        """
        hint = f" The names here are {', '.join(expected)}." if expected else ""
        numbers = voice.pieces_touching(video, within or video.whole)

        def listen(number: int) -> bytes:
            progress("Listening to the speech", numbers.index(number) / len(numbers))
            piece = voice.piece(video, number)
            lines = self._lines(piece, sound.language(video) or "en", hint)
            spoken = [(line.text, _moved(line.span, piece)) for line in lines if line.span]
            unheard = [_moved(_trimmed(gap, piece.speech) or gap, piece) for gap in _gaps(piece, lines)]
            return json.dumps([spoken, unheard]).encode()

        transcript = Transcript([], [])
        for number in numbers:
            key = ("speech", video.digest, self.key, hint, number)
            lines, unheard = json.loads(cache.remember(key, partial(listen, number)))
            transcript.lines.extend(Line(text, Span(*span)) for text, span in lines)
            transcript.unheard.extend(Span(*span) for span in unheard)
        return transcript

    def _lines(self, piece: Piece, language: str, hint: str) -> list[Line]:
        """Whisper can stop early, skip or loop. What it left out is heard again, alone and with no hint."""
        decoder = self.decoder  # before the cores take it up, since loading holds a lock

        def heard(windows: list[np.ndarray], hint: str) -> list[Line]:
            each = self.runtime.each(
                lambda steps: decoder.decode(piece.joined(steps), language, hint), windows
            )
            return [
                line for pair in zip(windows, each, strict=True) for line in self._sentences(piece, *pair)
            ]

        windows, again = list(_windows(piece, [Span(0.0, piece.span.length)])), []
        lines = heard(windows, hint)
        for steps in _windows(piece, _gaps(piece, lines)):
            tried = not hint and any(np.array_equal(steps, window) for window in windows)
            again += _halves(piece, steps) if tried else [steps]
        return sorted(lines + heard(again, ""), key=lambda line: line.span or ())

    def _sentences(self, piece: Piece, steps: np.ndarray, decoded: list[Token]) -> Iterator[Line]:
        speech, placed = piece.speech, list[Token]()
        for token in decoded:
            start, end = np.interp(token.span, np.arange(len(steps)) * STEP, steps * STEP).tolist()
            opening = not placed or not self._is_spoken(placed[-1])
            placed.append(token._replace(span=_spoken(Span(start, end), speech, opening)))
        context = [np.mean([token.log_probability for token in placed] or [0.0])] * CONTEXT_WEIGHT
        for tokens in self._split(placed):
            text = self.decoder.text(tokens).strip()
            sureness = np.mean([*context, *(token.log_probability for token in tokens)])
            if any(map(str.isalnum, text)) and sureness >= GUESS:
                first, *_, last = 2 * [token.span for token in tokens if self._is_spoken(token)]
                span = _trimmed(Span(first.start, last.end), speech)
                yield from [Line(text, span)] if span else []

    def _is_spoken(self, token: Token) -> bool:
        return bool(re.search(r"[\w\ufffd]", self.decoder.text([token])))  # the last is part of a character

    def _split(self, tokens: list[Token]) -> Iterator[list[Token]]:
        """At the end of a sentence or a joined clause, at a long pause, or when a line grows too long."""
        first = 0
        for after, (token, following) in enumerate(pairwise(tokens), 1):
            text, word = self.decoder.text(tokens[first:after]), self.decoder.text([following])
            if not (word.startswith(" ") or text[-1:] in "。？！，、"):
                continue
            if (
                _STOP.search(text)
                or (text.endswith(",") and word.strip() in CONJUNCTIONS)
                or following.span.start - token.span.end > LONG_PAUSE
                or following.span.start - tokens[first].span.start > LONGEST_LINE
            ):
                yield tokens[first:after]
                first = after
        yield tokens[first:]


def _windows(piece: Piece, spans: list[Span]) -> Iterator[np.ndarray]:
    """The STEPs in and around the spans' speech, cut in pauses into as much as the model hears at once."""
    near = np.zeros(len(piece.chances), bool)
    for span in spans:
        for stretch in _inside(span, piece.speech):
            start, end = Span(stretch.start - MARGIN, stretch.end + MARGIN).within(span)
            near[round(start / STEP) : round(end / STEP)] = True
    steps, most, leeway = np.flatnonzero(near), int(WINDOW / STEP), round(voice.LEEWAY / STEP)
    while len(steps) > most:
        earliest = np.clip(len(steps) - most, most // 2, most - leeway)  # so that one more window may do
        cut = earliest + piece.pause(steps[earliest : min(most, len(steps) - leeway)])
        yield steps[:cut]
        steps = steps[cut:]
    if len(steps):
        yield steps


def _halves(piece: Piece, steps: np.ndarray) -> list[np.ndarray]:
    """For a second try, since the same sound would give the same result."""
    third = len(steps) // 3
    return np.split(steps, [third + piece.pause(steps[third:-third])]) if third * STEP > LONG_PAUSE else []


def _gaps(piece: Piece, lines: list[Line]) -> list[Span]:
    """The stretches between lines that hold speech."""
    edges = [0.0, *(time for line in lines for time in line.span or ()), piece.span.length]
    return [gap for gap in map(Span, edges[::2], edges[1::2]) if _amount(gap, piece.speech) >= UNHEARD]


def _amount(span: Span, speech: list[Span]) -> float:
    return sum(span.overlap(stretch) for stretch in speech)


def _inside(span: Span, speech: list[Span]) -> list[Span]:
    """The speech in a span, but for a sliver of what is spoken before or after it."""
    least = min(voice.SHORTEST, span.length / 2)
    return [one.within(span) for one in speech if one.overlap(span) > min(least, one.length / 2)]


def _trimmed(span: Span, speech: list[Span]) -> Span | None:
    """From the first speech in the span to the last."""
    inside = _inside(span, speech)
    return Span(inside[0].start, inside[-1].end) if inside else None


def _spoken(span: Span, speech: list[Span], opening: bool) -> Span:
    """A token's time without the pause that fell to it. That comes first if the token opens a clause."""
    early, late = Span(span.start, span.start + LONGEST_TOKEN), Span(span.end - LONGEST_TOKEN, span.end)
    return (late if opening or _amount(late, speech) > _amount(early, speech) else early).within(span)


def _moved(span: Span, piece: Piece) -> tuple[float, ...]:
    return tuple(round(piece.span.start + time, 2) for time in span)
