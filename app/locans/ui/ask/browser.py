"""The bar that steps through a data set's questions, above the Ask tab."""

import gradio as gr

from locans.ui.ask import actions
from locans.ui.ask.dataset import ANSWERS, GROUNDINGS, DatasetRun
from locans.ui.ask.tab import AskTab, Values
from locans.ui.ask.visit import Case


class Browser:
    def __init__(self, run: DatasetRun) -> None:
        self.run, judged = run, bool(run.predictions)
        with gr.Row(equal_height=True):
            self.filters = [
                gr.Dropdown(run.kinds, label="Type", min_width=90),
                gr.Dropdown(ANSWERS, label="Saved answer", visible=judged, min_width=110),
                gr.Dropdown(GROUNDINGS, label="Saved span", visible=judged, min_width=130),
            ]
            self.number = gr.Number(1, label="Number", precision=0, min_width=130)
            self.previous, self.next = gr.Button("Previous", min_width=90), gr.Button("Next", min_width=90)

    def listen(self, demo: gr.Blocks, tab: AskTab) -> None:
        def step(values: Values, event: gr.EventData) -> Values:
            records = self.run.matching(*(values[menu] for menu in self.filters))
            visit = values[tab.visit]
            updates: Values = {tab.file: None} | dict.fromkeys(tab.boxes, "")
            if not records:
                tab.open_video(values, None)
                visit.error = "No question fits these filters."
                return updates | {self.number: gr.Number(0, label="Number, of 0")}

            position = 0 if event.target in self.filters else (values[self.number] or 1) - 1
            position = (position + (event.target is self.next) - (event.target is self.previous)) % len(
                records
            )
            updates[self.number] = gr.Number(position + 1, label=f"Number, of {len(records)}")
            with actions.reporting(visit):
                form, filled = tab.open_record(values, records[position])
                updates |= filled
                saved = self.run.result(records[position])
                visit.start(None)  # browsing alone runs no model
                if saved:
                    known = (case for case in visit.screening.cases if case.result.query == saved.query)
                    setup = tab.setups.get(saved.engine) or tab.setup(values)
                    visit.screening.show(next(known, Case(saved, setup)))
                actions.mark(visit, form)
            return updates

        triggers = [demo.load, self.number.submit, self.previous.click, self.next.click]
        tab.then_copy(
            tab.on([*triggers, *(menu.input for menu in self.filters)], step, self.number, *self.filters)
        )
