"""A table of names and numbers that costs the same for any number of rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTableView

from bayeslens.engine.images import natural_key
from bayeslens.gui.widgets.controls import decimals_for
from bayeslens.gui.widgets.text import plain_tip

Index = QModelIndex | QPersistentModelIndex
Column = Sequence[str] | np.ndarray

_Role = Qt.ItemDataRole
_WIDEST_CHARACTERS = 26
_SLACK = 6  # Pixels. A column is measured on its first rows, and later ones may be a little wider.


class NumberTable(QTableView):
    """A row is a place in the columns that `set_columns` got, however the user sorts them."""

    #: The user chose this row. `select` is silent.
    chosen = Signal(int)
    opened = Signal(int)

    def __init__(self, decimals: int | None = None) -> None:
        """By default each column gets as many decimals as give its numbers four digits."""
        super().__init__()
        self._model, self._silent = _Model(self, decimals), False
        self.setModel(self._model)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setAlternatingRowColors(True)
        self.setTabKeyNavigation(False)
        self.verticalHeader().setMaximumWidth(_WIDEST_CHARACTERS * self.fontMetrics().averageCharWidth())
        self.verticalHeader().setTextElideMode(Qt.TextElideMode.ElideLeft)
        self.setCornerButtonEnabled(False)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setResizeContentsPrecision(40)
        header.setMaximumSectionSize(_WIDEST_CHARACTERS * self.fontMetrics().averageCharWidth())
        header.setSectionsClickable(True)
        header.setSortIndicatorClearable(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.sortIndicatorChanged.connect(self._sort)
        self.doubleClicked.connect(lambda index: self.opened.emit(int(self._model.order[index.row()])))

    def set_columns(
        self, columns: Mapping[str, Column], order: Sequence[int], names: Sequence[str] = ()
    ) -> None:
        """Numbers come as arrays, in which NaN is an empty cell. The rows' `names` stay in view at the left."""
        self._model.fill(columns, order, names)
        self.verticalHeader().setVisible(bool(names))
        self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        for column in range(len(columns)):
            self.resizeColumnToContents(column)
            self.setColumnWidth(column, self.columnWidth(column) + _SLACK)

    def select(self, row: int | None) -> None:
        self._silent = True
        if row is None:
            self.setCurrentIndex(QModelIndex())
        else:
            across = self.horizontalScrollBar().value()
            self.setCurrentIndex(self._model.index(int(np.flatnonzero(self._model.order == row)[0]), 0))
            self.horizontalScrollBar().setValue(across)
        self._silent = False

    def row(self) -> int | None:
        index = self.currentIndex()
        return int(self._model.order[index.row()]) if index.isValid() else None

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        if current.isValid() and current.row() != previous.row() and not self._silent:
            self.chosen.emit(int(self._model.order[current.row()]))

    def keyboardSearch(self, search: str) -> None:
        """Letters are the tab's keys."""

    def _sort(self, column: int, order: Qt.SortOrder) -> None:
        row = self.row()
        self._model.sort(column, order)
        self.horizontalHeader().setSortIndicatorShown(column >= 0)
        self.select(row)
        self.scrollToTop()


class _Model(QAbstractTableModel):
    def __init__(self, parent: QTableView, decimals: int | None) -> None:
        super().__init__(parent)
        self._fixed_decimals = decimals
        self.fill({}, (), ())

    def fill(self, columns: Mapping[str, Column], order: Sequence[int], names: Sequence[str]) -> None:
        self.beginResetModel()
        self._headings, self._columns = list(columns), list(columns.values())
        self._decimals = [self._fixed_decimals or _decimals(column) for column in self._columns]
        self.order = self._first_order = np.array(order, int)
        self._names = names
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.order)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self._columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if role not in (_Role.DisplayRole, _Role.ToolTipRole):
            return None
        if orientation == Qt.Orientation.Horizontal:
            text = self._headings[section]
        else:
            text = self._names[self.order[section]] if self._names else ""
        return text if role == _Role.DisplayRole else plain_tip(text)

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if role not in (_Role.DisplayRole, _Role.TextAlignmentRole, _Role.ToolTipRole):
            return None
        value, decimals = (
            self._columns[index.column()][self.order[index.row()]],
            self._decimals[index.column()],
        )
        if isinstance(value, str):
            return (
                value
                if role == _Role.DisplayRole
                else plain_tip(value)
                if role == _Role.ToolTipRole
                else None
            )
        if role == _Role.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        return f"{value:.{decimals}f}" if role == _Role.DisplayRole and value == value else None

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        values, sign = (
            self._columns[column] if column >= 0 else None,
            1 if order == Qt.SortOrder.AscendingOrder else -1,
        )
        self.beginResetModel()
        if values is None:
            self.order = self._first_order
        elif isinstance(values, np.ndarray):  # Empty cells come last either way.
            self.order = np.argsort(sign * values, kind="stable")
        else:
            self.order = np.array(sorted(range(len(values)), key=lambda row: natural_key(values[row])))[
                ::sign
            ]
        self.endResetModel()


def _decimals(column: Column) -> int:
    if not isinstance(column, np.ndarray) or column.dtype.kind != "f":
        return 0
    sizes = np.abs(column[np.isfinite(column)])
    return min(decimals_for(float(np.median(sizes)) or 1), 8) if len(sizes) else 0
