"""A slider for each axis of a stack."""

from typing import cast

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QHBoxLayout, QSlider, QWidget

from bayeslens.engine.images import STACK_AXES, Image
from bayeslens.gui.denoise.session import Session
from bayeslens.gui.widgets.text import ElidedLabel, labelled

_LONGEST_NAME, _STEP_WIDTH = 140, 50  # Pixels.


class StackBar(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._image: Image | None = None
        self.sliders = {axis: QSlider(Qt.Orientation.Horizontal) for axis in STACK_AXES}
        self.readouts = {axis: ElidedLabel() for axis in STACK_AXES}
        self._groups = {}
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(16)
        for axis, title in STACK_AXES.items():
            keys = "C goes to the next." if axis == "C" else "↑ and ↓ move the first slider."
            self._groups[axis] = labelled(title, self.sliders[axis], f"The plane that is shown. {keys}")
            row = cast(QHBoxLayout, self._groups[axis].layout())
            row.addWidget(self.readouts[axis])
            row.addStretch()
            layout.addWidget(self._groups[axis], 1 if axis == "C" else 2)
            self.sliders[axis].setPageStep(1)
            self.sliders[axis].setFocusPolicy(Qt.FocusPolicy.TabFocus)
            self.sliders[axis].valueChanged.connect(self._go)
        layout.addStretch()
        session.image_changed.connect(self._follow)
        self.hide()

    def step(self, offset: int) -> None:
        """Move the first slider that is not the channel's."""
        for axis in STACK_AXES:
            if axis != "C" and self._image and self._image.length(axis) > 1:
                self.sliders[axis].setValue(self.sliders[axis].value() + offset)
                return

    def next_channel(self) -> None:
        slider = self.sliders["C"]
        slider.setValue((slider.value() + 1) % (slider.maximum() + 1))

    def _go(self) -> None:
        if self._image:
            self._label(self._image)
            self._session.go_to(tuple(self.sliders[axis].value() for axis in self._image.stack_axes))

    def _follow(self) -> None:
        opened = self._session.opened
        if self._session.image is self._image:
            return
        self._image = self._session.image
        self.setVisible(opened is not None and max(opened.image.stack_shape, default=1) > 1)
        if opened:
            image, places = opened.image, dict(zip(opened.image.stack_axes, opened.index, strict=True))
            for axis, slider in self.sliders.items():
                with QSignalBlocker(slider):
                    slider.setMaximum(image.length(axis) - 1)
                    slider.setValue(places.get(axis, 0))
                slider.setMaximumWidth(min(_STEP_WIDTH * (image.length(axis) + 1), 9999))
                self._groups[axis].setVisible(image.length(axis) > 1)
                texts = [
                    _position(image, axis, at)
                    for at in (range(image.length(axis)) if axis == "C" else [slider.maximum()])
                ]
                width = max(map(self.fontMetrics().horizontalAdvance, texts))
                self.readouts[axis].setFixedWidth(min(width + 4, _LONGEST_NAME))
            self._label(image)

    def _label(self, image: Image) -> None:
        for axis, slider in self.sliders.items():
            self.readouts[axis].setText(_position(image, axis, slider.value()))


def _position(image: Image, axis: str, at: int) -> str:
    names = image.metadata.channel_names if axis == "C" else ()
    return f"{at + 1} of {image.length(axis)}" + (f": {names[at]}" if at < len(names) and names[at] else "")
