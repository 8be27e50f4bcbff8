"""A slider with a number box."""

import math

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QHBoxLayout, QSlider, QWidget

from bayeslens.gui.widgets.controls import number_box


class SliderBox(QWidget):
    #: The user changed the value. `set_value` and `set_range` are silent.
    changed = Signal(float)
    #: The user let go of the slider.
    released = Signal()

    def __init__(
        self,
        low: float,
        high: float,
        value: float,
        *,
        decimals: int = 1,
        logarithmic: bool = False,
        steps: int = 200,
    ) -> None:
        super().__init__()
        self._logarithmic = logarithmic
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(steps)
        self.slider.setPageStep(max(1, steps // 20))
        self.box = number_box(low, high)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.slider, 1)
        layout.addWidget(self.box)
        self.set_range(low, high, decimals=decimals)
        self.set_value(value)
        self.slider.valueChanged.connect(self._slid)
        self.slider.sliderReleased.connect(self.released)
        self.box.valueChanged.connect(self._typed)

    @property
    def dragging(self) -> bool:
        return self.slider.isSliderDown()

    def value(self) -> float:
        return self.box.value()

    def set_value(self, value: float) -> None:
        with QSignalBlocker(self.box), QSignalBlocker(self.slider):
            self.box.setValue(value)
            share = (self._scale(self.box.value()) - self._start) / self._span
            self.slider.setValue(round(min(share, 1.0) * self.slider.maximum()))

    def follow(self, value: float) -> None:
        """`set_value`, unless that is the value already: it would wipe out what is being typed."""
        if round(value, self.box.decimals()) != self.value():
            self.set_value(value)

    def set_range(
        self, low: float, high: float, *, decimals: int = 1, typed_high: float | None = None
    ) -> None:
        """`typed_high` lets the box go further than the slider."""
        self._start = self._scale(low)
        self._span = self._scale(high) - self._start or 1.0
        with QSignalBlocker(self.box):
            self.box.setDecimals(decimals)
            self.box.setRange(low, typed_high or high)
            self.box.setSingleStep(10.0 ** (1 - decimals) if decimals else 1.0)
            if self._logarithmic:
                self.box.setStepType(QDoubleSpinBox.StepType.AdaptiveDecimalStepType)
        self.set_value(self.box.value())

    def _scale(self, value: float) -> float:
        return math.log(max(value, 1e-300)) if self._logarithmic else value

    def _slid(self, position: int) -> None:
        scaled = self._start + self._span * position / self.slider.maximum()
        with QSignalBlocker(self.box):
            self.box.setValue(math.exp(scaled) if self._logarithmic else scaled)
        self.changed.emit(self.value())

    def _typed(self, value: float) -> None:
        self.set_value(value)
        self.changed.emit(value)
