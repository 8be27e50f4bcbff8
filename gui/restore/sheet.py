"""The contact sheet of the faces around the one in view."""

from PySide6.QtCore import QPointF, Signal
from PySide6.QtGui import QShowEvent

from bayeslens.engine.faces.workflow.scores import FaceResults
from bayeslens.engine.faces.workflow.sheet import contact_sheet, sheet_column
from bayeslens.gui.restore.gallery import Gallery
from bayeslens.gui.restore.pictures import show_pixels
from bayeslens.gui.restore.session import Session
from bayeslens.gui.widgets.image_view import ImageView


class SheetView(ImageView):
    #: The user clicked the face in this row of the gallery.
    picked = Signal(int)

    def __init__(self, session: Session, gallery: Gallery) -> None:
        super().__init__()
        self._session, self._gallery = session, gallery
        self._drawn: list[FaceResults] = []
        self.setToolTip("Click a face to look at it closely. The wheel zooms.")
        self.clicked.connect(self._pick)
        gallery.updated.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        gallery, faces = self._gallery, self._gallery.page_results()
        if [face.results for face in faces] != [face.results for face in self._drawn]:
            self._drawn = faces
            drawable = any(face.results for face in faces)
            show_pixels(self, contact_sheet(faces, synthetic=self._session.synthetic) if drawable else None)
        self.set_notice("updating" if self._session.fitting or not gallery.is_final(gallery.page) else "")

    def _pick(self, position: QPointF) -> None:
        if self.picture.value_at(position.x(), position.y()) is not None:
            column = sheet_column(self._drawn, position.x())
            if 0 <= column < len(self._gallery.page):
                self.picked.emit(self._gallery.page_start + column)
