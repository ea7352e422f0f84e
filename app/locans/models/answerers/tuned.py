"""The default answerer: SmolVLM2, with the prompts and the scoring that suit so small a model."""

import re
import string
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from locans.models.answerers.interface import Reply, View
from locans.models.answerers.smolvlm import Exchange, SmolVlm, Writing
from locans.text.language import is_english

CPU_FRAMES, GPU_FRAMES = 3, 8  # more gained little on a CPU
CPU_VIEWS, GPU_VIEWS = 4, 32  # that are answered together, during which nothing can be cancelled
MOST_TOKENS = 60  # of a free answer
ROTATIONS = 5  # orders in which the options are put, at most
WORDING_WEIGHT = 0.5  # of an option's mean log-probability as a free answer
SHARPNESS = 0.5  # of the sum, since the two kinds of evidence overlap

_CLAUSE_END = re.compile(r",? (?:and|but|while|with|which)\b|[,;:] ")
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\bMr)(?<!\bMrs)(?<!\bDr)(?<!\bSt)(?<!^\d)[.!?][\"”]?(?=\s)|(?=\n)"
)


class TunedAnswerer:
    def __init__(self, model: SmolVlm) -> None:
        self.model = model
        self.frames = CPU_FRAMES if model.runtime.on_cpu else GPU_FRAMES
        self.views = CPU_VIEWS if model.runtime.on_cpu else GPU_VIEWS

    def tokens(self, view: View) -> np.ndarray:
        """The frames as the model reads them. Each is encoded once, whatever the question."""
        return view.encoded(("tokens", *self.model.key), self.model.see, self.model.batch)

    def write(self, view: View, question: str) -> Iterator[Reply]:
        """Up to the end of the first sentence."""
        return self.write_each([view], question)[0]

    def write_each(self, views: Sequence[View], question: str) -> list[Iterator[Reply]]:
        frames, exchanges = self._together(views, lambda view: [_asking(question, view.speech)])
        writings = self.model.write(frames, exchanges, MOST_TOKENS)
        return [_first_sentence(one.opening, each) for one, each in zip(exchanges, writings, strict=True)]

    def weigh(self, view: View, question: str, options: Sequence[str]) -> np.ndarray:
        return self.weigh_each([view], question, options)[0]

    def weigh_each(self, views: Sequence[View], question: str, options: Sequence[str]) -> np.ndarray:
        """The options are sorted, so the order that they came in changes nothing."""
        ordered = sorted(set(options))
        together = self._together(views, lambda view: _choosing(question, ordered, view.speech))
        means = np.array([tokens.mean() for tokens in self.model.log_likelihoods(*together)])
        means = means.reshape(len(views), -1, len(ordered))
        scores = means[:, :-1].mean(1) + WORDING_WEIGHT * means[:, -1]
        return SHARPNESS * scores[:, [ordered.index(text) for text in options]]

    def verify(self, view: View, question: str) -> float:
        return self.verify_each([view], question)[0]

    def verify_each(self, views: Sequence[View], question: str) -> list[float]:
        def exchanges(view: View) -> list[Exchange]:
            request = f"{_heard(view.speech)}{_asked(question)}\nAnswer yes or no."
            return [Exchange(request, reply=word) for word in (" Yes", " No")]

        sums = [
            float(tokens.sum()) for tokens in self.model.log_likelihoods(*self._together(views, exchanges))
        ]
        return [yes - no for yes, no in zip(sums[::2], sums[1::2], strict=True)]

    def _together(
        self, views: Sequence[View], exchanges: Callable[[View], list[Exchange]]
    ) -> tuple[np.ndarray, list[Exchange]]:
        """The distinct frames of some views, and each view's exchanges about its own ones of those."""
        frames: dict[bytes, int] = {}
        asked: list[Exchange] = []
        for view in views:
            tokens = self.tokens(view)
            shown = tuple(frames.setdefault(frame.tobytes(), len(frames)) for frame in tokens)
            asked += [replace(exchange, shown=shown) for exchange in exchanges(view)]
        return np.frombuffer(bytearray().join(frames), tokens.dtype).reshape(-1, *tokens.shape[1:]), asked


def _asking(question: str, speech: str) -> Exchange:
    request = _brief(question, speech)
    if is_english(question):
        return Exchange(request)
    return Exchange(f"{request.removesuffix('.')} in English.", " The")  # or it would write nonsense


def _first_sentence(opening: str, writing: Writing) -> Iterator[Reply]:
    text, scores = "", []
    for written, score in writing:
        text = (opening + written).lstrip()
        scores.append(score)
        if end := _SENTENCE_END.search(text):
            text = text[: end.end()]
            break
        yield Reply(text)
    else:
        if len(scores) == MOST_TOKENS and not text.endswith("."):  # it ran on: end at its last clause
            breaks = [found.start() for found in _CLAUSE_END.finditer(text)]
            text = text[: max(breaks, default=len(text))] + "."
    yield Reply(text.strip(), sum(scores) / len(scores) if scores else None)


def _choosing(question: str, options: Sequence[str], speech: str) -> list[Exchange]:
    """The options are rotated through the letters, so that no letter's appeal decides, and then spelt out."""
    count = len(options)
    letters = [*string.ascii_uppercase, *map(str, range(count))][:count]
    asked, exchanges = f"{_heard(speech)}Question: {_asked(question)}", []
    for turn in sorted({turn * count // ROTATIONS for turn in range(ROTATIONS)}):
        listed = "".join(f"{letter}. {options[(i + turn) % count]}\n" for i, letter in enumerate(letters))
        request = f"{asked}\nChoices:\n{listed}Answer with the letter."
        exchanges += [Exchange(request, " Answer:", f" {letters[(i - turn) % count]}") for i in range(count)]
    brief = _brief(question, speech)
    return exchanges + [Exchange(brief, reply=f" {_capital(text).rstrip('.')}.") for text in options]


def _brief(question: str, speech: str) -> str:
    return f"{_heard(speech)}{_asked(question)}\nGive a very brief answer."


def _heard(speech: str) -> str:
    return f'In the video, someone says: "{speech}"\n' if speech else ""


def _asked(question: str) -> str:
    return _capital(question) + ("?" if question[-1].isalnum() else "")


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
