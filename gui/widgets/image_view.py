"""A zoomable view of one image, and the link that makes several move as one."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent

from bayeslens.gui.widgets.picture import PictureItem
from bayeslens.gui.widgets.zoom_control import ZoomControl


class ImageView(pg.GraphicsView):
    """The wheel zooms about the cursor and a drag pans. Add overlays to `box`, in image coordinates."""

    #: The image position (a QPointF) under the mouse, or None once it has left.
    hovered = Signal(object)
    clicked = Signal(QPointF)
    #: The user pressed the view's own Fit button.
    fit_requested = Signal()

    def __init__(self, box: pg.ViewBox | None = None) -> None:
        super().__init__(background=None)
        self.box = box or pg.ViewBox(enableMenu=False)
        self.box.setMenuEnabled(False)
        self.box.invertY(True)
        self.box.setAspectLocked(True)
        self.box.disableAutoRange()
        self.setCentralItem(self.box)
        self.picture = PictureItem()
        self.box.addItem(self.picture)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setMinimumSize(60, 60)
        #: Whether the view follows the whole image, as it does until the user zooms or pans.
        self.fitted = True
        self._cursor: QPointF | None = None
        self.notice = ""
        self._extent: QRectF | None = None
        self._zoom_shown = True
        self.zoom_control = ZoomControl(self)
        self.zoom_control.fit.clicked.connect(self.fit_requested)
        self.zoom_control.actual.clicked.connect(lambda: self.set_zoom(1))
        self.fit_requested.connect(self.fit)
        self.box.sigRangeChangedManually.connect(self._moved_by_hand)
        self.scene().sigMouseClicked.connect(self._click)
        self._follow_palette()

    def fit(self) -> None:
        self.fitted = True
        if not (extent := self._extent or self.picture.boundingRect()).isEmpty():
            self.box.setRange(extent, padding=0)

    def set_extent(self, extent: QRectF | None) -> None:
        """Say what `fit` shows, for a view whose picture comes later."""
        self._extent = extent
        if self.fitted:
            self.fit()

    def zoom(self) -> float:
        """Screen pixels to one image pixel."""
        return self.box.width() * self.devicePixelRatioF() / self.box.viewRect().width()

    def set_zoom(self, zoom: float) -> None:
        factor = self.zoom() / min(max(zoom, 1e-3), 256)
        self.box.scaleBy((factor, factor))
        self.box.sigRangeChangedManually.emit([True, True])

    def set_zoom_shown(self, shown: bool) -> None:
        """Whether the corner has the zoom readout and its buttons. Of linked views, one is enough."""
        self._zoom_shown = shown
        self.viewport().update()

    def show_cursor(self, position: QPointF | None) -> None:
        """Mark where the mouse is in a linked view."""
        if position != self._cursor:
            self._cursor = position
            self.viewport().update()

    def set_notice(self, text: str) -> None:
        """A tag in the corner, such as "updating"."""
        if text != self.notice:
            self.notice = text
            self.viewport().update(0, 0, self.width(), 2 * self.fontMetrics().height())

    def image_position(self, event: QMouseEvent) -> QPointF:
        return self.box.mapSceneToView(self.viewportTransform().inverted()[0].map(event.position()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        self.hovered.emit(self.image_position(event))

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.hovered.emit(None)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if event is not None and self.fitted:
            self.fit()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._follow_palette()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        has_picture = self.picture.pixels is not None or self._extent is not None
        self.zoom_control.show_zoom(self.zoom() if self._zoom_shown and has_picture else None, self.fitted)
        with QPainter(self.viewport()) as painter:
            if self._cursor is not None:
                centre = self.mapFromScene(self.box.mapViewToScene(self._cursor))
                for pen in (QPen(QColor(0, 0, 0, 200), 3), QPen(QColor("#ffd54a"), 1)):
                    painter.setPen(pen)
                    painter.drawLine(centre.x() - 7, centre.y(), centre.x() + 7, centre.y())
                    painter.drawLine(centre.x(), centre.y() - 7, centre.x(), centre.y() + 7)
            if self.notice:
                metrics = painter.fontMetrics()
                tag = QRectF(4, 4, metrics.horizontalAdvance(self.notice) + 12, metrics.height() + 4)
                painter.fillRect(tag, QColor(0, 0, 0, 170))
                painter.setPen(QColor("white"))
                painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, self.notice)

    def _follow_palette(self) -> None:
        self.setBackground(self.palette().alternateBase().color())

    def _moved_by_hand(self) -> None:
        self.fitted = False

    def _click(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton and not event.isAccepted():
            self.clicked.emit(self.box.mapSceneToView(event.scenePos()))


class ViewLink(QObject):
    """Shares zoom, pan and the cursor among views."""

    hovered = Signal(object)
    clicked = Signal(QPointF)
    moved = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.views: list[ImageView] = []

    def add(self, view: ImageView) -> None:
        self.views.append(view)
        view.box.sigRangeChangedManually.connect(lambda: self.follow(view))
        view.hovered.connect(lambda position: self._hover(view, position))
        view.clicked.connect(self.clicked)
        view.fit_requested.connect(self.fit)

    def fit(self) -> None:
        for view in self.views:
            view.fit()
        self.moved.emit()

    def follow(self, leader: ImageView) -> None:
        # The rectangle is copied because pyqtgraph's own axis links drift under a locked aspect.
        for view in self.views:
            if view is not leader:
                view.fitted = False
                view.box.setRange(leader.box.viewRect(), padding=0)
        self.moved.emit()

    def _hover(self, source: ImageView, position: QPointF | None) -> None:
        for view in self.views:
            view.show_cursor(None if view is source else position)
        self.hovered.emit(position)
