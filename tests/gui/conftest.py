import gc
import threading

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, QSettings, Qt

from bayeslens.engine.runtime import import_pyqtgraph
from bayeslens.gui.widgets import dialogs
from bayeslens.gui.window import MainWindow

import_pyqtgraph()  # As the program does.


@pytest.fixture(autouse=True)
def collect_on_the_gui_thread():
    """As the program does: a collection on a worker would destroy widgets on the wrong thread."""
    gc.disable()
    yield
    gc.collect(1)
    gc.enable()


@pytest.fixture
def settings_file(tmp_path_factory):
    return tmp_path_factory.mktemp("settings") / "settings.ini"


@pytest.fixture
def open_window(qtbot, settings_file):
    """open_window(title, *paths) shows a 1280×720 window. A test's windows share their settings."""
    windows = []

    def make(title="Denoise", *paths):
        window = MainWindow(QSettings(str(settings_file), QSettings.Format.IniFormat), paths, title)
        windows.append(window)
        window.setWindowState(Qt.WindowState.WindowNoState)
        window.resize(1280, 720)
        with qtbot.waitActive(window):
            window.show()
            window.activateWindow()
        return window

    yield make
    for window in windows:
        window.close()
        window.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    names = [thread.name for thread in threading.enumerate()]
    assert not [name for name in names if name.startswith("bayeslens-") and "tiles" not in name], (
        "leaked threads"
    )


@pytest.fixture
def settle(qtbot):
    """settle(tab) waits until the tab's background work is done. The first call may compile kernels."""

    def wait(tab):
        for _ in range(2):
            qtbot.waitUntil(lambda: not tab.busy, timeout=240_000)
            qtbot.wait(1)

    return wait


@pytest.fixture
def answer_dialogs(monkeypatch):
    """answer_dialogs(path) makes the file dialogs return that path."""

    def answer(path):
        monkeypatch.setattr(dialogs, "choose_files", lambda *_, **__: [path])
        monkeypatch.setattr(dialogs, "choose_folder", lambda *_, **__: path)
        monkeypatch.setattr(dialogs, "choose_save_path", lambda *_, **__: path)

    return answer
