"""The whole photo, in which the user can correct the eyes."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.faces.alignment import eyes_in_order
from bayeslens.gui.restore.gallery import Entry
from bayeslens.gui.restore.pictures import add_marks
from bayeslens.gui.widgets.panes import ImagePane

_NO_FACE = "No face was found, so the photo is left as it is. If it has one, click both eyes."


class PhotoPane(ImagePane):
    """The whole photo with its eyes marked. Two clicks move them."""

    corrected = Signal(object)
    refused = Signal(str)

    def __init__(self) -> None:
        super().__init__("Photo")
        self.marks = add_marks(self.view, 6)
        self._entry: Entry | None = None
        self._first: tuple[float, float] | None = None
        self.view.viewport().setCursor(Qt.CursorShape.CrossCursor)
        self.view.setToolTip(
            "If the marks miss the eyes, click one eye and then the other. 0 shows the whole photo."
        )
        self.view.clicked.connect(self._click)

    def show_entry(self, entry: Entry | None) -> None:
        if entry is not self._entry:
            self._entry, self._first = entry, None
        photo = entry.photo if entry else None
        eyes = entry.aligned.eyes if entry and entry.aligned else None
        if photo is not self.view.picture.pixels:
            self.view.picture.set_image(photo, (0.0, 255.0))
            self._frame(eyes)
        self.marks.setData(
            pos=np.reshape([self._first] if self._first else [] if eyes is None else eyes, (-1, 2))
        )
        advice = _NO_FACE if entry and entry.faceless else "Click both eyes to correct"
        self.caption.setText("Now the other eye" if self._first else advice)
        self.view.set_notice("no face found" if entry and entry.faceless else "")

    def forget_click(self) -> None:
        self._first = None
        self.show_entry(self._entry)

    def _frame(self, eyes: np.ndarray | None) -> None:
        """Show the face large enough to click its eyes, or the whole photo if none was found."""
        self.view.fit()
        if eyes is not None:
            (x, y), span = eyes.mean(axis=0), float(np.linalg.norm(eyes[1] - eyes[0]))
            face = QRectF(x - 1.7 * span, y - 1.6 * span, 3.4 * span, 4 * span)
            if face.width() < self.view.picture.boundingRect().width():
                self.view.fitted = False
                self.view.box.setRange(face, padding=0)

    def _click(self, position: QPointF) -> None:
        if self.view.picture.value_at(position.x(), position.y()) is None:
            return
        first, here = self._first, (position.x(), position.y())
        self._first = None if first else here
        self.show_entry(self._entry)
        if first:
            try:
                self.corrected.emit(eyes_in_order(first, here))
            except BayesLensError as error:
                self.refused.emit(str(error))
