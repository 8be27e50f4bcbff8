"""The contact sheet of the faces around the one in view."""

from PySide6.QtCore import QPointF, Signal
from PySide6.QtGui import QShowEvent

from bayeslens.engine.faces.datasets.sets import Source
from bayeslens.engine.faces.workflow.reports import Comparison, contact_sheet, sheet_column
from bayeslens.gui.restore.board import show_pixels
from bayeslens.gui.restore.gallery import Gallery
from bayeslens.gui.restore.session import Session
from bayeslens.gui.widgets.image_view import ImageView


class SheetView(ImageView):
    #: The user clicked the face in this row of the gallery.
    picked = Signal(int)

    def __init__(self, session: Session, gallery: Gallery) -> None:
        super().__init__()
        self._session, self._gallery = session, gallery
        self._drawn: list[Comparison] = []
        self.setToolTip("Click a face to look at it closely. The wheel zooms.")
        self.clicked.connect(self._pick)
        gallery.updated.connect(self._refresh)

    @property
    def synthetic(self) -> bool:
        study = self._session.study
        return bool(study and study.clean.synthetic) and not any(
            isinstance(entry.face, Source) for entry in self._gallery.page
        )

    def comparisons(self) -> list[Comparison]:
        return [entry.comparison() for entry in self._gallery.page]

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        gallery, comparisons = self._gallery, self.comparisons()
        if [face.results for face in comparisons] != [face.results for face in self._drawn]:
            self._drawn = comparisons
            drawable = any(face.results for face in comparisons)
            show_pixels(self, contact_sheet(comparisons, synthetic=self.synthetic) if drawable else None)
        self.set_notice("updating" if self._session.fitting or not gallery.is_final(gallery.page) else "")

    def _pick(self, position: QPointF) -> None:
        if self.picture.value_at(position.x(), position.y()) is not None:
            column = sheet_column(self._drawn, position.x())
            if 0 <= column < len(self._gallery.page):
                self.picked.emit(self._gallery.page_start + column)
