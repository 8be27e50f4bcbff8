"""The bridge between jobs and the GUI thread."""

import threading
import time

import pytest

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import refuse_existing, write_atomically
from bayeslens.engine.jobs import Cancelled, checkpoint, publish, report
from bayeslens.gui.widgets.bridge import JobRunner

PATIENCE = 20


class Held:
    """Work that waits to be released, and then notes whether it was cancelled meanwhile."""

    def __init__(self, result):
        self.result, self.cancelled = result, False
        self.started, self.release = threading.Event(), threading.Event()

    def __call__(self):
        self.started.set()
        self.release.wait(PATIENCE)
        try:
            checkpoint()
        except Cancelled:
            self.cancelled = True
        return self.result


@pytest.fixture
def runner(qapp):
    runner = JobRunner("test")
    yield runner
    runner.close()


@pytest.fixture
def finish(qtbot, runner):
    return lambda: qtbot.waitUntil(lambda: not runner.busy, timeout=PATIENCE * 1000)


def hold(runner, result, on_result, **options):
    runner.submit(work := Held(result), on_result, **options)
    assert work.started.wait(PATIENCE)
    return work


def test_work_runs_in_the_background_and_is_heard_in_order_on_the_gui_thread(runner, finish):
    heard, workers = [], []

    def listen(*values):
        heard.append((*values, threading.current_thread() is threading.main_thread()))

    def work():
        workers.append(threading.current_thread())
        report(0.5, "Halfway")
        publish("part")
        return "whole"

    runner.busy_changed.connect(listen)
    runner.progressed.connect(listen)
    runner.submit(work, listen, on_partial=listen, text="Starting")
    finish()
    events = [(True,), (0.0, "Starting"), (0.5, "Halfway"), ("part",), ("whole",), (False,)]
    assert heard == [(*event, True) for event in events]
    assert workers != [threading.main_thread()]


@pytest.mark.parametrize(("interrupt", "expected"), [(True, ["third"]), (False, ["first", "third"])])
def test_the_newest_request_wins(runner, finish, interrupt, expected):
    results, ran = [], []
    first = hold(runner, "first", results.append)
    runner.submit(lambda: ran.append("second"), results.append, interrupt=interrupt)
    runner.submit(lambda: "third", results.append, interrupt=interrupt)
    first.release.set()
    finish()
    assert (results, ran, first.cancelled) == (expected, [], interrupt)


def test_the_runner_stays_busy_until_its_last_request_is_done(qtbot, runner, finish):
    results = []
    first = hold(runner, "first", results.append)
    runner.submit(second := Held("second"), results.append, interrupt=False)
    first.release.set()
    assert second.started.wait(PATIENCE)
    qtbot.waitUntil(lambda: results == ["first"])
    qtbot.wait(1)
    assert runner.busy
    second.release.set()
    finish()


def test_nothing_is_heard_after_a_cancel_and_the_runner_works_on(runner, finish):
    results = []
    first = hold(runner, "first", results.append)
    runner.cancel()
    assert not runner.busy
    runner.submit(lambda: "second", results.append, interrupt=False)
    first.release.set()
    finish()
    assert (results, first.cancelled) == (["second"], True)


def test_closing_cancels_and_waits_and_later_requests_are_ignored(qtbot, runner):
    started, ended, results = threading.Event(), [], []

    def endless():
        started.set()
        try:
            for _ in range(PATIENCE * 100):
                time.sleep(0.01)
                checkpoint()
        except Cancelled:
            time.sleep(0.02)
            ended.append(True)

    runner.submit(endless, results.append)
    assert started.wait(PATIENCE)
    runner.close()
    assert ended
    runner.submit(lambda: "late", results.append)
    qtbot.wait(1)
    assert not results
    assert not runner.busy


@pytest.mark.parametrize(
    ("error", "text"), [(BayesLensError("Bad file."), "Bad file."), (MemoryError(), "memory")]
)
def test_bad_input_goes_to_its_own_listener_or_else_to_the_signal(runner, finish, error, text):
    def fail():
        raise error

    own, general = [], []
    runner.failed.connect(general.append)
    runner.submit(fail, on_error=own.append)
    finish()
    assert not general
    runner.submit(fail)
    finish()
    assert own == general
    assert text in own[0]


def test_a_fault_of_ours_is_raised_on_the_gui_thread(qtbot, runner, finish):
    with qtbot.captureExceptions() as faults:
        runner.submit(lambda: 1 / 0)
        finish()
    assert [fault[0] for fault in faults] == [ZeroDivisionError]


def test_a_flood_of_progress_is_thinned_but_no_new_text_is_lost(runner, finish, monkeypatch):
    monkeypatch.setattr("bayeslens.gui.widgets.bridge._PROGRESS_SECONDS", PATIENCE)
    texts = []
    runner.progressed.connect(lambda _, text: texts.append(text))
    runner.submit(lambda: [report(step / 1000, "ab"[step // 500]) for step in range(1000)])
    finish()
    assert texts == ["", "a", "b"]


def test_a_job_keeps_a_file_that_appeared_after_its_check(runner, finish, tmp_path):
    path, problems = tmp_path / "a.txt", []

    def export():
        refuse_existing(path)
        path.write_text("theirs")
        write_atomically(path, "ours")

    runner.submit(export, on_error=problems.append)
    finish()
    assert path.read_text() == "theirs"
    assert "exists" in problems[0]
