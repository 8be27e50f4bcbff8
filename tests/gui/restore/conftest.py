import pytest
from face_folders import SIZE, stay_on_loopback, train_briefly, write_faces
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QAbstractButton, QApplication

from bayeslens.engine import draw_faces
from bayeslens.engine.faces.workflow import setup
from bayeslens.gui.restore import session
from bayeslens.gui.restore.jobs import JOBS

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture(autouse=True)
def quick_and_offline(monkeypatch):
    train_briefly(monkeypatch)
    stay_on_loopback(monkeypatch)
    monkeypatch.setattr(session, "Setup", lambda: setup.Setup(size=SIZE))
    monkeypatch.setattr(setup, "draw_faces", lambda size: draw_faces(14, size=size))


@pytest.fixture
def open_tab(open_window, qtbot, settle):
    def make(*paths, job=None):
        """With a `job`, its name is clicked and the paths are then dropped."""
        window = open_window("Restore", *(() if job else paths))
        tab = window.current_tab
        if job:
            qtbot.mouseClick(tab.job_bar, LEFT, pos=tab.job_bar.tabRect(list(JOBS).index(job)).center())
            if paths:
                window.open_paths(paths)
        settle(tab)
        return tab

    return make


@pytest.fixture
def folders(tmp_path):
    """A clean folder and a degraded one, both marked."""
    write_faces(tmp_path / "clean", range(7))
    write_faces(tmp_path / "<b>bad", range(7, 11), degradation="tone=2.2", margin=10)
    return tmp_path / "clean", tmp_path / "<b>bad"


@pytest.fixture
def click_at(qtbot):
    """click_at(view, *points) clicks on each point of the view's image."""

    def click(view, *points):
        for point in points:
            place = view.mapFromScene(view.box.mapViewToScene(QPointF(*point)))
            qtbot.mouseClick(view.viewport(), LEFT, pos=place)

    return click


@pytest.fixture
def press(qtbot, settle):
    """press(tab, text) clicks the one button in view with that text, and waits for the work."""

    def click(tab, text):
        (button,) = [
            each for each in tab.findChildren(QAbstractButton) if each.isVisible() and each.text() == text
        ]
        assert button.isEnabled()
        qtbot.mouseClick(button, LEFT)
        if tab.exports.dialog.isVisible():
            qtbot.mouseClick(tab.exports.dialog.change, LEFT)
            qtbot.mouseClick(tab.exports.dialog.proceed, LEFT)
            tab.window().activateWindow()  # With no window manager, nothing does so when the dialog closes.
            qtbot.waitUntil(lambda: QApplication.activeWindow() is tab.window())
        settle(tab)

    return click
