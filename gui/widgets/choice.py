"""A drop-down list whose entries explain themselves."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QComboBox

from bayeslens.gui.widgets.text import plain_tip


class Choice(QComboBox):
    """`options` maps each value to its (text, tooltip)."""

    #: The user chose this value. `set_value` is silent.
    chosen = Signal(object)

    def __init__(self, options: Mapping[Any, tuple[str, str]]) -> None:
        super().__init__()
        self.setMaxVisibleItems(20)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.set_options(options)
        self.currentIndexChanged.connect(self._choose)

    def set_options(self, options: Mapping[Any, tuple[str, str]]) -> None:
        self._values = list(options)
        with QSignalBlocker(self):
            self.clear()
            for index, (text, tip) in enumerate(options.values()):
                self.addItem(text)
                self.setItemData(index, plain_tip(tip), Qt.ItemDataRole.ToolTipRole)
        self._explain()

    def value(self) -> Any:
        return self._values[self.currentIndex()]

    def set_value(self, value: object) -> None:
        with QSignalBlocker(self):
            self.setCurrentIndex(self._values.index(value))
        self._explain()

    def _choose(self) -> None:
        self._explain()
        self.chosen.emit(self.value())

    def _explain(self) -> None:
        self.setToolTip(self.currentData(Qt.ItemDataRole.ToolTipRole) or "")
