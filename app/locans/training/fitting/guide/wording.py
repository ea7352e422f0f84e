"""The models that judge by words alone: a sentence's kind, a question's kind, and the use of a control."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from locans.guide.controls.mentions import FORBID, MENTION, OPERATE, mention_features, mentions
from locans.guide.controls.names import name_of
from locans.guide.planning.request import request_features
from locans.guide.reading.sentences import sentence_features
from locans.media.files import read_text
from locans.models.fitted import BIAS, Features, Linear
from locans.training.fitting.linear import fit_logistic, folds

HERE = Path(__file__).parent
L2 = 0.15
LEAST_WEIGHT = 0.2  # a smaller one is left out of the file
USES = {"⟦": OPERATE, "⟪": FORBID, "⟨": MENTION}

Example = tuple[str, Features, str]
"""A sentence, the features of it or of something in it, and the right class."""


def examples() -> dict[str, list[Example]]:
    sentences = list(_labelled("sentences.txt"))
    return {
        "Kind of sentence": [(text, sentence_features(_unmarked(text)[0]), kind) for text, kind in sentences],
        "Use of a control": [example for text, _ in sentences for example in _mentions(text)],
        "Kind of question": [
            (text, request_features(text), kind) for text, kind in _labelled("requests.txt")
        ],
    }


def fit_classes(examples: Sequence[Example]) -> dict[str, Linear]:
    """A model for each class, against the others."""
    models = {}
    for name in Counter(label for *_, label in examples):
        model = fit_logistic([row for _, row, _ in examples], [label == name for *_, label in examples], L2)
        models[name] = Linear({n: w for n, w in model.weights.items() if abs(w) >= LEAST_WEIGHT or n == BIAS})
    return models


def cross_validated(examples: Sequence[Example]) -> float:
    """The share that is right, of sentences that the model was not fitted on."""
    fold, right = folds([text for text, *_ in examples]), 0
    for left_out in set(fold):
        models = fit_classes(
            [example for example, own in zip(examples, fold, strict=True) if own != left_out]
        )
        for (_, row, label), own in zip(examples, fold, strict=True):
            right += own == left_out and max(models, key=lambda name: models[name].score(row)) == label
    return right / len(examples)


def _labelled(name: str) -> Iterator[tuple[str, str]]:
    kind = ""
    for previous, line in pairwise(["", *read_text(HERE / name).splitlines()]):
        if line and not line.startswith("#"):
            if previous:
                yield line, kind
            else:
                kind = line.lower()


def _unmarked(marked: str) -> tuple[str, list[tuple[int, int, str]]]:
    """The sentence, and where each marked name is in it, with its use."""
    marks = [
        (match.start() - 2 * n, match.end() - 2 * n - 2, USES[match[1]])
        for n, match in enumerate(re.finditer("([⟦⟪⟨]).*?[⟧⟫⟩]", marked))
    ]
    return re.sub("[⟦⟪⟨⟧⟫⟩]", "", marked), marks


def _mentions(marked: str) -> Iterator[Example]:
    """Each candidate twice: on a panel that has the marked names, and with no panel at all."""
    text, marks = _unmarked(marked)
    panel = frozenset(word for start, end, _ in marks for word in name_of(text[start:end]))
    for vocabulary in (panel, frozenset[str]()):
        found = mentions(text, vocabulary)
        for n, mention in enumerate(found):
            use = next(
                (use for start, end, use in marks if start < mention.end and mention.start < end), None
            )
            on_panel = bool(use and vocabulary and mention.said)
            yield marked, mention_features(text, found, n, on_panel), use or MENTION
