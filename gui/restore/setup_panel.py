"""The left-hand panel: what to learn from, and what to restore."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QCheckBox,
    QFormLayout,
    QVBoxLayout,
    QWidget,
)

from bayeslens.engine.faces.workflow.setup import CLEAN, DEGRADED, EXPERIMENT, REAL
from bayeslens.gui.restore.comparison import what_it_does
from bayeslens.gui.restore.degradation_box import DegradationBox
from bayeslens.gui.restore.folder_box import FolderBox
from bayeslens.gui.restore.gallery import Gallery
from bayeslens.gui.restore.layout import column, row, small_button
from bayeslens.gui.restore.session import Session
from bayeslens.gui.widgets import dialogs
from bayeslens.gui.widgets.buttons import ActionButton
from bayeslens.gui.widgets.choice import Choice
from bayeslens.gui.widgets.controls import whole_number_box
from bayeslens.gui.widgets.tab import Tab
from bayeslens.gui.widgets.text import add_row, heading, plain_label, plain_tip

SIZES = ((65, 46), (130, 92), (195, 138), (260, 184))
_TITLES = {EXPERIMENT: "Faces", DEGRADED: "Photos from the bad camera", CLEAN: "Good photos of other people"}


class SetupPanel(QWidget):
    def __init__(
        self,
        tab: Tab,
        session: Session,
        gallery: Gallery,
        open_images: Callable[[list[Path]], None],
        save: QAction,
    ) -> None:
        super().__init__()
        self._session, self._gallery = session, gallery
        downloader = tab.add_runner("download")
        self.folders = {
            role: FolderBox(tab, session, role, title, downloader) for role, title in _TITLES.items()
        }
        self._experiment, self._real = self._experiment_part(), self._real_part()
        self._loaded_name = plain_label(wrap=True)
        self.unload = small_button("Learn from folders instead", "Put the loaded restorer aside")
        self.unload.clicked.connect(session.refit)
        self._loaded = column(heading("Saved restorer"), self._loaded_name, self.unload)
        self._alignment = self._alignment_part()
        self._new_images = self._new_images_part(open_images)
        self.outcome = plain_label(wrap=True)
        self._outcome = column(heading("What was learned"), self.outcome, ActionButton(save))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 6, 0)
        layout.setSpacing(10)
        for widget in (
            self._experiment,
            self._real,
            self._loaded,
            self._outcome,
            self._new_images,
            self._alignment,
        ):
            layout.addWidget(widget)
        layout.addStretch()
        session.setup_changed.connect(self._refresh)
        gallery.entries_changed.connect(self._refresh)
        gallery.updated.connect(self._show_outcome)
        self._refresh()

    def _experiment_part(self) -> QWidget:
        session = self._session
        self.drawn = small_button("Back to the drawn faces", "Synthetic faces with exact landmarks")
        self.drawn.clicked.connect(lambda: session.change(experiment=None))
        self.degradation = DegradationBox(session.setup.steps)
        self.degradation.changed.connect(lambda steps: session.change(steps=steps))
        return column(
            column(self.folders[EXPERIMENT], self.drawn),
            column(heading("Degradation"), self.degradation),
            spacing=10,
        )

    def _real_part(self) -> QWidget:
        self.different_people = QCheckBox("Same name, other person")
        self.different_people.setToolTip(
            plain_tip("The folders show different people even where their files have the same names")
        )
        self.different_people.clicked.connect(lambda on: self._session.change(different_people=on))
        return column(self.folders[DEGRADED], column(self.folders[CLEAN], self.different_people), spacing=10)

    def _new_images_part(self, open_images: Callable[[list[Path]], None]) -> QWidget:
        def open_folder() -> None:
            if folder := dialogs.choose_folder(self, "Choose a folder of images to restore"):
                open_images([folder])

        self.new_files = small_button("Files…", "Restore photos from the bad camera. They need no landmarks")
        self.new_folder = small_button("Folder…", "Restore a folder of photos. They need no landmarks")
        self.clear_new = small_button("Clear", "Take these photos off the list")
        self.new_files.clicked.connect(
            lambda: open_images(dialogs.choose_files(self, "Choose images to restore"))
        )
        self.new_folder.clicked.connect(open_folder)
        self.clear_new.clicked.connect(lambda: self._gallery.set_new_images([]))
        self._new_title = heading("")
        return column(self._new_title, row(self.new_files, self.new_folder, self.clear_new))

    def _alignment_part(self) -> QWidget:
        session = self._session
        self.split = whole_number_box(0, 9999)
        self.split.valueChanged.connect(lambda split: session.change(split=split))
        self.size_choice = Choice({size: (f"{size[0]}×{size[1]}", "") for size in SIZES})
        self.size_choice.chosen.connect(lambda size: session.change(size=size))
        self.colour = QCheckBox("Colour")
        self.colour.setToolTip("Keep colour where the faces have it. Grey is quicker")
        self.colour.clicked.connect(lambda on: session.change(colour=on))
        box = QWidget()
        self._form = QFormLayout(box, verticalSpacing=4)
        self._form.setContentsMargins(0, 0, 0, 0)
        add_row(self._form, "Size", row(self.size_choice, self.colour), "Height and width of an aligned face")
        add_row(
            self._form,
            "Split seed",
            self.split,
            "Draws which people are clean (50%), degraded (35%) and tested (15%)",
        )
        return box

    def _refresh(self) -> None:
        setup, loaded = self._session.setup, self._session.loaded
        self._experiment.setVisible(setup.mode == EXPERIMENT)
        self._real.setVisible(setup.mode == REAL and not loaded)
        self._loaded.setVisible(bool(loaded))
        self._loaded_name.setText(loaded[0].name if loaded else "")
        chosen = setup.mode == EXPERIMENT or all(setup.folders.values())
        self._alignment.setVisible(chosen and not loaded)
        self._form.setRowVisible(self.split, setup.mode == EXPERIMENT)
        with QSignalBlocker(self.split):
            self.split.setValue(setup.split)
        self.size_choice.set_value(setup.size)
        self.colour.setChecked(setup.colour)
        self.different_people.setVisible(chosen)
        self.different_people.setChecked(setup.different_people)
        if self.degradation.steps() != setup.steps:
            self.degradation.set_steps(setup.steps)
        self.drawn.setVisible(setup.experiment is not None)
        self._new_images.setVisible(setup.mode == REAL and bool(chosen or loaded or self._gallery.new_images))
        self._show_outcome()
        count = len(self._gallery.new_images)
        self._new_title.setText(f"More photos to restore ({count:,})" if count else "More photos to restore")
        self.clear_new.setVisible(count > 0)

    def _show_outcome(self) -> None:
        """The comparison has a line of its own for this."""
        session = self._session
        self.outcome.setText(what_it_does(session.chosen))
        self._outcome.setVisible(bool(self.outcome.text()) and not self._gallery.active)
