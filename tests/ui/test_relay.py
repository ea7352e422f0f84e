import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from locans.ui.serving.relay import Stage, relay
from locans.ui.serving.turns import Turn, TurnQueue


def test_progress_and_items_arrive_in_order_and_then_the_error():
    def work(progress):
        progress("Reading", 0.5)
        yield "item"
        raise KeyError

    steps = relay(work)
    assert (next(steps), next(steps)) == (Stage("Reading", 0.5), "item")
    with pytest.raises(KeyError):
        next(steps)


def test_work_that_nobody_reads_stops():
    done, ended = [], threading.Event()

    def work(progress):
        try:
            for step in range(1000):
                done.append(step)
                progress("Working", step / 1000)
        finally:
            ended.set()
        return []

    steps = relay(work)
    next(steps)
    del steps
    assert ended.wait(30) and len(done) == 2


def steps_named(name, log, count=3):
    def work(progress):
        for step in range(count):
            log.append(name)
            progress(name, step / count)
        return []

    return work


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize(("seconds", "order"), [(3600, "aaabbb"), (0, "abbbaa")])
def test_work_gives_way_once_its_time_is_up(monkeypatch, seconds, order):
    monkeypatch.setattr("locans.ui.serving.relay.PATIENCE", 3600)
    line, log = TurnQueue(), []
    with ThreadPoolExecutor(2) as visitors, Turn(line=line):
        visitors.submit(list, relay(steps_named("a", log), Turn(seconds, line)))
        until(lambda: len(line.turns) == 2)
        visitors.submit(list, relay(steps_named("b", log), Turn(3600, line)))
        until(lambda: len(line.turns) == 3)
    assert "".join(log) == order and not line.turns


def test_a_visitor_who_stops_reading_holds_up_nobody(monkeypatch):
    monkeypatch.setattr("locans.ui.serving.relay.PATIENCE", 0.01)
    line, log = TurnQueue(), []
    stalled = relay(steps_named("a", log), Turn(3600, line))
    next(stalled)
    assert len(list(relay(steps_named("b", log), Turn(3600, line)))) == 3
    assert len(list(stalled)) == 2 and "".join(log) == "aabbba"
