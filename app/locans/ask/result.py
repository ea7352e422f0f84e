"""What asking gives. The page, the command line and the API only present these."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from locans import spans
from locans.ask.query import Query
from locans.spans import Proposal, Span
from locans.text.tidy import tidy

PRETRAINED = "pretrained"
DIGITS = 3  # of a second, in JSON
NO_SUCH_OPTION = "The right answer is none of the options, so the case is not marked."


@dataclass(frozen=True)
class Level:
    """The proposals over one window. The first window is the whole video; a long one is then zoomed into."""

    window: Span
    proposals: tuple[Proposal, ...]
    scores: tuple[float, ...]  # sum to 1; they rank the proposals, and are not a confidence
    times: tuple[float, ...]  # of the frames that were looked at
    relevance: tuple[float, ...]  # of each of those frames to the question, from 0 to 1

    @property
    def winner(self) -> Proposal:
        return self.proposals[self.scores.index(max(self.scores))]

    def to_dict(self) -> dict[str, Any]:
        scored = [
            {
                "start": _round(p.span.start),
                "end": _round(p.span.end),
                "score": round(score, 6),
                "label": p.label,
            }
            for p, score in zip(self.proposals, self.scores, strict=True)
        ]
        curve = [_rounded(point) for point in zip(self.times, self.relevance, strict=True)]
        return {"window": _rounded(self.window), "proposals": scored, "relevance": curve}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Level":
        window, scored, curve = Span(*data["window"]), data["proposals"], data["relevance"]
        scales = dict.fromkeys(round(window.length / (p["end"] - p["start"])) for p in scored)
        return cls(
            window,
            tuple(spans.proposals(window, tuple(scales))),
            tuple(p["score"] for p in scored),
            tuple(time for time, _ in curve),
            tuple(value for _, value in curve),
        )


@dataclass(frozen=True)
class Location:
    levels: tuple[Level, ...]
    span: Span  # the last level's winner, with its edges refined
    found: bool = True  # false when nothing in the video matches, and the span is only a best guess
    runners_up: tuple[Span, ...] = ()  # other places that match nearly as well


@dataclass(frozen=True)
class Answer:
    """The answer from one span."""

    text: str
    span: Span
    frames: tuple[float, ...] = ()  # times of the frames that the answerer saw
    probabilities: tuple[float, ...] = ()  # one for each option
    speech: str = ""  # what it read of the subtitles or transcript


@dataclass(frozen=True)
class Result:
    query: Query
    duration: float
    engine: str  # `PRETRAINED`, or a checkpoint's name
    location: Location
    reply: Answer
    notes: tuple[str, ...] = ()  # sentences that the user should read
    boundaries: tuple[Span, ...] = ()
    right_answer: str = ""
    unreadable: tuple[Span, ...] = ()  # stretches of the file that are missing or could not be decoded

    @property
    def answer(self) -> str:
        return self.reply.text

    @property
    def span(self) -> Span:
        return self.location.span

    @property
    def found(self) -> bool:
        return self.location.found

    @property
    def iou(self) -> float | None:
        return spans.iou(self.span, self.boundaries) if self.boundaries else None

    @property
    def iop(self) -> float | None:
        return spans.iop(self.span, self.boundaries) if self.boundaries else None

    @property
    def right_option(self) -> int | None:
        """The option that the right answer names, by its text or by its letter."""
        choices = self.query.choices
        letters = [chr(ord("a") + i) for i in range(len(choices))]
        lettered = [f"{letter}) {choice}" for letter, choice in zip(letters, choices, strict=True)]
        for plain in (tidy, str.casefold, _words):  # the strictest first, since C++ is not C
            for names in (self.query.options, choices, letters, lettered):
                if (wanted := plain(self.right_answer)) and wanted in (known := list(map(plain, names))):
                    return known.index(wanted)
        return None

    @property
    def correct(self) -> bool | None:
        """Whether the right option was chosen, or a free answer holds the right answer's words."""
        if self.query.options:
            return None if self.right_option is None else self.answer == self.query.options[self.right_option]
        wanted = set(_words(self.right_answer))
        return (wanted - {"a", "an", "the"} or wanted) <= set(_words(self.answer)) if wanted else None

    def against(self, boundaries: Iterable[Sequence[float]], right_answer: str = "") -> "Result":
        """This result beside a human's boundaries, and their answer. No model runs."""
        checked = tuple(spans.checked(pair, self.duration) for pair in boundaries)
        notes = tuple(note for note in self.notes if note != NO_SUCH_OPTION)
        marked = replace(self, boundaries=checked, right_answer=right_answer.strip(), notes=notes)
        unknown = marked.right_answer and self.query.options and marked.right_option is None
        return replace(marked, notes=(*notes, NO_SUCH_OPTION)) if unknown else marked

    def to_dict(self) -> dict[str, Any]:
        levels = self.location.levels
        return {
            "question": self.query.question,
            "answer": self.answer,
            "found": self.found,
            "span": _rounded(self.span),
            "duration": _round(self.duration),
            "engine": PRETRAINED if self.engine == PRETRAINED else "checkpoint",
            "checkpoint": None if self.engine == PRETRAINED else self.engine,
            **levels[0].to_dict(),
            "zoom": [level.to_dict() for level in levels[1:]],
            "runners_up": [_rounded(span) for span in self.location.runners_up],
            "frames": _rounded(self.reply.frames),
            "speech": self.reply.speech,
            "options": [
                {"text": text, "probability": round(probability, 6)}
                for text, probability in zip(self.query.options, self.reply.probabilities, strict=False)
            ],
            "boundaries": [_rounded(span) for span in self.boundaries],
            "iou": None if self.iou is None else round(self.iou, 4),
            "iop": None if self.iop is None else round(self.iop, 4),
            "right_answer": self.right_answer,
            "correct": self.correct,
            "unreadable": [_rounded(span) for span in self.unreadable],
            "notes": list(self.notes),
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Result":
        span, options = Span(*data["span"]), data["options"]
        levels = tuple(Level.from_dict(level) for level in [data, *data["zoom"]])
        chances = tuple(option["probability"] for option in options)
        return cls(
            Query.of(data["question"], [option["text"] for option in options]),
            data["duration"],
            data["checkpoint"] or PRETRAINED,
            Location(levels, span, data["found"], tuple(Span(*pair) for pair in data["runners_up"])),
            Answer(data["answer"], span, tuple(data["frames"]), chances, data["speech"]),
            tuple(data["notes"]),
            unreadable=tuple(Span(*pair) for pair in data.get("unreadable", ())),
        ).against(data["boundaries"], data["right_answer"])


def _round(time: float) -> float:
    return round(float(time), DIGITS)


def _rounded(times: Iterable[float]) -> list[float]:
    return [_round(time) for time in times]


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())
