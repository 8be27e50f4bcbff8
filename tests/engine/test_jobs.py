import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info

from bayeslens.engine.jobs import (
    Cancelled,
    Job,
    LatestOnlyExecutor,
    checkpoint,
    parallel_map,
    report,
    stage,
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
