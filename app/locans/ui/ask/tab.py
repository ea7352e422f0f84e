"""The Ask tab's components, and which action each of their events runs."""

import secrets
from collections.abc import Callable, Iterator
from dataclasses import astuple, replace
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

from locans.datasets.examples import read_examples
from locans.datasets.records import Record
from locans.errors import InputError
from locans.media.cache import Cache
from locans.spans import PAPER_SCALES, TABLE_VI
from locans.ui.ask import actions, downloads, views, work
from locans.ui.ask.actions import reporting
from locans.ui.ask.form import Form, typed
from locans.ui.ask.visit import Visit
from locans.ui.serving import uploads
from locans.ui.serving.listeners import ENCODING, MODEL_WORK, QUICK, QUIET
from locans.ui.serving.relay import Stage, relay

SCRIPT = Path(__file__).with_name("ask.js").read_text(encoding="utf-8")
PROPOSAL_SETS = {f"{', '.join(f'1/{n}' for n in scales)} ({sum(scales)})": scales for scales in TABLE_VI}

Values = dict[Any, Any]
"""Components' values, or their updates, by component."""


def _view(name: str, value: str = "") -> gr.HTML:
    return gr.HTML(value, elem_id=name, elem_classes="view", js_on_load=None, apply_default_css=False)


