"""All use of PDFium, as a program of its own: `worker.py count|text|picture FILE [PAGE SIDE]`.

A few bytes of PDF can take any amount of time or memory, and PDFium can be neither interrupted nor shared by
threads. So `media.pdf` runs this file under a time limit. It imports nothing from locans, to start quickly.
"""

import ctypes
import json
import math
import sys
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

LOCKED, DAMAGED = 3, 4  # exit codes
MOST_MEMORY = 3 * 2**30  # bytes
RUN_GAP, BULLET_GAP = 0.6, 0.2  # of the type's size; a wider gap may be one between columns
SPACE = 0.03  # of the type's size; a narrower space only follows a ligature
SURVEY_SIDE = 900  # pixels along the longer side, at which ruled lines are looked for
LEAST_RULE, RULE_BREAK = 40, 4  # pixels: a ruled line's length, and a break in it that does not count
LEAST_CONTRAST = 10  # grey levels
SAME_LINE = 0.5  # points between two baselines
LIGATURES = "ﬀﬁﬂﬃﬄﬅﬆ"
BOLD_FONTS = ("bold", "black", "heavy", "demi", "medi", "-bd", "-md")

Run = dict[str, Any]
"""The fields of `media.pdf.Run`."""


def upright(page: pdfium.PdfPage) -> pdfium.PdfTextPage:
    """Turn the page so that most of its text is level, and give that text."""
    text = page.get_textpage()
    if turns := Counter(_style(text, index)[2] for index in range(0, text.count_chars(), 7)):
        page.set_rotation(90 * turns.most_common(1)[0][0])
    return text


def read_page(page: pdfium.PdfPage) -> dict[str, Any]:
    found = list(runs(page, upright(page)))
    scale = SURVEY_SIDE / max(page.get_size())
    grey = np.asarray(page.render(scale=scale, grayscale=True).to_pil().convert("L"), dtype=np.int16)
    return {
        "size": page.get_size(),
        "runs": found,
        "rules": [[value / scale for value in rule] for rule in rules(grey)],
        "ink": float((np.abs(np.diff(grey)) > 4 * LEAST_CONTRAST).mean()),
    }


def runs(page: pdfium.PdfPage, text: pdfium.PdfTextPage) -> Iterator[Run]:
    """Stretches of level text with no wide gap, in the order of drawing."""
    run: Run = {}
    other: Run = {}  # the one before. Where two texts are printed over each other, their letters alternate.
    for letter, left, right, base, size, bold in _letters(page, text):
        if letter.isspace():
            run |= {"spaced": True} if run else {}
            continue
        if other and abs(base - other["base"]) < SAME_LINE < abs(base - run["base"]):
            run, other = (other, run) if abs(left - other["right"]) < size / 2 else (run, other)
        if run and letter == run["text"][-1] != "f" and abs(right - run["right"]) < 0.25 * (right - left):
            continue  # printed twice, to look bold; the two letters of "ff" share one place
        level = run and abs(base - run["base"]) < 0.5 * max(size, run["size"])
        back = size if level and abs(base - run["base"]) < SAME_LINE else size / 2
        reach = (BULLET_GAP if letter == "•" else RUN_GAP) * size
        if not (level and -back < left - run["right"] < reach):
            yield from [_finished(other)] if other else ()
            run, other = {"text": "", "left": left, "base": base, "size": size, "styles": Counter()}, run
        elif run["spaced"] and left - run["right"] > SPACE * size:
            run["text"] += " "
        run["text"] += unicodedata.normalize("NFKC", letter) if letter in LIGATURES else letter
        run["right"], run["spaced"] = right, False
        run["styles"][round(size, 1), round(base), bold] += 1 if letter.isalpha() else 0.01
    yield from map(_finished, filter(None, (other, run)))


def _finished(run: Run) -> Run:
    styles = run["styles"]
    size, base, _ = styles.most_common(1)[0][0]
    return {
        "text": run["text"],
        "box": [run["left"], base - 0.75 * size, run["right"] - run["left"], 0.9 * size],
        "size": size,
        "bold": sum(count for style, count in styles.items() if style[2]) > 0.9 * styles.total(),
    }


