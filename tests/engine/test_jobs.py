import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

import pytest
from threadpoolctl import threadpool_info

from bayeslens.engine.jobs import (
    Cancelled,
    Job,
    LatestOnlyExecutor,
    checkpoint,
    parallel_map,
    publish,
    report,
    silent,
    stage,
    thread_count,
    use_threads,
)


def test_nested_maps_keep_their_order_and_do_not_deadlock():
    with use_threads(4):
        table = parallel_map(lambda i: parallel_map(lambda j: i * j, range(20)), range(20))
    assert table == [[i * j for j in range(20)] for i in range(20)]


def test_an_error_in_any_item_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda i: 1 / (i - 7), range(50))


def test_cancelling_stops_the_remaining_items():
    job, started = Job(), []

    def work(item):
        started.append(item)
        job.cancelled.set()

    with use_threads(2), pytest.raises(Cancelled):
        job.run(lambda: parallel_map(work, range(1000)))
    assert len(started) <= 2


def test_stages_scale_the_progress_inside_them():
    seen = []

    def work():
        with stage(0.5, 1, "outer"), stage(0, 0.5):
            report(0.5)

    Job(on_progress=lambda *step: seen.append(step)).run(work)
    assert seen[-1] == (0.625, "outer")


def test_on_the_executor_the_newest_request_wins():
    executor, ran = LatestOnlyExecutor("test"), []
    first, started, release, finished = Job(), threading.Event(), threading.Event(), threading.Event()

    def blocked():
        started.set()
        release.wait()
        with pytest.raises(Cancelled):
            first.run(checkpoint)
        ran.append("first was cancelled")

    executor.submit(first, blocked)
    started.wait()
    executor.submit(Job(), lambda: ran.append("second"))
    executor.submit(Job(), lambda: (ran.append("third"), finished.set()))
    release.set()
    finished.wait(10)
    executor.close()
    assert ran == ["first was cancelled", "third"]


def test_blas_is_held_to_one_thread_whichever_thread_asks():
    def look(_):
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    parallel_map(look, range(2))
    before = look(None)
    with ThreadPoolExecutor(1) as other:
        assert other.submit(parallel_map, look, range(2)).result() == [{1}, {1}]
    assert look(None) == before


def on_two_threads(function):
    """Maps over two items, so that the caller takes one and a worker the other. `function` is told which it is on."""
    both, caller = threading.Barrier(2), threading.current_thread()

    def work(_):
        both.wait(20)
        return function(threading.current_thread() is caller)

    with use_threads(2):
        return parallel_map(work, range(2))


@pytest.mark.parametrize("on_the_caller", [True, False])
def test_an_error_on_either_thread_reaches_the_caller(on_the_caller):
    with pytest.raises(ZeroDivisionError):
        on_two_threads(lambda is_caller: 1 / (is_caller != on_the_caller))


def test_an_error_stops_the_remaining_items():
    started, both = [], threading.Barrier(2)

    def work(item):
        started.append(item)
        if item < 2:
            both.wait(20)
        time.sleep(0.01 / item)

    with use_threads(2), pytest.raises(ZeroDivisionError):
        parallel_map(work, range(1000))
    assert len(started) < 500


def test_workers_report_to_the_callers_job_and_do_not_spread_further():
    parts, fractions = [], []
    job = Job(lambda fraction, _: fractions.append(fraction), parts.append)
    job.run(lambda: on_two_threads(lambda is_caller: (report(0.3), publish((is_caller, thread_count())))))
    assert sorted(parts) == [(False, 1), (True, 1)]
    assert sorted(fractions) == [0.5, 1]


@pytest.mark.parametrize(
    "call", [checkpoint, lambda: report(0.5), lambda: publish(1), lambda: silent().__enter__()]
)
def test_each_way_of_reporting_notices_a_cancel_and_does_nothing_outside_a_job(call):
    job = Job(lambda *_: pytest.fail("reported"), lambda _: pytest.fail("published"))
    with pytest.raises(Cancelled):
        job.run(lambda: (job.cancelled.set(), call()))
    copy_context().run(call)


def test_cancelling_the_executor_stops_the_running_task_and_drops_the_waiting_one():
    executor, running, ran = LatestOnlyExecutor("test"), Job(), []
    started, stopped = threading.Event(), threading.Event()
    executor.submit(running, lambda: (started.set(), running.cancelled.wait(10) and stopped.set()))
    assert started.wait(10)
    executor.submit(Job(), lambda: ran.append("waiting"), interrupt=False)
    assert not running.cancelled.is_set()
    executor.cancel()
    assert stopped.wait(10)
    executor.close()
    assert not ran
