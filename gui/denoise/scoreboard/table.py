"""A sortable table of scores."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QFont, QKeyEvent, QPalette
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from bayeslens.gui.widgets.text import plain_tip

_Role, _Align = Qt.ItemDataRole, Qt.AlignmentFlag
_Index = QModelIndex | QPersistentModelIndex
_NO_PARENT = QModelIndex()
# Columns are fitted to so many of their rows, and the first is given at most so many characters.
_ROWS_MEASURED, _WIDEST_NAME = 40, 30


class Entry(NamedTuple):
    text: str
    #: To sort by. Rows without one come last.
    value: Any = None
    tip: str = ""
    bold: bool = False
    muted: bool = False


class ScoreTable(QTableView):
    #: The user clicked this row and column, as they were given to `show_entries`.
    picked = Signal(int, int)

    def __init__(self, name: str) -> None:
        super().__init__()
        self._model = _Model(self)
        self.setAccessibleName(name)
        self.setModel(self._model)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setTabKeyNavigation(False)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 5)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setResizeContentsPrecision(_ROWS_MEASURED)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorClearable(True)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        self.setSortingEnabled(True)
        self.clicked.connect(self._pick)

    def show_entries(self, headers: Sequence[Entry], count: int, entry: Callable[[int, int], Entry]) -> None:
        """`entry(row, column)` is asked only for what is drawn or sorted by. The order and the scrolling stay."""
        self._model.replace(headers, count, entry)
        self._fit_columns()

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentIndex().isValid():
            self._pick(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def _fit_columns(self) -> None:
        metrics, headers = self.fontMetrics(), self._model.headers
        if not headers:
            return
        room = 2 * metrics.averageCharWidth() + 4
        widths = [
            max(self.sizeHintForColumn(column) + 4, metrics.horizontalAdvance(header.text) + room)
            for column, header in enumerate(headers)
        ]
        widths[0] = min(widths[0], _WIDEST_NAME * metrics.averageCharWidth())
        spare = max(0, self.viewport().width() - sum(widths)) // len(widths)
        for column, width in enumerate(widths):
            self.setColumnWidth(column, width + spare)

    def _pick(self, index: QModelIndex) -> None:
        self.picked.emit(self._model.order[index.row()], index.column())


class _Model(QAbstractTableModel):
    def __init__(self, view: QTableView) -> None:
        super().__init__(view)
        self._view = view
        self.headers: Sequence[Entry] = ()
        self.order: list[int] = []
        self._entry: Callable[[int, int], Entry] = lambda row, column: Entry("")
        self._sorted_by: tuple[str | None, bool] = None, False

    def replace(self, headers: Sequence[Entry], count: int, entry: Callable[[int, int], Entry]) -> None:
        same_shape = (headers, count) == (self.headers, len(self.order))
        self.layoutAboutToBeChanged.emit() if same_shape else self.beginResetModel()
        self.headers, self._entry, self.order = headers, entry, list(range(count))
        (name, descending), names = self._sorted_by, [header.text for header in headers]
        if name in names:
            values = [entry(row, names.index(name)).value for row in self.order]
            known = [
                value is not None and not (isinstance(value, float) and math.isnan(value)) for value in values
            ]
            ranked = sorted(
                (row for row in self.order if known[row]), key=values.__getitem__, reverse=descending
            )
            self.order = ranked + [row for row in self.order if not known[row]]
        self.layoutChanged.emit() if same_shape else self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        name = self.headers[column].text if 0 <= column < len(self.headers) else None
        self._sorted_by = name, order == Qt.SortOrder.DescendingOrder
        self.replace(self.headers, len(self.order), self._entry)

    def rowCount(self, parent: _Index = _NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.order)

    def columnCount(self, parent: _Index = _NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.headers)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Horizontal and section < len(self.headers):
            return self._data(self.headers[section], section, role)
        return None

    def data(self, index: _Index, role: int = _Role.DisplayRole) -> Any:
        return self._data(self._entry(self.order[index.row()], index.column()), index.column(), role)

    def _data(self, entry: Entry, column: int, role: int) -> Any:
        if role == _Role.DisplayRole:
            return entry.text
        if role == _Role.TextAlignmentRole:
            return (_Align.AlignRight if column else _Align.AlignLeft) | _Align.AlignVCenter
        if role == _Role.ToolTipRole:
            return plain_tip(entry.tip)
        if role == _Role.FontRole and entry.bold:
            font = QFont(self._view.font())
            font.setBold(True)
            return font
        if role == _Role.ForegroundRole and entry.muted:
            return self._view.palette().brush(QPalette.ColorRole.PlaceholderText)
        return None
