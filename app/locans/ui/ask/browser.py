"""Stepping through a data set's questions, with the results that runs have saved for them."""

from dataclasses import replace

from locans.datasets.records import Record
from locans.errors import InputError
from locans.ui.ask import actions
from locans.ui.ask.dataset import DatasetView
from locans.ui.ask.visit import Attempt, Visit
from locans.ui.visits.folder import Folder


class DatasetBrowser:
    def __init__(self, view: DatasetView) -> None:
        self.view, self.filters = view, view.filters

    def chosen(self, visit: Visit) -> dict[str, str]:
        return {
            name: visit.filters[name] if visit.filters.get(name) in choices else choices[0]
            for name, choices in self.filters.items()
        }

    def records(self, visit: Visit) -> list[Record]:
        return self.view.matching(self.chosen(visit))

    def filter(self, visit: Visit, name: str, choice: str, folder: Folder) -> None:
        visit.filters[name] = choice
        self.go(visit, 0, folder)

    def go(self, visit: Visit, position: int, folder: Folder) -> None:
        records = self.records(visit)
        visit.position = position % (len(records) or 1)
        actions.stop(visit)
        if not (records and records[visit.position].video):
            actions.close_video(visit, folder)
        if not records:
            raise InputError("No question fits these filters.")
        record, run, other = records[visit.position], self.view.run, self.view.other
        case = actions.open_record(visit, record, folder, "Human")
        if run and (saved := run.result(record)):
            case.first, case.tried = Attempt(run.name if other else "", "done", saved), []
            case.compared, case.swept = None, False
            case.choice = replace(visit.choice, engine=saved.engine)
            theirs = other and other.result(record)
            case.second = Attempt(other.name, "done", theirs) if other and theirs else None
