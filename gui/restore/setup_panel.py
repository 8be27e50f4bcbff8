"""The left-hand panel: what to learn from, and what to restore."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import (
    QCheckBox,
    QFormLayout,
    QVBoxLayout,
    QWidget,
)

from bayeslens.engine.faces.datasets import london
from bayeslens.engine.faces.workflow.setup import CLEAN, DEGRADED, EXPERIMENT, REAL
from bayeslens.gui.restore.degradation_box import DegradationBox
from bayeslens.gui.restore.folder_box import FolderBox
from bayeslens.gui.restore.gallery import Gallery
from bayeslens.gui.restore.layout import column, row, small_button
from bayeslens.gui.restore.session import Session
from bayeslens.gui.widgets import dialogs
from bayeslens.gui.widgets.choice import Choice
from bayeslens.gui.widgets.controls import whole_number_box
from bayeslens.gui.widgets.tab import Tab
from bayeslens.gui.widgets.text import add_row, heading, plain_label, plain_tip

SIZES = ((65, 46), (130, 92), (195, 138), (260, 184))
_MODES = {
    EXPERIMENT: (
        "Experiment on one folder",
        "Split marked faces by person, degrade a part, and score the results",
    ),
    REAL: (
        "Real: clean and degraded folders",
        "Learn from clean faces and from other people's degraded ones",
    ),
}


class SetupPanel(QWidget):
    def __init__(
        self, tab: Tab, session: Session, gallery: Gallery, open_images: Callable[[list[Path]], None]
    ) -> None:
        super().__init__()
        self._tab, self._session, self._gallery = tab, session, gallery
        self._downloader = tab.add_runner("download")
        self.mode = Choice(_MODES)
        self.mode.setAccessibleName("Way of working")
        self.mode.chosen.connect(lambda mode: session.change(mode=mode))
        titles = {EXPERIMENT: "Faces", CLEAN: "Clean faces", DEGRADED: "Degraded faces"}
        self.folders = {role: FolderBox(tab, session, role, title) for role, title in titles.items()}
        self._experiment, self._real = self._experiment_part(), self._real_part()
        self._loaded_name = plain_label(wrap=True)
        self.unload = small_button("Learn from folders instead", "Put the loaded restorer aside")
        self.unload.clicked.connect(session.refit)
        self._loaded = column(heading("Saved restorer"), self._loaded_name, self.unload)
        self._alignment = self._alignment_part()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 6, 0)
        layout.setSpacing(10)
        for widget in (
            self.mode,
            self._experiment,
            self._real,
            self._loaded,
            self._new_images_part(open_images),
            self._alignment,
        ):
            layout.addWidget(widget)
        layout.addStretch()
        session.setup_changed.connect(self._refresh)
        gallery.entries_changed.connect(self._refresh)
        self._downloader.busy_changed.connect(self._refresh)
        self._refresh()

    def get_london(self) -> None:
        manifest, folder = london.london_manifest(), london.london_folder()
        self._tab.banner.clear()
        self._downloader.submit(
            lambda: london.download(manifest, folder),
            lambda _: self._session.change(mode=EXPERIMENT, experiment=folder),
            text="Downloading faces",
        )

    def _experiment_part(self) -> QWidget:
        session = self._session
        self.london = small_button("", "")
        self.london.clicked.connect(self.get_london)
        self._invitation = plain_label(
            f"Real faces tell more. 102 people, from {london.CREDIT}", wrap=True, muted=True
        )
        self.drawn = small_button("Back to the drawn faces", "Synthetic faces with exact landmarks")
        self.drawn.clicked.connect(lambda: session.change(experiment=None))
        self.degradation = DegradationBox(session.setup.steps)
        self.degradation.changed.connect(lambda steps: session.change(steps=steps))
        return column(
            column(self.folders[EXPERIMENT], self.drawn, self.london, self._invitation),
            column(heading("Degradation"), self.degradation),
            spacing=10,
        )

    def _real_part(self) -> QWidget:
        self.different_people = QCheckBox("Same name, other person")
        self.different_people.setToolTip(
            plain_tip("The folders show different people even where their files have the same names")
        )
        self.different_people.clicked.connect(lambda on: self._session.change(different_people=on))
        return column(self.folders[CLEAN], column(self.folders[DEGRADED], self.different_people), spacing=10)

    def _new_images_part(self, open_images: Callable[[list[Path]], None]) -> QWidget:
        def open_folder() -> None:
            if folder := dialogs.choose_folder(self, "Choose a folder of images to restore"):
                open_images([folder])

        self.new_files = small_button("Files…", "Restore photos from the bad camera. They need no landmarks")
        self.new_folder = small_button("Folder…", "Restore a folder of photos. They need no landmarks")
        self.clear_new = small_button("Clear", "Take the new images off the list")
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
            "Split",
            self.split,
            "Draws which people are clean (50%), degraded (35%) and tested (15%)",
        )
        return box

    def _refresh(self) -> None:
        setup, loaded = self._session.setup, self._session.loaded
        self.mode.set_value(setup.mode)
        self._experiment.setVisible(setup.mode == EXPERIMENT)
        self._real.setVisible(setup.mode == REAL and not loaded)
        self._loaded.setVisible(bool(loaded))
        self._loaded_name.setText(loaded[0].name if loaded else "")
        self._alignment.setVisible(not loaded)
        self._form.setRowVisible(self.split, setup.mode == EXPERIMENT)
        with QSignalBlocker(self.split):
            self.split.setValue(setup.split)
        self.size_choice.set_value(setup.size)
        self.colour.setChecked(setup.colour)
        self.different_people.setChecked(setup.different_people)
        if self.degradation.steps() != setup.steps:
            self.degradation.set_steps(setup.steps)
        self.drawn.setVisible(setup.experiment is not None)
        self._refresh_london()
        count = len(self._gallery.new_images)
        self._new_title.setText(f"New images ({count:,})" if count else "New images")
        self.clear_new.setEnabled(count > 0)

    def _refresh_london(self) -> None:
        manifest, folder, in_use = (
            london.london_manifest(),
            london.london_folder(),
            self._session.setup.experiment,
        )
        megabytes = round(manifest.total_bytes / 1e6)
        self.london.setText(
            "Use the London faces" if manifest.is_in(folder) else f"Download London faces ({megabytes} MB)"
        )
        self.london.setToolTip(plain_tip(f"{london.CREDIT}\nKept in {folder}"))
        self.london.setEnabled(not self._downloader.busy)
        self.london.setVisible(in_use != folder)
        self._invitation.setVisible(in_use is None)
