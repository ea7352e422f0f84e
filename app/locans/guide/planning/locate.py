"""Locate before answering: the instruction that each part of a question is about, or none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from locans.guide.planning import roles
from locans.guide.planning.manual import AS_CHOICE, IN_TEXT, KIN, NEARBY, SIDE_ISSUE, Manual
from locans.guide.planning.request import Part, Request
from locans.guide.planning.roles import Role
from locans.guide.planning.search import Search
from locans.guide.reading.instructions import KEYPAD
from locans.guide.reading.mentions import Force

LEAST_SCORE = 0.34  # below it, the instructions do not cover a part
LEAST_SHARE = 0.3  # of a part's words, by weight, that its instruction must have
FIRM_WORD, FIRM_MEANING = 0.55, 0.5  # an instruction needs one word, or its meaning, to match this well
ONLY_MEANING, CLEARLY = 0.47, 0.08  # cosine, and its lead, that do without any word
NAMES_IT = 0.6  # from here on, a word or a part names a button
WHOLE = 0.6  # share of a part's words in a procedure's goal, from which the whole procedure is the answer
TOGETHER = 0.12  # added to instructions whose procedure serves the other parts too
USUAL = -0.1  # an instruction whose prior is lower is a side issue


@dataclass(frozen=True)
class Anchor:
    """The instruction that was located for a part."""

    n: int
    search: Search
    whole: bool  # the part asks for its procedure as a whole


def locate(manual: Manual, request: Request, searches: Sequence[Search]) -> tuple[list[Anchor], list[Part]]:
    support = np.zeros((len(searches), len(manual.instructions)))
    for row, search in zip(support, searches, strict=True):
        for members in manual.procedures.values():
            row[members] = (
                np.clip(search.scores[members].max() / max(search.scores.max(), LEAST_SCORE), 0, 1) ** 3
            )
    anchors: list[Anchor] = []
    missed = []
    for row, search in zip(support, searches, strict=True):
        scores = search.scores + TOGETHER * (support.sum(0) - row) / max(1, len(searches) - 1)
        found = list(_cover(manual, request, search, scores))
        anchors += found
        missed += [] if found else [search.part]
    return anchors, missed


def _cover(manual: Manual, request: Request, search: Search, scores: np.ndarray) -> Iterator[Anchor]:
    """The best instruction for a part, then one for each of its words that points to another button."""
    eligible = _eligible(manual, request, search)
    firm = (search.found.max(1, initial=0) >= FIRM_WORD) | (search.meaning >= FIRM_MEANING)
    enough = (search.share(search.found) >= LEAST_SHARE) | (search.named >= NAMES_IT)
    allowed = eligible & firm & enough & (search.scores >= LEAST_SCORE)
    if not allowed.any():
        yield from _by_meaning(manual, search, eligible)
        return
    best = int(np.where(allowed, scores, -1).argmax())
    unknown = search.share(search.found.max(0) == 0)
    if unknown >= 0.5 and search.named[best] < NAMES_IT and search.meaning[best] < FIRM_MEANING:
        yield from _by_meaning(manual, search, eligible)  # its main word is nowhere in the instructions
        return
    best = _in_use(manual, scores, _by_object(manual, search, scores, best))
    yield Anchor(best, search, bool(search.share(search.in_goal[best]) >= WHOLE))
    taken = [best]
    together = np.array([i.procedure == manual.instructions[best].procedure for i in manual.instructions])
    for column in np.argsort(-search.weights):
        if column == 0 and manual.roles[best] == Role.PROGRAM and _has_object(search):
            continue
        buttons = {button for n in taken for button in manual.instructions[n].buttons}
        free = np.array([bool(set(i.buttons) - buttons) for i in manual.instructions])
        options = _for_word(manual, request, search, column, taken, together)
        options &= eligible & free & ((search.prior > USUAL) | (search.named > 0.9))
        if options.any():
            ranking = scores + TOGETHER * together + search.found[:, column] / 4
            taken.append(int(np.where(options, ranking, -1).argmax()))
            yield Anchor(taken[-1], search, False)


def _by_meaning(manual: Manual, search: Search, eligible: np.ndarray) -> Iterator[Anchor]:
    """With no word in common, an instruction must be close in meaning, and clearly the closest."""
    meaning = np.where(eligible & manual.having(Role.SETTING, Role.PROGRAM), search.meaning, 0)
    best = int(meaning.argmax())
    own = manual.instructions[best]
    others = np.array(
        [i.buttons != own.buttons and i.procedure != own.procedure for i in manual.instructions]
    )
    if meaning[best] >= max(ONLY_MEANING, search.meaning[others].max(initial=0) + CLEARLY):
        yield Anchor(best, search, False)


def _eligible(manual: Manual, request: Request, search: Search) -> np.ndarray:
    """Power and start are the answer only if nothing else is named, and a chore only if it is the topic."""
    frame, chores = manual.having(Role.POWER, Role.START), manual.having(Role.ACTION)
    eligible = np.array(
        [
            i.buttons != (KEYPAD,) or n == manual.procedures[i.procedure][0]
            for n, i in enumerate(manual.instructions)
        ]
    )
    others = search.in_name[manual.having(Role.SETTING)].max(0, initial=0) >= NAMES_IT
    if request.several or (others & (search.in_name[frame].max(0, initial=0) < 1)).any():
        eligible &= ~frame
    eligible &= ~frame | (search.found.max(1, initial=0) > KIN) | (search.meaning >= FIRM_MEANING)
    chosen = search.found[manual.having(Role.PROGRAM)].max(initial=0) >= AS_CHOICE
    chosen |= search.share(search.found[manual.having(Role.SETTING)]).max(initial=0) >= NEARBY
    for n in np.flatnonzero(chores):
        instruction = manual.instructions[n]
        eligible[n] = (
            not (request.several or chosen or instruction.sentence.aside)
            and search.share(search.in_goal[n]) >= WHOLE
            and chores[manual.procedures[instruction.procedure]].all()
        )
    return eligible


def _in_use(manual: Manual, scores: np.ndarray, best: int) -> int:
    """For a button that is only described, the numbered step that uses it, if there is one."""
    found = manual.instructions[best]
    if found.force >= Force.IMPLIED or not found.buttons or roles.undoes(found):
        return best
    uses = [
        n
        for n, step in enumerate(manual.instructions)
        if step.buttons == found.buttons and step.sentence.item is not None and step.force == Force.TOLD
        if manual.roles[n] == manual.roles[best] and not roles.is_held(step) and scores[n] > scores[best] / 2
    ]
    return max(uses, key=lambda n: scores[n], default=best)


def _has_object(search: Search) -> bool:
    return len(search.part.words) > 1 and search.part.acts


def _by_object(manual: Manual, search: Search, scores: np.ndarray, best: int) -> int:
    """In "wash my jeans", the jeans choose a program, and the verb does not ask for the Wash button."""
    if not _has_object(search) or search.in_name[best, 0] < NAMES_IT or search.part.values:
        return best
    unexplained = search.found[best, 1:] < NEARBY
    choosing = manual.having(Role.PROGRAM) & (
        search.found[:, 1:][:, unexplained].max(1, initial=0) >= NEARBY * NEARBY
    )
    if search.in_name[best, 1:].any() or not choosing.any():
        return best
    return int(np.where(choosing, scores, -1).argmax())


def _for_word(
    manual: Manual, request: Request, search: Search, column: int, taken: list[int], together: np.ndarray
) -> np.ndarray:
    """The instructions that one word of a part calls for, beyond those that are taken."""
    word, found = search.words[column], search.found[:, column]
    naming = (search.in_name[:, column] >= NAMES_IT) & (search.named >= NAMES_IT)
    if search.in_name[taken, column].max() >= NAMES_IT:
        return np.zeros_like(naming)
    if word == "delay":  # it often has no button of its own, only a heading
        return (naming | (search.in_goal[:, column] > NAMES_IT)) & (found[taken].max() < NEARBY)
    if word in search.part.implied:
        return naming & (found[taken].max() < NEARBY and request.several)
    if found[taken].max() >= NEARBY:
        return naming & together & (search.named > 0.9) & (search.in_goal[taken[0], column] == 0)
    settings = manual.having(Role.PROGRAM, Role.SETTING, Role.VALUE)
    owners = {
        manual.instructions[n].buttons
        for n in np.flatnonzero(settings & (found >= IN_TEXT) & (search.prior > -SIDE_ISSUE))
    }
    picks_one = request.several and len(owners) == 1  # as "dark" does, and "bread" does not
    choosing = manual.having(Role.PROGRAM) | (settings & picks_one & (found >= IN_TEXT))
    return naming | (choosing & (found >= AS_CHOICE))
