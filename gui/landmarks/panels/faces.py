"""The side panel's list of the image's faces, and the name of the active one."""

from collections.abc import Mapping

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QAction, QIcon
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QVBoxLayout, QWidget

from bayeslens.engine.landmarks.annotation import Annotation, PointState, Status, image_status
from bayeslens.engine.landmarks.editing.editor import Editor
from bayeslens.gui.landmarks.canvas.drawing import marker
from bayeslens.gui.landmarks.canvas.overlay import face_title
from bayeslens.gui.landmarks.panels.controls import button_row, unfocused
from bayeslens.gui.widgets.typing_box import TypingBox

_MOST_ROWS = 4
_LONGEST_NAME = 200
_STATES = {Status.DONE: PointState.PLACED, Status.SUGGESTED: PointState.SUGGESTED}


class FacesPanel(QWidget):
    #: The user is done typing a name.
    left = Signal()

    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor = editor
        self._rows: list[tuple[str, Status]] = []
        self._named: tuple[str, int] | None = None  # The image and the face whose name is in the box.
        self.list = unfocused(QListWidget())
        self.list.setIconSize(QSize(14, 14))
        self.list.setAccessibleName("Faces")
        self.list.setToolTip("The faces of this image. F goes to the next.")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.pressed.connect(lambda index: editor.choose_face(index.row()))
        self.name = TypingBox(
            "Name of this face", "Who this is. Exports and measurements carry the name. (F2)"
        )
        self.name.setMaxLength(_LONGEST_NAME)
        self.name.textEdited.connect(editor.name_face)
        self.name.left.connect(self.left)
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 2, 0, 0)
        self._layout.setSpacing(3)
        self._layout.addWidget(self.list)
        self._layout.addWidget(self.name)
        editor.changed.connect(self._refresh)
        self._refresh()

    def add_buttons(self, actions: Mapping[str, QAction]) -> None:
        self._layout.addLayout(button_row(actions, new="Add a face", dismiss="Dismiss", no_face="No face"))

    def begin_naming(self) -> None:
        self.name.setFocus()
        self.name.selectAll()

    def _refresh(self) -> None:
        editor = self._editor
        faces = [*editor.faces, *[editor.stored_face] * (editor.face_index == len(editor.faces))]
        rows = [(_describe(at, face), image_status([face])) for at, face in enumerate(faces)]
        with QSignalBlocker(self.list):
            if rows != self._rows:
                self._rows = rows
                self.list.clear()
                for text, status in rows:
                    QListWidgetItem(QIcon(marker(_STATES.get(status, PointState.UNSET))), text, self.list)
                height = self.list.sizeHintForRow(0) * min(len(rows), _MOST_ROWS)
                self.list.setFixedHeight(height + 2 * self.list.frameWidth())
            self.list.setCurrentRow(editor.face_index)
        self.list.setVisible(len(rows) > 1)
        self.name.setEnabled(editor.ready and editor.face_index < len(editor.faces))
        # A name is stored without its outer spaces, which must stay in the box while it is typed.
        name, named = editor.stored_face.details.identity, (editor.session.image, editor.face_index)
        if named != self._named or name != " ".join(self.name.text().split()):
            self._named = named
            self.name.setText(name)


def _describe(index: int, face: Annotation) -> str:
    status = image_status([face])
    return f"{face_title(index, face)} · {'new' if status == Status.UNTOUCHED else status.value}"
