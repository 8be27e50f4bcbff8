"""Choosing how a figure looks, with a preview, and saving it."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSize, QSizeF, Qt, Signal
from PySide6.QtGui import QAction, QImage, QPainter, QPaintEvent, QPalette, QResizeEvent
from PySide6.QtWidgets import QDialog, QHBoxLayout, QPushButton, QScrollArea, QVBoxLayout, QWidget

from bayeslens.engine.figures import FIGURE_FORMATS, Charts, Figure, Preview, preview_figure, write_figure
from bayeslens.engine.options import Option
from bayeslens.gui.widgets import dialogs
from bayeslens.gui.widgets.bridge import JobRunner
from bayeslens.gui.widgets.buttons import MainButton
from bayeslens.gui.widgets.icons import icon
from bayeslens.gui.widgets.option_form import OptionForm
from bayeslens.gui.widgets.picture import to_qimage
from bayeslens.gui.widgets.text import plain_label

_SIZE = QSize(1180, 680)
_MARGIN = 16


class FigureDialog(QDialog):
    """Keep one, and it keeps the choices. `writer` is the thread that writes the file."""

    #: A remark for the status bar.
    saved = Signal(str)

    def __init__(
        self, parent: QWidget, writer: JobRunner, options: Sequence[Option] = Charts.options
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export a figure")
        self._writer, self._name = writer, ""
        self._figure: Figure | None = None
        self._formats = dict(FIGURE_FORMATS)
        self.previewer = JobRunner("figure", self)
        self.paper, self.form = Paper(), OptionForm(options)
        for name in ("width", "text_size"):
            self.form.controls[name].setDecimals(1)
            self.form.controls[name].setSingleStep(1)
        self.facts = plain_label(wrap=True, muted=True)
        self.save = QAction(icon("export"), "&Save…", self)
        self.save.setShortcut("Ctrl+S")
        self.save.triggered.connect(self._save)
        self.addAction(self.save)
        close = QPushButton("Close", autoDefault=False)
        close.clicked.connect(self.reject)

        side = QScrollArea(widgetResizable=True)
        side.setWidget(column := QWidget())
        side.setFrameShape(QScrollArea.Shape.NoFrame)
        side.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        side.setFixedWidth(self.form.sizeHint().width() + side.verticalScrollBar().sizeHint().width())
        #: The column of settings, to which a subclass may add.
        self.side = QVBoxLayout(column)
        self.side.setContentsMargins(0, 0, 0, 0)
        self.side.addWidget(self.form)
        #: The preview and the settings, likewise.
        self.row = QHBoxLayout()
        self.row.addWidget(self.paper, 1)
        self.row.addWidget(side)
        foot = QHBoxLayout()
        foot.addWidget(self.facts, 1)
        foot.addWidget(close)
        foot.addWidget(MainButton(self.save))
        layout = QVBoxLayout(self)
        layout.addLayout(self.row, 1)
        layout.addLayout(foot)
        self.form.changed.connect(self.redraw)
        self.paper.resized.connect(self.redraw)
        self.finished.connect(self._forget)
        self.resize(_SIZE.boundedTo(parent.window().size() - QSize(40, 40)))

    def ask(self, figure: Figure, name: str) -> None:
        """Show the dialog and return at once. `name` is the file's, without a suffix."""
        self._figure, self._name = figure, name
        self.paper.show_page(None, "Drawing…")
        self.open()
        self.redraw()

    def figure(self) -> Figure:
        """As the user has changed it."""
        assert self._figure is not None
        return self._figure

    def redraw(self) -> None:
        if self._figure is not None and self.isVisible():
            figure, settings, room = self.figure(), self.form.values(), self.paper.room()
            # Each preview is finished, so that it follows a drag.
            self.previewer.submit(
                lambda: preview_figure(figure, settings, room),
                self._show,
                on_error=self._refuse,
                interrupt=False,
            )

    def _show(self, preview: Preview) -> None:
        self.paper.show_page(to_qimage(preview.pixels))
        size = "{:.0f} × {:.0f} mm; as a PNG, {:,} × {:,} pixels.".format(
            *preview.millimetres, *preview.pixel_size
        )
        self.facts.setText(" ".join([size, *preview.notes]))
        self.save.setEnabled(True)

    def _refuse(self, reason: str) -> None:
        self.paper.show_page(None, reason)
        self.facts.clear()
        self.save.setEnabled(False)

    def _save(self) -> None:
        if self._writer.busy:
            self.facts.setText("Another export is still running. Save the figure when that has finished.")
            return
        self.setFocus()  # A number that is still being typed counts.
        figure, settings = self.figure(), self.form.values()
        name = self._name + next(iter(self._formats))
        if path := dialogs.choose_save_path(self, "Save the figure", name, self._formats):
            suffix = path.suffix.lower()
            if suffix in FIGURE_FORMATS:  # It comes first the next time.
                self._formats = {suffix: FIGURE_FORMATS[suffix]} | FIGURE_FORMATS
            self._writer.submit(
                lambda: write_figure(path, figure, settings),
                lambda _: self.saved.emit(f"Saved {path}"),
                text=f"Writing {path.name}",
            )
            self.accept()

    def _forget(self) -> None:
        """A figure may hold several large images."""
        self.previewer.cancel()
        self._figure = None


class Paper(QWidget):
    """The page, or the reason why there is none."""

    resized = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.page: QImage | None = None
        self.message = ""
        self.setMinimumSize(240, 180)
        self.setBackgroundRole(QPalette.ColorRole.AlternateBase)
        self.setAutoFillBackground(True)

    def room(self) -> tuple[int, int]:
        """In the screen's own pixels."""
        room = (self.size() - QSize(_MARGIN, _MARGIN) * 2) * self.devicePixelRatioF()
        return room.width(), room.height()

    def show_page(self, page: QImage | None, message: str = "") -> None:
        self.page, self.message = page, message
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.resized.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.page is None:
                area = self.rect().adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.message)
                return
            size, room = self.page.size(), QSize(*self.room())
            if size.boundedTo(room + QSize(1, 1)) != size:
                size.scale(room, Qt.AspectRatioMode.KeepAspectRatio)
            shown = QSizeF(size) / self.devicePixelRatioF()
            left, top = (self.width() - shown.width()) // 2, (self.height() - shown.height()) // 2
            place, edge = QRectF(left, top, shown.width(), shown.height()), _MARGIN / 2
            painter.fillRect(place.adjusted(-edge, -edge, edge, edge), Qt.GlobalColor.white)
            painter.drawImage(place, self.page)
