"""The page that cuts out every face: a screenful of the crops, and their export."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen
from PySide6.QtWidgets import QCheckBox

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images import ExportOptions, split_alpha, to_display, to_screen
from bayeslens.engine.jobs import parallel_map, publish
from bayeslens.engine.landmarks.analysis.crops import crop, export_crops
from bayeslens.engine.landmarks.analysis.framing import Framed, Placement, frame_faces
from bayeslens.engine.landmarks.analysis.marked import MarkedFaces
from bayeslens.engine.wording import counted
from bayeslens.gui.landmarks.canvas import drawing
from bayeslens.gui.landmarks.uses.chosen import ChosenFaces
from bayeslens.gui.landmarks.uses.face_view import MarkedView
from bayeslens.gui.landmarks.uses.framing_form import FramingForm
from bayeslens.gui.landmarks.uses.page import Page
from bayeslens.gui.widgets.export_dialog import ExportDialog
from bayeslens.gui.widgets.text import plain_label

_MOST_CROPS = 14  # On the screen at once.
_LONGEST_SIDE = 420  # Of a crop on the screen. Larger ones are shown shrunk.
_GAP = 0.03  # Between crops, as a share of their longer side.


@dataclass(frozen=True)
class _Sheet:
    """The crops of some rows in a grid. `zoom` is from a crop's pixels to a cell's."""

    rows: range
    columns: int
    cell: tuple[int, int]
    zoom: float

    @property
    def step(self) -> complex:
        gap = math.ceil(_GAP * max(self.cell))
        return complex(self.cell[1] + gap, self.cell[0] + gap)

    def corner(self, row: int) -> complex:
        line, column = divmod(row - self.rows.start, self.columns)
        return complex(column * self.step.real, line * self.step.imag)

    def placement(self, framed: Framed, row: int) -> Placement:
        """That of a crop's cell."""
        whole = framed.placements[row]
        return Placement(
            whole.factor / self.zoom, whole.offset + whole.factor * (0.5 + 0.5j) * (1 / self.zoom - 1)
        )