class AskTab:
    def __init__(self, setups: dict[str, work.AskEngineChoice], about_engines: str, browsing: bool) -> None:
        self.setups, self.cache = setups, Cache()
        self.examples = [] if browsing else read_examples()
        self.visit, self.ticket = gr.State(Visit()), gr.State()
        self.controller = gr.HTML(html_template="<i></i>", js_on_load=SCRIPT, elem_id="controller")
        with gr.Row(elem_id="columns"):
            with gr.Column(scale=8):
                self.player, timeline = _view("player"), _view("timeline")
                self.file = gr.File(label="Video", height=260, elem_id="video")
            with gr.Column(scale=5):
                with gr.Row(elem_id="question"):
                    question = gr.Textbox(
                        label="Question",
                        placeholder="Ask about the video",
                        max_lines=1,
                        container=False,
                        min_width=0,
                    )
                    self.button = gr.Button("Ask", variant="primary", scale=0, min_width=72)
                answer = _view("answer")
                with gr.Accordion("Options and human labels", open=browsing) as self.labels:
                    options = gr.Textbox(
                        label="Options", lines=2, placeholder="Two or more, one on each line"
                    )
                    with gr.Row():
                        boundary = gr.Textbox(
                            label="Human boundary", placeholder="12-16; 0:31-0:35", max_lines=1, min_width=120
                        )
                        right = gr.Textbox(
                            label="Right answer", placeholder="No model sees it", max_lines=1, min_width=120
                        )
                with gr.Accordion("Settings", open=False):
                    self.engine = gr.Radio(
                        list(setups), value=next(iter(setups)), label="Engine", info=about_engines
                    )
                    self.scales = gr.Dropdown(
                        list(PROPOSAL_SETS), label="Proposal scales", info="The sets of the paper's Table VI."
                    )
                    self.transcribe = gr.Checkbox(
                        True, label="Listen to the speech", info="Transcribes a video that has no subtitles."
                    )
                history = _view("history")
        _view("examples", views.examples(self.examples, self.cache))
        self.boxes = [question, options, boundary, right]  # in the order of a Form's fields
        self.views = {timeline: views.timeline, answer: views.answer, history: views.history}

    def listen(self) -> None:
        question, _, *labels = self.boxes
        self.then_copy(self.on([self.file.upload, self.file.clear, self.file.delete], self.open))
        self.then_copy(self.on([self.controller.select], self.open_example))
        self.then_copy(self.on([question.submit, self.button.click], self.ask))
        self.on([self.controller.edit], self.adjust)
        typing = QUICK | {"trigger_mode": "always_last"}
        gr.on([box.change for box in labels], self.mark, {self.visit, *self.boxes}, set(self.views), **typing)
        self.controller.download(self.export, self.visit, [self.controller, *self.views], **ENCODING)
        self.ticket.change(self.run, self.visit, list(self.views), **MODEL_WORK, **QUIET)

    def on(self, triggers: list[Any], handler: Callable[[Values, gr.EventData], Values], *more: Any) -> Any:
        """Run a quick handler at once. If it asks for model work, a new ticket puts that in the queue."""

        def handle(values: Values, event: gr.EventData) -> Values:
            visit, updates = values[self.visit], {}
            with visit.lock:
                visit.error, before = "", visit.waiting
                with reporting(visit):
                    updates = handler(values, event)
                if visit.waiting not in (None, before):
                    updates[self.ticket] = secrets.token_hex()
            return updates | self._draw(visit) | {self.player: views.player(visit)}

        both = {self.file, *self.boxes, *more}
        inputs = {self.visit, self.engine, self.scales, self.transcribe, *both}
        return gr.on(
            triggers, handle, inputs, {self.ticket, self.labels, self.player, *self.views, *both}, **QUICK
        )

    def then_copy(self, opened: Any) -> None:
        def copy(visit: Visit) -> Iterator[Values]:
            for _ in actions.copy_for_browser(visit):
                yield {self.player: views.player(visit)}
            yield {self.player: views.player(visit)}

        opened.then(copy, self.visit, {self.player}, **ENCODING)

    def open(self, values: Values, event: gr.EventData) -> Values:
        """The last video's labels go with it, and so does all that an example filled in."""
        visit, form = values[self.visit], self._form(values)
        if visit.screening:
            form = replace(form.without(visit.screening.lent), boundary="", right_answer="")
        with reporting(visit):
            self.open_video(values, values[self.file])
            actions.mark(visit, form)
        return self._fill(values, form)

    def open_example(self, values: Values, event: gr.EventData) -> Values:
        form, updates = self.open_record(values, self.examples[event.index])
        values[self.visit].screening.reference = values[self.visit].screening.boundaries
        actions.ask(values[self.visit], form, self.setup(values))
        return updates

    def ask(self, values: Values, event: gr.EventData) -> Values:
        self.open_video(values, values[self.file])
        return self._fill(values, actions.ask(values[self.visit], self._form(values), self.setup(values)))

    def adjust(self, values: Values, event: gr.EventData) -> Values:
        return self._fill(values, actions.adjust(values[self.visit], self._form(values), event._data))

    def mark(self, values: Values) -> Values:
        actions.mark(values[self.visit], self._form(values))
        return self._draw(values[self.visit])

    def run(self, visit: Visit) -> Iterator[Values]:
        with reporting(visit):
            for _ in actions.run_job(visit):
                yield self._draw(visit)
        yield self._draw(visit)

    def export(self, visit: Visit, event: gr.EventData) -> Iterator[Values]:
        ready = {}
        with reporting(visit):
            for step in relay(partial(downloads.export, visit.screening, event.kind, event.several)):
                if isinstance(step, Stage):
                    visit.saving = step
                    yield self._draw(visit)
                else:
                    ready = {self.controller: uploads.url(step)}
        visit.saving = None
        yield ready | self._draw(visit)

    def setup(self, values: Values) -> work.AskEngineChoice:
        scales = PROPOSAL_SETS[values[self.scales]]
        setup = replace(self.setups[values[self.engine]], transcribe=values[self.transcribe])
        return setup if scales == PAPER_SCALES else replace(setup, scales=scales)

    def open_video(self, values: Values, path: str | None) -> None:
        actions.open_video(values[self.visit], path, self.setup(values), self.cache)

    def open_record(self, values: Values, record: Record) -> tuple[Form, Values]:
        """Show an example or a data set's question, with its labels filled in."""
        self.open_video(values, path := str(uploads.adopt(record.video)) if record.video else None)
        if not (screening := values[self.visit].screening):
            raise InputError(f"The folder has no video {record.video_id}.")
        whole = screening.video.file.whole
        boundaries = typed([span.within(whole) for span in record.boundaries if span.overlap(whole)])
        form = screening.lent = Form(record.question, "\n".join(record.options), boundaries, record.answer)
        screening.show(None)
        actions.mark(values[self.visit], form)
        return form, {self.file: path} | dict(zip(self.boxes, astuple(form), strict=True)) | self._fill(
            values, form
        )

    def _form(self, values: Values) -> Form:
        return Form(*(values[box] or "" for box in self.boxes))

    def _fill(self, values: Values, form: Form) -> Values:
        """The boxes that change. Options are never filled in out of sight."""
        changed: Values = {
            b: text for b, text in zip(self.boxes, astuple(form), strict=True) if text != values[b]
        }
        return changed | ({self.labels: gr.Accordion(open=True)} if changed.get(self.boxes[1]) else {})

    def _draw(self, visit: Visit) -> Values:
        return {component: view(visit) for component, view in self.views.items()}
