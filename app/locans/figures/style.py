"""What all figures share: colours, plain text in any script, and saving."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from locans.figures import figure_format
from locans.media.files import write_atomically

BLUE, GREEN, RED, INK, GREY, PALE = "#2563eb", "#15803d", "#b91c1c", "#1f2937", "#6b7280", "#e5e7eb"
PURPLE = "#7c3aed"
DPI = 150

NO_FONT = "Some letters have no font on this machine: install Noto Sans."
NOTO_SCRIPTS = "Bengali Devanagari Ethiopic Gujarati Gurmukhi Kannada Khmer Malayalam Tamil Telugu Thai"

# Matplotlib's own font, then whichever of these the system has, for the scripts that it lacks.
FONTS = (
    "DejaVu Sans",
    "Noto Sans CJK JP",
    "Noto Sans CJK SC",
    *(f"Noto Sans {script}" for script in NOTO_SCRIPTS.split()),
    "Arial Unicode MS",
    "PingFang SC",
    "Microsoft YaHei",
    "Malgun Gothic",
    "Nirmala UI",
    "Leelawadee UI",
    "WenQuanYi Zen Hei",
)

_drawing = Lock()  # matplotlib's settings are global


@contextmanager
def styled() -> Iterator[None]:
    """Build and save a figure inside this. A `$` in users' text is then a dollar sign."""
    installed = font_manager.get_font_names()
    fonts = [name for name in FONTS if name in installed]
    with _drawing, matplotlib.rc_context({"font.family": fonts, "text.parse_math": False, "text.color": INK}):
        yield


def save(figure: Figure, path: str | Path, dpi: int = DPI) -> None:
    if _lacks_glyphs(figure):
        figure.text(0.995, 0.997, NO_FONT, ha="right", va="top", size=7, color=RED)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the figure itself says so
        figure.savefig(content := io.BytesIO(), format=figure_format(path), dpi=dpi, facecolor="white")
    write_atomically(Path(path), content.getvalue())


def _lacks_glyphs(figure: Figure) -> bool:
    missing = {ord(letter) for text in figure.findobj(Text) for letter in text.get_text() if letter.isalpha()}
    for family in matplotlib.rcParams["font.family"]:
        font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties(family=family)))
        if not (missing := {code for code in missing if not font.get_char_index(code)}):
            return False
    return True