class AlignPage(Page):
    def __init__(self, chosen: ChosenFaces) -> None:
        super().__init__(chosen, "align")
        self.main = self.action(
            "Export the crops…", self._ask, "Write every face's crop, with its points", "export"
        )
        self.framed: Framed | None = None
        self._sheet: _Sheet | None = None
        self._painter = chosen.tab.add_runner("landmarks-use-crops", cancellable=False)
        self.view, self.form, self.dialog = (
            MarkedView(),
            FramingForm(chosen.settings, "align", {}),
            ExportDialog(self),
        )
        self.points, self.caption = QCheckBox("Show the points"), plain_label(wrap=True, muted=True)
        self.view.overlay = self._draw
        self.view.set_zoom_shown(False)
        self.area.addWidget(self.view)
        for widget in (self.form, self.points, self.caption):
            self.side.addWidget(widget)
        self.side.addStretch()
        self.form.changed.connect(self.reload)
        self.points.toggled.connect(lambda: self.view.viewport().update())
        self.view.clicked.connect(self._choose)
        self._painter.busy_changed.connect(lambda busy: self.view.set_notice("cutting out…" * busy))

    def load(self, marked: MarkedFaces) -> None:
        framing = self.form.framing(marked.scheme)
        self._painter.cancel()
        self.compute(lambda: frame_faces(marked, framing), self._show, "Aligning")

    def follow_face(self) -> None:
        row = self.chosen.row_in(self.framed.marked) if self.framed else None
        if self._sheet is None or (row is not None and row not in self._sheet.rows):
            self._paint(row or 0)
        self.view.viewport().update()

    def _show(self, framed: Framed) -> None:
        self.framed, self._sheet = framed, None
        self.form.show_size(framed.size)
        self.show_notes(framed.marked.notes)
        self.follow_face()

    def _paint(self, row: int) -> None:
        assert self.framed
        framed, photos = self.framed, self.chosen.photos
        sheet = self._sheet = self._sheet_with(row, framed)
        (height, width), lines = sheet.cell, math.ceil(len(sheet.rows) / sheet.columns)
        end = sheet.corner(sheet.rows.start + sheet.columns * lines - 1)
        pixels = np.zeros((int(end.imag) + height, int(end.real) + width, 4), np.uint8)

        def paint(row: int) -> None:
            try:
                view = photos.view(framed.marked.faces[row].path)
            except BayesLensError:  # The export names it.
                return
            values = crop(view.plane, sheet.placement(framed, row), sheet.cell)[0].astype(view.pixels.dtype)
            colour, alpha = split_alpha(
                to_screen(to_display(values, view.levels), view.plane.metadata.icc_profile)
            )
            corner = sheet.corner(row)
            cell = pixels[int(corner.imag) :, int(corner.real) :][:height, :width]
            cell[..., :3], cell[..., 3] = np.atleast_3d(colour), 255 if alpha is None else alpha
            publish(pixels)

        self.view.show_picture(pixels)
        self._painter.submit(
            lambda: parallel_map(paint, sheet.rows),
            on_partial=self.view.show_picture,
            text="Cutting out faces",
        )
        some = len(sheet.rows) < len(framed.marked)
        self.caption.setText(
            f"These are crops {sheet.rows.start + 1:,} to {sheet.rows.stop:,}. Choose an image below to see others."
            * some
        )

    def _sheet_with(self, row: int, framed: Framed) -> _Sheet:
        """As many columns as let the crops be largest."""
        total, (height, width) = len(framed.marked), framed.size
        count, area = min(total, _MOST_CROPS), self.view.viewport().size()
        columns = max(
            range(1, count + 1),
            key=lambda n: min(area.width() / (n * width), area.height() / (math.ceil(count / n) * height)),
        )
        count = columns * math.ceil(count / columns)
        zoom = min(1, _LONGEST_SIDE / max(framed.size))
        start = row // count * count
        cell = max(round(height * zoom), 1), max(round(width * zoom), 1)
        return _Sheet(range(start, min(start + count, total)), columns, cell, zoom)

    def _draw(self, painter: QPainter) -> None:
        framed, sheet = self.framed, self._sheet
        if not framed or not sheet:
            return
        for row in sheet.rows:
            corners = sheet.corner(row) - (0.5 + 0.5j) + np.array([0, complex(*sheet.cell[::-1])])
            cell = QRectF(*(QPointF(*place) for place in self.view.to_screen(corners)))
            if self.points.isChecked():
                positions = sheet.placement(framed, row).to_picture(
                    framed.marked.positions[row]
                ) + sheet.corner(row)
                painter.setClipRect(cell)
                drawing.draw_markers(
                    painter, self.view.to_screen(positions), framed.marked.faces[row].states, 2.0
                )
                painter.setClipping(False)
            if row == self.chosen.row_in(framed.marked):
                painter.setPen(QPen(self.palette().accent(), 3))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(cell.adjusted(1.5, 1.5, -1.5, -1.5))

    def _choose(self, position: QPointF) -> None:
        if self.framed and (sheet := self._sheet):
            column, line = position.x() // sheet.step.real, position.y() // sheet.step.imag
            row = sheet.rows.start + int(line * sheet.columns + column)
            if 0 <= column < sheet.columns and row in sheet.rows:
                self.chosen.go_to(self.framed.marked, row)

    def _ask(self) -> None:
        marked, framed = self.chosen.marked, self.framed
        assert marked and framed
        framing = self.form.framing(marked.scheme)

        def start(folder: Path, options: ExportOptions) -> None:
            def work() -> tuple[str, list[str]]:
                crops = export_crops(marked, folder, framing, options)
                return crops.summary, [
                    *crops.problems,
                    *(note for note in crops.notes if note not in framed.marked.notes),
                ]

            self.chosen.export(work, "Aligning faces")

        crops, (height, width) = counted(len(framed.marked), "crop"), framed.size
        summary = (
            f"{crops}, {width:,} pixels wide and {height:,} high. The new folder opens with their points."
        )
        self.dialog.ask("Export the crops", summary, start, self.chosen.folder.path, "aligned")
