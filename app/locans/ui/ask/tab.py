"""The Ask tab's components, and which action each of their events runs."""

from collections.abc import Callable, Iterator
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

import gradio as gr

from locans.ask.settings import Settings
from locans.ask.video import Video
from locans.datasets.examples import read_examples
from locans.datasets.records import Record
from locans.errors import InputError
from locans.media.cache import Cache
from locans.media.video import VideoFile
from locans.models.checkpoint import Checkpoint, shipped_names
from locans.spans import TABLE_VI, Span
from locans.ui import uploads
from locans.ui.ask import actions, api, dataset, views, work
from locans.ui.ask.actions import Form, reporting
from locans.ui.ask.visit import Case, Visit, thumbnail

SCRIPT = Path(__file__).with_name("ask.js").read_text(encoding="utf-8")
PROPOSAL_SETS = {f"{', '.join(f'1/{n}' for n in scales)} ({sum(scales)})": scales for scales in TABLE_VI}
QUIET: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden", "trigger_mode": "multiple"}
QUICK = QUIET | {"concurrency_limit": 8, "concurrency_id": "quick"}

Values = dict[Any, Any]
"""Components' values, or their updates, by component."""


def build(demo: gr.Blocks, settings: Settings, checkpoint: str | None, shelf: dataset.Shelf | None) -> None:
    """Engines are offered by name: the one that the server was started with, then those that ship."""
    found = {
        name: Checkpoint.find(name, "locans") for name in [checkpoint, *shipped_names("locans-")] if name
    }
    setups = {found[checkpoint].name: work.Setup(settings, checkpoint)} if checkpoint else {}
    setups["pretrained"] = work.Setup(settings)
    setups = setups | {
        c.name: work.Setup(settings, name) for name, c in found.items() if c.name not in setups
    }
    about = ["pretrained: SigLIP2 locates and SmolVLM2 answers."]
    about += {f"{c.name}: the paper's network. {c.trained_on}": None for c in found.values()}

    tab = AskTab(setups, " ".join(about), shelf)
    tab.listen()
    if shelf:
        tab.listen_to_shelf(demo, shelf)
    api.register(setups)
    work.warm(list(setups.values()))


def _view(value: str = "") -> gr.HTML:
    return gr.HTML(value, elem_classes="view", js_on_load=None, apply_default_css=False)


