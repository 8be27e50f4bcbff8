"""The list of schemes above the canvas."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.landmarks.scheme import Scheme, built_in_schemes, read_scheme
from bayeslens.engine.wording import counted
from bayeslens.gui.landmarks.panels.controls import unfocused
from bayeslens.gui.widgets import dialogs


class SchemeChooser(QComboBox):
    #: The user picked this Scheme.
    picked = Signal(object)
    edit_requested = Signal()
    failed = Signal(str)

    def __init__(self) -> None:
        super().__init__(minimumContentsLength=16)
        unfocused(self)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setToolTip("Which points a face has. Changing it loses nothing that is marked.")
        self._schemes = list(built_in_schemes())
        self._shown = self._schemes[0]
        self.activated.connect(self._activate)
        self.show_scheme(self._shown)

    def show_scheme(self, scheme: Scheme) -> None:
        if scheme not in self._schemes:
            built_in, own = built_in_schemes(), self._schemes[len(built_in_schemes()) :]
            self._schemes = [*built_in, *(other for other in own if other.name != scheme.name), scheme]
        self._shown = scheme
        self.clear()
        self.addItems(list(map(_title, self._schemes)))
        self.addItems(["Edit or make your own…", "Load a scheme file…"])
        self.setCurrentIndex(self._schemes.index(scheme))

    def offer(self, schemes: list[Scheme]) -> None:
        """Add those whose names the list lacks."""
        listed = {(scheme.name, len(scheme)) for scheme in self._schemes}
        if new := {(one.name, len(one)): one for one in schemes if (one.name, len(one)) not in listed}:
            self._schemes += new.values()
            self.show_scheme(self._shown)

    def wheelEvent(self, event: object) -> None:
        """A wheel that strays from the canvas must not change the scheme."""

    def _activate(self, row: int) -> None:
        self.setCurrentIndex(self._schemes.index(self._shown))
        if row < len(self._schemes):
            self.picked.emit(self._schemes[row])
        elif row == len(self._schemes):
            self.edit_requested.emit()
        elif paths := dialogs.choose_files(
            self, "Load the scheme.json of another folder", "Schemes (*.json)"
        ):
            try:
                self.picked.emit(read_scheme(paths[0]))
            except BayesLensError as error:
                self.failed.emit(str(error))


def _title(scheme: Scheme) -> str:
    size = counted(len(scheme), "point")
    return scheme.name if size in scheme.name else f"{scheme.name} ({size})"
