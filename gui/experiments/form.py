"""An experiment's settings, as controls."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QMenu, QPushButton, QWidget

from bayeslens.engine.experiments.description import Experiment, Setting
from bayeslens.gui.widgets import dialogs
from bayeslens.gui.widgets.choice import Choice
from bayeslens.gui.widgets.controls import number_box, whole_number_box
from bayeslens.gui.widgets.text import add_row, menu_text, plain_label

_BUILT_IN = "Built-in"


class FolderButton(QPushButton):
    chosen = Signal(str)

    def __init__(self, folder: str) -> None:
        super().__init__()
        menu = QMenu(self)
        menu.addAction(_BUILT_IN, lambda: self.choose(""))
        menu.addAction("A folder…", self._ask)
        self.setMenu(menu)
        self.choose(folder)

    def choose(self, folder: str) -> None:
        name = Path(folder).name or folder or _BUILT_IN
        self.setText(menu_text(name if len(name) <= 12 else f"{name[:11]}…"))
        self.chosen.emit(folder)

    def _ask(self) -> None:
        if folder := dialogs.choose_folder(self, "Choose a folder"):
            self.choose(str(folder))


class SettingsForm(QWidget):
    changed = Signal(str, object)

    def __init__(self, experiment: Experiment, values: Mapping[str, Any]) -> None:
        super().__init__()
        form = QFormLayout(self)
        form.setContentsMargins(4, 4, 4, 4)
        self.controls = {
            setting.name: self._control(setting, values[setting.name]) for setting in experiment.settings
        }
        for setting in experiment.settings:
            add_row(form, setting.label + " *" * setting.ours, self.controls[setting.name], setting.tip)
        form.addRow(plain_label("* The default is ours, not the paper's.", wrap=True, muted=True))

    def _control(self, setting: Setting, value: Any) -> QWidget:
        def announce(value: object) -> None:
            self.changed.emit(setting.name, value)

        if isinstance(setting.default, bool):
            check = QCheckBox()
            check.setChecked(value)
            check.toggled.connect(announce)
            return check
        if setting.choices:
            choice = Choice({option: (option.capitalize(), setting.tip) for option in setting.choices})
            choice.set_value(value)
            choice.chosen.connect(announce)
            return choice
        if isinstance(setting.default, str):
            button = FolderButton(value)
            button.chosen.connect(announce)
            return button
        low, high = setting.limits
        box: Any = (
            whole_number_box(int(low), int(high))
            if isinstance(setting.default, int)
            else number_box(low, high, decimals=max(2, -math.floor(math.log10(low or 1))))
        )
        box.setValue(value)
        box.valueChanged.connect(announce)
        return box
