"""All that the tabs know of each other."""

from pathlib import Path

from PySide6.QtCore import QObject, QSettings, Signal


class Workspace(QObject):
    #: Show this folder or image (a Path) in the Landmarks tab.
    mark_requested = Signal(object)
    #: The landmarks of this folder (a Path) were saved.
    landmarks_changed = Signal(object)

    def __init__(self, settings: QSettings, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.settings = settings
        #: The folder that is open in the Landmarks tab.
        self.landmark_folder: Path | None = None