def _letters(
    page: pdfium.PdfPage, text: pdfium.PdfTextPage
) -> Iterator[tuple[str, float, float, float, float, bool]]:
    """Each level letter on the page: its left, right and baseline from the top left, its size and weight."""
    place, (width, height), turn = _placing(page), page.get_size(), page.get_rotation() // 90
    box, x, y = raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    styles: dict[int, tuple[float, str, int]] = {}
    for index in range(text.count_chars()):
        letter = chr(min(raw.FPDFText_GetUnicode(text, index), sys.maxunicode))
        if letter.isspace() or not (owner := raw.FPDFText_GetTextObject(text, index)):
            yield " ", 0, 0, 0, 0, False
            continue
        if (address := ctypes.addressof(owner.contents)) not in styles:
            styles[address] = _style(text, index)
        size, font, own_turn = styles[address]
        raw.FPDFText_GetLooseCharBox(text, index, box)
        raw.FPDFText_GetCharOrigin(text, index, x, y)
        left, right = sorted((place(box.left, box.top)[0], place(box.right, box.bottom)[0]))
        base = place(x.value, y.value)[1]
        if own_turn == turn and size > 1 and 0 <= left <= width and 0 <= base <= height:
            if letter in "\x02\xad\ufffe":  # how PDFium gives a hyphen that ends a line
                letter = "-"
            elif "dings" in font or "dingbat" in font or not letter.isprintable():
                letter = "•"
            yield letter, left, right, base, size, any(word in font for word in BOLD_FONTS)


def _style(text: pdfium.PdfTextPage, index: int) -> tuple[float, str, int]:
    """A letter's size in points, its font's name, and the quarter turns of the page that make it level."""
    matrix, name = raw.FS_MATRIX(), ctypes.create_string_buffer(128)
    raw.FPDFText_GetMatrix(text, index, matrix)
    raw.FPDFText_GetFontInfo(text, index, name, len(name), None)
    size = abs(raw.FPDFText_GetFontSize(text, index)) * math.hypot(matrix.c, matrix.d)
    turn = round(math.atan2(matrix.b, matrix.a) / (math.pi / 2)) % 4
    return size, name.value.decode(errors="replace").lower(), turn


def _placing(page: pdfium.PdfPage) -> Callable[[float, float], tuple[float, float]]:
    """From the PDF's own coordinates to points from the top left of the page as it is shown."""
    left, bottom, right, top = page.get_bbox()
    return {
        0: lambda x, y: (x - left, top - y),
        90: lambda x, y: (y - bottom, x - left),
        180: lambda x, y: (right - x, y - bottom),
        270: lambda x, y: (top - y, right - x),
    }[page.get_rotation()]


def rules(grey: np.ndarray) -> list[list[int]]:
    """Level lines and edges of shading, as left, y and right. Looking for them works on a scan too."""
    edges = np.abs(grey[2:] - grey[:-2]) > LEAST_CONTRAST
    rows, columns = np.nonzero(np.diff(edges, prepend=False, append=False))
    long = columns[1::2] - columns[::2] >= LEAST_RULE / 2
    found: list[list[int]] = []
    for y, left, right in np.stack([rows[::2] + 1, columns[::2], columns[1::2]], 1)[long].tolist():
        if found and found[-1][1] == y and left - found[-1][2] <= RULE_BREAK:
            found[-1][2] = right
        else:
            found.append([left, y, right])
    return [rule for rule in found if rule[2] - rule[0] >= LEAST_RULE]


def main(command: str, path: str, *numbers: str) -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, resource.getrlimit(resource.RLIMIT_DATA)[1]))
    document = pdfium.PdfDocument(path)
    if command == "count":
        print(len(document))
    elif command == "text":
        for page in document:
            print(json.dumps(read_page(page)))
            page.close()
    else:
        page = document[int(numbers[0]) - 1]
        upright(page)
        picture = page.render(scale=int(numbers[1]) / max(page.get_size())).to_pil()
        picture.convert("RGB").save(sys.stdout.buffer, "JPEG", quality=90)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except pdfium.PdfiumError as error:
        sys.exit(LOCKED if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY) else DAMAGED)
