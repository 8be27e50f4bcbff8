"""The column beside the canvas."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFormLayout, QSlider, QVBoxLayout, QWidget

from bayeslens.gui.landmarks.panels.controls import button_row, unfocused, wrapping_list
from bayeslens.gui.landmarks.panels.faces import FacesPanel
from bayeslens.gui.landmarks.panels.guide import Guide
from bayeslens.gui.landmarks.panels.review import ReviewPanel
from bayeslens.gui.widgets.pages import Pages

_LISTED_NOTES = 300


class Side(QWidget):
    def __init__(self, faces: FacesPanel, guide: Guide, review: ReviewPanel) -> None:
        super().__init__()
        self.faces, self.guide, self.review, self.notes = faces, guide, review, wrapping_list()
        self.pages = unfocused(Pages())
        unfocused(self.pages.tabBar())
        for page, title in ((guide, "Points"), (review, "Review"), (self.notes, "Notes")):
            self.pages.addTab(page, title)
        self.brightness, self.contrast = (unfocused(QSlider(Qt.Orientation.Horizontal)) for _ in range(2))
        self._buttons, sliders, layout = QVBoxLayout(), QFormLayout(), QVBoxLayout(self)
        for title, slider in (("Brightness", self.brightness), ("Contrast", self.contrast)):
            slider.setRange(-100, 100)
            slider.setToolTip("Changes the view only. Shift+R resets it.")
            sliders.addRow(title, slider)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addWidget(faces)
        layout.addWidget(self.pages, 1)
        layout.addLayout(self._buttons)
        layout.addLayout(sliders)
        self.show_notes([])

    def add_buttons(self, actions: dict[str, QAction]) -> None:
        self.faces.add_buttons(actions)
        self._buttons.addLayout(
            button_row(actions, hidden="Hidden", missing="Missing", suggest="Suggest", copy="Copy last")
        )

    def show_review(self) -> None:
        self.pages.setCurrentWidget(self.review)
        self.review.run()

    def show_notes(self, notes: list[str]) -> None:
        self.notes.clear()
        self.notes.addItems(notes[:_LISTED_NOTES])
        page = self.pages.indexOf(self.notes)
        self.pages.setTabText(page, f"Notes ({len(notes):,})")
        self.pages.setTabVisible(page, bool(notes))

    def reset_tone(self) -> None:
        self.brightness.setValue(0)
        self.contrast.setValue(0)
