"""The running of a visit's chores, without a browser."""

import time
from dataclasses import dataclass
from itertools import count
from queue import SimpleQueue
from threading import Event

import pytest

from locans.ui.visits import desk, model


@dataclass(eq=False)
class Tally(model.Visit):
    last: int = -1
    ended: bool = False


class Counter:
    """A tab whose one chore counts for ever, a step for each that the test allows."""

    kind, key = Tally, "counter"

    def __init__(self):
        self.allowed, self.closed = SimpleQueue(), Event()

    def begin(self, folder):
        return Tally()

    def act(self, visit, action, folder):
        visit.ended = action["action"] == "stop"

    def chores(self, visit, folder):
        def end(failure):
            visit.ended, visit.error = True, failure

        if not visit.ended:
            yield model.MODELS, model.Chore("count", self.steps, lambda n: setattr(visit, "last", n), end)

    def steps(self):
        try:
            for number in count():
                self.allowed.get()
                yield number
        finally:
            self.closed.set()

    def draw(self, visit, stages):
        return {"last": visit.last, "error": visit.error}


@pytest.fixture
def counting(request):
    return desk.Desk(Counter(), request.node.name)


def until_counted(counting, number):
    counting.tab.allowed.put(True)
    deadline = time.monotonic() + 30
    while counting.exchange([], False)["parts"]["last"] != number:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_visitor_who_leaves_frees_the_model_and_the_work_resumes_when_they_return(counting):
    until_counted(counting, 0)
    until_counted(counting, 1)
    counting.heard -= desk.ABSENCE + 1
    counting.tab.allowed.put(True)
    assert counting.tab.closed.wait(30) and counting.visit.last == 1
    until_counted(counting, 0)
    counting.exchange([{"id": "1", "action": "stop"}], False)
    counting.tab.allowed.put(True)


def test_a_step_that_arrives_after_a_stop_changes_nothing(counting):
    until_counted(counting, 0)
    assert not counting.exchange([{"id": "1", "action": "stop"}], False)["busy"]
    counting.tab.allowed.put(True)
    assert counting.tab.closed.wait(30) and counting.visit.last == 0


def test_past_the_queues_limit_work_is_refused(counting, monkeypatch):
    monkeypatch.setenv("LOCANS_MAX_QUEUE", "0")
    assert counting.exchange([], False)["parts"]["error"] == desk.BUSY


def test_a_visit_that_cannot_be_read_counts_as_expired(counting):
    counting.saved.write_text('{"last": "many"}')
    assert "has expired" in counting.exchange([], True)["parts"]["error"]
    counting.exchange([{"id": "1", "action": "stop"}], False)
    counting.tab.allowed.put(True)
