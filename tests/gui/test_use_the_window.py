"""What the window does for every tab."""

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QLineEdit, QMenu, QMessageBox

from bayeslens.engine import write_image
from bayeslens.gui.widgets import dialogs

CONTROL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


def test_the_theme_switches_and_is_remembered(open_window, qtbot):
    window = open_window("Landmarks")
    qtbot.keyClick(window, Qt.Key.Key_D, CONTROL | SHIFT)
    qtbot.waitUntil(lambda: window.palette().window().color().lightness() < 80)
    window.close()
    window = open_window("Landmarks")
    assert window.palette().window().color().lightness() < 80
    qtbot.keyClick(window, Qt.Key.Key_D, CONTROL | SHIFT)
    qtbot.waitUntil(lambda: window.palette().window().color().lightness() > 200)


def test_a_recent_folder_opens_again_and_saving_starts_there(open_window, settle, tmp_path):
    (folder := tmp_path / "cats & <b>dogs").mkdir()
    write_image(folder / "a.png", np.zeros((9, 9), np.uint8))
    open_window("Denoise", folder).close()
    window = open_window()
    (recent,) = [menu for menu in window.findChildren(QMenu) if "recent" in menu.title()]
    recent.aboutToShow.emit()
    recent.actions()[0].trigger()
    settle(window.current_tab)
    assert window.current_tab.paths == [folder / "a.png"]

    def type_a_name_without_suffix():
        dialog = QApplication.activeModalWidget()
        dialog.findChild(QLineEdit).setText("mine")
        dialog.accept()

    QTimer.singleShot(0, type_a_name_without_suffix)
    assert dialogs.choose_save_path(window, "Save", "result.png", {".png": "PNG"}) == folder / "mine.png"


def test_every_tab_fits_a_small_screen_and_no_key_does_two_things(open_window, qtbot):
    window = open_window()
    for number in (Qt.Key.Key_2, Qt.Key.Key_3, Qt.Key.Key_4, Qt.Key.Key_1):
        qtbot.keyClick(window, number, Qt.KeyboardModifier.AltModifier)
        qtbot.wait(50)
        assert window.minimumSizeHint().width() <= 1200
        assert window.minimumSizeHint().height() <= 660
        actions = [action for entry in window.menuBar().actions() for action in entry.menu().actions()]
        keys = [key.toString() for action in actions for key in action.shortcuts()]
        assert len(keys) == len(set(keys)) > 10


def test_f1_lists_the_tabs_keys(open_window, qtbot):
    window = open_window()
    qtbot.keyClick(window, Qt.Key.Key_F1)
    box = window.findChild(QMessageBox)
    assert "Flicker" in box.text()
    box.accept()
