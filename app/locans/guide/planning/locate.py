"""Which section a question is about. Words and meaning make a shortlist, and fitted weights rank it."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import mean

import numpy as np

from locans.guide.controls.names import name_of
from locans.guide.planning.lexicon import Embed, coverage, stems_of
from locans.guide.planning.manual import Manual, Passage
from locans.guide.planning.request import FACT, FAULT, TASK, Request
from locans.guide.reading.sections import Section
from locans.guide.reading.sentences import ORDER, WARNING
from locans.models.fitted import Linear

SHORTLIST = 14  # passages that the reranker reads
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
    read = _worth_reading((meaning + own_meaning) / 2 + 0.3 * wording, manual, only)
    logits = dict(zip(read, rerank(question, [manual.passages[n].text for n in read]).tolist(), strict=True))
    key_terms = [term for term in terms if 2 * term.rarity >= max(other.rarity for other in terms)]
    matches = []
    for index, (section, inside) in enumerate(zip(manual.sections, manual.within, strict=True)):
        if only in (None, index) and (scored := [n for n in inside if n in logits]):
            best = max(scored, key=lambda n: logits[n] / 5 + meaning[n])
            if section.kind == "chapter" and only is None and _is_own_task(manual.passages[best], manual):
                continue
            stems = frozenset[str]().union(*(manual.passages[n].stems for n in inside))
            features = {
                "reranker": max(logits[n] for n in scored) / 5,
                "meaning": float(meaning[inside].max()),
                "meaning apart from the topic": float(own_meaning[inside].max()),
                "title's meaning": float(manual.title_vectors[index] @ vector),
                "words": coverage(terms, stems),
                "words in the title": coverage(terms, stems_of(section.title)),
                "words not in the manual": 1 - coverage(terms, manual.lexicon.stems),
                "first word": coverage(terms[:1], stems),
                "key words": min((term.found(stems) for term in key_terms), default=0.0),
                **_form_features(request, section, manual),
            }
            features[f"reranker, {FACT}"] = features["reranker"] * (request.kind == FACT)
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


def _form_features(request: Request, section: Section, manual: Manual) -> dict[str, float]:
    """What sort of text it is, against what sort of question."""
    sentences, text, is_task = section.sentences, section.text, request.kind == TASK
    operating = [sentence for sentence in sentences if sentence in manual.operations]
    controls = {button for s in operating if s.item for button in manual.operations[s].buttons}
    names = {name_of(button.name) for s in operating for button in manual.operations[s].buttons} - {()}
    said = {*name_of(request.text)}
    return {
        "its control is named": max((mean(word in said for word in name) for name in names), default=0.0),
        "orders, task": mean(s.kind == ORDER for s in sentences) * is_task,
        "controls, task": bool(operating) * is_task,
        "row, fault": (section.kind == "row") * (request.kind == FAULT),
        "warns, fact": mean(s.kind == WARNING for s in sentences) * (request.kind == FACT),
        "controls, with a panel": bool(operating) * bool(manual.names.own),
        "tip": float(section.kind == "tip"),
        "digits": sum(map(str.isdigit, text)) / len(text),
        "length": math.log(len(text) / 500),
        "length, task": math.log(len(text) / 500) * is_task,
        "controls for the parts": math.log(len(request.parts)) * math.log1p(len(controls)),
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
        "parts": math.log(len(request.parts)),
        "how": 2.0 * request.asks_how,
        "task": float(request.kind == TASK),
        "fault": float(request.kind == FAULT),
    }
