"""What all figures share: colours, plain text in any script, and saving."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure

from locans.figures import figure_format

BLUE, GREEN, RED, INK, GREY, PALE = "#2563eb", "#15803d", "#b91c1c", "#1f2937", "#6b7280", "#e5e7eb"
DPI = 150

# Matplotlib's own font, then whichever of these the system has, for the scripts that it lacks.
FONTS = (
    "DejaVu Sans",
    *(f"Noto Sans {script}" for script in ("CJK JP", "CJK SC", "Devanagari", "Bengali", "Tamil", "Thai")),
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


def save(figure: Figure, path: str | Path) -> None:
    figure.savefig(path, format=figure_format(path), dpi=DPI, facecolor="white")