class AskTab:
    def __init__(
        self, setups: dict[str, work.Setup], about_engines: str, shelf: dataset.Shelf | None
    ) -> None:
        self.setups, self.cache = setups, Cache()
        self.examples = [] if shelf else read_examples()
        self.visit = gr.State(Visit())
        self.controller = gr.HTML(html_template="<i></i>", js_on_load=SCRIPT, elem_id="controller")
        if shelf:
            self._lay_out_shelf(shelf)
        with gr.Row():
            with gr.Column(scale=8, min_width=320):
                player, timeline = _view(), _view()
                self.file = gr.File(label="Video", height=260, elem_id="video")
            with gr.Column(scale=5, min_width=300):
                question = gr.Textbox(
                    label="Question", placeholder="What is the dog doing?", submit_btn="Ask", max_lines=1
                )
                answer = _view()
                with gr.Accordion("Options and human labels", open=bool(shelf)):
                    options = gr.Textbox(
                        label="Options", lines=2, placeholder="Two or more, one on each line"
                    )
                    with gr.Row():
                        boundary = gr.Textbox(
                            label="Human boundary", placeholder="12-16; 0:31-0:35", max_lines=1
                        )
                        right_answer = gr.Textbox(
                            label="Right answer", placeholder="Never shown to the model", max_lines=1
                        )
                with gr.Accordion("Settings", open=False):
                    self.engine = gr.Radio(
                        list(setups), value=next(iter(setups)), label="Engine", info=about_engines
                    )
                    self.scales = gr.Dropdown(
                        list(PROPOSAL_SETS), label="Proposal scales", info="The sets of the paper's Table VI."
                    )
                    self.transcribe = gr.Checkbox(
                        label="Listen to the speech", info="Transcribes a video that has no subtitles."
                    )
                history = _view()
        _view(self._example_buttons())
        self.boxes = [question, options, boundary, right_answer]  # in the order of a Form's fields
        self.player = player
        self.views = {timeline: views.timeline, answer: views.answer, history: views.history}
        self.inputs = {self.visit, self.file, self.engine, self.scales, self.transcribe, *self.boxes}
        self.outputs = {self.file, player, *self.views, *self.boxes}

    def listen(self) -> None:
        question, _, boundary, right_answer = self.boxes
        self._then_copy(self._on([self.file.upload, self.file.clear, self.file.delete], self.open))
        self._then_copy(self._on([self.controller.example], self.open_example))
        self._on([question.submit], self.ask)
        self._on([self.controller.adjust], self.adjust)
        typing = QUICK | {"trigger_mode": "always_last"}
        gr.on(
            [boundary.input, right_answer.input],
            self.mark,
            self.inputs - {self.file},
            set(self.views),
            **typing,
        )
        self.controller.export(self.export, self.visit, {self.controller, *self.views}, **QUICK)

    def open(self, values: Values, event: gr.EventData) -> Values:
        """The last video's labels go with it."""
        actions.open_video(values[self.visit], values[self.file], self._setup(values), self.cache)
        return dict.fromkeys(self.boxes[2:], "")

    def open_example(self, values: Values, event: gr.EventData) -> Values:
        form, updates = self._open_record(values, self.examples[event.index])
        actions.ask(values[self.visit], form, self._setup(values))
        return updates

    def ask(self, values: Values, event: gr.EventData) -> Values:
        actions.open_video(values[self.visit], values[self.file], self._setup(values), self.cache)
        actions.ask(values[self.visit], self._form(values), self._setup(values))
        return {}

    def adjust(self, values: Values, event: gr.EventData) -> Values:
        form = actions.adjust(values[self.visit], self._form(values), event._data)
        return {box: text for box, text in zip(self.boxes, astuple(form), strict=True) if text != values[box]}

    def mark(self, values: Values) -> Values:
        actions.mark(values[self.visit], self._form(values))
        return self._draw(values[self.visit])

    def export(self, visit: Visit, event: gr.EventData) -> Values:
        with reporting(visit):
            return {self.controller: uploads.url(actions.export(visit, event.kind, event.several))}
        return self._draw(visit)

    def _on(self, triggers: list[Any], handler: Callable[[Values, gr.EventData], Values], *more: Any) -> Any:
        """Run a quick handler at once, then whatever model work it asked for, in the queue."""

        def handle(values: Values, event: gr.EventData) -> Values:
            visit, updates = values[self.visit], {}
            visit.error = ""
            with reporting(visit):
                updates = handler(values, event)
            return updates | self._draw(visit) | {self.player: views.player(visit)}

        def run(visit: Visit) -> Iterator[Values]:
            with reporting(visit):
                for _ in actions.run_job(visit):
                    yield self._draw(visit)
            yield self._draw(visit)

        handled = gr.on(triggers, handle, self.inputs | set(more), self.outputs | set(more), **QUICK)
        handled.then(run, self.visit, set(self.views), concurrency_id="models", **QUIET)
        return handled

    def _then_copy(self, opened: Any) -> None:
        def copy(visit: Visit) -> Iterator[Values]:
            with reporting(visit):
                for _ in actions.copy_for_browser(visit):
                    yield {self.player: views.player(visit)}
            yield {self.player: views.player(visit)} | self._draw(visit)

        opened.then(
            copy,
            self.visit,
            {self.player, *self.views},
            concurrency_id="copies",
            concurrency_limit=2,
            **QUIET,
        )

    def _draw(self, visit: Visit) -> Values:
        return {component: view(visit) for component, view in self.views.items()}

    def _form(self, values: Values) -> Form:
        return Form(*(values[box] or "" for box in self.boxes))

    def _setup(self, values: Values) -> work.Setup:
        scales = PROPOSAL_SETS[values[self.scales]]
        own = scales == TABLE_VI[0]
        return replace(
            self.setups[values[self.engine]],
            transcribe=values[self.transcribe],
            scales=None if own else scales,
        )

    def _open_record(self, values: Values, record: Record) -> tuple[Form, Values]:
        if record.video is None:
            actions.open_video(values[self.visit], None, self._setup(values), self.cache)
            raise InputError(f"The folder has no video {record.video_id}.")
        path, visit = str(uploads.adopt(record.video)), values[self.visit]
        actions.open_video(visit, path, self._setup(values), self.cache)
        whole = visit.screening.video.file.whole
        boundaries = [span.within(whole) for span in record.boundaries if span.overlap(whole)]
        form = Form(record.question, "\n".join(record.options), actions.typed(boundaries), record.answer)
        return form, {self.file: path, **dict(zip(self.boxes, astuple(form), strict=True))}

    def _example_buttons(self) -> str:
        pictures = []
        for example in self.examples:
            video = Video(VideoFile.open(example.video or ""), self.cache)
            shown: Span = example.boundaries[0] if example.boundaries else video.file.whole
            pictures.append(thumbnail(next(video.pictures([shown.middle]))))
        return (
            views.render("examples", examples=zip(self.examples, pictures, strict=True)) if pictures else ""
        )

    def _lay_out_shelf(self, shelf: dataset.Shelf) -> None:
        judged = bool(shelf.predictions)
        with gr.Row(equal_height=True, elem_id="shelf"):
            self.filters = [
                gr.Dropdown(shelf.kinds, label="Type", min_width=90),
                gr.Dropdown(dataset.ANSWERS, label="Saved answer", interactive=judged, min_width=110),
                gr.Dropdown(dataset.GROUNDINGS, label="Saved span", interactive=judged, min_width=130),
            ]
            self.number = gr.Number(1, label="Number", precision=0, min_width=130)
            self.steps = {gr.Button("Previous", min_width=90): -1, gr.Button("Next", min_width=90): 1}

    def listen_to_shelf(self, demo: gr.Blocks, shelf: dataset.Shelf) -> None:
        def browse(values: Values, event: gr.EventData) -> Values:
            visit = values[self.visit]
            records = shelf.matching(*(values[menu] for menu in self.filters))
            if not records:
                actions.open_video(visit, None, self._setup(values), self.cache)
                visit.error = "No question fits these filters."
                return {self.number: gr.Number(0, label="Number, of 0"), self.file: None} | dict.fromkeys(
                    self.boxes, ""
                )
            wanted = 0 if event.target in self.filters else (values[self.number] or 1) - 1
            position = (wanted + self.steps.get(event.target, 0)) % len(records)
            updates: Values = {
                self.number: gr.Number(position + 1, label=f"Number, of {len(records)}"),
                self.file: None,
            }
            with reporting(visit):
                form, filled = self._open_record(values, records[position])
                updates |= filled
                result = shelf.result(records[position])
                visit.start(None)  # browsing alone runs no model
                visit.screening.show(result and Case(result, self._setup(values)))
                actions.mark(visit, form)
            return updates

        triggers = [
            demo.load,
            self.number.submit,
            *(b.click for b in self.steps),
            *(f.input for f in self.filters),
        ]
        self._then_copy(self._on(triggers, browse, self.number, *self.filters))
