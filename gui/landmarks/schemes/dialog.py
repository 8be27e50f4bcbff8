"""Making a scheme of one's own: names, links, eyes and mirror pairs."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QHBoxLayout,
    QHeaderView,
    QLineEdit,
    QPushButton,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.landmarks.annotation import PointState
from bayeslens.engine.landmarks.scheme import Scheme, is_built_in
from bayeslens.gui.landmarks.panels.diagram import Diagram
from bayeslens.gui.landmarks.schemes.draft import DraftPoint, SchemeDraft
from bayeslens.gui.widgets.controls import dialog_buttons
from bayeslens.gui.widgets.text import plain_label

_HELP = (
    "Double-click the face to add a point there, and drag points to where they usually lie: that is the first "
    "suggestion. Ctrl-click chooses several. Double-click a name to change it. Points that are already marked "
    "are kept, whatever you change."
)


class SchemeDialog(QDialog):
    #: The user accepted this Scheme.
    made = Signal(object)

    def __init__(self, scheme: Scheme, example: np.ndarray, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Edit the scheme")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._draft = SchemeDraft(scheme, example)
        self._chosen: list[DraftPoint] = []  # In the order of choosing, which links follow.
        self.name = QLineEdit(f"My {scheme.name}" if is_built_in(scheme) else scheme.name)
        self.table = QTableWidget(0, 3)
        self.table.setHorizontalHeaderLabels(["Name", "Eye", "Mirror twin"])
        for column in (0, 2):
            self.table.horizontalHeader().setSectionResizeMode(column, QHeaderView.ResizeMode.Stretch)
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.table.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.table.itemSelectionChanged.connect(self._follow_table)
        self.table.itemChanged.connect(self._rename)
        self.diagram = Diagram()
        self.diagram.pressed.connect(self._press)
        self.diagram.dragged.connect(self._drag)
        self.diagram.double_clicked.connect(lambda x, y: self._add((x, y)))
        self.message = plain_label(_HELP, wrap=True)
        self.buttons: dict[str, QPushButton] = {}
        self._needs: dict[str, tuple[int, float]] = {}
        closing = dialog_buttons(QDialogButtonBox.StandardButton.Ok)
        closing.accepted.connect(self.accept)
        closing.rejected.connect(self.reject)
        naming, middle, layout = QHBoxLayout(), QHBoxLayout(), QVBoxLayout(self)
        naming.addWidget(plain_label("Name of the scheme"))
        naming.addWidget(self.name)
        middle.addWidget(self.table, 4)
        middle.addWidget(self.diagram, 3)
        layout.addLayout(naming)
        layout.addLayout(middle, 1)
        layout.addLayout(self._tools())
        layout.addWidget(self.message)
        layout.addWidget(closing)
        self.resize(880, 600)
        self._refresh()

    def accept(self) -> None:
        try:
            scheme = self._draft.scheme(self.name.text())
        except BayesLensError as error:
            self.message.setText(f"⚠ {error}")
            return
        super().accept()
        self.made.emit(scheme)

    def _tools(self) -> QGridLayout:
        draft, many = self._draft, np.inf
        tools: list[tuple[str, int, float, Callable[[], object]]] = [
            ("Add a point", 0, many, self._add),
            ("Remove", 1, many, lambda: draft.remove(self._chosen)),
            ("Remove all", 0, many, lambda: draft.remove(draft.points)),
            ("Move up", 1, 1, lambda: draft.shift(self._chosen[0], -1)),
            ("Move down", 1, 1, lambda: draft.shift(self._chosen[0], 1)),
            ("Link or unlink", 2, many, lambda: draft.toggle_links(self._chosen)),
            ("Mirror pair", 2, 2, lambda: draft.toggle_mirror(*self._chosen)),
            ("Eye on image's left", 1, many, lambda: draft.set_eye(self._chosen, 0)),
            ("Eye on image's right", 1, many, lambda: draft.set_eye(self._chosen, 1)),
            ("No eyes", 0, many, draft.clear_eyes),
        ]
        grid = QGridLayout()
        for at, (text, fewest, most, act) in enumerate(tools):
            button = self.buttons[text] = QPushButton(text, autoDefault=False)
            button.clicked.connect(lambda _=False, act=act: act())
            button.clicked.connect(self._refresh)
            self._needs[text] = fewest, most
            grid.addWidget(button, *divmod(at, 5))
        return grid

    def _add(self, position: tuple[float, float] | None = None) -> None:
        self._chosen = [self._draft.add(position)]
        self._refresh()
        if item := self.table.item(len(self._draft.points) - 1, 0):
            self.table.setCurrentItem(item)
            self.table.setFocus()  # Typing now renames it.

    def _press(self, index: int, adding: bool) -> None:
        pressed = self._draft.points[index : index + 1] if index >= 0 else []
        self._chosen = [point for point in self._chosen if adding and point not in pressed] + pressed
        self._refresh()
        if item := self.table.item(index, 0):
            self.table.scrollToItem(item)

    def _drag(self, x: float, y: float) -> None:
        for point in self._chosen[-1:]:
            point.position, point.positioned = (x, y), True
        self._draw()

    def _rename(self, item: QTableWidgetItem) -> None:
        point = self._draft.points[item.row()]
        point.name = item.text().strip()
        if point.twin and (cell := self.table.item(self._draft.points.index(point.twin), 2)):
            with QSignalBlocker(self.table):
                cell.setText(point.name)

    def _follow_table(self) -> None:
        rows = sorted(index.row() for index in self.table.selectionModel().selectedRows())
        now = [self._draft.points[row] for row in rows]
        self._chosen = list(dict.fromkeys([point for point in self._chosen if point in now] + now))
        self._draw()

    def _refresh(self) -> None:
        points, model = self._draft.points, self.table.model()
        self._chosen = [point for point in self._chosen if point in points]
        selection = QItemSelection()
        with QSignalBlocker(self.table):
            self.table.setRowCount(len(points))
            self.table.setVerticalHeaderLabels([str(row) for row in range(len(points))])
            for row, point in enumerate(points):
                eye = "" if point.eye is None else ("image's left", "image's right")[point.eye]
                for column, text in enumerate((point.name, eye, point.twin.name if point.twin else "")):
                    item = QTableWidgetItem(text)
                    if column:
                        item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsEditable)
                    self.table.setItem(row, column, item)
                if point in self._chosen:
                    selection.select(model.index(row, 0), model.index(row, 2))
            self.table.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self._draw()

    def _draw(self) -> None:
        points = self._draft.points
        positions, rings = (
            np.reshape([point.position for point in some], (-1, 2)) for some in (points, self._chosen)
        )
        states = np.array([PointState.PLACED if point.positioned else PointState.UNSET for point in points])
        self.diagram.show_shape(positions, self._draft.links(), states, rings, head=True)
        for text, (fewest, most) in self._needs.items():
            self.buttons[text].setEnabled(fewest <= len(self._chosen) <= most)
