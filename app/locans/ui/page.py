"""The whole page: its heading and its tabs."""

from pathlib import Path

import gradio as gr

from locans import limits
from locans.ask.settings import Settings
from locans.errors import InputError
from locans.ui.ask import tab as ask_tab
from locans.ui.ask.dataset import Shelf
from locans.ui.guard import refuse_url_inputs
from locans.ui.uploads import uploads_folder

HEADING = "<h1>locans</h1><p>Ask about a video, and see where the answer came from.</p>"


def build(
    settings: Settings | None = None,
    checkpoint: str | None = None,
    dataset: Path | None = None,
    split: str | None = None,
    predictions: Path | None = None,
) -> gr.Blocks:
    """The paths come from whoever starts the server. A visitor can name none."""
    if predictions and not dataset:
        raise InputError("--predictions needs --dataset, the folder that they were made on.")
    shelf = Shelf.open(dataset, split, predictions) if dataset else None
    uploads_folder()  # components note where files go when they are made
    with gr.Blocks(title="locans", analytics_enabled=False, fill_width=True) as demo:
        gr.HTML(HEADING, elem_id="heading", js_on_load=None, apply_default_css=False)
        with gr.Tab("Ask", elem_id="ask"):
            ask_tab.build(demo, settings or Settings(), checkpoint, shelf)
    refuse_url_inputs(demo)
    return demo.queue(max_size=int(limits.QUEUE.value), api_open=False)
