"""Which section a question is about. Words and meaning make a shortlist, and fitted weights rank it."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from statistics import mean

import numpy as np

from locans.guide.planning.lexicon import Embed, Term, coverage, stems_of
from locans.guide.planning.manual import Manual, Passage
from locans.guide.planning.request import FACT, FAULT, TASK, Request
from locans.guide.reading.sections import Section
from locans.guide.reading.sentences import ORDER, WARNING
from locans.models.fitted import Linear

SHORTLIST = 16  # passages that the reranker reads
MOST_OF_ONE = 3  # of them from one section

_SWITCHING = re.compile(r"\b(?:turn|switch) it (?:on|off)(?=\W*$)", re.IGNORECASE)  # it names no topic

Rerank = Callable[[str, Sequence[str]], np.ndarray]


@dataclass(frozen=True, eq=False)
class Match:
    index: int  # among the manual's sections
    section: Section
    passage: Passage  # its best
    features: dict[str, float]


def shortlist(
    request: Request, manual: Manual, embed: Embed, rerank: Rerank, only: int | None = None
) -> list[Match]:
    """The sections that may answer, or `only` the one with that index."""
    text = _SWITCHING.sub(r"\g<0> power", request.text)
    question = manual.lexicon.reworded(text)
    terms, vector = manual.lexicon.terms(text, embed), embed([question])[0]
    meaning = manual.passage_vectors @ vector
    own_meaning = _apart_from(manual.topic, manual.passage_vectors) @ _apart_from(manual.topic, vector)
    wording = np.array([coverage(terms, passage.stems) for passage in manual.passages])
    read = _worth_reading((meaning + own_meaning) / 2 + 0.5 * wording, manual, only)
    logits = dict(zip(read, rerank(question, [manual.passages[n].text for n in read]).tolist(), strict=True))
    matches = []
    for index, (section, inside) in enumerate(zip(manual.sections, manual.within, strict=True)):
        if only in (None, index) and (scored := [n for n in inside if n in logits]):
            best = max(scored, key=lambda n: logits[n] / 10 + meaning[n])
            if section.kind == "chapter" and only is None and _is_own_task(manual.passages[best], manual):
                continue
            stems = frozenset[str]().union(*(manual.passages[n].stems for n in inside))
            features = {
                "reranker": max(logits[n] for n in scored) / 10,
                "meaning": float(meaning[inside].max()),
                "meaning apart from the topic": float(own_meaning[inside].max()),
                "title's meaning": float(manual.title_vectors[index] @ vector),
                **_word_features(terms, section, stems, manual.lexicon.stems),
                **_form_features(request, section, manual),
            }
            matches.append(Match(index, section, manual.passages[best], features))
    return matches


def _apart_from(topic: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Without the direction of the topic. In a washer's manual, that a text is about washing says nothing."""
    rest = vectors - np.multiply.outer(vectors @ topic, topic) / (topic @ topic)
    return rest / np.linalg.norm(rest, axis=-1, keepdims=True).clip(0.3)


def _is_own_task(passage: Passage, manual: Manual) -> bool:
    """A table's row with controls of its own is no part of the procedure that stands around it."""
    home = manual.home[passage.sentences[0]]
    return home.kind == "row" and any(sentence in manual.operations for sentence in home.sentences)


def _worth_reading(scores: np.ndarray, manual: Manual, only: int | None) -> list[int]:
    chosen: list[int] = []
    taken: Counter[Section] = Counter()
    for n in np.argsort(-scores).tolist():
        home = manual.home[manual.passages[n].sentences[0]]
        if (taken[home] < MOST_OF_ONE if only is None else n in manual.within[only]) and len(
            chosen
        ) < SHORTLIST:
            chosen.append(n)
            taken[home] += 1
    return chosen


def _word_features(
    terms: Sequence[Term], section: Section, stems: Set[str], known: Set[str]
) -> dict[str, float]:
    title = stems_of(section.title)
    rarest = max((term.rarity for term in terms), default=0.0)
    asked = [max((term.found({word}) for term in terms), default=0.0) for word in title]
    return {
        "words": coverage(terms, stems),
        "key words": min((term.found(stems) for term in terms if term.rarity >= rarest / 2), default=0.0),
        "exact words": coverage(terms, stems, exactly=True),
        "words in the title": coverage(terms, title),
        "words not in the manual": 1 - coverage(terms, known),
        "least known word": min((term.found(known) for term in terms), default=1.0),
        "first word": terms[0].found(stems) if terms else 0.0,
        "least word": min((term.found(stems) for term in terms), default=0.0),
        "title asked for": sum(asked) / len(asked) if asked else 0.0,
    }


def _form_features(request: Request, section: Section, manual: Manual) -> dict[str, float]:
    """What sort of text it is, against what sort of question."""
    sentences = section.sentences
    form = {
        "orders": mean(sentence.kind == ORDER for sentence in sentences),
        "controls": float(any(sentence in manual.operations for sentence in sentences)),
        "row": float(section.kind == "row"),
    }
    steps = [manual.operations[s] for s in sentences if s.item and s in manual.operations]
    controls = {button for operation in steps for button in operation.buttons}
    return {
        **{
            f"{name}, {kind}": value * (request.kind == kind)
            for name, value in form.items()
            for kind in (TASK, FAULT)
        },
        "warns, fact": mean(s.kind == WARNING for s in sentences) * (request.kind == FACT),
        "controls, with a panel": form["controls"] * bool(manual.names.own),
        "tip": float(section.kind == "tip"),
        "length": math.log(len(section.text) / 500) / 2,
        "controls for the parts": math.log(len(request.parts)) * math.log1p(len(controls)) / 2,
    }


def ranked(matches: Sequence[Match], rank: Linear) -> list[Match]:
    return sorted(matches, key=lambda match: -rank.score(match.features))


def doubt_features(request: Request, matches: Sequence[Match], rank: Linear) -> dict[str, float]:
    """What tells whether the first of the ranked matches is right, and whether any is."""
    best, scores = matches[0], np.array([rank.score(match.features) for match in matches])
    shares = np.exp(scores - scores[0]) / np.exp(scores - scores[0]).sum()
    agreeing = [not set(match.section.sentences).isdisjoint(best.section.sentences) for match in matches]
    own = ("reranker", "meaning", "meaning apart from the topic", "title's meaning", "words")
    return {
        **{name: 3 * best.features[name] for name in own},
        "share": 3 * float(shares[agreeing].sum()),
        "words not in the manual": 3 * best.features["words not in the manual"],
        "least known word": best.features["least known word"],
        "parts": math.log(len(request.parts)),
        "how": 2.0 * request.asks_how,
        "task": float(request.kind == TASK),
        "fault": float(request.kind == FAULT),
    }
