"""Showing which faces are taken for one person, and correcting that."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QSize, Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QHBoxLayout,
    QHeaderView,
    QTableView,
    QVBoxLayout,
    QWidget,
)

from bayeslens.engine.faces.datasets.people import as_person, people_from_names
from bayeslens.engine.faces.datasets.sets import FaceSet
from bayeslens.engine.images import quantise
from bayeslens.gui.restore.layout import small_button
from bayeslens.gui.widgets.controls import dialog_buttons
from bayeslens.gui.widgets.filmstrip import Index
from bayeslens.gui.widgets.picture import to_qimage
from bayeslens.gui.widgets.text import plain_label

_COLUMNS = ("Face", "Person", "Faces of that person")
_PERSON = 1
_ROW_HEIGHT = 44
_Role = Qt.ItemDataRole


class _People(QAbstractTableModel):
    def __init__(self, faces: FaceSet, parent: QWidget) -> None:
        super().__init__(parent)
        self._faces, self.people = faces, list(faces.subjects)
        self.counts = Counter(self.people)

    def assign(self, people: dict[int, str]) -> None:
        for row, person in people.items():
            self.people[row] = person
        self.counts = Counter(self.people)
        self.dataChanged.emit(self.index(0, 0), self.index(len(self.people) - 1, len(_COLUMNS) - 1))

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self.people)

    def columnCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return len(_COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> object:
        return (
            _COLUMNS[section]
            if role == _Role.DisplayRole and orientation == Qt.Orientation.Horizontal
            else None
        )

    def flags(self, index: Index) -> Qt.ItemFlag:
        editable = Qt.ItemFlag.ItemIsEditable if index.column() == _PERSON else Qt.ItemFlag.NoItemFlags
        return super().flags(index) | editable

    def data(self, index: Index, role: int = _Role.DisplayRole) -> object:
        row = index.row()
        if role in (_Role.DisplayRole, _Role.EditRole):
            return (self._faces.names[row], self.people[row], self.counts[self.people[row]])[index.column()]
        if role == _Role.DecorationRole and index.column() == 0:
            face = to_qimage(quantise(self._faces.images[row], np.uint8))
            return face.scaledToHeight(_ROW_HEIGHT - 4, Qt.TransformationMode.SmoothTransformation)
        return None

    def setData(self, index: Index, value: object, role: int = _Role.EditRole) -> bool:
        if person := as_person(str(value)):
            self.assign({index.row(): person})
        return bool(person)


class PeopleDialog(QDialog):
    def __init__(self, faces: FaceSet, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Who is who")
        self._names = faces.names
        self.model = _People(faces, self)
        self.table = QTableView()
        self.table.setModel(self.model)
        self.table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.table.setIconSize(QSize(_ROW_HEIGHT, _ROW_HEIGHT))
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setDefaultSectionSize(_ROW_HEIGHT)
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.join = small_button("&One person", "The selected faces show the same person")
        self.part = small_button("&Different people", "Each selected face shows another person")
        self.join.clicked.connect(self._join)
        self.part.clicked.connect(
            lambda: self.model.assign({row: self._names[row] for row in self._selected()})
        )
        self.by_name = small_button(
            "By file &name", "Tell everyone apart by file name, whatever their subfolder"
        )
        self.by_folder = small_button("By &subfolder", "Each subfolder is one person")
        images = [face.image for face in faces.sources]
        folders = [as_person(image.rpartition("/")[0] or image) for image in images]
        self.by_name.clicked.connect(lambda: self._assign_all(people_from_names(images), faces))
        self.by_folder.clicked.connect(lambda: self._assign_all(folders, faces))
        self.total = plain_label(muted=True)
        self.buttons = dialog_buttons(QDialogButtonBox.StandardButton.Save)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)

        row = QHBoxLayout()
        for widget in (self.join, self.part, self.by_folder, self.by_name, self.total, self.buttons):
            row.addWidget(widget)
        for button in (self.by_folder, self.by_name):
            button.setHidden(not any("/" in image for image in images))
        layout = QVBoxLayout(self)
        advice = (
            "People are told apart by subfolder or by file name. All faces of one person must stay "
            "together, or the scores flatter. Select faces and use the buttons, or double-click "
            "a person to type another."
        )
        layout.addWidget(plain_label(advice, wrap=True))
        layout.addWidget(self.table, 1)
        layout.addLayout(row)
        self.model.dataChanged.connect(self._refresh)
        self.table.selectionModel().selectionChanged.connect(self._refresh)
        self.resize(720, 560)
        self._refresh()

    def people(self) -> dict[str, str]:
        return dict(zip(self._names, self.model.people, strict=True))

    def _selected(self) -> list[int]:
        return sorted(index.row() for index in self.table.selectionModel().selectedRows())

    def _assign_all(self, people: Sequence[str], faces: FaceSet) -> None:
        self.model.assign({row: people[row] + face.suffix for row, face in enumerate(faces.sources)})

    def _join(self) -> None:
        rows = self._selected()
        self.model.assign(dict.fromkeys(rows, self.model.people[rows[0]]))

    def _refresh(self) -> None:
        self.join.setEnabled(len(self._selected()) > 1)
        self.part.setEnabled(bool(self._selected()))
        self.total.setText(f"{len(self.model.counts):,} people")
