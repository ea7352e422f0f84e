"""The `/ask` endpoint."""

import html
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import gradio as gr

from locans import limits, spans
from locans.ask.query import Query
from locans.ask.result import Result
from locans.errors import InputError, LocansError
from locans.media.video import VideoFile
from locans.ui.ask import work
from locans.ui.serving.listeners import MODEL_WORK


def register(setups: dict[str, work.AskEngineChoice]) -> None:
    default = next(iter(setups))

    def ask(
        video: str | None,
        question: str,
        options: Any = None,
        boundary: str = "",
        right_answer: str = "",
        engine: str = default,
        transcribe: bool = True,
    ) -> Iterator[Any]:
        """Answer a question about a video. Options are a list, or text with one on each line."""
        try:
            if not video:
                raise InputError("There is no video: send one with the question.")
            if not isinstance(engine := engine or default, str) or engine not in setups:
                raise InputError(f"The engine must be one of {', '.join(setups)}.")
            if not isinstance(transcribe, bool | None):
                raise InputError("`transcribe` must be true or false.")
            limits.QUESTION.check(
                len(boundary or "") + len(right_answer or ""), "The boundary or right answer"
            )
            query, file = Query.of(question, options), VideoFile.open(video)
            boundaries = [spans.checked(span, file.duration) for span in spans.parse_spans(boundary or "")]
            for step in work.ask(replace(setups[engine], transcribe=transcribe is not False), file, query):
                last = step
                yield gr.skip()  # each step is a chance to notice that the caller has gone
        except LocansError as error:
            raise gr.Error(html.escape(str(error), quote=False), print_exception=False) from None
        assert isinstance(last, Result)
        yield last.against(boundaries, right_answer or "").to_dict()

    with gr.Column(visible=False):
        inputs = [
            gr.File(),
            gr.Textbox(),
            gr.JSON(),
            gr.Textbox(""),  # a client takes an input's default from its component
            gr.Textbox(""),
            gr.Dropdown(list(setups), value=default),
            gr.Checkbox(True),
        ]
        gr.Button().click(ask, inputs, gr.JSON(), api_name="ask", **MODEL_WORK)
