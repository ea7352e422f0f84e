"""Which blocks are really headings. Type alone misleads: a step can be bold, and a title plain."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from statistics import mean

from locans.guide.reading.blocks import Block, could_be_title, demoted
from locans.guide.reading.sentences import ORDER, kind_of
from locans.guide.words import topical
from locans.text.stems import words

PLAIN, MINOR = 0.5, 1.12  # ranks: of a heading in the body's own type, and above one that is only bold
FEWEST_HEADINGS = 5  # in a PDF whose type tells its headings
FEWEST_IN_LEGEND = 4  # bold lines in a row, which then name the parts of a drawing
INDENT = 0.04  # of a page's width
LONGEST_PAUSE = 14  # blocks between two steps of one list
LONGEST_STEP = 900  # characters under a numbered heading, on average, if it is a step and not a chapter

LABEL = re.compile(
    r"\W{0,4}(?:\[[^]]{1,20}\] ?)?(?:(warning|caution|danger|attention|important)"
    r"|note|notice|tip|hint|remark|example)"
    r"s?(?: \d)?(?: ?[:!.–-]+ ?|$|(?: \w+){1,2}:?$)",
    re.IGNORECASE,
)
"""What sets a text apart as a warning (the group) or as an aside."""

_CONTENTS = re.compile(r"(?:[.…] ?){5}\d*$|^\W*(?:(?:page(?: number)?|en|english)\W+)?\d+\W*$", re.IGNORECASE)
_CALLOUTS = re.compile(r"(?:\w\b ?)+")  # "A B C", in a row on a drawing
_PICTURE = re.compile(r"[\[(][^])]{0,100}\b(?:image|graphic|diagram|picture)\b.*[])]$", re.IGNORECASE)
_SUBSECTION = re.compile(r"\d+((?:\.\d+)+)\.? ")
_BARE_NUMBER = re.compile(r"(\d{1,2}) (?=[A-Z])")


def outlined(blocks: Sequence[Block]) -> list[Block]:
    kept: list[Block] = []
    for minor, group in groupby(blocks, lambda b: b.kind == "heading" and b.rank < MINOR and bool(b.places)):
        some = [_numbered(block) for block in group if not _is_furniture(block)]
        kept += map(demoted, some) if minor and len(some) >= FEWEST_IN_LEGEND else some
    typeset = sum(block.kind == "heading" and bool(block.places) for block in kept) > FEWEST_HEADINGS
    for run in _numbered_runs(kept):
        _settle(kept, run, typeset)
    for n, (block, following) in enumerate(pairwise(kept)):
        if block.kind == "paragraph" and _titles(block, following, typeset):
            kept[n] = replace(block, kind="heading", rank=PLAIN)
        elif block.kind == "heading" and block.rank < MINOR and _is_caption(block, following):
            kept[n] = demoted(block)
    for run in _numbered_runs(kept):
        if kept[run[0]].kind == "item":  # what stands between two steps is a caption, or a repeated title
            kept[run[0] : run[-1]] = [
                b if _SUBSECTION.match(b.text) else demoted(b) for b in kept[run[0] : run[-1]]
            ]
    return [
        demoted(block) if LABEL.match(block.text) or _only_leads_in(block, following) else block
        for block, following in pairwise([*kept, Block("")])
    ]


def _only_leads_in(heading: Block, following: Block) -> bool:
    """As "Do it like this:" does. "Quick wash:" is the name of the steps under it."""
    is_name = following.number == 1 and 1 < len(topical(heading.text)) == len(words(heading.text))
    return heading.text.endswith(":") and heading.rank < MINOR and not is_name


def _is_furniture(block: Block) -> bool:
    """A page's number, a line of the contents, or words that stand for a picture."""
    text = " ".join(part.text for part in (block, *block.cells))
    return bool(
        _CONTENTS.search(text)
        or (block.cells and _CALLOUTS.fullmatch(text))
        or (_PICTURE.match(text) and not block.number)
    )


def _is_caption(heading: Block, following: Block) -> bool:
    """Bold print that is not over the text that follows it, or that is itself an instruction."""
    if not (heading.places and following.places):
        return False
    above, below = heading.places[0].box, following.places[0].box
    orders = len(heading.text.split()) > 5 and kind_of(heading.text) == ORDER
    return orders or (above.x > below.x + INDENT and abs(above.centre[0] - 0.5) > INDENT / 2)


def _numbered(block: Block) -> Block:
    """A heading such as "2 Add detergent" is in a numbered list, and "2.1 Powder" ranks under it."""
    if block.kind == "heading" and (dotted := _SUBSECTION.match(block.text)):
        return replace(block, rank=block.rank - 0.005 * dotted[1].count("."))
    bare = block.kind == "heading" and _BARE_NUMBER.match(block.text)
    return replace(block, text=block.text[bare.end() :], number=int(bare[1])) if bare else block


def _numbered_runs(blocks: Sequence[Block]) -> Iterator[list[int]]:
    """The places of blocks of one kind that count 1, 2, 3, though other lists may lie between them."""
    waiting: dict[tuple[str, int], list[int]] = {}
    for n, block in enumerate(blocks):
        if block.number is not None and block.kind != "row":
            run = waiting.pop((block.kind, block.number), [])
            if run and n - run[-1] > LONGEST_PAUSE:
                yield run
                run = []
            if earlier := waiting.get((block.kind, block.number + 1)):
                yield earlier
            waiting[block.kind, block.number + 1] = [*run, n]
    yield from waiting.values()


def _settle(blocks: list[Block], run: list[int], typeset: bool) -> None:
    """A numbered list holds steps if it mostly gives orders, and headings if it names what follows."""
    ordering = mean(kind_of(blocks[n].text) == ORDER for n in run) > 0.5
    if blocks[run[0]].kind == "heading":
        between = sum(len(block.text) for block in blocks[run[0] : run[-1]])
        if ordering and 0 < between < LONGEST_STEP * (len(run) - 1):
            for n in run:
                blocks[n] = replace(blocks[n], kind="item")
    elif not ordering and not typeset:
        titles = [n for n in run if n + 1 not in run and n + 1 < len(blocks) and _is_name(blocks[n].text)]
        if 2 * sum(_describes(blocks[n + 1].text) for n in titles) > len(run):
            for n in titles:
                blocks[n] = replace(blocks[n], kind="heading", rank=PLAIN + 0.1)


def _is_name(text: str) -> bool:
    return could_be_title(text.rstrip(".:")) and not (text.endswith(".") and kind_of(text) == ORDER)


def _describes(text: str) -> bool:
    """Whether it says what the thing above it is for, and not what to do next."""
    return kind_of(text) != ORDER or bool(
        re.search(r"(?i)\bth(?:is|e) (?:button|key|knob|dial)|\bthis\b", text)
    )


def _titles(block: Block, following: Block, typeset: bool) -> bool:
    """Whether a short line is the title of what follows it."""
    if not could_be_title(block.text) or LABEL.match(block.text):
        return False
    opens_list = following.number == 1 or following.kind == "row"
    is_text = not typeset and (following.text[-1:] in ".:!" or following.kind == "item")
    return opens_list or (is_text and following.kind != "heading" and kind_of(block.text) != ORDER)
