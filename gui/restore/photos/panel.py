"""The right-hand panel: how the photo is restored, which faces it has, and what is exported."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QAction, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import (
    QCheckBox,
    QFrame,
    QListView,
    QListWidget,
    QListWidgetItem,
    QSizePolicy,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QVBoxLayout,
    QWidget,
)

from bayeslens.engine.faces.workflow.options import CROPS, DENOISE_REST, ENLARGE, STRENGTH
from bayeslens.engine.faces.workflow.whole import head_region
from bayeslens.engine.figures.drawing import screen_pixels
from bayeslens.engine.images import Image
from bayeslens.gui.restore.layout import column
from bayeslens.gui.restore.photos.session import PhotoSession
from bayeslens.gui.widgets.buttons import ActionButton
from bayeslens.gui.widgets.choice import Choice
from bayeslens.gui.widgets.filmstrip import Index
from bayeslens.gui.widgets.picture import to_qimage
from bayeslens.gui.widgets.slider import SliderBox
from bayeslens.gui.widgets.text import heading, labelled, plain_tip

_FACE_SIZE = QSize(46, 60)
_FACE_MARGIN = QSize(6, 6)
_MOST_ROWS = 3  # Of faces; more are scrolled to.
_EXPORTS = {
    False: ("The whole photo", "Write the photo with its restored faces in it"),
    True: ("Only the faces", CROPS.tip),
}


class _FaceCell(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return _FACE_SIZE + _FACE_MARGIN

    def paint(self, painter: QPainter, option: Any, index: Index) -> None:
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, option.palette.accent())
        index.data(Qt.ItemDataRole.DecorationRole).paint(painter, option.rect.adjusted(3, 3, -3, -3))


class FaceList(QListWidget):
    """The photo's faces, small. A click goes to one, and another click back to the whole photo."""

    def __init__(self, session: PhotoSession) -> None:
        super().__init__()
        self._session = session
        self._listed: tuple[Image | None, bytes] = None, b""
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setItemDelegate(_FaceCell(self))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setGridSize(_FACE_SIZE + _FACE_MARGIN)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.viewport().setAutoFillBackground(False)
        self.setAccessibleName("Faces")
        self.setToolTip(plain_tip("Click a face to see it close up, and again for the whole photo."))
        self.clicked.connect(lambda at: session.select(None if at.row() == session.selected else at.row()))
        session.changed.connect(self._refresh)

    def updateGeometries(self) -> None:
        super().updateGeometries()
        self.setFixedHeight(min(self.contentsSize().height(), _MOST_ROWS * self.gridSize().height()) + 4)

    def _refresh(self) -> None:
        image, faces = self._session.image, self._session.faces or []
        if (listed := (image, np.array(faces).tobytes())) != self._listed:
            self._listed = listed
            self.clear()
            for eyes in faces:
                assert image
                QListWidgetItem(_face_icon(image, eyes), "", self)
            self.setVisible(bool(faces))
        selected = self._session.selected
        self.setCurrentRow(-1 if selected is None else selected)


class PhotoPanel(QWidget):
    def __init__(self, session: PhotoSession, face_actions: Sequence[QAction]) -> None:
        super().__init__()
        self._session = session
        self.strength = SliderBox(0, 100, 100, decimals=0, steps=100)
        self.strength.box.setSuffix("%")
        self.strength.setToolTip(
            plain_tip("How much of the restoration is used. 0% gives the photo as it was.")
        )
        for control in (self.strength.box, self.strength.slider):
            control.setAccessibleName(STRENGTH.label)
        self.strength.slider.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.strength.changed.connect(lambda percent: session.set_options(strength=percent / 100))
        self.enlarge = Choice({int(factor): label for factor, label in ENLARGE.choice_labels.items()})
        self.enlarge.chosen.connect(lambda factor: session.set_options(enlarge=factor))
        self.denoise_rest = QCheckBox("Denoise the rest of the photo")
        self.denoise_rest.setToolTip(plain_tip(DENOISE_REST.tip))
        self.denoise_rest.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.denoise_rest.clicked.connect(lambda on: session.set_options(denoise_rest=on))
        self.crops = Choice(_EXPORTS)
        self.crops.setAccessibleName("What is exported")
        self.crops.chosen.connect(lambda crops: session.set_options(crops=crops))
        self.faces, self._faces_title = FaceList(session), heading("Faces")
        self.buttons = [ActionButton(action) for action in face_actions]
        layout = QVBoxLayout(self)
        layout.setContentsMargins(8, 0, 2, 0)
        layout.setSpacing(14)
        layout.addWidget(column(heading(STRENGTH.label), self.strength))
        layout.addWidget(
            column(labelled(ENLARGE.label, self.enlarge, ENLARGE.tip), self.denoise_rest, spacing=6)
        )
        layout.addWidget(column(self._faces_title, self.faces, *self.buttons))
        layout.addWidget(column(heading("Export"), self.crops))
        layout.addStretch()
        session.changed.connect(self._refresh)
        session.strength_changed.connect(self._refresh)

    def _refresh(self) -> None:
        options, faces = self._session.options, self._session.faces
        self.strength.follow(100 * options.strength)
        self.enlarge.set_value(options.enlarge)
        self.crops.set_value(options.crops)
        with QSignalBlocker(self.denoise_rest):
            self.denoise_rest.setChecked(options.denoise_rest)
        self._faces_title.setText(f"Faces ({len(faces)})" if faces else "Faces")


def _face_icon(image: Image, eyes: np.ndarray) -> QIcon:
    head = image.values[head_region(eyes, image.size)]
    step = max(1, len(head) // (4 * _FACE_SIZE.height()))
    shown = screen_pixels(head[::step, ::step], (0, image.white), None, image.metadata.icc_profile)
    small = to_qimage(shown).scaled(
        _FACE_SIZE * 2, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
    )
    return QIcon(QPixmap.fromImage(small))
