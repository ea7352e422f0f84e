"""The `/guide` endpoint."""

import html
from collections.abc import Iterator
from typing import Any

import gradio as gr

from locans.errors import LocansError
from locans.guide.appliance import Materials
from locans.guide.result import Plan
from locans.text.tidy import checked_question
from locans.ui.guide import work
from locans.ui.serving.listeners import MODEL_WORK


def register(engines: dict[str, work.GuideEngineChoice]) -> None:
    default = next(iter(engines))

    def guide(
        question: str,
        video: str | None = None,
        script: str | None = None,
        photo: str | None = None,
        buttons: str | None = None,
        engine: str = default,
    ) -> Iterator[Any]:
        """The steps for a task, from a video or a script. A photo or buttons.csv places the buttons."""
        try:
            question = checked_question(question or "")
            materials = Materials.read(video, script, photo, buttons, look_beside=False)
            for step in work.guide(materials, question, engines[engine]):
                # Each step is a chance to notice that the caller has gone.
                yield step.to_dict() if isinstance(step, Plan) else gr.skip()
        except LocansError as error:
            raise gr.Error(html.escape(str(error), quote=False), print_exception=False) from None

    with gr.Column(visible=False):
        inputs = [gr.Textbox(), *(gr.File() for _ in range(4)), gr.Dropdown(list(engines), value=default)]
        gr.Button().click(guide, inputs, gr.JSON(), api_name="guide", **MODEL_WORK)
