"""The AssistQ tab: a data set's questions, with each step's candidates scored against the right one."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gradio as gr

from locans.datasets.assistq import Sample, is_generated, read_assistq, splits
from locans.media.transcode import playable
from locans.media.video import VideoFile
from locans.models.loader import LOADING
from locans.settings import Settings
from locans.ui.assistq import view as view
from locans.ui.engines import described, offers
from locans.ui.failure import one_sentence
from locans.ui.serving import uploads
from locans.ui.serving.gpu import off_gpu
from locans.ui.serving.listeners import MODEL_WORK, QUIET
from locans.ui.serving.turns import Turn

if TYPE_CHECKING:
    from locans.evaluation.assistq.scorers import Scorer

HERE = Path(__file__).parent
PRIVATE: dict[str, Any] = QUIET | {"trigger_mode": "always_last"}


def build(folder: Path, settings: Settings, checkpoint: str | None) -> None:
    """Called inside a tab. A visitor chooses among the folder's questions and the server's engines."""
    samples = {
        f"{split}/{s.name}": s
        for split in splits(folder)
        if split != "val"
        for s in read_assistq(folder, split)
    }
    samples = samples or {s.name: s for s in read_assistq(folder)}  # which says what the folder lacks
    engines = offers(checkpoint, "aqtc")
    about = described(
        engines, "the Guide reads the labels and plans from the script.", "the paper's network."
    )

    first = next(iter(samples))
    with gr.Row():
        appliance = gr.Dropdown(
            list(samples),
            value=first,
            label="Appliance (generated)" if is_generated(folder) else "Appliance",
            scale=2,
            min_width=280,
        )
        question = gr.Dropdown(
            _questions(samples[first]), value=0, label="Question", scale=3, min_width=280, filterable=False
        )
    page = gr.HTML(
        elem_id="assistq-view",
        js_on_load=(HERE / "assistq.js").read_text(encoding="utf-8"),
        apply_default_css=False,
    )
    engine = gr.Radio(list(engines), value=next(iter(engines)), label="Engine", info=about)
    with gr.Accordion("Video and script", open=False) as source:
        recording = gr.HTML(js_on_load=None, apply_default_css=False)
    opened = gr.State(False)
    style = f"<style>{(HERE / 'assistq.css').read_text(encoding='utf-8')}</style>"
    gr.HTML(style, elem_id="assistq-style", js_on_load=None, apply_default_css=False)

    def show(name: str, number: int, chosen: str) -> Iterator[str]:
        sample = samples[name]
        asked = replace(sample, questions=sample.questions[number:][:1] or sample.questions[:1])
        try:
            asked.check()
            photos = view.publish_photos(asked)
            yield view.question(asked, photos, chosen, None)
            yield view.question(asked, photos, chosen, _score(settings, engines[chosen].source, asked))
        except Exception as error:
            yield view.fault(one_sentence(error))

    def watch(name: str, is_open: bool) -> str:
        if not is_open:
            return ""
        try:
            video = playable(VideoFile.open(uploads.adopt(samples[name].video)), uploads.uploads_folder())
            return view.recording(uploads.url(video), samples[name].script)
        except Exception as error:
            return view.fault(one_sentence(error))

    def first_question(name: str) -> gr.Dropdown:
        return gr.Dropdown(_questions(samples[name]), value=0)

    appliance.change(first_question, appliance, question, **PRIVATE)
    source.expand(lambda: True, None, opened, **PRIVATE)
    source.collapse(lambda: False, None, opened, **PRIVATE)
    gr.on([appliance.change, opened.change], watch, [appliance, opened], recording, **PRIVATE)
    gr.on(None, show, [appliance, question, engine], page, **MODEL_WORK, **PRIVATE)


def _questions(sample: Sample) -> list[tuple[str, int]]:
    return [(f"{number + 1}. {question.text}", number) for number, question in enumerate(sample.questions)]


@cache
def _scorer(settings: Settings, checkpoint: str | None) -> "Scorer":
    with LOADING:
        from locans.evaluation.assistq.scorers import load_scorer

        return load_scorer(checkpoint, off_gpu(settings))


def _score(settings: Settings, checkpoint: str | None, sample: Sample) -> list[list[float]]:
    """The scores of the sample's first question."""
    with Turn():
        return _scorer(settings, checkpoint).score(sample)[0]
