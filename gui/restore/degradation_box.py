"""Choosing the faults of an experiment's camera."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

from bayeslens.engine.faces.datasets.degradations import DEGRADATIONS, Step, parse_degradation
from bayeslens.gui.widgets.choice import Choice
from bayeslens.gui.widgets.slider import SliderBox
from bayeslens.gui.widgets.text import plain_tip

# The order in which light meets them, and in which they are applied.
_ORDER = ("blur", "low-resolution", "tone", "noise", "edges", "threshold", "jpeg")
_CHAIN = "chain"
_PRESETS = {
    "threshold": ("Threshold (the paper's)", "Black and white only"),
    "webcam": ("Webcam", "Blur, a tone curve, and noise that grows with brightness"),
    **{name: (DEGRADATIONS[name].title, "") for name in _ORDER if name not in ("threshold", "edges")},
    "edges": ("Edges", "The gradient's magnitude, which no camera gives: watch the camera's check fail"),
    _CHAIN: ("A chain of your own", "Tick any of the faults; they apply from top to bottom"),
}


class DegradationBox(QWidget):
    #: The user chose these steps (a tuple).
    changed = Signal(object)

    def __init__(self, steps: tuple[Step, ...]) -> None:
        super().__init__()
        self.preset = Choice(_PRESETS)
        self.preset.setAccessibleName("Degradation")
        self.preset.chosen.connect(self._choose)
        self.ticks: dict[str, QCheckBox] = {}
        self.strengths: dict[str, SliderBox] = {}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(2)
        grid.addWidget(self.preset, 0, 0, 1, 2)
        grid.setColumnStretch(1, 1)
        for row, name in enumerate(_ORDER, 1):
            fault = DEGRADATIONS[name]
            tick = self.ticks[name] = QCheckBox(
                fault.title.replace("resolution", "res.").removesuffix(" curve")
            )
            strength = SliderBox(fault.low, fault.high, fault.default, decimals=int(fault.high < 50))
            self.strengths[name] = strength
            strength.setToolTip(plain_tip(f"{fault.title}: {fault.strength_name}"))
            strength.box.setAccessibleName(strength.toolTip())
            strength.box.setFixedWidth(self.fontMetrics().horizontalAdvance("00.00") + 22)
            tick.clicked.connect(self._tick)
            strength.changed.connect(self._emit)
            grid.addWidget(tick, row, 0)
            grid.addWidget(strength, row, 1)
        self.set_steps(steps)

    def steps(self) -> tuple[Step, ...]:
        return tuple((name, self.strengths[name].value()) for name in _ORDER if self.ticks[name].isChecked())

    def set_steps(self, steps: tuple[Step, ...]) -> None:
        given = dict(steps)
        for name, tick in self.ticks.items():
            tick.setChecked(name in given)
            self.strengths[name].set_value(given.get(name, self.strengths[name].value()))
        alike = (
            name
            for name in _PRESETS
            if name != _CHAIN and dict(parse_degradation(name)).keys() == given.keys()
        )
        self.preset.set_value(next(alike, _CHAIN))
        self._show_rows()

    def _choose(self, preset: str) -> None:
        if preset != _CHAIN:
            self.set_steps(tuple(parse_degradation(preset)))
        self._show_rows()
        self._emit()

    def _tick(self, *_: object) -> None:
        self.preset.set_value(_CHAIN)
        self._show_rows()
        self._emit()

    def _show_rows(self) -> None:
        for name, tick in self.ticks.items():
            for widget in (tick, self.strengths[name]):
                widget.setVisible(tick.isChecked() or self.preset.value() == _CHAIN)
            self.strengths[name].setEnabled(tick.isChecked())

    def _emit(self, *_: object) -> None:
        self.changed.emit(self.steps())
