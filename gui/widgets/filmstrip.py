"""A row of thumbnails that costs the same for ten images as for a hundred thousand, with a filter at its left."""

from bisect import bisect_left, bisect_right
from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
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
from PySide6.QtGui import QColor, QHelpEvent, QImage, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QToolTip

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.jobs import publish
from bayeslens.gui.widgets.bridge import JobRunner
from bayeslens.gui.widgets.filmstrip_filter import FilterPanel, RowTest, differing_part
from bayeslens.gui.widgets.picture import to_qimage
from bayeslens.gui.widgets.text import plain_tip

#: Ask for thumbnails this large: twice their size on screen, for dense displays.
THUMBNAIL_SIZE = 160

_CELL_WIDTH, _PICTURE_HEIGHT = 92, 56
_KEPT_THUMBNAILS = 400
_FILTER_WIDTH = 140
_FEW_ITEMS = 10  # So many fit side by side, and need no filter.
# Thumbnails wait this long, so that the image the user asked for is decoded first.
_DELAY_MS = 120

Index = QModelIndex | QPersistentModelIndex


@dataclass(frozen=True)
class Badge:
    text: str
    colour: str
    tip: str = ""


class Filmstrip(QListView):
    """A row is an item's place in the list that `set_items` got, whatever the filter hides."""

    #: The current row changed, by a click or through `select` or `step`.
    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        #: Gives the badge of a row. Call `viewport().update()` when its answers change.
        self.badge: Callable[[int], Badge | None] = lambda row: None
        #: While this holds, thumbnails wait for more urgent work.
        self.must_wait: Callable[[], bool] = lambda: False
        self._names: Sequence[str] = ()
        #: The rows that pass the filter, in order.
        self.shown_rows: Sequence[int] = ()
        self._row = -1
        self._model = QStringListModel(self)
        self.filter = FilterPanel(self)
        self.filter.hide()
        self.filter.changed.connect(self._filter_changed)
        self.filter.left.connect(self._give_focus_back)
        self._load: Callable[[int], np.ndarray] | None = None
        self._thumbnails: OrderedDict[int, QImage] = OrderedDict()
        self._runner = JobRunner("thumbnails", self)
        self._delay = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self._delay.timeout.connect(self._load_visible)
        self.setModel(self._model)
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
        self._names, self._row = names, -1
        needed = self.filter.set_names(names) or len(names) > _FEW_ITEMS
        self.filter.setVisible(needed)
        self.setViewportMargins(_FILTER_WIDTH * needed, 0, 0, 0)
        self._show(range(len(names)))

    def set_states(self, states: Mapping[str, RowTest]) -> None:
        """Offer to filter by these states, each with its test of a row."""
        self.filter.set_states(states)

    def apply_filter(self) -> None:
        """Test every row again. In between, a row stays in view when its state changes."""
        if (rows := self.filter.passing_rows()) != self.shown_rows:
            self._show(rows)

    def focus_filter(self) -> None:
        self.filter.search.setFocus()
        self.filter.search.selectAll()

    def count(self) -> int:
        return len(self._names)

    def row(self) -> int:
        """The chosen row, or -1."""
        return self._row

    def select(self, row: int) -> None:
        """Choose a row, even one that the filter hides."""
        changed, self._row = row != self._row, row if 0 <= row < self.count() else -1
        self._point_at_row()
        if changed and self._row >= 0:
            self.chosen.emit(row)

    def row_at(self, offset: int) -> int | None:
        """The shown row that lies so many after the chosen one, or before it."""
        rows = self.shown_rows
        place = (
            bisect_right(rows, self._row) + offset - 1
            if offset > 0
            else bisect_left(rows, self._row) + offset
        )
        return rows[place] if 0 <= place < len(rows) else None

    def step(self, offset: int) -> None:
        """Go so many shown rows on, or back, as far as there are any."""
        if self.row_at(1 if offset > 0 else -1) is not None:
            row = self.row_at(offset)
            self.select(self.shown_rows[-1 if offset > 0 else 0] if row is None else row)

    def label(self, place: int, width: int) -> str:
        """The name of the shown item at this place, cut to `width` pixels so that what tells it apart stays."""
        rows, metrics = self.shown_rows, self.fontMetrics()
        name = self._names[rows[place]]
        others = [self._names[rows[at]] for at in (place - 1, place + 1) if 0 <= at < len(rows)]
        own, *beside = (one.rpartition("/")[2] for one in (name, *others))
        if metrics.horizontalAdvance(name) > width and own not in beside:
            name, others = own, beside
        if metrics.horizontalAdvance(name) <= width:
            return name
        part = differing_part(name, others)
        if metrics.horizontalAdvance(f"…{name[part]}") <= width:
            return metrics.elidedText(name[: part.stop], Qt.TextElideMode.ElideLeft, width)
        return metrics.elidedText(name[part], Qt.TextElideMode.ElideMiddle, width)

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
            self.select(self.shown_rows[current.row()])

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        inside = self.contentsRect()
        self.filter.setGeometry(inside.left(), inside.top(), _FILTER_WIDTH, self.filter.sizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self._names and not self.shown_rows:
            with QPainter(self.viewport()) as painter:
                painter.drawText(
                    self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, "No image passes the filter."
                )

    def wheelEvent(self, event: QWheelEvent) -> None:
        bar = self.horizontalScrollBar()
        bar.setValue(bar.value() - event.angleDelta().y() - event.angleDelta().x())

    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().viewportEvent(event)
        index = self.indexAt(event.pos())
        if index.isValid():
            badge = self.badge(self.shown_rows[index.row()])
            QToolTip.showText(
                event.globalPos(), plain_tip(f"{index.data()}\n{badge.tip if badge else ''}".strip())
            )
        return True

    def _show(self, rows: Sequence[int]) -> None:
        self.shown_rows = rows
        self._model.setStringList([self._names[row] for row in rows])
        self._point_at_row()

    def _point_at_row(self) -> None:
        place = bisect_left(self.shown_rows, self._row)
        is_shown = place < len(self.shown_rows) and self.shown_rows[place] == self._row
        self.setCurrentIndex(self._model.index(place) if is_shown else QModelIndex())

    def _filter_changed(self) -> None:
        self.apply_filter()
        if self.shown_rows and not self.currentIndex().isValid():
            self.select(self.shown_rows[0])

    def _give_focus_back(self) -> None:
        owner = self.parentWidget()
        while owner and not owner.focusProxy() and not owner.actions():
            owner = owner.parentWidget()
        (owner or self.window()).setFocus()

    def _load_visible(self) -> None:
        first = self.horizontalOffset() // _CELL_WIDTH
        visible = self.shown_rows[first : first + self.width() // _CELL_WIDTH + 2]
        missing = [row for row in visible if row not in self._thumbnails]
        if self._runner.busy or self.must_wait():
            self._delay.start()
        elif missing and (load := self._load):
            self._runner.submit(lambda: _load_rows(load, missing), on_partial=self._keep)

    def _keep(self, loaded: tuple[int, QImage]) -> None:
        row, thumbnail = loaded
        self._thumbnails[row] = thumbnail
        if len(self._thumbnails) > _KEPT_THUMBNAILS:
            self._thumbnails.popitem(last=False)
        self.viewport().update()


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
        row = strip.shown_rows[index.row()]
        current = row == strip.row()
        painter.save()
        if current:
            painter.fillRect(cell, palette.highlight())
        painter.setPen((palette.highlightedText() if current else palette.text()).color())
        frame = QRect(cell.left() + 3, cell.top() + 3, cell.width() - 6, _PICTURE_HEIGHT)
        thumbnail = strip.thumbnail(row)
        if thumbnail is None or thumbnail.isNull():
            painter.drawText(frame, centred, "…" if thumbnail is None else "unreadable")
        else:
            size = thumbnail.size().scaled(frame.size(), Qt.AspectRatioMode.KeepAspectRatio)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(
                QStyle.alignedRect(Qt.LayoutDirection.LeftToRight, centred, size, frame), thumbnail
            )
        name = strip.label(index.row(), frame.width())
        painter.drawText(
            QRect(frame.left(), frame.bottom() + 2, frame.width(), metrics.height()), centred, name
        )
        if badge := strip.badge(row):
            width = max(metrics.horizontalAdvance(badge.text) + 8, metrics.height())
            tag = QRect(frame.right() - width + 1, frame.top(), width, metrics.height())
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(badge.colour))
            painter.drawRoundedRect(tag, 4, 4)
            painter.setPen(QColor("black" if QColor(badge.colour).lightnessF() > 0.45 else "white"))
            painter.drawText(tag, centred, badge.text)
        painter.restore()
