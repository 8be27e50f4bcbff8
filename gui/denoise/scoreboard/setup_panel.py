"""Choosing the scoreboard's methods and noise levels."""

from collections.abc import Iterable, Mapping, Sequence

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QLineEdit, QListWidget, QListWidgetItem, QVBoxLayout, QWidget

from bayeslens.engine.errors import BayesLensError, require_number
from bayeslens.gui.widgets.buttons import menu_button
from bayeslens.gui.widgets.text import heading, plain_tip

_NAME = Qt.ItemDataRole.UserRole
_LEVEL_TEXTS = {
    True: (
        "Noise to add, σ",
        "such as 15 25 50",
        "Any number of levels, with spaces between them, in the images' own units.",
    ),
    False: ("Noise σ, if known", "estimated", "Leave it empty, and each method estimates the noise."),
}
_WIDTH_CHARACTERS = 28


class SetupPanel(QWidget):
    changed = Signal()

    def __init__(self, adding_own: Iterable[QAction]) -> None:
        super().__init__()
        self._offered: Mapping[str, tuple[str, str]] = {}
        self._adding = True
        self._texts = {True: "", False: ""}
        self.methods = QListWidget()
        self.methods.setAccessibleName("Methods")
        self.methods.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.methods.setSpacing(2)
        self.methods.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.methods.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.levels, self._levels_title = QLineEdit(), heading("")
        self.levels.setAccessibleName("Noise levels")
        self.write_images = QCheckBox("Write the images too")
        self.write_images.setToolTip(
            plain_tip("Every result, as floats, in a folder that you choose when you start.")
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 4, 0, 0)
        layout.addWidget(heading("Methods"))
        layout.addWidget(self.methods, 1)
        layout.addWidget(
            menu_button("Add your own", "A function, a model or a folder of results", adding_own, "code")
        )
        layout.addSpacing(6)
        for widget in (self._levels_title, self.levels, self.write_images):
            layout.addWidget(widget)
        self.setFixedWidth(_WIDTH_CHARACTERS * self.fontMetrics().averageCharWidth())
        self.methods.itemChanged.connect(self.changed)
        self.levels.textChanged.connect(self.changed)
        self.write_images.toggled.connect(self.changed)

    def offer(self, methods: Mapping[str, tuple[str, str]], adding: bool) -> None:
        """`methods` has each name's title and tooltip. Each kind of noise keeps its own levels."""
        if methods != self._offered:
            ticked, self._offered = self.ticked(), methods
            with QSignalBlocker(self.methods):
                self.methods.clear()
                for name, (title, tip) in methods.items():
                    item = QListWidgetItem(title, self.methods)
                    item.setData(_NAME, name)
                    item.setToolTip(plain_tip(tip))
            self.tick(ticked)
        self._texts[self._adding] = self.levels.text()
        if adding != self._adding:
            self._adding = adding
            with QSignalBlocker(self.levels):
                self.levels.setText(self._texts[adding])
        title, placeholder, tip = _LEVEL_TEXTS[adding]
        self._levels_title.setText(title)
        self.levels.setPlaceholderText(placeholder)
        self.levels.setToolTip(plain_tip(tip))

    def ticked(self) -> tuple[str, ...]:
        return tuple(item.data(_NAME) for item in self._items() if item.checkState() == Qt.CheckState.Checked)

    def choices(self) -> tuple[tuple[str, ...], str]:
        return self.ticked(), self.levels.text()

    def tick(self, names: Sequence[str]) -> None:
        with QSignalBlocker(self.methods):
            for item in self._items():
                item.setCheckState(
                    Qt.CheckState.Checked if item.data(_NAME) in names else Qt.CheckState.Unchecked
                )
        self.methods.viewport().update()

    def show_levels(self, levels: Sequence[float | None]) -> None:
        self.levels.setText(" ".join(f"{level:.12g}" for level in levels if level is not None))

    def typed_levels(self) -> tuple[float | None, ...]:
        """A comma counts as a space only where one follows it, since "12,5" may be one number or two."""
        levels = []
        for word in self.levels.text().replace(";", " ").split():
            try:
                levels.append(level := float(word.rstrip(",")))
            except ValueError:
                raise BayesLensError(
                    f"“{word}” is no noise level: put spaces between the levels, and write 12.5 with a point."
                ) from None
            require_number("σ", level, 0)
        if self._adding and not levels:
            raise BayesLensError("Type the levels of noise to add, such as 15 25 50.")
        return tuple(dict.fromkeys(levels)) or (None,)

    def _items(self) -> list[QListWidgetItem]:
        return [self.methods.item(row) for row in range(self.methods.count())]
