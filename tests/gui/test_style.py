import threading
from importlib.resources import files

import pytest
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QVBoxLayout, QWidget

from bayeslens.gui.widgets.buttons import MainButton
from bayeslens.gui.widgets.icons import icon
from bayeslens.gui.widgets.theme import apply_theme


@pytest.mark.parametrize("dark", [True, False])
def test_every_icon_takes_the_themes_colour_at_the_screens_resolution(qapp, dark):
    apply_theme(dark)
    names = [file.name.removesuffix(".svg") for file in (files("bayeslens.resources") / "icons").iterdir()]
    assert "export" in names
    for name in names:
        image = icon(name).pixmap(QSize(16, 16), 2.0).toImage()
        assert image.size() == QSize(32, 32)
        colours = [image.pixelColor(x, y) for x in range(32) for y in range(32)]
        assert {colour.lightness() > 128 for colour in colours if colour.alpha() > 200} == {dark}


def test_a_button_follows_its_action(qtbot):
    qtbot.addWidget(holder := QWidget())
    action = QAction("&Wipe…", holder, checkable=True, statusTip="Split <the> pane")
    QVBoxLayout(holder).addWidget(button := MainButton(action))
    holder.show()
    assert button.text() == "Wipe…" and "&lt;the&gt;" in button.toolTip()
    qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
    assert action.isChecked() and button.isChecked()
    action.setVisible(False)
    assert not button.isVisible()


@pytest.mark.parametrize("cancellable", [True, False])
def test_cancel_shows_only_for_work_that_it_can_stop(open_window, qtbot, settle, cancellable):
    window, release = open_window("Landmarks"), threading.Event()
    settle(window.current_tab)
    window.current_tab.add_runner("slow", cancellable=cancellable).submit(lambda: release.wait(30))
    qtbot.waitUntil(window.status.bar.isVisible)
    shown = window.status.cancel.isVisible()
    release.set()
    assert shown == cancellable
