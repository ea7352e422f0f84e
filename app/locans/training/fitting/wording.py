"""Fitting the models that read a question's wording, on the model-labelled sentences in `questions/`.

Each line there is a kind, with `+` if it needs the previous question, and then the question. `[words]` are
its subject, and `[role: words]` have that role: `first`, `last`, `start`, `middle`, `end`, `after`, `before`,
`not`, or `heard` for words that ask about speech.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from locans.ask.wording import KINDS, question_features, role_of, split, word_features
from locans.media.files import read_text
from locans.models.fitted import BIAS, Features, Linear, save
from locans.models.loader import Models
from locans.models.sentences import Sentences
from locans.settings import Settings

FOLDER = Path(__file__).with_name("questions")
RAREST = 3  # times that a feature must occur
SMALLEST = 0.15  # weight that is kept, so that the file stays small
STRENGTH = 5.0  # the inverse of the L2 penalty

_MARKED = re.compile(r"\[(?:(\w+): )?([^\]]*)\]|([^\[]+)")


@dataclass(frozen=True)
class Labelled:
    kind: str
    follows: bool
    words: list[str]
    roles: list[str]
    meanings: np.ndarray

    @classmethod
    def parse(cls, line: str, encoder: Sentences) -> "Labelled":
        kind, text = line.split(" ", 1)
        marked = [
            (word, role or ("subject" if inside else "other"))
            for role, inside, outside in _MARKED.findall(text)
            for word in split(inside or outside)
        ]
        words, roles = map(list, zip(*marked, strict=True))
        return cls(kind.rstrip("+"), kind.endswith("+"), words, roles, encoder.embed_words(words))


def fit_wording(settings: Settings, out: Path) -> dict[str, dict[str, float]]:
    """Save the weights. Gives the figures for the last voice, from weights fitted without it."""
    encoder = Models(settings).encoder
    *others, (name, last) = read_voices(encoder).items()
    earlier = [sentence for _, sentences in others for sentence in sentences]
    save("wording", [settings.encoder], fit(with_bare_phrases(earlier + last, encoder)), out)
    return {name: {"n": len(last), **measure(fit(with_bare_phrases(earlier, encoder)), last)}}


def read_voices(encoder: Sentences) -> dict[str, list[Labelled]]:
    """The sentences of each file. Each is written in a voice of its own."""
    return {
        path.stem: [Labelled.parse(line, encoder) for line in read_text(path).splitlines()]
        for path in sorted(FOLDER.glob("*.txt"))
    }


def with_bare_phrases(sentences: list[Labelled], encoder: Sentences) -> list[Labelled]:
    """A thing that a question names is, on its own, a search. So a topic does not come to mean a kind."""
    things = {
        " ".join(subject[1:])
        for sentence in sentences
        if sentence.kind in ("open", "yesno")
        and (
            subject := [
                w for w, role in zip(sentence.words, sentence.roles, strict=True) if role == "subject"
            ]
        )
        and subject[0] in ("the", "a", "an")
        and 2 <= len(subject) <= 4
    }
    return sentences + [Labelled.parse(f"find [{thing}]", encoder) for thing in sorted(things)]


def fit(sentences: Sequence[Labelled]) -> dict[str, Linear]:
    questions = [question_features(sentence.words, sentence.meanings) for sentence in sentences]
    words = [
        row
        for sentence in sentences
        for row in word_features(sentence.words, sentence.meanings, sentence.kind)
    ]
    roles = _classes(words, [f"role {role}" for sentence in sentences for role in sentence.roles])
    follows = _classes(questions, [sentence.follows for sentence in sentences])
    return _classes(questions, [sentence.kind for sentence in sentences]) | roles | {"follows": follows[True]}


def measure(parts: dict[str, Linear], sentences: Sequence[Labelled]) -> dict[str, float]:
    """The percentage of kinds, of follow-ups and of words' roles that are right."""
    kinds, follows, roles = [], [], []
    for sentence in sentences:
        features = question_features(sentence.words, sentence.meanings)
        kind = max(KINDS, key=lambda kind: parts[kind].score(features))
        kinds.append(kind == sentence.kind)
        follows.append((parts["follows"].score(features) > 0) == sentence.follows)
        for word, right in zip(
            word_features(sentence.words, sentence.meanings, kind), sentence.roles, strict=True
        ):
            roles.append(role_of(word, parts) == right)
    return {
        name: 100 * sum(marks) / len(marks)
        for name, marks in (("kind", kinds), ("follow-up", follows), ("role", roles))
    }


def _classes(rows: Sequence[Features], labels: Sequence[object]) -> dict:
    """A score for each label. Of two labels, only the second gets one."""
    counts = Counter(name for row in rows for name in row)
    vectors = DictVectorizer()
    table = vectors.fit_transform(
        [{name: row[name] for name in row if counts[name] >= RAREST} for row in rows]
    )
    model = LogisticRegression(C=STRENGTH, max_iter=300, tol=3e-4).fit(table, labels)
    return {
        label: Linear(
            {BIAS: bias}
            | {name: w for name, w in zip(vectors.feature_names_, weights, strict=True) if abs(w) >= SMALLEST}
        )
        for label, bias, weights in zip(
            model.classes_.tolist()[::-1],
            model.intercept_.tolist()[::-1],
            model.coef_.tolist()[::-1],
            strict=False,
        )
    }
