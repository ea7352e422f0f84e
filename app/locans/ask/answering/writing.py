"""Answering from the frames of one span: a short free answer, or a probability for each option."""

import math
import re
import string
from collections.abc import Iterator, Sequence

import numpy as np

from locans.models.answerers.smolvlm import Exchange, SmolVlm
from locans.text.language import is_english

MOST_TOKENS = 60  # of a free answer
MOST_SCENES = 4  # in a summary
ROTATIONS = 5  # orders in which the options are put, at most
WORDING_WEIGHT = 0.5  # of an option's mean log-probability as a free answer
PICTURE_WEIGHT = 0.5  # of SigLIP2's logit for the question and the option together
SHARPNESS = 0.5  # of the sum, since the three kinds of evidence overlap
NOVELTY = 10.0  # logits of relevance that a cosine distance of 1 from the frames already chosen is worth

_CLAUSE_END = re.compile(r",? (?:and|but|while|with|which)\b|[,;:] ")
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\bMr)(?<!\bMrs)(?<!\bDr)(?<!\bSt)(?<!^\d)[.!?][\"”]?(?=\s)|(?=\n)"
)


def choose_frames(relevance: np.ndarray, embeddings: np.ndarray, count: int) -> list[int]:
    """One frame from each of `count` runs: the most relevant, preferring what was not seen yet."""
    chosen: list[int] = []
    for run in np.array_split(np.arange(len(relevance)), min(count, len(relevance))):
        novelty = 1 - (embeddings[run] @ embeddings[chosen].T).max(1) if chosen else 0
        chosen.append(int(run[np.argmax(relevance[run] + NOVELTY * novelty)]))
    return chosen


def write_answer(model: SmolVlm, frames: np.ndarray, question: str, speech: str) -> Iterator[str]:
    """The answer as it grows, up to the end of its first sentence."""
    text, count = "", 0
    exchange = Exchange(_brief(question, speech))
    if not is_english(question):  # it follows many languages, but writes nonsense in them
        exchange = Exchange(f"{exchange.request.removesuffix('.')} in English.", opening=" The")
    for written in model.write(frames, exchange, MOST_TOKENS):
        text, count = (exchange.opening + written).lstrip(), count + 1
        if end := _SENTENCE_END.search(text):
            text = text[: end.end()]
            break
        yield text
    else:
        if count == MOST_TOKENS and not text.endswith("."):  # it ran on, so end it at its last whole clause
            breaks = [found.start() for found in _CLAUSE_END.finditer(text)]
            text = text[: max(breaks, default=len(text))] + "."
    yield text.strip() or "The model gave no answer."


def list_scenes(model: SmolVlm, scenes: Sequence[np.ndarray]) -> Iterator[str]:
    """A summary, scene by scene. Shown several at once, the model blends them into one that never was."""
    earlier = ""
    for frames in scenes[:: math.ceil(len(scenes) / MOST_SCENES)]:
        for text in write_answer(model, frames, "What is shown here?", ""):
            whole = f"{earlier.rstrip('.')}; then {text[:1].lower()}{text[1:]}" if earlier else text
            yield whole
        earlier = whole


def weigh_options(
    model: SmolVlm,
    frames: np.ndarray,
    question: str,
    speech: str,
    choices: Sequence[str],
    pictured: np.ndarray,
) -> np.ndarray:
    """Each choice's probability. `pictured` holds SigLIP2's logit for each.

    The choices are sorted, so the order that they came in changes nothing, and then rotated through the
    letters, so that no letter's appeal decides.
    """
    ordered = sorted(set(choices))
    count = len(ordered)
    letters = [*string.ascii_uppercase, *map(str, range(count))][:count]
    turns = sorted({turn * count // ROTATIONS for turn in range(ROTATIONS)})
    exchanges = []
    for turn in turns:
        listed = "".join(f"{letter}. {ordered[(i + turn) % count]}\n" for i, letter in enumerate(letters))
        request = f"{_heard(speech)}Question: {_asked(question)}\nChoices:\n{listed}Answer with the letter."
        exchanges += [Exchange(request, " Answer:", f" {letters[(i - turn) % count]}") for i in range(count)]
    exchanges += [
        Exchange(_brief(question, speech), reply=f" {_capital(text).rstrip('.')}.") for text in ordered
    ]

    means = np.array([tokens.mean() for tokens in model.log_likelihoods(frames, exchanges)]).reshape(
        -1, count
    )
    scores = means[:-1].mean(0) + WORDING_WEIGHT * means[-1]
    odds = SHARPNESS * (scores[[ordered.index(text) for text in choices]] + PICTURE_WEIGHT * pictured)
    chances = np.exp(odds - odds.max())
    return chances / chances.sum()


def _brief(question: str, speech: str) -> str:
    return f"{_heard(speech)}{_asked(question)}\nGive a very brief answer."


def _heard(speech: str) -> str:
    return f'In the video, someone says: "{speech}"\n' if speech else ""


def _asked(question: str) -> str:
    return _capital(question) + ("?" if question[-1].isalnum() else "")


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
