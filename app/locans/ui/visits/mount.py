"""Putting a tab's own HTML and scripts on the Gradio page."""

from pathlib import Path

import gradio as gr
import jinja2

from locans import limits
from locans.spans import clock
from locans.ui.serving import uploads

SCRIPTS = [Path(__file__).with_name(name) for name in ("patch.js", "visit.js")]


def templates(package: str) -> jinja2.Environment:
    """A tab's templates. They escape everything, so users' text stays text."""
    loader = jinja2.ChoiceLoader([jinja2.PackageLoader(package), jinja2.PackageLoader(__package__)])
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"clock": lambda seconds: clock(seconds).removesuffix(".0"), "url": uploads.url}
    environment.globals["limits"] = limits
    return environment


def mount(shell: str, scripts: list[Path]) -> None:
    """Fill the current tab. Its scripts get the component as `element`."""
    code = "\n".join(path.read_text(encoding="utf-8") for path in [*SCRIPTS, *scripts])
    gr.HTML(shell, js_on_load=code, elem_classes="mounted", apply_default_css=False)
