"""The bar that steps through a data set's questions, above the Ask tab."""

import gradio as gr

from locans.datasets.records import Record
from locans.ui.ask import actions
from locans.ui.ask.dataset import DatasetView
from locans.ui.ask.tab import AskTab, Values
from locans.ui.ask.visit import Case, OtherRun


class DatasetBrowser:
    def __init__(self, view: DatasetView) -> None:
        self.view = view
        with gr.Row(equal_height=True):
            self.filters = {
                name: gr.Dropdown(choices, label=name, min_width=130)
                for name, choices in view.filters.items()
            }
            self.number = gr.Number(1, label="Number", precision=0, min_width=130)
            self.previous, self.next = gr.Button("Previous", min_width=90), gr.Button("Next", min_width=90)

    def listen(self, demo: gr.Blocks, tab: AskTab) -> None:
        menus = list(self.filters.values())

        def step(values: Values, event: gr.EventData) -> Values:
            records = self.view.matching({name: values[menu] for name, menu in self.filters.items()})
            visit = values[tab.visit]
            updates: Values = {tab.file: None} | dict.fromkeys(tab.boxes, "")
            if not records:
                tab.open_video(values, None)
                visit.error = "No question fits these filters."
                return updates | {self.number: gr.Number(0, label="Number, of 0")}

            position = 0 if event.target in menus else (values[self.number] or 1) - 1
            position += (event.target is self.next) - (event.target is self.previous)
            position %= len(records)
            updates[self.number] = gr.Number(position + 1, label=f"Number, of {len(records)}")
            with actions.reporting(visit):
                form, filled = tab.open_record(values, records[position])
                updates |= filled
                visit.start(None)  # browsing alone runs no model
                self._show_saved(records[position], tab, values)
                actions.mark(visit, form)
            return updates

        triggers = [demo.load, self.number.submit, self.previous.click, self.next.click]
        tab.then_copy(tab.on([*triggers, *(menu.input for menu in menus)], step, self.number, *menus))

    def _show_saved(self, record: Record, tab: AskTab, values: Values) -> None:
        run, other, screening = self.view.run, self.view.other, values[tab.visit].screening
        if not (run and (saved := run.result(record))):
            return
        shown = (
            case
            for case in screening.cases
            if (case.result.query, case.result.reply) == (saved.query, saved.reply)
        )
        case = next(shown, Case(saved, tab.setups.get(saved.engine) or tab.setup(values)))
        if other and (theirs := other.result(record)):
            case.other_run = OtherRun(other.name, theirs)
        screening.show(case)
