"""Opens a folder in the real window and nudges its first point for ever, printing a dot after each key."""

import os
import sys
from pathlib import Path

import platformdirs
from PySide6.QtCore import QSettings, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from bayeslens.gui.window import MainWindow

folder, user_data = map(Path, sys.argv[1:])
platformdirs.user_data_path = lambda *_, **__: user_data
application = QApplication([])
window = MainWindow(
    QSettings(str(user_data / "settings.ini"), QSettings.Format.IniFormat), [folder], "Landmarks"
)
window.show()
tab = window.current_tab
while not tab.editor.ready:
    application.processEvents()
tab.editor.select([0])
while True:
    QTest.keyClick(tab.canvas, Qt.Key.Key_Right)
    os.write(1, b".")
