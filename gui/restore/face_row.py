"""A titled row of small faces."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QEvent, QRect, QSize, Qt
from PySide6.QtGui import QHelpEvent, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QStyle, QToolTip, QWidget

from bayeslens.engine.images import quantise
from bayeslens.gui.widgets.picture import to_qimage
from bayeslens.gui.widgets.text import plain_tip

ROW_FACES = 4


class FaceRow(QWidget):
    def __init__(self, title: str) -> None:
        super().__init__()
        self._title = title
        self._pictures: list[QImage] = []
        self.captions: Sequence[str] = ()
        self.names: Sequence[str] = ()
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)

    def show_faces(
        self,
        faces: Sequence[np.ndarray] | np.ndarray,
        captions: Sequence[str] = (),
        names: Sequence[str] = (),
    ) -> None:
        """Faces from 0 to 255. `names` show as tooltips."""
        self._pictures = [to_qimage(quantise(face, np.uint8)) for face in faces]
        self.captions, self.names = captions, names
        self.update()

    def minimumSizeHint(self) -> QSize:
        return QSize(160, 52 + 2 * self.fontMetrics().height())

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (at := event.x() * ROW_FACES // self.width()) < len(self.names):
            QToolTip.showText(event.globalPos(), plain_tip(self.names[at]))
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        line, width = self.fontMetrics().height(), self.width() // ROW_FACES
        height = self.height() - line - 2 - line * bool(self.captions)
        top_centre = Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignTop, self._title)
            for at, picture in enumerate(self._pictures):
                cell = QRect(at * width, line + 2, width - 2, height)
                size = picture.size().scaled(cell.size(), Qt.AspectRatioMode.KeepAspectRatio)
                painter.drawImage(
                    QStyle.alignedRect(Qt.LayoutDirection.LeftToRight, top_centre, size, cell), picture
                )
                if self.captions:
                    painter.drawText(cell.adjusted(0, size.height(), 0, line), top_centre, self.captions[at])
