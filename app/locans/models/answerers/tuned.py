"""The default answerer: SmolVLM2, with the prompts and the scoring that suit so small a model."""

import re
import string
from collections.abc import Iterator, Sequence

import numpy as np

from locans.models.answerers.interface import Reply, View
from locans.models.answerers.smolvlm import Exchange, SmolVlm
from locans.text.language import is_english

CPU_FRAMES, GPU_FRAMES = 3, 8  # more gained little on a CPU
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

    def tokens(self, view: View) -> np.ndarray:
        """The frames as the model reads them. Each is encoded once, whatever the question."""
        return view.encoded(("tokens", *self.model.key), self.model.see, self.model.batch)

    def write(self, view: View, question: str) -> Iterator[Reply]:
        """Up to the end of the first sentence."""
        text, scores = "", []
        exchange = Exchange(_brief(question, view.speech))
        if not is_english(question):  # it follows many languages, but writes nonsense in them
            exchange = Exchange(f"{exchange.request.removesuffix('.')} in English.", opening=" The")
        for written, score in self.model.write(self.tokens(view), exchange, MOST_TOKENS):
            text = (exchange.opening + written).lstrip()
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

    def weigh(self, view: View, question: str, options: Sequence[str]) -> np.ndarray:
        """The options are sorted, so the order that they came in changes nothing, and then rotated through
        the letters, so that no letter's appeal decides.
        """
        ordered = sorted(set(options))
        count = len(ordered)
        letters = [*string.ascii_uppercase, *map(str, range(count))][:count]
        asked, exchanges = f"{_heard(view.speech)}Question: {_asked(question)}", []
        for turn in sorted({turn * count // ROTATIONS for turn in range(ROTATIONS)}):
            listed = "".join(f"{letter}. {ordered[(i + turn) % count]}\n" for i, letter in enumerate(letters))
            request = f"{asked}\nChoices:\n{listed}Answer with the letter."
            exchanges += [
                Exchange(request, " Answer:", f" {letters[(i - turn) % count]}") for i in range(count)
            ]
        brief = _brief(question, view.speech)
        exchanges += [Exchange(brief, reply=f" {_capital(text).rstrip('.')}.") for text in ordered]
        likelihoods = self.model.log_likelihoods(self.tokens(view), exchanges)
        means = np.array([tokens.mean() for tokens in likelihoods]).reshape(-1, count)
        scores = means[:-1].mean(0) + WORDING_WEIGHT * means[-1]
        return SHARPNESS * scores[[ordered.index(text) for text in options]]

    def verify(self, view: View, question: str) -> float:
        request = f"{_heard(view.speech)}{_asked(question)}\nAnswer yes or no."
        exchanges = [Exchange(request, reply=word) for word in (" Yes", " No")]
        yes, no = self.model.log_likelihoods(self.tokens(view), exchanges)
        return float(yes.sum() - no.sum())


def _brief(question: str, speech: str) -> str:
    return f"{_heard(speech)}{_asked(question)}\nGive a very brief answer."


def _heard(speech: str) -> str:
    return f'In the video, someone says: "{speech}"\n' if speech else ""


def _asked(question: str) -> str:
    return _capital(question) + ("?" if question[-1].isalnum() else "")


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
