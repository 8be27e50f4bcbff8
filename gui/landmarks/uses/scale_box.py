"""The controls that say how long a pixel is."""

from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QFormLayout, QHBoxLayout, QLineEdit, QWidget

from bayeslens.engine.landmarks.analysis.measurements import LONGEST_SCALE, Place, Scale, place_name
from bayeslens.engine.landmarks.scheme import Scheme
from bayeslens.gui.landmarks.uses.picking import Request
from bayeslens.gui.widgets.choice import Choice
from bayeslens.gui.widgets.text import add_row, plain_label

_KINDS = {
    "auto": ("Automatic", "Each face's own scale if every face has one, and otherwise pixels."),
    "pixels": ("Pixels", "Lengths are in each image's pixels."),
    "own": ("Each face's own", "The scale that came with the points, such as a TPS file's SCALE."),
    "known": ("A known distance…", "Two marked points are the same distance apart in every face."),
    "ruler": ("A ruler in this photo…", "Click two places on a ruler. The scale then holds for every image."),
    "given": ("A given number", "A pixel has the same length in every image."),
}


class _LengthBox(QDoubleSpinBox):
    """Only the digits that the number has."""

    def textFromValue(self, value: float) -> str:
        return super().textFromValue(value).rstrip("0").rstrip(self.locale().decimalPoint())


class ScaleBox(QWidget):
    #: The user chose this Scale.
    changed = Signal(object)
    #: This Request is for the user to answer on the face.
    asked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._scale, self._scheme = Scale(), Scheme("", ("point",))
        self._ruler = 0.0  # Its length in pixels, while the box shows that of a ruler.
        self.kind, self.about = Choice(_KINDS), plain_label(wrap=True, muted=True)
        self.kind.setMinimumContentsLength(8)
        self.kind.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.length = _LengthBox(decimals=9, minimum=0, maximum=LONGEST_SCALE)
        self.length.setKeyboardTracking(False)
        self.length.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
        self.length.setMinimumWidth(60)
        self.length.setAccessibleName("Length")
        self.unit = QLineEdit(placeholderText="unit, such as mm", maxLength=20)
        self.unit.setAccessibleName("Unit")
        form, row = QFormLayout(self), QHBoxLayout()
        form.setContentsMargins(0, 4, 0, 0)
        add_row(form, "Scale", self.kind, "How pixels become lengths.")
        row.addWidget(self.length, 2)
        row.addWidget(self.unit, 3)
        form.addRow(self.about)
        form.addRow(row)
        self.kind.activated.connect(lambda: self._choose(self.kind.value()))
        self.length.valueChanged.connect(self._set_length)
        self.unit.editingFinished.connect(self._set_unit)

    def show_scale(self, scale: Scale, scheme: Scheme, *, is_scaled: bool) -> None:
        """`is_scaled` says whether lengths come out in another unit than pixels."""
        if (scale.kind, scale.length) != (self._scale.kind, self._scale.length):
            self._ruler = 0
        self._scale, self._scheme = scale, scheme
        self.kind.set_value("ruler" if self._ruler else scale.kind)
        about = "One pixel is this long:" * (scale.kind == "given")
        if self._ruler:
            about = f"The ruler spans {self._ruler:.1f} pixels, and is this long:"
        elif scale.kind == "known":
            about = "From {} to {} is this far:".format(
                *(place_name(place, scheme) for place in scale.places)
            )
        self.about.setText(about)
        for widget, shown in ((self.about, about), (self.length, about), (self.unit, about or is_scaled)):
            widget.setVisible(bool(shown))
        if not (self._ruler and self.length.value() == 0):
            with QSignalBlocker(self.length):
                self.length.setValue(scale.length * (self._ruler or 1))
        if not self.unit.hasFocus():
            self.unit.setText(scale.unit)

    def _choose(self, kind: str) -> None:
        self._ruler = 0
        if kind == "known":
            prompts = ["Click one end of the known distance", "Click its other end"]
            self.asked.emit(Request(prompts, self._know))
        elif kind == "ruler":
            prompts = ["Click a mark on the ruler", "Click another mark, far from the first"]
            self.asked.emit(Request(prompts, self._measure_ruler, free=True))
        else:
            length = self._scale.length if kind == self._scale.kind else 1.0
            self.changed.emit(Scale(kind, self._scale.unit, length))

    def _know(self, places: list[Place]) -> None:
        if set(places[0]) != set(places[1]):
            self.changed.emit(Scale("known", self._scale.unit, 1.0, tuple(places)))
            self._offer_length()

    def _measure_ruler(self, ends: list[complex]) -> None:
        self._ruler = abs(ends[1] - ends[0]) if abs(ends[1] - ends[0]) >= 1 else 0
        with QSignalBlocker(self.length):
            self.length.setValue(0)
        self.show_scale(self._scale, self._scheme, is_scaled=False)
        self._offer_length()

    def _offer_length(self) -> None:
        self.length.setFocus()
        self.length.selectAll()

    def _set_length(self, length: float) -> None:
        if length > 0 and self._ruler:
            self._scale = Scale("given", self._scale.unit, length / self._ruler)
            self.changed.emit(self._scale)
        else:
            self.changed.emit(replace(self._scale, length=length or self._scale.length))

    def _set_unit(self) -> None:
        if (unit := self.unit.text().strip()) != self._scale.unit:
            self.changed.emit(replace(self._scale, unit=unit))
