"""The figure dialog for a comparison of images, which adds a box to place and panes to choose and rename."""

from dataclasses import replace

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QVBoxLayout, QWidget

from bayeslens.engine.figures import Box, Drawing, Panes
from bayeslens.gui.widgets.bridge import JobRunner
from bayeslens.gui.widgets.figure_dialog import FigureDialog
from bayeslens.gui.widgets.image_view import ImageView
from bayeslens.gui.widgets.text import heading, plain_label, plain_tip

_PICKER_WIDTH = 280
_PANE, _TITLE = Qt.ItemDataRole.UserRole, Qt.ItemDataRole.UserRole + 1


class PanesDialog(FigureDialog):
    def __init__(self, parent: QWidget, writer: JobRunner) -> None:
        super().__init__(parent, writer, Panes.options)
        self.picker, self.titles = BoxPicker(), QListWidget()
        #: The user's own titles, by those that they replace.
        self._renamed: dict[str, str] = {}
        self.form.controls["columns"].setSpecialValueText("Automatic")
        self.titles.setDragDropMode(QListWidget.DragDropMode.InternalMove)
        self.titles.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.titles.setMinimumHeight(90)
        self.side.addWidget(heading("Panes"))
        self.side.addWidget(self.titles, 1)
        self.side.addWidget(plain_label("Double-click to rename; drag to reorder.", wrap=True, muted=True))
        self.row.insertWidget(0, self.picker)
        self.picker.moved.connect(self.redraw)
        self.titles.itemChanged.connect(self._edit_title)
        self.titles.model().rowsMoved.connect(self.redraw)
        self.form.changed.connect(self._follow_layout)
        self.finished.connect(lambda: self.picker.show_image(None))

    def ask_about(self, figure: Panes, name: str, look: str) -> None:
        """`ask`, starting from this look. Without a box in `figure`, the last one stays where the size is the same."""
        with QSignalBlocker(self.titles):
            self.titles.clear()
            for index, pane in enumerate(figure.panes):
                item = QListWidgetItem(self._renamed.get(pane.title, pane.title), self.titles)
                item.setData(_PANE, index)
                item.setData(_TITLE, pane.title)
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                item.setCheckState(Qt.CheckState.Checked)
        self._offer_looks(figure, look)
        same_size = self.picker.whole == figure.whole
        box = figure.box or (self.picker.box if same_size else figure.detailed_box())
        self.picker.show_image(figure.overview)
        self.picker.set_box(box)
        self._follow_layout()
        self.ask(figure, name)

    def figure(self) -> Panes:
        figure = super().figure()
        assert isinstance(figure, Panes)
        panes = [replace(figure.panes[item.data(_PANE)], title=item.text()) for item in self._ticked()]
        return replace(figure, panes=tuple(panes), box=self.picker.box)

    def _ticked(self) -> list[QListWidgetItem]:
        items = map(self.titles.item, range(self.titles.count()))
        return [item for item in items if item.checkState() == Qt.CheckState.Checked]

    def _edit_title(self, item: QListWidgetItem) -> None:
        self._renamed[item.data(_TITLE)] = item.text()
        if not self._ticked():
            item.setCheckState(Qt.CheckState.Checked)
        self.redraw()

    def _offer_looks(self, figure: Panes, look: str) -> None:
        option = next(option for option in Panes.options if option.name == "show")
        offered = {
            name: label
            for name, label in option.choice_labels.items()
            if figure.has("error" if name == "both" else name)
        }
        last = self.form.values()["show"]
        chosen = last if last == "both" and look == "image" else look
        self.form.controls["show"].set_options(offered)
        self.form.set_values({"show": chosen if chosen in offered else "image"})

    def _follow_layout(self) -> None:
        self.picker.setVisible(self.form.values()["layout"] != "whole")


class BoxPicker(QWidget):
    """An image, with a box that keeps to its pixels."""

    moved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.whole = Box(0, 0, 0, 0)
        self.view, self._place = ImageView(), plain_label()
        self.view.setFixedHeight(_PICKER_WIDTH)
        self._place.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._place.setToolTip(plain_tip("A command takes these four numbers after --figure-box."))
        pen = pg.mkPen("#ffe600", width=2)
        self._outline = pg.ROI(
            (0, 0), pen=pen, hoverPen=pg.mkPen("w", width=2), handlePen=pen, rotatable=False
        )
        for corner in ((0, 0), (1, 0), (0, 1), (1, 1)):
            self._outline.addScaleHandle(corner, (1 - corner[0], 1 - corner[1]))
        self.view.box.addItem(self._outline, ignoreBounds=True)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(heading("The part to enlarge"))
        layout.addWidget(self.view)
        layout.addWidget(self._place)
        hint = "Click where the box should go, or drag it or its corners. The wheel zooms."
        layout.addWidget(plain_label(hint, wrap=True, muted=True))
        layout.addStretch()
        self.setFixedWidth(_PICKER_WIDTH)
        self._outline.sigRegionChanged.connect(self._report)
        self._outline.sigRegionChangeFinished.connect(lambda: self.set_box(self.box))
        self.view.clicked.connect(self._centre_on)

    @property
    def box(self) -> Box:
        """The nearest to the outline that lies within the image."""
        corner, size, whole = self._outline.pos(), self._outline.size(), self.whole
        width, height = max(1, min(round(size.x()), whole.width)), max(1, min(round(size.y()), whole.height))
        left = max(0, min(round(corner.x() + 0.5), whole.width - width))
        return Box(left, max(0, min(round(corner.y() + 0.5), whole.height - height)), width, height)

    def show_image(self, drawing: Drawing | None) -> None:
        if drawing is None:
            self.view.picture.set_image(None)
            return
        height, width = drawing.pixels.shape[:2]
        self.whole = Box(0, 0, width, height)
        self._outline.maxBounds = QRectF(-0.5, -0.5, width, height)
        self.view.picture.set_image(
            drawing.pixels, drawing.levels, colours=drawing.colours, profile=drawing.profile
        )
        self.view.fit()

    def set_box(self, box: Box) -> None:
        # Pixel centres lie on the integers.
        self._outline.setPos((box.left - 0.5, box.top - 0.5), update=False)
        self._outline.setSize((box.width, box.height), finish=False)
        self._report()

    def _centre_on(self, position: QPointF) -> None:
        box = self.box
        left, top = round(position.x() - (box.width - 1) / 2), round(position.y() - (box.height - 1) / 2)
        self._outline.setPos((left - 0.5, top - 0.5))

    def _report(self) -> None:
        self._place.setText("x {}, y {}, {} × {} pixels".format(*self.box))
        self.moved.emit()
