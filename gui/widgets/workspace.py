"""All that the tabs know of each other."""

from pathlib import Path

from PySide6.QtCore import QObject, QSettings, Signal
from PySide6.QtGui import QAction


class Workspace(QObject):
    #: Show this folder or image (a Path) in the Landmarks tab.
    mark_requested = Signal(object)
    #: The landmarks of this folder (a Path) were saved.
    landmarks_changed = Signal(object)

    def __init__(self, settings: QSettings, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.settings = settings
        #: The commands that open files and a folder in the tab in view.
        self.opening: list[QAction] = []
        #: The folder that is open in the Landmarks tab.
        self.landmark_folder: Path | None = None
