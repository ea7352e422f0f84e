"""The Guide tab's components, and what each of their events does to the visit."""

import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gradio as gr

from locans.guide.result import Plan
from locans.media.files import read_json
from locans.resources import shipped
from locans.settings import Settings
from locans.ui.engines import described, offers
from locans.ui.guide import api, work
from locans.ui.guide.visit import Files, Visit
from locans.ui.serving import uploads
from locans.ui.serving.listeners import ENCODING, MODEL_WORK, QUICK, QUIET

HERE = Path(__file__).parent
SCRIPTS = ("picture.js", "manual.js", "editor.js", "guide.js")
EXAMPLE = shipped("assets") / "guide"

Values = dict[Any, Any]
"""Components' values, or their updates, by component."""


def build(settings: Settings, checkpoint: str | None) -> None:
    """Fill the current tab. Engines are offered by name, and the one that the server was given is first."""
    offered = offers(checkpoint, "aqtc")
    engines = {name: work.GuideEngineChoice(settings, offer.source) for name, offer in offered.items()}
    about = described(offered, "reads the labels.", "the paper's network picks each button.")
    GuideTab(engines, about).listen()
    api.register(engines)


def _read(name: str) -> str:
    return (HERE / name).read_text(encoding="utf-8")


def _drawable(plan: Plan) -> dict[str, Any]:
    """The plan's JSON, with the numbers and the lines in the manual that only the page shows."""
    steps = [
        step.to_dict() | {"number": number, "places": step.places}
        for number, step in zip(plan.numbers, plan.steps, strict=True)
    ]
    others = [other.to_dict() | {"section": other.section} for other in plan.alternatives]
    return plan.to_dict() | {
        "steps": steps,
        "alternatives": others,
        "places": plan.places,
        "source": plan.source,
    }


