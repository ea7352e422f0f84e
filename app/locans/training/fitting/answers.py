"""Fitting what answers rest on: whether a thing is there, which words answer, and how sure to be."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from locans.ask.answering import checking, quoting, routes
from locans.ask.inquiry import Inquiry
from locans.ask.pipeline import Pipeline
from locans.ask.pretrained import PretrainedEngine
from locans.ask.query import Query
from locans.ask.result import Answer
from locans.datasets import everyday
from locans.datasets.everyday import Case
from locans.datasets.reading import read_dataset
from locans.errors import InputError
from locans.media.cache import Cache
from locans.models.fitted import BIAS, Features, Fitted, Linear, save
from locans.models.loader import Models
from locans.progress import Progress
from locans.settings import Settings
from locans.training.fitting.linear import fit_logistic, folds
from locans.training.fitting.remembering import RememberingAnswerer, RememberingReader

SURE_RIGHT = 0.85  # the share of sure answers that are right, with a margin over the 4 in 5 that is promised
MISMATCH = 0.25  # the weight of a question that was put to another video, so that about 1 in 17 is such
FEWEST = 5  # examples of each outcome; a part with fewer keeps the weights that it had

Row = tuple[str, Features, bool]
"""The part that it is an example for, its features and its outcome."""


@dataclass(frozen=True)
class Outcome:
    case: Case
    answer: Answer
    found: bool
    right: bool


def fit_answers(
    folders: Sequence[Path], videos: Path | None, settings: Settings, out: Path, progress: Progress
) -> dict[str, dict[str, float]]:
    """Save weights that are fitted on all the folders, and give cross-validated figures."""
    cases = [case for folder in folders for case in read_cases(folder, videos)]
    groups = folds([case.video.stem for case in cases])
    if len(set(groups)) < 2:
        raise InputError("Fitting needs questions about at least two videos.")
    study = Study(settings, cases, progress)
    outcomes = study.cross_validate(groups)
    chances = np.zeros(len(cases))
    for group in set(groups):
        weights = _confidence([outcomes[n] for n in np.flatnonzero(groups != group)])
        chances[groups == group] = [
            weights.chance(outcomes[n].answer.signals) for n in np.flatnonzero(groups == group)
        ]
    sure = _threshold(chances, np.array([outcome.right for outcome in outcomes]))
    parts = study.fit(np.ones(len(cases), bool)) | {
        "confidence": _confidence(outcomes),
        "sure": Linear({BIAS: sure}),
    }
    save("answers", [settings.locator, settings.answerer_name], parts, out)
    return report(outcomes, chances >= sure)


def read_cases(folder: Path, videos: Path | None) -> list[Case]:
    if (folder / everyday.NAME).is_file():
        return everyday.read_everyday(folder, videos)
    return [
        Case(r.video, r.question, "choice", phrases=(r.answer,), options=r.options, source=folder.name)
        for r in read_dataset(folder)
        if r.video and r.options
    ]


class Study:
    """Each case's evidence, gathered once, and answered again under each fold's weights."""

    def __init__(self, settings: Settings, cases: Sequence[Case], progress: Progress) -> None:
        models, cache = Models(settings), Cache()
        key = settings.answerer_name, settings.frame_side, models.runtime.key
        vars(models).update(
            answerer=RememberingAnswerer(models.answerer, cache, key, models.answerer.frames),
            reader=RememberingReader(models.reader, cache, (settings.reader, models.runtime.key)),
        )
        self.cases, self.progress, self.engine = cases, progress, PretrainedEngine(models)
        pipeline, opened = Pipeline(self.engine, models, cache), {}
        self.inquiries, self.rows = [], []
        for done, case in enumerate(cases):
            progress("Gathering the evidence", done / len(cases))
            if (file := (case.video, case.subtitles)) not in opened:
                opened[file] = pipeline.open(case.video, subtitles=case.subtitles)
            previous = pipeline.ask(opened[file], case.after) if case.after else None
            self.inquiries.append(
                self.engine.inquire(opened[file], Query.of(case.question, case.options), previous)
            )
            self.rows.append(list(_rows(case, self.inquiries[-1])))
        self._add_mismatches()

    def fit(self, mask: np.ndarray) -> dict[str, Linear]:
        examples: dict[str, list[tuple[Features, bool]]] = defaultdict(list)
        for number in np.flatnonzero(mask):
            for part, features, outcome in self.rows[number]:
                examples[part].append((features, outcome))
        parts = dict(self.engine.tools.answering.parts)
        for part, pairs in examples.items():
            rows, outcomes = zip(*pairs, strict=True)
            if FEWEST <= sum(outcomes) <= len(outcomes) - FEWEST:
                parts[part] = fit_logistic(rows, outcomes, weights=[_weight(part, *pair) for pair in pairs])
        return parts

    def cross_validate(self, groups: np.ndarray) -> list[Outcome]:
        weights = {group: Fitted(self.fit(groups != group), "") for group in set(groups)}
        outcomes: list[Outcome] = []
        for case, inquiry, group in zip(self.cases, self.inquiries, groups, strict=True):
            self.progress("Answering", len(outcomes) / len(self.cases))
            inquiry.tools = replace(inquiry.tools, answering=weights[group])
            finding, answer = deque(routes.answer(inquiry), maxlen=1)[0]
            found, places = bool(finding.odds > 0), finding.places
            outcomes.append(
                Outcome(case, answer, found, case.is_right(answer.text, found, places.span, places.matches))
            )
        return outcomes

    def _add_mismatches(self) -> None:
        """A question that takes a thing for granted shows its absence, when it is put to another video."""
        granted = [n for n, case in enumerate(self.cases) if case.kind in ("what", "choice")]
        for number, other in list(zip(granted, np.roll(granted, len(granted) // 2), strict=True))[::4]:
            if self.cases[number].video.stem != self.cases[other].video.stem:
                stray = self.engine.inquire(
                    self.inquiries[number].video, Query.of(self.cases[other].question), None
                )
                self.rows[number].append(("glance", checking.glance_features(stray), False))


def report(outcomes: Sequence[Outcome], sure: np.ndarray) -> dict[str, dict[str, float]]:
    """By source, and then by kind within it, in percent."""
    members: dict[str, list[int]] = defaultdict(list)
    for number, outcome in enumerate(outcomes):
        members[outcome.case.source].append(number)
        members[f"{outcome.case.source}: {outcome.case.kind}"].append(number)
    right, found = np.array([(outcome.right, outcome.found) for outcome in outcomes]).T
    return {
        name: {
            "n": len(own),
            "right": 100 * right[own].mean(),
            "found": 100 * found[own].mean(),
            "sure": 100 * sure[own].mean(),
        }
        | ({"right when sure": 100 * right[own][sure[own]].mean()} if sure[own].any() else {})
        for name, own in sorted(members.items())
    }


def _rows(case: Case, inquiry: Inquiry) -> Iterator[Row]:
    wording = inquiry.wording
    pictured = bool(wording.subject) and not (wording.heard or wording.negated or inquiry.request.anchor)
    if pictured and (case.present is not None or case.kind in ("what", "choice", "count")):
        yield "glance", checking.glance_features(inquiry), case.present is not False
    if case.options:
        return
    present = bool(case.number) if case.kind == "count" else case.present
    if pictured and wording.kind in ("find", "yesno", "times") and present is not None:
        yield "check", checking.check_features(inquiry), present
    if wording.kind in ("find", "yesno") and wording.subject and inquiry.passages:
        yield from _mentions(case, inquiry)
    for quotation in quoting.quotations(inquiry) if wording.may_be_fact else ():
        yield "quote", quotation.features, case.accepts(quotation.text)


def _mentions(case: Case, inquiry: Inquiry) -> Iterator[Row]:
    """Passages outside the marked spans are no mention. Of those inside, only the best one is known to be."""
    heard, passages = inquiry.wording.heard, inquiry.passages
    spans = case.spans or ((inquiry.window,) if case.yes else ())
    if not (spans or case.kind == "absent" or heard):
        return
    features = checking.mention_features(inquiry)
    within = np.array([[span.holds(p.span.middle) for p in passages] for span in spans]).reshape(
        -1, len(passages)
    )
    match = features["meaning"] + features["words"]
    best = {int(np.where(inside, match, -np.inf).argmax()) for inside in within if inside.any()}
    for n in range(len(passages)):
        named = n in best and bool(heard or features["words"][n] >= 1)
        if named or not within[:, n].any():
            yield "mention", {name: values[n] for name, values in features.items()}, named


def _weight(part: str, features: Features, outcome: bool) -> float:
    if part == "mention" and outcome:  # a video has many passages, and a miss costs more than one too many
        return 2.0
    if part == "glance" and not outcome:  # people seldom ask about the details of a thing that is not there
        return 1 - (1 - MISMATCH) * features["takes it for granted"]
    return 1.0


def _confidence(outcomes: Sequence[Outcome]) -> Linear:
    if len({outcome.right for outcome in outcomes}) < 2:
        raise InputError("A confidence is fitted on right and wrong answers: give more questions.")
    return fit_logistic(
        [outcome.answer.signals for outcome in outcomes], [outcome.right for outcome in outcomes], 2.0
    )


def _threshold(chances: np.ndarray, right: np.ndarray) -> float:
    """The lowest chance from which on answers are right often enough, and each more likely right than not."""
    order = np.argsort(-chances)
    precision = np.cumsum(right[order]) / np.arange(1, len(order) + 1)
    return max(0.6, float(chances[order][precision >= SURE_RIGHT].min(initial=1.0)))
