"""The window's settings: those that version 0.1.0 wrote, with nothing at its default, and damaged ones."""

import re
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QCheckBox, QLabel, QMenu, QSplitter, QTabWidget

from bayeslens.engine import write_image
from bayeslens.gui.widgets.choice import Choice
from bayeslens.gui.widgets.tab import saved_value
from bayeslens.gui.window import TAB_TIPS, MainWindow

RELEASED = Path(__file__).parents[1] / "released" / "settings" / "BayesLens.ini"


@pytest.fixture
def released(settings_file, tmp_path):
    """The frozen text, with the folders that it names moved to `tmp_path`."""
    for name in ("marked faces", "clean", "webcam, José", "experiment"):
        (tmp_path / name).mkdir()
    write_image(tmp_path / "marked faces" / "a.png", np.zeros((30, 30), np.uint8))
    text = RELEASED.read_text("utf-8").replace("/tmp/example", tmp_path.as_posix())
    settings_file.write_text(text, "utf-8")
    return text


def action(parent, text):
    (found,) = [each for each in parent.findChildren(QAction) if each.iconText() == text]
    return found


def chosen(tab):
    return [choice.value() for choice in tab.findChildren(Choice) if choice.isVisible() and choice.count()]


def pages(tab):
    return [book.tabText(book.currentIndex()) for book in tab.findChildren(QTabWidget)]


def ticked(tab):
    return {box.text(): box.isChecked() for box in tab.findChildren(QCheckBox)}


def widths(tab):
    QApplication.processEvents()
    return tab.findChild(QSplitter).sizes()


def test_the_released_theme_size_and_recent_folders_return(qtbot, released, settings_file, tmp_path):
    window = MainWindow(QSettings(str(settings_file), QSettings.Format.IniFormat), (), "Experiments")
    height, dark = window.height(), QApplication.palette().window().color().lightness() < 100
    (recent,) = [menu for menu in window.findChildren(QMenu) if "recent" in menu.title()]
    recent.aboutToShow.emit()
    window.close()
    window.deleteLater()
    assert height == 640  # The width is more than the tests' screen has.
    assert dark
    assert action(window, "Dark theme").isChecked()
    assert [Path(each.text()) for each in recent.actions()] == [tmp_path / "marked faces", tmp_path / "clean"]


def test_the_released_denoise_tab_returns(released, open_window):
    tab = open_window("Denoise").current_tab

    def panes():
        return [pane.choice.value() for pane in tab.viewer.panes if pane.isVisible()]

    assert "camera" in chosen(tab)
    assert panes() == ["clean", "median", "tv"]
    assert not action(tab, "Side panel").isChecked()
    action(tab, "Side panel").trigger()
    assert "Patch" in pages(tab)
    assert widths(tab)[-1] == pytest.approx(430, abs=20)
    tab.controls.mode.setCurrentText("Already noisy")
    assert panes() == ["wavelet", "noisy", "mmse"]


def test_the_released_landmarks_tab_returns(released, open_window, settle, tmp_path):
    window = open_window("Landmarks")
    settle(tab := window.current_tab)
    assert window.workspace.landmark_folder == tmp_path / "marked faces"
    assert tab.transfer.format == "tps"
    assert not action(tab, "Suggest as I mark").isChecked()
    assert not action(tab, "Loupe").isChecked()
    assert action(tab, "Point numbers").isChecked()
    assert widths(tab)[-1] == pytest.approx(430, abs=20)


def test_the_released_restore_tab_returns(released, open_window, tmp_path):
    tab = open_window("Restore").current_tab
    assert tab.job_bar.tabText(tab.job_bar.currentIndex()) == "Learn my camera" and tab.jobs.comparing
    assert (65, 46) in chosen(tab)
    assert "Evidence" in pages(tab)
    assert ticked(tab)["Same name, other person"]
    assert not ticked(tab)["Colour"]
    assert tab.setup.degradation.steps() == (("blur", 2.5), ("noise", 7.0))
    assert {"clean", "webcam, José", "experiment"} <= {label.text() for label in tab.findChildren(QLabel)}
    tab.show_experiment()  # The saved folders are empty, and the right-hand panel shows only beside faces.
    assert widths(tab)[::2] == pytest.approx([330, 370], abs=20)


def test_the_released_experiments_tab_returns(released, open_window, qtbot):
    tab = open_window("Experiments").current_tab
    qtbot.waitUntil(lambda: bool(tab.experiments), timeout=240_000)
    assert tab.experiment.name == "stability"
    assert widths(tab)[::2] == pytest.approx([280, 360], abs=20)


@pytest.mark.parametrize(
    "damage",
    [
        "nonsense",
        "99999999999999999999",
        "two, words",
        "@Invalid()",
        "@Size(3 4)",
        r"@ByteArray(\0\0\0\xff\0\0\0\x1\0\0\0\x2\0\0)",
        pytest.param("x" * 5000, id="too long for a file name"),
    ],
)
def test_every_tab_opens_and_is_saved_again_whatever_its_settings_hold(
    released, settings_file, open_window, damage
):
    settings_file.write_text(re.sub("(?m)=.*$", lambda _: f"={damage}", released), "utf-8")
    window = open_window("Landmarks")
    for title in TAB_TIPS:
        tab = window.open_in(title)
        if title == "Restore":
            tab.show_experiment()  # The job that has all three panes.
        assert tab.findChild(QSplitter).orientation() == Qt.Orientation.Horizontal
        assert min(widths(tab)) > 100
        tab.cancel_jobs()
    assert window.close()


@pytest.mark.parametrize(
    ("text", "default", "expected"),
    [
        ("false", True, False),
        ("maybe", True, True),
        ("7", 1, 7),
        ("7.5", 1, 1),
        ("nan", 0.5, 0.5),
        ("a, b", "", ""),
    ],
)
def test_a_value_that_does_not_fit_gives_way_to_the_default(settings_file, text, default, expected):
    settings_file.write_text(f"[General]\nkey={text}\n")
    assert saved_value(QSettings(str(settings_file), QSettings.Format.IniFormat), "key", default) == expected
