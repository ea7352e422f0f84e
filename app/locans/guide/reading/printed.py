"""A PDF manual as blocks: paragraphs without the running headers, and headings told by their type."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import median

from locans import limits
from locans.guide.reading.blocks import MARKER, Block, Place, could_be_title, joined, listed, table
from locans.guide.reading.layout import PARAGRAPH_GAP, Lines, Row, flat, reading_order
from locans.media.buttons import Box
from locans.media.cache import Cache
from locans.media.pdf import Page, PdfFile, Run
from locans.models.ocr import Ocr
from locans.progress import Progress

MARGIN = 0.13  # of a page's height, at its top and foot, in which running headers are printed
TITLE, LARGER, SMALLER = 1.5, 1.12, 0.7  # times the body's type: a chapter's, a heading's, a drawing's labels
LONGEST_HEADING = 20  # words
FEWEST_LETTERS = 80  # on a page that is not a scan
SOME_INK, FULL_INK = 0.001, 0.04  # shares of a page that are edges: more than blank, and covered in print
SCAN_SIDE = 1600  # pixels along the longer side, at which a scan is read
MOST_RUNS = 3000  # on a page; more make a map or a chart, and ordering them takes time in their square

_CALLOUT = re.compile(r"(?i:fig(?:ure)?\b)?(?:[\W\d_]|\b[A-Za-z]\b)*")  # on a drawing: "Fig. 3", "A", "45°"
_DANGLING = re.compile(r"(?:[,(-]|\b(?:the|an?|and|or|to|of|in|on|with|for|press))$")


def read_pdf(pdf: PdfFile, ocr: Ocr, cache: Cache, progress: Progress) -> list[Block]:
    pages = pdf.pages(cache)
    limits.PDF_TEXT.check(sum(len(run.text) for page in pages for run in page.runs), pdf.path.name)
    scans = [page for page in pages if _letters(page) < FEWEST_LETTERS and page.ink > SOME_INK]
    if 5 * len(scans) < len(pages):  # in a manual with text, these are its cover and its drawings
        scans = [page for page in scans if page.ink > FULL_INK]
    limits.SCANNED_PAGES.check(len(scans), pdf.path.name)
    for n, page in enumerate(scans):
        progress("Reading the scanned pages", n / len(scans))
        seen = page._replace(runs=_recognised(pdf, page, ocr, cache))
        if _letters(seen) > 1.5 * _letters(page):  # else it only had little to say
            pages[page.number - 1] = seen
    return blocks_of(pages)


def blocks_of(pages: Sequence[Page]) -> list[Block]:
    sizes: Counter[float] = Counter()
    for page in pages:
        for run in page.runs:
            sizes[run.size] += len(run.text)
    if not sizes:
        return []
    hyphenated = {w for page in pages for r in page.runs for w in re.findall(r"\b\w+-\w+", r.text.lower())}
    body, blocks = sizes.most_common(1)[0][0], list[Block]()
    for page in _without_headers(pages, body):
        for block in _Typesetting(page, body, hyphenated).blocks():
            if blocks and _runs_on(blocks[-1], block):  # into another column, or over the page
                blocks[-1] = _unbroken(blocks[-1], block, hyphenated)
            else:
                blocks.append(block)
    return blocks


@dataclass(frozen=True)
class _Typesetting:
    page: Page
    body: float  # the size of the manual's usual type
    hyphenated: set[str]  # words that have a hyphen even within a line

    def blocks(self) -> Iterator[Block]:
        runs = [r for r in _once(self.page.runs[:MOST_RUNS]) if r.size > SMALLER * self.body or " " in r.text]
        pieces = reading_order(runs, self.page.rules)
        gutters = [piece.gutter for piece in pieces if isinstance(piece, Row)]
        rows: list[Row] = []
        for piece in pieces:
            if rows and self._continues(rows[-1], piece):
                rows[-1].cells[-1].extend(flat([piece]))
            elif isinstance(piece, Row) and self._in_table(piece, gutters):
                rows.append(piece)
            else:
                yield from self._table(rows)
                rows = []
                blocks = (block for lines in flat([piece]) for block in self._paragraphs(lines))
                yield from (block for block in blocks if not _CALLOUT.fullmatch(block.text))
        yield from self._table(rows)

    def _table(self, rows: list[Row]) -> Iterator[Block]:
        cells = [
            [[b for lines in cell for b in self._paragraphs(lines)] for cell in row.cells] for row in rows
        ]
        return table(cells) if rows else iter(())

    def _continues(self, row: Row, piece: Lines | Row) -> bool:
        """It lies just under the row, leaves the first column empty, and opens with no title."""
        above, area, first = _around(row), _around(piece), flat([piece])[0][0]
        is_title = first.bold or first.size > LARGER * self.body
        return area.x > row.gutter - self.body and 0 < area.y - above.bottom < 3 * self.body and not is_title

    def _in_table(self, piece: Row, gutters: list[float]) -> bool:
        """A row that lines up with others, or is ruled off. Captions side by side are neither."""
        area = _around(piece)
        ruled = [
            r.y for r in self.page.rules if r.left < area.x + self.body and r.right > area.right - self.body
        ]
        boxed = any(0 < area.y - y < 2 * self.body for y in ruled) and any(y > area.bottom for y in ruled)
        return boxed or sum(abs(x - piece.gutter) < self.body for x in gutters) > 2

    def _paragraphs(self, lines: Lines) -> Iterator[Block]:
        right = max(line.box.right for line in lines)
        starts = [n for n, line in enumerate(lines) if not n or _breaks(lines[n - 1], line, right)]
        for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
            block = self._line(lines[start])
            for line in lines[start + 1 : end]:
                block = _unbroken(block, self._line(line), self.hyphenated)
            size, bold = lines[start].size, all(line.bold for line in lines[start:end])
            larger = size > LARGER * self.body and len(block.text.split()) <= LONGEST_HEADING
            if (larger and not re.search(r"\w[.,]$", block.text)) or (bold and could_be_title(block.text)):
                rank = round(size) / self.body + 0.04 * bold + 0.02 * block.text.isupper()
                block = replace(block, kind="heading", rank=rank)
            if any(map(str.isalnum, (block := listed(block)).text)):
                yield block

    def _line(self, line: Run) -> Block:
        (width, height), (x, y, w, h) = self.page.size, line.box
        box = Box(x / width, y / height, w / width, h / height)
        return Block(line.text, places=(Place(self.page.number, box, len(line.text)),))


def _around(piece: Lines | Row) -> Box:
    return Box.around([line.box for lines in flat([piece]) for line in lines])


def _breaks(above: Run, line: Run, right: float) -> bool:
    """Whether a new paragraph starts with `line`, in a column that ends at `right`."""
    size = max(above.size, line.size)
    if line.box.y - above.box.bottom > (1.5 if line.text[0].islower() else PARAGRAPH_GAP) * size:
        return True
    if (line.text[0].islower() or line.text[0] == "(") and not MARKER.match(line.text):
        return False
    if MARKER.match(line.text):
        return above.text.count("(") <= above.text.count(")")  # and is not the end of "(Fig. 3)."
    if above.text[-1] in ".!?" and could_be_title(line.text) and line.box.w < (right - line.box.x) / 2:
        return True
    first_word = line.box.w * (len(line.text.split()[0]) + 2) / len(line.text)
    ended_early = above.box.right + first_word < right and not _DANGLING.search(above.text)
    return ended_early or above.bold != line.bold or size > LARGER * min(above.size, line.size)


def _runs_on(before: Block, block: Block) -> bool:
    unfinished = before.kind in ("paragraph", "item") and before.text[-1:] not in ".!?:;"
    return unfinished and block.kind == "paragraph" and block.text[0].islower() and " " in before.text


def _unbroken(first: Block, second: Block, hyphenated: set[str]) -> Block:
    """Two lines as one. A hyphen goes, unless the manual also spells the word with it."""
    start, end = first.text.rpartition(" ")[2], re.split(r"\W", second.text)[0]
    if not (start[-2:-1].isalpha() and start.endswith("-") and end):
        return joined(first, second)
    if (start + end).lower() in hyphenated or end[0].isupper() != start[-2].isupper():
        return joined(first, second, "")
    return joined(replace(first, text=first.text[:-1]), second, "")


def _once(runs: Iterable[Run]) -> list[Run]:
    """Without the second printing that makes a text look bold."""
    kept: dict[str, list[Run]] = defaultdict(list)
    for run in runs:
        if not any(run.box.overlap(other.box) > 0.7 * run.box.area for other in kept[run.text]):
            kept[run.text].append(run)
    return [run for same in kept.values() for run in same if run.text]


def _without_headers(pages: Sequence[Page], body: float) -> Iterator[Page]:
    """A running header or footer is at a height in the margin where most pages repeat another's words.

    One in large type is a chapter's title, the first time that it is printed.
    """

    def height(run: Run, page: Page) -> int | None:
        inside = MARGIN < run.box.centre[1] / page.size[1] < 1 - MARGIN
        return None if inside else round(run.box.bottom / 3)

    def wording(run: Run, page: Page) -> str:
        """The same from page to page, if the run begins or ends with its page's number."""
        number = re.search(r"^\d{1,3}(?![.)\d])|\d{1,3}$", run.text)
        return str(int(number[0]) - page.number) if number else re.sub(r"\d+", "", run.text)

    said: dict[int | None, Counter[str]] = defaultdict(Counter)
    for page in pages:
        for at, text in {(height(run, page), wording(run, page)) for run in page.runs}:
            said[at][text] += 1
    running = {
        at
        for at, texts in said.items()
        if at is not None
        and sum(n for n in texts.values() if n > 1) > max(2, 0.7 * texts.total(), len(pages) / 4)
    }
    earlier: set[str] = set()
    for page in pages:
        titles = {run for run in page.runs if run.size > TITLE * body and wording(run, page) not in earlier}
        earlier |= {wording(run, page) for run in page.runs if height(run, page) in running}
        yield page._replace(runs=[r for r in page.runs if height(r, page) not in running or r in titles])


def _letters(page: Page) -> int:
    """Those in words. A font that does not say which letters it draws gives none."""
    return sum(len(word) for run in page.runs for word in re.findall(r"[^\W\d_]{3,}", run.text))


def _recognised(pdf: PdfFile, page: Page, ocr: Ocr, cache: Cache) -> list[Run]:
    def read() -> bytes:
        return json.dumps([(t.text, t.box) for t in ocr.read(pdf.pixels(page.number, SCAN_SIDE))]).encode()

    texts = json.loads(cache.remember(("scan", pdf.digest, page.number, SCAN_SIDE, ocr.key), read))
    boxes = [Box(*box).scaled(max(page.size) / SCAN_SIDE) for _, box in texts]
    usual = median(box.h for box in boxes) if boxes else 0.0
    runs = []
    for (text, _), box in zip(texts, boxes, strict=True):
        size = 0.75 * (box.h if box.h > 1.35 * usual else usual)  # boxes are loose, and vary with the letters
        runs.append(Run(text, Box(box.x, box.centre[1] - 0.45 * size, box.w, 0.9 * size), round(size)))
    return runs
