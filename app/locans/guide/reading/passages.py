"""A script as sentences, each under its heading and in its passage: a numbered list, or a run of prose."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from locans.guide import words
from locans.guide.reading.sentence import Sentence, commands, plain, split_sentences
from locans.guide.reading.speech import spoken
from locans.media.script import Line

TITLE_WORDS = 8  # at most, in a heading or a label
RUNNING_HEAD = 3  # a line with no instruction that recurs this often is a page's header or footer
_BULLET = re.compile(r"[-*•·▪■●○◦▮↪↳→>]+\s+|[•·▪■●○◦▮↪↳]")
_NUMBER = re.compile(
    r"(?:step\s*(\d{1,2})\b[.:)]?|\(?(\d{1,2})(?:[.):](?!\d)|(?=\s+(?-i:[A-Z][a-z])))|([①-⑳])"
    r"|\(?(?-i:[a-h])[.)](?=\s))\s*",
    re.IGNORECASE,
)
_NOISE = re.compile(
    r"[\W\d_]*|(?:page|en|english)\b[\W\d]*(?:number\W*\d+)?|!?\[[^\]]*\](?:\(.*\))?", re.IGNORECASE
)
_ASIDE = re.compile(
    r"(?:\[[^\]]*\]|\W)*(?:notes?|notice|tips?|warning|caution|important|remarks?)\W*", re.IGNORECASE
)
_NUMBERED_ROW = re.compile(r"\|\s*(\d\d?)\s*\|([^|]+)\|.*")
_EXAMPLE = re.compile(r"\W*(?:for )?(?:example|instance|e\.g\.|suppose)\b", re.IGNORECASE)
_LABEL = re.compile(r"(.{2,70}?)(?::\**\s|\*\*\s?[:–—-]\s|\s[–—-]\s(?=[A-Z]))\s*(?=\S)")


def sentences(lines: Sequence[Line]) -> list[Sentence]:
    return list(spoken(lines)) if any(line.span for line in lines) else Reader().read(lines)


@dataclass(frozen=True)
class _Row:
    """A line of a manual, without its marker."""

    text: str
    number: int | None  # 0 for a lettered item
    bullet: bool
    strong: bool  # set as a heading: bold, in capitals or after #
    fresh: bool  # after a blank line
    indented: bool

    @property
    def short(self) -> bool:
        text = plain(self.text)
        return len(text.split()) <= TITLE_WORDS + 4 * self.strong and not re.search(r"[.;,!]$|: \S|\|", text)


def _rows(lines: Sequence[Line]) -> list[_Row]:
    running = {text for text, n in Counter(plain(line.text) for line in lines).items() if n >= RUNNING_HEAD}
    counts: Counter[str] = Counter()
    rows: list[_Row] = []
    fresh, waiting, steps_table = True, None, False
    for line in lines:
        text = re.sub(r"!\[[^\]]*\](?:\([^)]*\))?|\d\ufe0f?\u20e3", "", line.text)  # pictures
        text = re.sub(
            r"\s*<br ?/?>\s*", lambda br: " " if br.string[br.start() - 1] in ".:" else ": ", text
        ).strip()
        if numbered := _NUMBERED_ROW.fullmatch(text) if steps_table else None:
            text = f"{numbered[1]}. {numbered[2]}"
        steps_table = bool(text) and (steps_table or bool(re.match(r"(?i)\|\s*steps?\s*\|", text)))
        if not text:
            fresh = True
            continue
        hashes = text.startswith("#")
        text = text.lstrip("# ")
        bullet = _BULLET.match(text)
        text = text[bullet.end() :] if bullet else text
        if whole := re.fullmatch(r"\*\*([^*]+)\*\*:?", text):
            text = whole[1]
        number = None
        if marker := _NUMBER.match(text := re.sub(r"^\*\*((?:Step )?\d+[.:]?)\*\*", r"\1", text)):
            number = ord(marker[3]) - ord("①") + 1 if marker[3] else int(marker[1] or marker[2] or 0)
            text = text[marker.end() :].lstrip()
        if (bracketed := re.fullmatch(r"\[(Press [^\]]+)\]", text)) is not None:
            text = bracketed[1]
        if _NOISE.fullmatch(text) and not text.startswith("|"):
            waiting = number or waiting  # a number alone on its line belongs to the next
            continue
        counts[plain(line.text)] += 1
        if (
            counts[plain(line.text)] > 1
            and plain(line.text) in running
            and not (number or _wanted_again(text))
        ):
            continue
        strong = hashes or bool(whole or re.fullmatch(r"\*\*[^*]+\*\*:?", text)) or text.isupper()
        row = _Row(text, number or waiting or number, bool(bullet), strong, fresh, line.text[:1].isspace())
        if rows and _wraps(rows[-1], row):
            rows[-1] = _Row(**{**vars(rows[-1]), "text": f"{rows[-1].text} {text}", "strong": False})
        else:
            rows.append(row)
        fresh, waiting = False, None
    return rows


def _wanted_again(text: str) -> bool:
    return (
        text.startswith("|")
        or commands(text)
        or bool(_ASIDE.fullmatch(text) or words.PRESSING & set(words.split(text)))
    )


def _wraps(before: _Row, row: _Row) -> bool:
    """Whether a line only continues the one before, which the margin broke."""
    if row.fresh or row.bullet or row.number is not None or re.search(r"[.!?:|]\W*$", before.text):
        return False
    last = ["", *before.text.split()][-1]
    return (
        row.text[0].islower() or last in words.GRAMMAR or last.lower() in words.PRESSING or last.endswith(",")
    )


@dataclass
class Reader:
    """Reads rows in order, and remembers where in the manual it is."""

    found: list[Sentence] = field(default_factory=list)
    heading: str = ""
    label: str = ""
    section: int = 0
    blocks: int = 0
    items: int = 0
    listing: int | None = None  # the block of the numbered list that is open
    number: int = 0  # of its latest item
    in_item: bool = False
    aside: bool = False
    example: bool = False
    before: _Row | None = None
    columns: list[str] = field(default_factory=list)

    def read(self, lines: Sequence[Line]) -> list[Sentence]:
        rows = _rows(lines)
        for row, following in zip(rows, [*rows[1:], None], strict=False):
            if row.text.startswith("|"):
                self._table_row(row, following)
            elif _ASIDE.fullmatch(row.text):
                self.aside, self.in_item, self.example = True, False, False
            elif self._is_heading(row, following):
                self._open_section(plain(row.text).rstrip(":"))
            else:
                self._body(row, following)
            self.before = row
            self.columns = self.columns if row.text.startswith("|") else []
        return self.found

    def _is_heading(self, row: _Row, following: _Row | None) -> bool:
        if following is None or not row.short or (row.bullet and not row.strong) or _EXAMPLE.match(row.text):
            return False
        if row.bullet and following.bullet and following.indented == row.indented:
            return False
        restarts = following.number == 1
        if commands(row.text) and not restarts:
            return False
        if row.number is not None:
            continues = self.listing is not None and row.number == self.number + 1
            return restarts or (following.number is None and not continues)
        if self.in_item and (row.indented or not row.fresh) and not restarts:
            return False
        if not (row.strong or row.fresh or restarts) and self.before and self.before.short:
            return False  # one of a column of short lines
        return row.strong or restarts or following.bullet or not following.short or commands(following.text)

    def _open_section(self, title: str) -> None:
        bare = self.heading and not (self.found and self.found[-1].section == self.section)
        if bare:  # a heading with nothing under it may be all that is said of a button
            self._add(self.heading)
        self.heading, self.label, self.section, self.blocks = title, "", self.section + 1, self.blocks + 1
        self.listing, self.in_item, self.aside, self.example = None, False, False, False

    def _body(self, row: _Row, following: _Row | None) -> None:
        text = row.text
        if row.number is not None:
            if self.listing is None or row.number == 1 or (not row.number and not self.in_item):
                self.blocks += 1
                self.listing = self.blocks
                self.aside = bool(self.before and _ASIDE.fullmatch(self.before.text))
                self.example &= not self.in_item
            else:
                self.aside = False
            self.number, self.items, self.in_item = row.number, self.items + 1, True
            self.label = plain(text) if row.short and not commands(text) else ""
        elif row.fresh and not (self.in_item and (row.indented or row.bullet or row.short)):
            self.blocks, self.in_item, self.label, self.example = self.blocks + 1, False, "", False
        if _EXAMPLE.match(text) and following and following.number in (0, 1):
            self.example, self.in_item, self.listing = True, False, None
        label, aside = self.label, self.aside or (self.in_item and row.bullet and not commands(text))
        if (match := _LABEL.match(text)) and len(match[1].split()) <= TITLE_WORDS and not commands(match[1]):
            if _ASIDE.fullmatch(match[1]):
                aside, text = True, text[match.end() :]
            else:
                label = plain(match[1])
                self.blocks += not self.in_item
        for start, end in split_sentences(text):
            self._add(text[start:end], label, aside, example=bool(_EXAMPLE.match(text)))

    def _table_row(self, row: _Row, following: _Row | None) -> None:
        cells = [cell.strip() for cell in row.text.strip("|").split("|")]
        if not re.search(r"\w", row.text):
            return
        if following and re.fullmatch(r"[-|: ]+", following.text):
            self.columns = cells
            return
        self.blocks, self.in_item = self.blocks + 1, False
        heads = self.columns if len(self.columns) == len(cells) else [""] * len(cells)
        worded = [
            (head, cell)
            for head, cell in zip(heads, cells, strict=True)
            if re.search(r"[^\W\d①-㊿]|^[+▲▼]$", cell)
        ]
        for head, cell in worded:
            for start, end in split_sentences(cell):
                self._add(cell[start:end], plain(worded[0][1]), column=plain(head))

    def _add(
        self, text: str, label: str = "", aside: bool = False, column: str = "", example: bool = False
    ) -> None:
        block = self.listing if self.in_item and self.listing is not None else self.blocks
        item = self.items if self.in_item else None
        example |= self.example or bool(_EXAMPLE.match(text))
        self.found.append(
            Sentence(text.strip(), self.heading, label, self.section, block, item, aside, example, column)
        )
