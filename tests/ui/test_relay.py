import threading

import pytest

from locans.ui.relay import Stage, relay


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
