"""The order in which a page is read. It is cut along its blank strips, again and again (the XY cut)."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, groupby, pairwise
from statistics import median
from typing import NamedTuple

from locans.guide.reading.blocks import MARKER
from locans.media.buttons import Box
from locans.media.pdf import Rule, Run

# In sizes of the type.
GUTTER, LONE_GUTTER = 0.25, 3.0  # between columns; the second where only one line shows it
PARAGRAPH_GAP = 0.75  # between lines, beyond which they are not one paragraph
MARKER_GAP = 3.5  # between a bullet and its text

SHORTEST_COLUMN = 50  # words
MOST_CHANGES = 5  # from one column to the other, as a page is drawn
LONGEST_LABEL = 40  # words in the first cell of a row
DEEPEST = 40  # cuts within cuts

_LABEL = re.compile(r"\d\d?(?:\.\d\d?)*\.?|[A-Z][.:]")  # such as "4", "4.2" and "Q:"

Lines = list[Run]
"""One column's lines, from the top."""


class Row(NamedTuple):
    """Texts side by side, of which the first is short: a table's row, if its neighbours are rows too."""

    cells: list[list[Lines]]
    gutter: float  # where the second cell starts


def reading_order(runs: Sequence[Run], rules: Sequence[Rule]) -> list[Lines | Row]:
    runs = _with_markers(runs)
    return list(_read(runs, _Guides(rules, Counter(round(run.box.x) for run in runs)), 0)) if runs else []


class _Guides(NamedTuple):
    """What the whole page shows of its layout."""

    rules: Sequence[Rule]
    starts: Counter[int]  # how many runs start at each x

    def aligned(self, run: Run) -> bool:
        return sum(self.starts[round(run.box.x) + off] for off in (-1, 0, 1)) > 2


def _read(runs: list[Run], guides: _Guides, depth: int) -> Iterator[Lines | Row]:
    def read(*parts: Iterable[Run]) -> list[Lines | Row]:
        return [piece for part in map(list, parts) if part for piece in _read(part, guides, depth + 1)]

    bands, area = _bands(runs), _area(runs)
    if depth > DEEPEST or len(runs) == 1:
        yield _lines(runs)
        return
    ruled = _ruled_strips(bands, guides.rules, area)
    if len(ruled) > 1:
        yield from _run_on(read(*ruled))
        return
    rows, x = _tallest_columns(bands)
    above, beside, below = (
        list(chain(*part)) for part in (bands[: rows.start], bands[rows], bands[rows.stop :])
    )
    if _are_columns_of_prose(beside, x, guides.rules):
        yield from read(above, *_sides(beside, x), below)
    elif len(strips := _drawn_strips(bands)) > 1:
        yield from _run_on(read(*strips))
    elif gutters := _gutters(runs, guides):
        unruled = [x for x in gutters if not any(_crosses(rule, x, area) for rule in guides.rules)]
        left, right = _sides(runs, x := (unruled or gutters)[0])
        yield from _side_by_side(read(left), read(right), x)
    elif beside and (above or below):
        yield from read(above, beside, below)
    else:
        yield _lines(runs)


def _sides(runs: Sequence[Run], x: float) -> tuple[list[Run], list[Run]]:
    return [run for run in runs if run.box.x < x], [run for run in runs if run.box.x >= x]


def _bands(runs: Sequence[Run]) -> list[list[Run]]:
    """Groups with blank paper above and below."""
    bands: list[list[Run]] = []
    bottom = -1e9
    for run in sorted(runs, key=lambda run: run.box.y):
        if run.box.y >= bottom:
            bands.append([])
        bands[-1].append(run)
        bottom = max(bottom, run.box.bottom)
    return bands


def _ruled_strips(bands: list[list[Run]], rules: Sequence[Rule], area: Box) -> list[list[Run]]:
    """Cut where a line is ruled right across, and above the title that stands on such a line."""
    across = [r.y for r in rules if r.left < area.x + 0.06 * area.w and r.right > area.right - 0.15 * area.w]
    gaps = [(_area(above).bottom, _area(below).y) for above, below in pairwise(bands)]
    cuts = [any(top + 0.5 < y < bottom - 0.5 for y in across) for top, bottom in gaps]
    for n, (above, band) in enumerate(pairwise(bands[:-1])):
        cuts[n] |= cuts[n + 1] and len(band) == 1 and band[0].size > 1.2 * max(run.size for run in above)
    return _cut(bands, cuts)


def _drawn_strips(bands: list[list[Run]]) -> list[list[Run]]:
    """Cut at a wide gap if all above it is drawn before all below. Columns can share a gap by chance."""
    latest = list(accumulate((max(run.order for run in band) for band in bands), max))
    earliest = list(accumulate((min(run.order for run in band) for band in reversed(bands)), min))[::-1]
    return _cut(
        bands, [_apart(*pair) and latest[n] < earliest[n + 1] for n, pair in enumerate(pairwise(bands))]
    )


def _cut(bands: list[list[Run]], between: list[bool]) -> list[list[Run]]:
    strips = [list(bands[0])]
    for band, cut in zip(bands[1:], between, strict=True):
        if cut:
            strips.append([])
        strips[-1] += band
    return strips


def _apart(above: list[Run], below: list[Run]) -> bool:
    return _area(below).y - _area(above).bottom > PARAGRAPH_GAP * min(run.size for run in (*above, *below))


