"""The side panel's guide: which point is next, where it lies on a face, and the list of all points."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtWidgets import QListView, QVBoxLayout, QWidget

from bayeslens.engine.landmarks.annotation import PointState
from bayeslens.engine.landmarks.editing.editor import Editor
from bayeslens.engine.landmarks.geometry import as_pairs
from bayeslens.engine.landmarks.learning.framing import Framing
from bayeslens.gui.landmarks.canvas.drawing import marker
from bayeslens.gui.landmarks.panels.controls import unfocused
from bayeslens.gui.landmarks.panels.diagram import Diagram
from bayeslens.gui.widgets.text import ElidedLabel, plain_tip

_STATE_WORDS = {state: state.name.lower() for state in PointState} | {PointState.UNSET: "not yet marked"}


class Guide(QWidget):
    #: The user chose a point here.
    chose = Signal()

    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor = editor
        self.diagram = Diagram()
        self.diagram.pressed.connect(lambda point, _: self._choose(point))
        self.name = ElidedLabel()
        self.name.setAlignment(Qt.AlignmentFlag.AlignCenter)
        font = self.name.font()
        font.setBold(True)
        self.name.setFont(font)
        self._model = _PointModel(self)
        self.points = unfocused(QListView(uniformItemSizes=True))
        self.points.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.points.setModel(self._model)
        self.points.pressed.connect(lambda index: self._choose(index.row()))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        layout.addWidget(self.diagram, 5)
        layout.addWidget(self.name)
        layout.addWidget(self.points, 4)
        editor.changed.connect(self._refresh)
        self._refresh()

    def _choose(self, point: int) -> None:
        if point >= 0:
            self._editor.select([point])
            self.chose.emit()

    def _refresh(self) -> None:
        editor, model = self._editor, self._editor.assistant.model
        scheme, face, eye, current = editor.scheme, editor.face, editor.asking_for_eye, editor.current
        typical = model.framing.typical if model and model.has_shape else None
        if scheme.template and scheme.eyes:  # The mean of a few turned faces would be a lopsided guide.
            typical = Framing.of_template(scheme).typical
        shape = np.array(scheme.template or face.points) if typical is None else as_pairs(typical)
        if eye is not None:
            rings, name = (
                scheme.eye_centres(shape)[eye : eye + 1],
                f"centre of the {('right', 'left')[eye]} eye",
            )
        elif len(editor.selection) > 1:
            rings, name = shape[editor.selection], f"{len(editor.selection)} points"
        else:
            rings, name = (shape[:0], "") if current is None else (shape[[current]], scheme.names[current])
        self.diagram.show_shape(
            shape, scheme.links, face.states, rings, head=typical is not None and bool(scheme.eyes)
        )
        self.name.setText(name)
        self._model.show(scheme.names, face.states)
        self.points.setCurrentIndex(
            QModelIndex() if current is None or eye is not None else self._model.index(current)
        )


class _PointModel(QAbstractListModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._names: tuple[str, ...] = ()
        self._states: list[int] = []

    def show(self, names: tuple[str, ...], states: np.ndarray) -> None:
        if names != self._names:
            self.beginResetModel()
            self._names, self._states = names, states.tolist()
            self.endResetModel()
        elif states.tolist() != self._states:
            self._states = states.tolist()
            self.dataChanged.emit(self.index(0), self.index(len(names) - 1))

    def rowCount(self, parent: QModelIndex | QPersistentModelIndex = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self._names)

    def data(
        self, index: QModelIndex | QPersistentModelIndex, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        row = index.row()
        if role == Qt.ItemDataRole.DisplayRole:
            return f"{row}  {self._names[row]}"
        if role == Qt.ItemDataRole.DecorationRole:
            return marker(self._states[row])
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tip(f"{self._names[row]}: {_STATE_WORDS[PointState(self._states[row])]}")
        return None


def prompt(editor: Editor) -> str:
    """What to do next, in a line."""
    face, current, scheme = editor.face, editor.current, editor.scheme
    if editor.session.marks.no_face and not editor.is_begun:
        return "This image has no face. Enter goes to the next unfinished image."
    ending = ", or press O if there is no face." if not editor.faces else "."
    if (eye := editor.asking_for_eye) is not None:
        return f"Click the centre of the eye on the image's {('left', 'right')[eye]}{'.' if eye else ending}"
    if len(editor.selection) > 1:
        return "Drag to move the group, a corner to scale it, the knob to turn it. Esc lets go."
    if editor.placing and current is not None:
        side = {"right": "left", "left": "right"}.get(scheme.names[current].split()[0])
        hint = f" (on the image's {side})" if side else ""
        missing = ", or press M if it is missing." if editor.faces else ending
        return f"Click the {scheme.names[current]}{hint}{missing}"
    if (face.states == PointState.SUGGESTED).any():
        least = editor.least_certain
        doubt = f" Least certain: {scheme.names[least[0]]}." if least else ""
        return f"Drag the rings that are off, then press Enter.{doubt}"
    if current is not None:
        x, y = face.points[current]
        return f"{scheme.names[current]} is at ({x:.1f}, {y:.1f}). Arrows nudge it; with Ctrl, by a tenth of a pixel."
    onwards = "image" if editor.session.marks.status.is_settled else "face"
    return f"This face is done. Enter goes to the next unfinished {onwards}; N adds a face."
