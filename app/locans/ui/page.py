"""The whole page: its heading and its tabs."""

from collections.abc import Sequence
from pathlib import Path

import gradio as gr

from locans import limits
from locans.datasets.assistq import is_assistq
from locans.models.checkpoint import Checkpoint
from locans.settings import Settings
from locans.ui.ask import api, work
from locans.ui.ask.browser import DatasetBrowser
from locans.ui.ask.dataset import DatasetView
from locans.ui.ask.tab import AskTab
from locans.ui.assistq import tab as assistq_tab
from locans.ui.engines import described, offers
from locans.ui.guide import tab as guide_tab
from locans.ui.serving.guard import refuse_url_inputs
from locans.ui.serving.uploads import uploads_folder

HEADING = "<h1>locans</h1><p>Ask about a video, and see where the answer came from.</p>"

Page = gr.Blocks


def build(
    settings: Settings | None = None,
    checkpoint: str | None = None,
    dataset: Path | None = None,
    split: str | None = None,
    predictions: Path | None = None,
    compare: Path | None = None,
    answerers: Sequence[Settings] = (),
) -> gr.Blocks:
    """The paths, models and URLs come from whoever starts the server. A visitor can name none.

    `answerers` are all those on offer, with `settings` first. Show their `answerer_name` and `server`.
    """
    assistq = dataset if dataset and dataset.is_dir() and is_assistq(dataset) else None
    browsing = (dataset or predictions or compare) and not assistq
    run = DatasetView.open(dataset, split, predictions, compare) if browsing else None
    settings, (for_ask, for_guide) = settings or Settings(), _by_kind(checkpoint)
    uploads_folder()  # components note where files go when they are made
    with gr.Blocks(title="locans", analytics_enabled=False, fill_width=True) as demo:
        gr.HTML(HEADING, elem_id="heading", js_on_load=None, apply_default_css=False)
        if assistq:
            with gr.Tab("AssistQ"):
                assistq_tab.build(assistq, settings, for_guide)
        with gr.Tab("Ask", elem_id="ask"):
            _build_ask(demo, settings, for_ask, run)
        with gr.Tab("Guide"):
            guide_tab.build(settings, for_guide)
    refuse_url_inputs(demo)
    return demo.queue(max_size=int(limits.QUEUE.value), api_open=False)


def _by_kind(checkpoint: str | None) -> tuple[str | None, str | None]:
    """The checkpoint goes to the tab that can run it: (Ask's, the Guide's)."""
    if checkpoint and Checkpoint.find(checkpoint, None).kind == "aqtc":
        return None, checkpoint
    return checkpoint, None


def _build_ask(demo: gr.Blocks, settings: Settings, checkpoint: str | None, run: DatasetView | None) -> None:
    """Engines are offered by name. The first is the one that the server was started with."""
    engines = offers(checkpoint, "locans")
    setups = {name: work.AskEngineChoice(settings, offer.source) for name, offer in engines.items()}
    about = described(engines, "SigLIP2 locates and SmolVLM2 answers.", "the paper's network.")
    browser = DatasetBrowser(run) if run else None
    tab = AskTab(setups, f"{about} MSR-VTT is for research use only.", browsing=bool(browser))
    tab.listen()
    if browser:
        browser.listen(demo, tab)
    api.register(setups)
    work.warm(list(setups.values()))