class GuideTab:
    def __init__(self, engines: dict[str, work.GuideEngineChoice], about: str) -> None:
        self.engines, self.example = engines, read_json(EXAMPLE / "example.json")
        self.visit = gr.State(Visit())
        with gr.Column(elem_id="guide"):
            with gr.Accordion("Your appliance", elem_id="guide-files") as self.drawer, gr.Row():
                labels = {"video": "Video", "script": "Manual or subtitles", "photo": "Photo of the panel"}
                self.files = [
                    gr.File(label=label, height=120, min_width=240, elem_id=f"guide-{name}")
                    for name, label in labels.items()
                ]
            self.question = gr.Textbox(
                label="What do you want to do?",
                placeholder="How do I delay the start?",
                submit_btn="Guide me",
                max_lines=1,
            )
            page = f"<style>{_read('guide.css')}</style>{_read('guide.html')}"
            gr.HTML(page, js_on_load=None, apply_default_css=False, elem_id="guide-view")
            with gr.Accordion("Transcript", open=False):
                self.transcript = gr.Textbox(
                    label="The instructions, as they were read",
                    info="Correct misheard words, or paste a manual. Keep the times that begin the lines.",
                    lines=6,
                    max_lines=16,
                    autoscroll=False,
                )
                self.apply = gr.Button("Use this text", size="sm")
            with gr.Accordion("Buttons file and engine", open=False), gr.Row():
                self.files.append(gr.File(label="buttons.csv", height=120, elem_id="guide-buttons"))
                self.engine = gr.Radio(list(engines), value=next(iter(engines)), label="Engine", info=about)
            script = "\n".join(map(_read, SCRIPTS))
            self.controller = gr.HTML(html_template="<i></i>", js_on_load=script, elem_id="guide-controller")
        self.inputs = {self.visit, self.question, self.engine, self.transcript, *self.files}
        self.outputs = {self.controller, self.transcript, self.drawer, self.question, *self.files}

    def listen(self) -> None:
        self.on([event for file in self.files for event in (file.upload, file.clear, file.delete)], self.take)
        self.on([self.question.submit], self.ask)
        self.on([self.controller.select], self.open_example)
        self.on([self.controller.apply], self.choose)
        self.on([self.controller.edit], self.edit)
        self.on([self.apply.click], self.correct)
        self.on([self.engine.input], self.take)
        self.controller.download(self.export, self.visit, self.controller, **QUICK)

    def take(self, values: Values, event: gr.EventData) -> Values:
        values[self.visit].take(Files(*(values[file] for file in self.files)))
        return {}

    def ask(self, values: Values, event: gr.EventData) -> Values:
        visit = values[self.visit]
        script = visit.script
        self.take(values, event)
        if visit.script is script and values[self.transcript] not in (None, "", visit.transcript):
            self.correct(values, event)  # a correction counts, whether or not it was applied
        visit.ask(values[self.question] or "")
        return {self.drawer: gr.Accordion(open=False)}

    def open_example(self, values: Values, event: gr.EventData) -> Values:
        video, photo = (str(uploads.adopt(EXAMPLE / self.example[key])) for key in ("video", "photo"))
        question = self.example["questions"][event.index]["question"]
        values[self.visit].own = None
        values[self.visit].take(files := Files(video=video, photo=photo))
        values[self.visit].ask(question)
        filled = dict(zip(self.files, files, strict=True))
        return {**filled, self.question: question, self.drawer: gr.Accordion(open=False)}

    def choose(self, values: Values, event: gr.EventData) -> Values:
        values[self.visit].choose(int(event.section))
        return {}

    def edit(self, values: Values, event: gr.EventData) -> Values:
        values[self.visit].edit(event.buttons)
        return {}

    def correct(self, values: Values, event: gr.EventData) -> Values:
        values[self.visit].correct(values[self.transcript] or "")
        return {}

    def export(self, visit: Visit, event: gr.EventData) -> str:
        with visit.reporting():
            return self.state(visit, download=uploads.url(visit.export(event.kind)))
        return self.state(visit)

    def on(self, triggers: list[Any], handler: Callable[[Values, gr.EventData], Values]) -> None:
        """Run a quick handler at once, then the model work that is left, in the queue."""

        def handle(values: Values, event: gr.EventData) -> Values:
            visit, updates = values[self.visit], {}
            script = visit.script
            with visit.changing():
                visit.setup = self.engines[values[self.engine]]
                updates = handler(values, event)
            return updates | self.draw(visit, script)

        def run(visit: Visit) -> Iterator[Values]:
            script = visit.script
            with visit.reporting():
                for _ in visit.run():
                    yield self.draw(visit, script)
            yield self.draw(visit, script)

        def copy(visit: Visit) -> Iterator[str]:
            with visit.reporting():
                for _ in visit.copy_for_browser():
                    yield gr.skip()
            yield self.state(visit)

        handled = gr.on(triggers, handle, self.inputs, self.outputs, **QUICK)
        handled.then(run, self.visit, {self.controller, self.transcript}, **MODEL_WORK, **QUIET)
        handled.then(copy, self.visit, self.controller, **ENCODING)

    def draw(self, visit: Visit, script: object) -> Values:
        """The transcript is sent only if it changed, so that typing in it is not lost."""
        text = {} if visit.script == script else {self.transcript: visit.transcript}
        return {self.controller: self.state(visit), **text}

    def state(self, visit: Visit, download: str = "") -> str:
        """All that the browser's script draws from."""
        layout, plan = visit.layout, visit.plan
        placed = [button for button in layout.buttons if button.box] if layout else []
        of_example = bool(visit.files.video and Path(visit.files.video).name == self.example["video"])
        state = {
            "order": time.monotonic(),
            "picture": visit.shown and uploads.url(visit.shown),
            "size": visit.photo.size if visit.photo else layout and layout.size,
            "video": visit.playable and uploads.url(visit.playable),
            "layout": layout and visit.layout_id,
            "buttons": [{"name": button.name, "box": button.box} for button in placed],
            "plan": plan and _drawable(plan),
            "pages": {
                n: {"picture": uploads.url(p.path), "size": p.size} for n, p in visit.pages.copy().items()
            },
            "engine": next((name for name, setup in self.engines.items() if setup == visit.setup), ""),
            "notes": visit.notes if layout else [],
            "stage": visit.stage and visit.stage.name,
            "error": visit.error,
            "asked": visit.asks if visit.question else 0,
            "brought": any(visit.files),
            "suggestions": [one["question"] for one in self.example["questions"]] if of_example else [],
            "download": download,
        }
        return json.dumps(state).replace("<", "\\u003c")
