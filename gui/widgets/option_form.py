"""Described options, as a form."""

import math
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QFormLayout, QMenu, QPushButton, QWidget

from bayeslens.engine.options import Option, default_values
from bayeslens.gui.widgets import dialogs
from bayeslens.gui.widgets.choice import Choice
from bayeslens.gui.widgets.controls import number_box, whole_number_box
from bayeslens.gui.widgets.text import add_row, menu_text, plain_label

_BUILT_IN = "Built-in"


class FolderButton(QPushButton):
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        menu = QMenu(self)
        menu.addAction(_BUILT_IN, lambda: self.choose(""))
        menu.addAction("A folder…", self._ask)
        self.setMenu(menu)

    def choose(self, folder: str) -> None:
        name = Path(folder).name or folder or _BUILT_IN
        self.setText(menu_text(name if len(name) <= 12 else f"{name[:11]}…"))
        self.chosen.emit(folder)

    def _ask(self) -> None:
        if folder := dialogs.choose_folder(self, "Choose a folder"):
            self.choose(str(folder))


class OptionForm(QWidget):
    """One row for each option. A row is disabled while its option has no effect."""

    #: The user gave the option of this name this value. `set_values` is silent.
    changed = Signal(str, object)

    def __init__(self, options: Iterable[Option], values: Mapping[str, Any] | None = None) -> None:
        super().__init__()
        self._options = list(options)
        self._values = default_values(self._options)
        #: The control of each option, by its name.
        self.controls: dict[str, Any] = {option.name: self._control(option) for option in self._options}
        self._form = QFormLayout(self)
        self._form.setContentsMargins(4, 4, 4, 4)
        for option in self._options:
            add_row(self._form, option.label + " *" * option.ours, self.controls[option.name], option.tip)
        if any(option.ours for option in self._options):
            self._form.addRow(plain_label("* The default is ours, not the paper's.", wrap=True, muted=True))
        self.set_values(values or {})

    def values(self) -> dict[str, Any]:
        return {option.name: self._values[option.name] for option in self._options}

    def set_values(self, values: Mapping[str, Any]) -> None:
        """Show `values`. They may include options without a row here, on which those with one depend."""
        self._values |= values
        for option in self._options:
            control = self.controls[option.name]
            with QSignalBlocker(control):
                self._show(option, control)
            for widget in (control, self._form.labelForField(control)):
                widget.setEnabled(option.has_effect(self._values))

    def _control(self, option: Option) -> QWidget:
        edit = partial(self._edit, option)
        if isinstance(option.default, bool):
            check = QCheckBox()
            check.toggled.connect(edit)
            return check
        if isinstance(option.default, str):
            labels = {name: (name.capitalize(), option.tip) for name in option.choices}
            chooser = Choice(labels | dict(option.choice_labels)) if labels else FolderButton()
            chooser.chosen.connect(edit)
            return chooser
        (low, high), suffix = option.limits, f" {option.unit}" if option.unit else ""
        box: Any
        if isinstance(option.default, int):
            box = whole_number_box(int(low), int(min(high, 2**31 - 1)), suffix)
        else:
            box = number_box(low, high, suffix, decimals=max(2, -math.floor(math.log10(abs(low) or 1))))
        if option.default is None:  # One step below the lowest value stands for None.
            box.setMinimum(low - box.singleStep())
            box.setSpecialValueText("Automatic")
        box.valueChanged.connect(edit)
        return box

    def _show(self, option: Option, control: Any) -> None:
        value = self._values[option.name]
        if isinstance(control, QCheckBox):
            control.setChecked(value)
        elif isinstance(control, Choice):
            control.set_value(value)
        elif isinstance(control, FolderButton):
            control.choose(value)
        else:
            if option.at_most:
                high = option.limits_beside(self._values)[1]
                control.setMaximum(high if isinstance(control, QDoubleSpinBox) else int(high))
            shown = control.minimum() if value is None else value
            if shown != control.value():  # Or it would wipe out what is being typed.
                control.setValue(shown)

    def _edit(self, option: Option, value: Any) -> None:
        if option.default is None and value < option.limits[0]:
            value = None
        for other in self._options:
            if other.at_most == option.name and self._values[other.name] > value:
                self._edit(other, value)
        self.set_values({option.name: value})
        self.changed.emit(option.name, value)
