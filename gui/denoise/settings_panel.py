"""The options of the methods in view, which most people can leave alone."""

from typing import Any

from PySide6.QtWidgets import QVBoxLayout, QWidget

from bayeslens.engine.denoising.compare.own.spec import TIME_LIMIT
from bayeslens.engine.denoising.inputs import NEIGHBOURS
from bayeslens.engine.denoising.methods import DENOISERS
from bayeslens.engine.denoising.methods.estimators import SEED
from bayeslens.engine.denoising.methods.options import COLOUR_STRENGTH, STRENGTH
from bayeslens.engine.options import Option
from bayeslens.gui.denoise.session import Session
from bayeslens.gui.widgets.option_form import OptionForm
from bayeslens.gui.widgets.text import heading, plain_label

_ABOVE_THE_PANES = (STRENGTH, COLOUR_STRENGTH, SEED)


class SettingsPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        #: The control of each option, by its name.
        self.controls: dict[str, Any] = {}
        self._sections: list[tuple[list[Option], QWidget, OptionForm]] = []
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(6, 6, 6, 6)
        self._layout.setSpacing(2)
        for methods, options in DENOISERS.option_groups().items():
            if here := [option for option in options if option not in _ABOVE_THE_PANES]:
                self._add_section(", ".join(method.title for method in methods), here)
        self._add_section("Stacks", [NEIGHBOURS])
        self._add_section("Your own code", [TIME_LIMIT])
        self._empty = plain_label("The methods in view have no settings.", wrap=True, muted=True)
        self._layout.addWidget(self._empty)
        self._layout.addStretch()
        session.changed.connect(self._follow)
        self._follow()

    def _add_section(self, title: str, options: list[Option]) -> None:
        label, form = heading(title), OptionForm(options)
        form.changed.connect(self._adjust)
        self.controls |= form.controls
        self._sections.append((options, label, form))
        self._layout.addWidget(label)
        self._layout.addWidget(form)

    def _adjust(self, name: str, value: Any) -> None:
        if name == TIME_LIMIT.name:
            self._session.own.set_time_limit(value)
            return
        options, changes = self._session.options, {name: value}
        if name == "patch_size" and options["stride"] >= min(options["patch_size"], value):
            changes["stride"] = value  # Blocks stay blocks.
        self._session.adjust(**changes)

    def _follow(self) -> None:
        session = self._session
        in_use = {option for method in session.methods for option in method.options}
        if session.image and session.image.is_stack:
            in_use.add(NEIGHBOURS)
        if any(spec.is_code for spec in session.own.specs.values()):
            in_use.add(TIME_LIMIT)
        values = session.options | {TIME_LIMIT.name: session.own.time_limit}
        for options, label, form in self._sections:
            if not form.values().items() <= values.items():
                form.set_values(values)
            for widget in (label, form):
                widget.setVisible(options[0] in in_use)
        self._empty.setVisible(all(form.isHidden() for _, _, form in self._sections))
