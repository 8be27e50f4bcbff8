"""The filmstrip's filter, and the short names under its thumbnails."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from fnmatch import translate

from PySide6.QtCore import QEvent, QStringListModel, Qt, Signal
from PySide6.QtWidgets import QComboBox, QListView, QVBoxLayout, QWidget

from bayeslens.gui.widgets.typing_box import TypingBox

_WORD_AT_END, _WORD_AT_START = re.compile(r"[^\W_]*$"), re.compile(r"^[^\W_]*")

RowTest = Callable[[int], bool]


def differing_part(name: str, neighbours: Sequence[str]) -> slice:
    """The part of a name, in whole words, outside which it agrees with its neighbours."""
    if not neighbours:
        return slice(0, len(name))
    head = os.path.commonprefix([name, *neighbours])  # noqa: RUF071  (Letters are meant, not folders.)
    tail = os.path.commonprefix([other[len(head) :][::-1] for other in (name, *neighbours)])[::-1]  # noqa: RUF071
    return slice(len(_WORD_AT_END.sub("", head)), len(name) - len(_WORD_AT_START.sub("", tail)))


class FilterPanel(QWidget):
    """A search box, a list of subfolders and a list of states. A list with nothing to choose is hidden."""

    changed = Signal()
    #: The user is done typing.
    left = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, autoFillBackground=True)
        self._names: Sequence[str] = ()
        self._states: list[RowTest] = []
        self.search = TypingBox(
            "Filter by name", "Shows the images whose path has all these words. * stands for any letters."
        )
        self.search.setClearButtonEnabled(True)
        self.search.escaped.connect(self.search.clear)
        self.search.left.connect(self.left)
        self.search.textChanged.connect(self.changed)
        self.subfolders = self._add_list("Subfolder", "Shows only the images in one subfolder.")
        self.states = self._add_list("State", "Shows only the images in one state.")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(2, 1, 4, 0)
        layout.setSpacing(1)
        for control in (self.search, self.subfolders, self.states):
            layout.addWidget(control)
        layout.addStretch()

    def set_names(self, names: Sequence[str]) -> bool:
        """Clear the filter for new items. Returns whether they lie in subfolders."""
        self._names = names
        folders: dict[str, None] = {}
        for folder in dict.fromkeys(name.rpartition("/")[0] for name in names):
            parts = folder.split("/") if folder else []
            folders |= dict.fromkeys("/".join(parts[:depth]) for depth in range(1, len(parts) + 1))
        self.blockSignals(True)
        self.search.clear()
        self.states.setCurrentIndex(0)
        _fill(self.subfolders, ["All subfolders", *folders])
        self.blockSignals(False)
        return bool(folders)

    def set_states(self, states: Mapping[str, RowTest]) -> None:
        self._states = list(states.values())
        _fill(self.states, ["Any state", *states])

    def passing_rows(self) -> Sequence[int]:
        """A name must hold every word of the search, in any case; * and ? stand for any letters and any one."""
        names = self._names
        rows: Sequence[int] = range(len(names))
        if self.subfolders.currentIndex() > 0:
            prefix = f"{self.subfolders.currentText()}/"
            rows = [row for row in rows if names[row].startswith(prefix)]
        for word in self.search.text().casefold().split():
            matches = re.compile(translate(f"*{word.replace('[', '[[]')}*")).match
            rows = [row for row in rows if matches(names[row].casefold())]
        if self.states.currentIndex() > 0:
            rows = list(filter(self._states[self.states.currentIndex() - 1], rows))
        return rows

    def changeEvent(self, event: QEvent) -> None:
        """A widget with a style sheet keeps the old theme's colours until the sheet is set again."""
        if event.type() == QEvent.Type.PaletteChange:
            for box in self.findChildren(QComboBox):
                box.setStyleSheet(box.styleSheet())

    def _add_list(self, name: str, tooltip: str) -> QComboBox:
        box = QComboBox(self, minimumContentsLength=8, maxVisibleItems=20)
        box.hide()
        box.setAccessibleName(name)
        box.setToolTip(tooltip)
        box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        box.setStyleSheet("combobox-popup: 0")  # A scrolling list, however many subfolders there are.
        box.setModel(QStringListModel(box))
        box.setView(QListView(uniformItemSizes=True))
        box.currentIndexChanged.connect(self.changed)
        return box


def _fill(box: QComboBox, texts: list[str]) -> None:
    model = box.model()
    assert isinstance(model, QStringListModel)
    model.setStringList(texts)
    box.setCurrentIndex(0)
    box.setVisible(len(texts) > 1)
    box.view().setMinimumWidth(min(box.fontMetrics().horizontalAdvance(max(texts, key=len)) + 40, 600))
