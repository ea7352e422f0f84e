"""A manual in Markdown or plain text, as blocks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from locans.guide.reading.blocks import MARKER, Block, could_be_title, listed, table
from locans.media.script import Line

BOLD, CAPITALS = 1.04, 1.02  # the ranks of headings that are marked only so; "#" marks rank higher
WRAPPED = 60  # characters in a line that may have run out of room
_STRONG = "\0"  # stands on either side of bold text; a script holds no such character
_LABELLED = re.compile(r"\0([^\0]{2,60}?)(?::\0|\0 ?[:–—-]) ?(.+)|([A-Z][A-Z /&-]{2,40}): (.+)")


def read_markdown(lines: Sequence[Line]) -> list[Block]:
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["code", "reference"])
    return list(_blocks(SyntaxTreeNode(parser.parse("\n".join(line.text for line in lines)))))


def _blocks(parent: SyntaxTreeNode) -> Iterator[Block]:
    for node in parent.children:
        if node.type == "heading":
            *above, title = _text(node).split("\n")  # a line of dashes makes a title of one line only
            yield from _paragraphs("\n".join(above))
            if (title := _plain(title)) and (node.markup != "-" or could_be_title(title)):
                yield listed(Block(title, "heading", rank=2 - int(node.tag[1]) / 10))
            else:
                yield from _paragraphs(title)
        elif node.type == "list_item":
            first, *rest = list(_blocks(node)) or [Block("")]
            number = int(node.info) if node.info else first.number
            if first.kind == "heading" and first.text.isupper() and number is not None and not rest:
                first = replace(first, number=number)
            elif number is not None or first.kind != "row":
                first, rest = replace(first, kind="item", number=number, cells=()), [*first.cells, *rest]
            yield from (block for block in (first, *rest) if block.text)
        elif node.type == "table":
            rows = [row for part in node.children for row in part.children]
            yield from table([[_cell(cell) for cell in row.children] for row in rows])
        elif node.type in ("paragraph", "fence"):
            yield from _paragraphs(_text(node))
        else:
            yield from _blocks(node)


def _cell(node: SyntaxTreeNode) -> list[Block]:
    rank = BOLD * (node.type == "th")
    return [Block(text, rank=rank) for line in _text(node).split("\n") if (text := _plain(line))]


def _text(node: SyntaxTreeNode) -> str:
    if node.type in ("softbreak", "hardbreak"):
        return "\n"
    if node.type == "image":
        return ""
    text = "".join(map(_text, node.children)) if node.children else "" if node.is_nested else node.content
    return f"{_STRONG}{text}{_STRONG}" if node.type == "strong" else re.sub(r"<br ?/?>", "\n", text)


def _plain(text: str) -> str:
    return " ".join(text.replace(_STRONG, "").split())


def _paragraphs(text: str) -> Iterator[Block]:
    """Plain text has a paragraph to a line, unless the margin broke the line in mid-sentence."""
    rows: list[list[str]] = []
    for line in filter(_plain, map(str.strip, text.split("\n"))):
        above = _plain(rows[-1][-1]) if rows else "."
        broken = line[0].islower() or (len(above) > WRAPPED and not could_be_title(above))
        if above[-1] in ".!?:" or MARKER.match(line) or not broken:
            rows.append([])
        rows[-1].append(line)
    for line in map(" ".join, rows):
        block = listed(Block(_plain(line)))
        if (labelled := _LABELLED.fullmatch(line)) and _plain(rest := labelled[2] or labelled[4]):
            yield listed(Block(_plain(labelled[1] or labelled[3]), "row", cells=(Block(_plain(rest)),)))
        elif re.fullmatch(r"\W*\0[^\0]+\0:?", line) and could_be_title(block.text.rstrip(":")):
            yield replace(
                block, text=block.text.rstrip(":"), kind="heading", rank=BOLD + block.text.isupper() / 50
            )
        elif block.kind == "paragraph" and block.text.isupper() and could_be_title(block.text):
            yield replace(block, kind="heading", rank=CAPITALS)
        elif block.text:
            yield block
