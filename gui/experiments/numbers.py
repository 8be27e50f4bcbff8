"""An experiment's table as numbers."""

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QTableView

from bayeslens.engine.experiments.description import Table, format_cell

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()


class _TableModel(QAbstractTableModel):
    table = Table("", {}, ())

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.table.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.table.columns)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> object:
        named = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self.table.columns[section] if named else None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if role == Qt.ItemDataRole.DisplayRole:
            return format_cell(self.table.rows[index.row()][self.table.columns[index.column()]])
        return None


class Numbers(QTableView):
    def __init__(self) -> None:
        super().__init__()
        self._model = _TableModel(self)
        self.setModel(self._model)
        self.verticalHeader().hide()
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.horizontalHeader().setDefaultSectionSize(130)

    def show_table(self, table: Table | None) -> None:
        self._model.beginResetModel()
        self._model.table = table or _TableModel.table
        self._model.endResetModel()
