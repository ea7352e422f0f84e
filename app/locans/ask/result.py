"""What asking gives. The page, the command line and the API only present these."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any, NamedTuple

from locans import spans
from locans.ask.query import Query
from locans.spans import Proposal, Span
from locans.text.quantities import with_digits
from locans.text.tidy import tidy

PRETRAINED = "pretrained"
SPEECH, SCREEN, PICTURE = "speech", "screen", "picture"
RUNNERS_UP = 3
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
    matches: tuple[Span, ...] = ()  # every place that matches, in time order; empty when not found
    presence: float | None = None  # the fitted chance that what is asked about is in the video at all

    @property
    def runners_up(self) -> tuple[Span, ...]:
        """The first few matches apart from the span."""
        return tuple(match for match in self.matches if not match.overlap(self.span))[:RUNNERS_UP]


class Quote(NamedTuple):
    """Words with their time."""

    source: str  # `SPEECH`, `SCREEN`, or `PICTURE` for a description of what is seen
    text: str
    span: Span

    @property
    def one_line(self) -> str:
        return " · ".join(self.text.splitlines())

    def to_dict(self) -> dict[str, Any]:
        return {"source": self.source, "text": self.text, "span": _rounded(self.span)}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Quote":
        return cls(data["source"], data["text"], Span(*data["span"]))


@dataclass(frozen=True)
class Answer:
    """The answer from one span."""

    text: str
    span: Span
    frames: tuple[float, ...] = ()  # times of the frames that the answerer saw
    probabilities: tuple[float, ...] = ()  # one for each option, or none if the answerer tells none
    speech: str = ""  # what it read of the subtitles or transcript
    kind: str = "open"  # find, count, yesno, open, choice or summary
    evidence: tuple[Quote, ...] = ()  # the speech or screen text that it rests on
    chapters: tuple[Quote, ...] = ()  # of a summary
    confidence: float | None = (
        None  # the fitted chance that it is right; None if none is fitted for the models
    )
    sure: bool = False
    follows: str = ""  # the earlier question that it was read with
    notes: tuple[str, ...] = field(default=(), compare=False)  # which the result passes on
    signals: Mapping[str, float] = field(default_factory=dict, compare=False, repr=False)  # for `confidence`

    def with_text(
        self, text: str, signals: Mapping[str, float], evidence: tuple[Quote, ...] = ()
    ) -> "Answer":
        return replace(self, text=text, signals=signals, evidence=evidence)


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
    models: Mapping[str, str] = field(default_factory=dict, hash=False)  # their names, by job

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
    def kind(self) -> str:
        return self.reply.kind

    @property
    def matches(self) -> tuple[Span, ...]:
        return self.location.matches

    @property
    def confidence(self) -> float | None:
        return self.reply.confidence

    @property
    def sure(self) -> bool:
        return self.reply.sure

    @property
    def guess(self) -> bool:
        """Whether to show the answer as only a best guess."""
        return not self.found if self.confidence is None else not self.sure

    @property
    def evidence(self) -> tuple[Quote, ...]:
        return self.reply.evidence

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
        wanted, given = (set(_words(with_digits(text))) for text in (self.right_answer, self.answer))
        return (wanted - {"a", "an", "the"} or wanted) <= given if wanted else None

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
            "kind": self.kind,
            "found": self.found,
            "confidence": None if self.confidence is None else round(self.confidence, 3),
            "sure": self.sure,
            "span": _rounded(self.span),
            "matches": [_rounded(span) for span in self.matches],
            "evidence": [quote.to_dict() for quote in self.evidence],
            "chapters": [quote.to_dict() for quote in self.reply.chapters],
            "follows": self.reply.follows,
            "duration": _round(self.duration),
            "engine": PRETRAINED if self.engine == PRETRAINED else "checkpoint",
            "checkpoint": None if self.engine == PRETRAINED else self.engine,
            "models": dict(self.models),
            **levels[0].to_dict(),
            "zoom": [level.to_dict() for level in levels[1:]],
            "runners_up": [_rounded(span) for span in self.location.runners_up],
            "frames": _rounded(self.reply.frames),
            "speech": self.reply.speech,
            "options": [
                {"text": text, "probability": None if probability is None else round(probability, 6)}
                for text, probability in zip_longest(self.query.options, self.reply.probabilities)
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
        """The keys that are read with `get` are those that version 1 may lack."""
        span, options = Span(*data["span"]), data["options"]
        matches = data.get("matches", sorted([data["span"], *data["runners_up"]]) if data["found"] else ())
        levels = tuple(Level.from_dict(level) for level in [data, *data["zoom"]])
        chances = tuple(option["probability"] for option in options if option["probability"] is not None)
        reply = Answer(
            data["answer"],
            span,
            tuple(data["frames"]),
            chances,
            data["speech"],
            data.get("kind", "choice" if options else "open"),
            tuple(map(Quote.from_dict, data.get("evidence", ()))),
            tuple(map(Quote.from_dict, data.get("chapters", ()))),
            data.get("confidence"),
            data.get("sure", False),
            data.get("follows", ""),
        )
        return cls(
            Query.of(data["question"], [option["text"] for option in options]),
            data["duration"],
            data["checkpoint"] or PRETRAINED,
            Location(levels, span, data["found"], tuple(Span(*pair) for pair in matches)),
            reply,
            tuple(data["notes"]),
            unreadable=tuple(Span(*pair) for pair in data.get("unreadable", ())),
            models=data.get("models", {}),
        ).against(data["boundaries"], data["right_answer"])


def _round(time: float) -> float:
    return round(float(time), DIGITS)


def _rounded(times: Iterable[float]) -> list[float]:
    return [_round(time) for time in times]


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())
