"""The page that averages the ticked faces."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QHBoxLayout, QListWidget, QListWidgetItem, QVBoxLayout

from bayeslens.engine.landmarks.analysis.average import TEXTURE, Average, average_face, pictured_shapes
from bayeslens.engine.landmarks.analysis.marked import MarkedFaces
from bayeslens.engine.wording import counted
from bayeslens.gui.landmarks.uses.chosen import ChosenFaces
from bayeslens.gui.landmarks.uses.face_view import MarkedView, as_bytes
from bayeslens.gui.landmarks.uses.framing_form import FramingForm
from bayeslens.gui.landmarks.uses.page import PICTURE_FORMATS, Page
from bayeslens.gui.widgets import dialogs
from bayeslens.gui.widgets.buttons import ActionButton
from bayeslens.gui.widgets.text import ElidedLabel

_POINT_FORMATS = {".tem": "WebMorph", ".csv": "CSV table", ".pts": "iBUG", ".tps": "TPS"}
_LIST_CHARACTERS = 32
_TICKED, _UNTICKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class AveragePage(Page):
    def __init__(self, chosen: ChosenFaces) -> None:
        super().__init__(chosen, "average")
        self.main = self.action("Save the average…", self._save, "Write the picture to a file", "export")
        self.save_points = self.action(
            "Save its points…", self._save_points, "Write the mean shape to a landmark file"
        )
        self.average: Average | None = None
        self._listed: MarkedFaces | None = None
        self._unticked: set[tuple[Path | None, int]] = set()
        self._saved_as: Path | None = None
        self.view, self.form = (
            MarkedView(),
            FramingForm(chosen.settings, "average", {"natural": True}, [TEXTURE]),
        )
        self.faces, self.ticked = QListWidget(), ElidedLabel()
        self.faces.setUniformItemSizes(True)
        self.faces.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.faces.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.faces.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.faces.setFixedWidth(_LIST_CHARACTERS * self.fontMetrics().averageCharWidth())
        self.all = ActionButton(self.action("All", lambda: self._tick_all(True), "Average every face"))
        self.none = ActionButton(self.action("None", lambda: self._tick_all(False), "Start from no face"))
        row, column = QHBoxLayout(), QVBoxLayout()
        row.addWidget(self.ticked, 1)
        row.addWidget(self.all)
        row.addWidget(self.none)
        column.addLayout(row)
        column.addWidget(self.faces)
        self.area.addLayout(column)
        self.area.addWidget(self.view, 1)
        self.problem.cover(self.view).hide()
        self.side.addWidget(self.form)
        self.side.addWidget(ActionButton(self.save_points), 0, Qt.AlignmentFlag.AlignLeft)
        self.side.addStretch()
        self.form.changed.connect(self.reload)
        self.faces.itemChanged.connect(self._tick)
        self.faces.itemPressed.connect(
            lambda item: self._listed and chosen.go_to(self._listed, self.faces.row(item))
        )
        self.runner.busy_changed.connect(lambda busy: self.view.set_notice("averaging…" * busy))

    def load(self, marked: MarkedFaces) -> None:
        if marked is not self._listed:
            self._list(marked)
        rows = [row for row in range(len(marked)) if self._key(row) not in self._unticked]
        self.ticked.setText(f"{len(rows):,} of {len(marked):,}")
        framing, texture = self.form.framing(marked.scheme), self.form.values()[TEXTURE.name]
        if not rows:
            self.runner.cancel()
            self.show_problem("Tick the faces to average in the list.", "No face is ticked")
            return
        self.compute(
            lambda: average_face(pictured_shapes(marked.take(rows), "An average"), framing, texture=texture),
            self._show,
            "Averaging faces",
            on_partial=self._show_picture,
        )

    def follow_face(self) -> None:
        row = self.chosen.row_in(self._listed) if self._listed else None
        self.faces.setCurrentRow(-1 if row is None else row)

    def set_ready(self, ready: bool) -> None:
        super().set_ready(ready)
        self.save_points.setEnabled(ready)

    def _key(self, row: int) -> tuple[Path | None, int]:
        assert self._listed
        return self._listed.faces[row].path, self._listed.numbers[row]

    def _list(self, marked: MarkedFaces) -> None:
        self._listed = marked
        with QSignalBlocker(self.faces):
            self.faces.clear()
            for row, label in enumerate(marked.labels):
                item = QListWidgetItem(label)
                item.setCheckState(_UNTICKED if self._key(row) in self._unticked else _TICKED)
                self.faces.addItem(item)
        self.follow_face()

    def _tick(self, item: QListWidgetItem) -> None:
        key = self._key(self.faces.row(item))
        (self._unticked.discard if item.checkState() == _TICKED else self._unticked.add)(key)
        self.reload()

    def _tick_all(self, ticked: bool) -> None:
        keys = set(map(self._key, range(self.faces.count())))
        self._unticked = self._unticked - keys if ticked else self._unticked | keys
        self._listed = None
        self.reload()

    def _show_picture(self, picture: np.ndarray) -> None:
        self.view.show_picture(as_bytes(picture))

    def _show(self, average: Average) -> None:
        self.average, self._saved_as = average, None
        self._show_picture(average.picture)
        self.form.show_size(average.picture.shape[:2])
        self.show_notes(average.notes)

    def _save(self) -> None:
        average = self.average
        if average and (
            path := dialogs.choose_save_path(self, "Save the average", "average.png", PICTURE_FORMATS)
        ):
            self._saved_as = path

            def work() -> tuple[str, list[str]]:
                average.write(path)
                return f"Wrote the average of {counted(average.count, 'face')} to {path}.", []

            self.chosen.export(work, "Saving the average")

    def _save_points(self) -> None:
        average, name = self.average, f"{self._saved_as.stem if self._saved_as else 'average'}.tem"
        if average and (path := dialogs.choose_save_path(self, "Save its points", name, _POINT_FORMATS)):
            picture = self._saved_as or path.with_suffix(".png")
            self.chosen.export(
                lambda: (f"Wrote the points to {path}.", average.write_points(path, picture)), "Saving"
            )
