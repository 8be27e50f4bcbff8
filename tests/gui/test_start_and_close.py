"""The real program, in a process of its own."""

import os
import subprocess
import sys

import pytest

START = """
import sys
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from bayeslens.gui.app import main
application = QApplication([])
def window():
    return next(widget for widget in application.topLevelWidgets() if hasattr(widget, "current_tab"))
"""


@pytest.fixture
def run_program(tmp_path):
    def run(script, **changes):
        places = dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME"), str(tmp_path))
        environment = {
            name: value for name, value in (os.environ | places | changes).items() if value is not None
        }
        return subprocess.run(
            [sys.executable, "-c", script], env=environment, capture_output=True, text=True, timeout=300
        )

    return run


@pytest.mark.parametrize(
    ("tab", "close"),
    [
        ("denoise", "window().close()"),
        ("landmarks", "signal.raise_signal(signal.SIGINT)"),
        ("restore", "window().close()"),
        ("experiments", "signal.raise_signal(signal.SIGTERM)"),
    ],
)
def test_closing_in_mid_job_cancels_it_saves_the_settings_and_exits_cleanly(
    run_program, tmp_path, tab, close
):
    script = f"""{START}
import signal, threading, time
from bayeslens.engine.jobs import Cancelled, checkpoint
running = threading.Event()
def endless():
    running.set()
    try:
        for _ in range(20_000):
            time.sleep(0.01)
            checkpoint()
    except Cancelled:
        print("cancelled")
def close_in_mid_job():
    window().current_tab.add_runner("endless", cancellable=False).submit(endless)
    print("running" if running.wait(60) and window().current_tab.busy else "idle")
    {close}
QTimer.singleShot(400, close_in_mid_job)
status = main(["--tab", "{tab}"])
print("closed")
sys.exit(status)"""
    result = run_program(script)
    assert (result.returncode, result.stdout.split()) == (0, ["running", "cancelled", "closed"])
    assert "Traceback" not in result.stderr
    if sys.platform != "win32":
        assert f"[{tab.capitalize()}]" in next(tmp_path.rglob("BayesLens.ini")).read_text()


@pytest.mark.parametrize("module", ["PySide6.QtWidgets", "bayeslens.gui.landmarks.tab"])
def test_ctrl_c_during_start_up_ends_the_program_in_silence(run_program, module):
    script = f"""
import signal, sys
class Finder:
    def find_spec(self, name, *_):
        if name == "{module}":
            signal.raise_signal(signal.SIGINT)
sys.meta_path.insert(0, Finder())
from bayeslens.gui.app import main
main(["--tab", "landmarks"])"""
    result = run_program(script)
    assert result.returncode != 0
    assert result.stderr == ""


def test_pyqtgraph_leaves_the_classes_of_qt_that_are_not_used_unmade(run_program):
    script = """
from PySide6 import QtWidgets
from bayeslens.engine.runtime import import_pyqtgraph
import_pyqtgraph()
import pyqtgraph
print("QWizard" in vars(QtWidgets), "QWizard" in dir(QtWidgets), pyqtgraph.QtWidgets.QWizard is QtWidgets.QWizard)"""
    assert run_program(script).stdout.split() == ["False", "True", "True"]


def test_an_unexpected_error_is_shown_and_logged_and_the_program_carries_on(run_program, tmp_path):
    script = f"""{START}
def fail():
    tab = window().current_tab
    runner = tab.add_runner("faulty")
    runner.busy_changed.connect(lambda busy: busy or QTimer.singleShot(50, finish))
    runner.submit(lambda: 1 / 0)
def finish():
    print(window().current_tab.banner.text())
    window().close()
QTimer.singleShot(0, fail)
sys.exit(main(["--tab", "landmarks"]))"""
    result = run_program(script)
    assert result.returncode == 0
    assert "ZeroDivisionError" in result.stdout
    (log,) = tmp_path.rglob("bayeslens.log")
    assert str(log) in result.stdout
    assert "Traceback" in log.read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")
def test_without_a_display_one_sentence_says_what_to_do(run_program):
    result = run_program(
        "from bayeslens.gui.app import main; main([])",
        QT_QPA_PLATFORM=None,
        DISPLAY=None,
        WAYLAND_DISPLAY=None,
    )
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert "no display" in line


def test_without_qts_libraries_one_sentence_says_what_to_do(run_program):
    script = """
import sys
class NoLibrary:
    def find_spec(self, name, *_):
        if name == "PySide6.QtWidgets":
            raise ImportError("libEGL.so.1: cannot open shared object file")
sys.meta_path.insert(0, NoLibrary())
from bayeslens.gui.app import main
sys.exit(main([]))"""
    result = run_program(script)
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert "libEGL" in line
    assert "install" in line
