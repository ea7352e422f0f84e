"""The whole page: its heading and its tabs."""

from collections.abc import Sequence
from pathlib import Path

import gradio as gr
from starlette.routing import Route

from locans import limits
from locans.ask.result import PRETRAINED
from locans.datasets.assistq import is_assistq
from locans.models.checkpoint import Checkpoint
from locans.settings import Settings
from locans.ui.ask import api, work
from locans.ui.ask.browser import DatasetBrowser
from locans.ui.ask.dataset import DatasetView
from locans.ui.ask.menu import Choice, Menu
from locans.ui.ask.tab import AskTab
from locans.ui.assistq import tab as assistq_tab
from locans.ui.guide import api as guide_api
from locans.ui.guide.tab import GuideTab
from locans.ui.serving.guard import refuse_url_inputs
from locans.ui.serving.uploads import uploads_folder
from locans.ui.visits.routes import Reception

HEADING = "<h1>locans</h1><p>Ask about a video, and see where the answer came from.</p>"
REMEMBER_TAB = Path(__file__).with_name("page.js").read_text(encoding="utf-8")


class Page(gr.Blocks):
    routes: list[Route]  # that its tabs need, beside Gradio's own


def build(
    settings: Settings | None = None,
    checkpoint: str | None = None,
    dataset: Path | None = None,
    split: str | None = None,
    predictions: Path | None = None,
    compare: Path | None = None,
    answerers: Sequence[Settings] = (),
) -> Page:
    """The paths, models and URLs come from whoever starts the server. A visitor can name none.

    `answerers` are all those on offer, with `settings` first.
    """
    assistq = dataset if dataset and dataset.is_dir() and is_assistq(dataset) else None
    browsing = (dataset or predictions or compare) and not assistq
    run = DatasetView.open(dataset, split, predictions, compare) if browsing else None
    settings, (for_ask, for_guide) = settings or Settings(), _by_kind(checkpoint)
    uploads_folder()  # components note where files go when they are made
    with Page(title="locans", analytics_enabled=False, fill_width=True) as demo:
        gr.HTML(HEADING, elem_id="heading", js_on_load=REMEMBER_TAB, apply_default_css=False)
        if assistq:
            with gr.Tab("AssistQ"):
                assistq_tab.build(assistq, settings, for_guide)
        with gr.Tab("Ask", elem_id="ask"):
            browsed = str([dataset, split, predictions, compare]) if run else ""
            demo.routes = _build_ask(Menu(answerers or [settings], for_ask), run, browsed)
        with gr.Tab("Guide", elem_id="guide"):
            demo.routes += _build_guide(settings, for_guide)
    refuse_url_inputs(demo)
    demo.queue(max_size=int(limits.QUEUE.value), api_open=False)
    return demo


def _by_kind(checkpoint: str | None) -> tuple[str | None, str | None]:
    """The checkpoint goes to the tab that can run it: (Ask's, the Guide's)."""
    if checkpoint and Checkpoint.find(checkpoint, None).kind == "aqtc":
        return None, checkpoint
    return checkpoint, None


def _build_ask(menu: Menu, run: DatasetView | None, key: str) -> list[Route]:
    tab = AskTab(menu, DatasetBrowser(run) if run else None, key)
    api.register({name: menu.setup(Choice(engine=name)) for name in menu.engines})
    others = [menu.setup(Choice(PRETRAINED, name)) for name in list(menu.answerers)[1:]]
    work.warm([*(menu.setup(Choice(engine=name)) for name in menu.engines), *others])
    return Reception("ask", tab).routes


def _build_guide(settings: Settings, checkpoint: str | None) -> list[Route]:
    tab = GuideTab(settings, checkpoint)
    guide_api.register(tab.engines)
    return Reception("guide", tab).routes
