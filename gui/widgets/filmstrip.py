"""A row of thumbnails that costs the same for ten images as for ten thousand."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import (
    QEvent,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QSize,
    QStringListModel,
    Qt,
    QTimer,
    Signal,
)
from PySide6.QtGui import QColor, QHelpEvent, QImage, QPainter, QWheelEvent
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QToolTip

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.jobs import publish
from bayeslens.gui.widgets.bridge import JobRunner
from bayeslens.gui.widgets.picture import to_qimage
from bayeslens.gui.widgets.text import plain_tip

#: Ask for thumbnails this large: twice their size on screen, for dense displays.
THUMBNAIL_SIZE = 160

_CELL_WIDTH, _PICTURE_HEIGHT = 92, 52
_KEPT_THUMBNAILS = 400
# Thumbnails wait this long, so that the image the user asked for is decoded first.
_DELAY_MS = 120

Index = QModelIndex | QPersistentModelIndex


@dataclass(frozen=True)
class Badge:
    text: str
    colour: str
    tip: str = ""


class Filmstrip(QListView):
    #: The current row changed, by a click or through `select` or `step`.
    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        #: Gives the badge of a row. Call `viewport().update()` when its answers change.
        self.badge: Callable[[int], Badge | None] = lambda row: None
        #: While this holds, thumbnails wait for more urgent work.
        self.must_wait: Callable[[], bool] = lambda: False
        self._names = QStringListModel(self)
        self._load: Callable[[int], np.ndarray] | None = None
        self._thumbnails: OrderedDict[int, QImage] = OrderedDict()
        self._runner = JobRunner("thumbnails", self)
        self._delay = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self._delay.timeout.connect(self._load_visible)
        self.setModel(self._names)
        self.setItemDelegate(_Cell(self))
        self.setFlow(QListView.Flow.LeftToRight)
        self.setUniformItemSizes(True)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedHeight(self.cell_size().height() + self.horizontalScrollBar().sizeHint().height() + 2)

    def set_items(self, names: Sequence[str], load: Callable[[int], np.ndarray]) -> None:
        """Show new items, with none chosen. `load(row)` gives an 8-bit thumbnail, on a background thread."""
        self._runner.cancel()
        self._thumbnails.clear()
        self._load = load
        self._names.setStringList(list(names))

    def count(self) -> int:
        return self._names.rowCount()

    def row(self) -> int:
        """The chosen row, or -1."""
        return self.currentIndex().row()

    def select(self, row: int) -> None:
        self.setCurrentIndex(self._names.index(row))

    def step(self, offset: int) -> None:
        if self.count():
            self.select(min(max(self.row() + offset, 0), self.count() - 1))

    def cell_size(self) -> QSize:
        return QSize(_CELL_WIDTH, _PICTURE_HEIGHT + self.fontMetrics().height() + 6)

    def thumbnail(self, row: int) -> QImage | None:
        """None until it is loaded; a null image if it cannot be."""
        if row not in self._thumbnails and not self._delay.isActive():
            self._delay.start()
        return self._thumbnails.get(row)

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        if current.isValid():
            self.scrollTo(current)
            self.chosen.emit(current.row())

    def wheelEvent(self, event: QWheelEvent) -> None:
        bar = self.horizontalScrollBar()
        bar.setValue(bar.value() - event.angleDelta().y() - event.angleDelta().x())

    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().viewportEvent(event)
        index = self.indexAt(event.pos())
        if index.isValid():
            badge = self.badge(index.row())
            QToolTip.showText(
                event.globalPos(), plain_tip(f"{index.data()}\n{badge.tip if badge else ''}".strip())
            )
        return True

    def _load_visible(self) -> None:
        first = self.horizontalOffset() // _CELL_WIDTH
        last = min(self.count(), first + self.width() // _CELL_WIDTH + 2)
        missing = [row for row in range(first, last) if row not in self._thumbnails]
        if self._runner.busy or self.must_wait():
            self._delay.start()
        elif missing and (load := self._load):
            self._runner.submit(lambda: _load_rows(load, missing), on_partial=self._keep)

    def _keep(self, loaded: tuple[int, QImage]) -> None:
        row, self._thumbnails[loaded[0]] = loaded
        if len(self._thumbnails) > _KEPT_THUMBNAILS:
            self._thumbnails.popitem(last=False)
        self.update(self._names.index(row))


def _load_rows(load: Callable[[int], np.ndarray], rows: Sequence[int]) -> None:
    for row in rows:
        try:
            publish((row, to_qimage(load(row))))
        except BayesLensError:
            publish((row, QImage()))


class _Cell(QStyledItemDelegate):
    def __init__(self, strip: Filmstrip) -> None:
        super().__init__(strip)
        self._strip = strip

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._strip.cell_size()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        strip, centred = self._strip, Qt.AlignmentFlag.AlignCenter
        palette, metrics, cell = strip.palette(), strip.fontMetrics(), strip.visualRect(index)
        current = index.row() == strip.row()
        painter.save()
        if current:
            painter.fillRect(cell, palette.highlight())
        painter.setPen((palette.highlightedText() if current else palette.text()).color())
        frame = QRect(cell.left() + 3, cell.top() + 3, cell.width() - 6, _PICTURE_HEIGHT)
        thumbnail = strip.thumbnail(index.row())
        if thumbnail is None or thumbnail.isNull():
            painter.drawText(frame, centred, "…" if thumbnail is None else "unreadable")
        else:
            size = thumbnail.size().scaled(frame.size(), Qt.AspectRatioMode.KeepAspectRatio)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(
                QStyle.alignedRect(Qt.LayoutDirection.LeftToRight, centred, size, frame), thumbnail
            )
        name = metrics.elidedText(index.data(), Qt.TextElideMode.ElideMiddle, frame.width())
        painter.drawText(
            QRect(frame.left(), frame.bottom() + 2, frame.width(), metrics.height()), centred, name
        )
        if badge := strip.badge(index.row()):
            width = max(metrics.horizontalAdvance(badge.text) + 8, metrics.height())
            tag = QRect(frame.right() - width + 1, frame.top(), width, metrics.height())
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(badge.colour))
            painter.drawRoundedRect(tag, 4, 4)
            painter.setPen(QColor("black" if QColor(badge.colour).lightnessF() > 0.45 else "white"))
            painter.drawText(tag, centred, badge.text)
        painter.restore()