def _gutters(runs: Sequence[Run], guides: _Guides) -> list[float]:
    """Where columns start, after a blank strip from top to bottom. A gap within a line is none."""
    size, several = median(run.size for run in runs), len(_lines(runs)) > 1
    found, right = [], math.inf
    for n, run in enumerate(sorted(runs, key=lambda run: run.box.x)):
        gap, opens = (run.box.x - right) / size, not run.text[0].islower()
        if gap > LONE_GUTTER or (gap > GUTTER and opens + several + guides.aligned(run) > 1):
            found.append(run.box.x)
        right = max(right, run.box.right) if n else run.box.right
    return found


def _tallest_columns(bands: list[list[Run]]) -> tuple[slice, float]:
    """The bands that are in columns, though others above or below may run right across; and the gutter."""
    size = median(run.size for band in bands for run in band)
    best, most = (slice(0, 0), 0.0), 1
    for x in sorted({round(run.box.x) - 2 for band in bands for run in band}):
        clear = [not any(run.box.x < x < run.box.right for run in band) for band in bands]
        for is_clear, group in groupby(range(len(bands)), clear.__getitem__):
            rows = list(group)
            inside = [run.box.x - x for n in rows for run in bands[n]] if is_clear else []
            score = min(sum(0 < off < 3 * size for off in inside), 2 * sum(off < -2 * size for off in inside))
            if score > most:
                best, most = (slice(rows[0], _before_next_title(bands, rows, x)), x), score
    return best


def _are_columns_of_prose(runs: list[Run], x: float, rules: Sequence[Rule]) -> bool:
    """Much text on both sides, drawn a column at a time. A table is drawn row by row, or is ruled."""
    if min(sum(len(run.text.split()) for run in side) for side in _sides(runs, x)) < SHORTEST_COLUMN:
        return False
    drawn = [run.box.x < x for run in sorted(runs, key=lambda run: (run.order, run.box.x))]
    changes = sum(one != other for one, other in pairwise(drawn))
    return changes <= MOST_CHANGES and not any(_crosses(rule, x, _area(runs)) for rule in rules)


def _before_next_title(bands: list[list[Run]], rows: list[int], x: float) -> int:
    """Where columns end. A line or two that stand alone under them open the wide text that follows."""
    end = rows[-1] + 1
    if end < len(bands):
        for n in rows[:0:-1][:2]:
            if any(run.box.x > x for run in bands[n]):
                break
            if _apart(bands[n - 1], bands[n]):
                return n
    return end


def _side_by_side(left: list[Lines | Row], right: list[Lines | Row], x: float) -> list[Lines | Row]:
    label = flat(left)
    if len(left) > 1 or sum(len(line.text.split()) for lines in label for line in lines) > LONGEST_LABEL:
        return left + right
    rest = right[0].cells if len(right) == 1 and isinstance(right[0], Row) else [flat(right)]
    return [Row([label, *rest], x)]


def flat(pieces: Sequence[Lines | Row]) -> list[Lines]:
    return [
        lines
        for piece in pieces
        for lines in (chain.from_iterable(piece.cells) if isinstance(piece, Row) else [piece])
    ]


def _run_on(pieces: list[Lines | Row]) -> Iterator[Lines | Row]:
    """Join again the strips of one column."""
    last: Lines = []
    for piece in pieces:
        if last and (isinstance(piece, Row) or piece[0].box.y < last[-1].box.y):
            yield last
            last = []
        if isinstance(piece, Row):
            yield piece
        else:
            last = last + piece
    yield from [last] if last else ()


def _lines(runs: Sequence[Run]) -> Lines:
    rows: list[list[Run]] = []
    for run in sorted(runs, key=lambda run: run.box.centre[1]):
        if not rows or run.box.centre[1] - rows[-1][0].box.centre[1] > 0.5 * run.size:
            rows.append([])
        rows[-1].append(run)
    return [_as_one(sorted(row, key=lambda run: run.box.x)) for row in rows]


def _as_one(runs: Sequence[Run]) -> Run:
    main = max(runs, key=lambda run: len(run.text))
    bold = all(run.bold for run in runs if any(map(str.isalpha, run.text)))
    return main._replace(text=" ".join(run.text for run in runs), box=_area(runs), bold=bold and main.bold)


def _with_markers(runs: Sequence[Run]) -> list[Run]:
    """Each bullet or number with its text, so that they do not make two columns."""
    left = dict(enumerate(runs))
    for n, marker in enumerate(runs):
        if n not in left or not (MARKER.fullmatch(f"{marker.text} ") or _LABEL.fullmatch(marker.text)):
            continue
        beside = {
            m: run.box.x - marker.box.right
            for m, run in left.items()
            if m != n and abs(run.box.centre[1] - marker.box.centre[1]) < 0.5 * max(run.size, marker.size)
        }
        near = [m for m, gap in beside.items() if -1 < gap < MARKER_GAP * left[m].size]
        if near and any(map(str.isalpha, left[m := min(near, key=beside.__getitem__)].text[:6])):
            text = f"{marker.text}." if marker.text.isdecimal() else marker.text
            whole = _as_one([left.pop(n)._replace(text=text, bold=True), left[m]])
            left[m] = whole._replace(box=whole.box._replace(y=left[m].box.y, h=left[m].box.h))
    return list(left.values())


def _area(runs: Sequence[Run]) -> Box:
    return Box.around([run.box for run in runs])


def _crosses(rule: Rule, x: float, area: Box) -> bool:
    return area.y < rule.y < area.bottom and rule.left < x - 20 and rule.right > x + 20
