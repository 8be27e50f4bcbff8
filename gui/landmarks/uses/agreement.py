"""The page that compares the folder's marks with another person's. It changes neither."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QHeaderView, QLabel, QVBoxLayout

from bayeslens.engine.files import require_distinct_outputs
from bayeslens.engine.landmarks.analysis.agreement import Agreement, compare_marks
from bayeslens.engine.landmarks.analysis.agreement_sheet import MARK_COLOURS, write_sheet
from bayeslens.engine.landmarks.analysis.marked import MarkedFaces
from bayeslens.engine.landmarks.analysis.measuring import Table
from bayeslens.engine.landmarks.analysis.other_marks import read_marks_of
from bayeslens.engine.landmarks.formats import SUFFIXES
from bayeslens.gui.landmarks.canvas import drawing
from bayeslens.gui.landmarks.uses.chosen import ChosenFaces
from bayeslens.gui.landmarks.uses.face_view import FaceView
from bayeslens.gui.landmarks.uses.number_table import Column, NumberTable
from bayeslens.gui.landmarks.uses.page import TABLE_FORMATS, Page
from bayeslens.gui.widgets import dialogs
from bayeslens.gui.widgets.buttons import ActionButton, menu_button
from bayeslens.gui.widgets.empty_state import EmptyState
from bayeslens.gui.widgets.pages import Pages
from bayeslens.gui.widgets.text import ElidedLabel, plain_label, plain_tip

_FILTER = f"Landmark files ({' '.join(f'*{suffix} *{suffix.upper()}' for suffix in SUFFIXES)})"
_INVITATION = (
    "Compare with another person's marks",
    "Choose their marked copy of these images, their landmark files, or their bayeslens-landmarks folder. "
    "Neither set is changed.",
)
_SHEET_FACES = 12
_MANY_POINTS = 80
_LARGEST_DISC, _DISC_COLOUR = 11, "#96ff5a4d"


class AgreementPage(Page):
    def __init__(self, chosen: ChosenFaces) -> None:
        super().__init__(chosen, "agreement")
        self.main = self.action(
            "Export the errors…",
            self._saver("errors", Agreement.by_mark),
            "Write the error of each point of each face as CSV",
            "table",
        )
        self.others = (
            self.action(
                "Choose a folder…", self._ask_folder, "A marked folder, or one of landmark files", "folder"
            ),
            self.action("Choose a file…", self._ask_file, "A landmark file in any format that can be read"),
        )
        self.exports = (
            self.action("The errors by face…", self._saver("faces", Agreement.by_face), ""),
            self.action("The errors by point…", self._saver("points", Agreement.by_point), ""),
            self.action("A picture of the worst faces…", self._save_sheet, ""),
        )
        self.correct = self.action(
            "Correct this face", self._correct, "Go back to marking, at its worst point"
        )
        self.agreement: Agreement | None = None
        self._other: tuple[Path, Path] | None = None  # The open folder, and what it is compared with.
        self.view, self.faces, self.points, self.lists = (
            FaceView(chosen, "agreement"),
            NumberTable(2),
            NumberTable(2),
            Pages(),
        )
        self.summary, self.label, self.second = plain_label(wrap=True), ElidedLabel(), ElidedLabel()
        self.legend = plain_label(wrap=True, muted=True)
        self._lay_out()
        self.invitation = EmptyState("people", *_INVITATION, *self.others).cover(self)
        self.view.overlay = self._draw
        self.faces.chosen.connect(self._go_to)
        self.faces.opened.connect(self._correct)
        self.points.chosen.connect(self._choose_point)
        self.lists.currentChanged.connect(self.follow_face)

    def _lay_out(self) -> None:
        self.lists.addTab(self.faces, "By face")
        self.lists.addTab(self.points, "By point")
        self.faces.horizontalHeader().setStretchLastSection(True)
        self.points.horizontalHeader().setMaximumSectionSize(-1)
        column, top, key, buttons = QVBoxLayout(), QHBoxLayout(), QGridLayout(), QHBoxLayout()
        top.addWidget(self.label, 1)
        top.addWidget(ActionButton(self.correct))
        column.addLayout(top)
        column.addWidget(self.view, 1)
        self.area.addWidget(self.lists, 4)
        self.area.addLayout(column, 5)
        for line, (colour, label) in enumerate(
            zip(MARK_COLOURS, (plain_label("First: this folder"), self.second), strict=True)
        ):
            key.addWidget(QLabel(f"<font color='{colour}'>●</font>"), line, 0)
            key.addWidget(label, line, 1)
        key.setColumnStretch(1, 1)
        buttons.addWidget(menu_button("Compare with", "Choose other marks", self.others))
        buttons.addWidget(menu_button("Export", "Write other tables, or a picture", self.exports))
        buttons.addStretch()
        self.side.addWidget(self.summary)
        self.side.addLayout(key)
        self.side.addWidget(self.legend)
        self.side.addLayout(buttons)
        self.side.addStretch()

    def load(self, marked: MarkedFaces) -> None:
        folder, options, filtered = self.chosen.folder, dict(self.chosen.options), self.chosen.is_filtered
        if self._other is None or self._other[0] != folder.path:
            self.runner.cancel()
            self._invite(*_INVITATION)
            return
        path = self._other[1]

        def work() -> Agreement:
            agreement = compare_marks(marked, read_marks_of(folder, path, **options), first_is_part=filtered)
            agreement.summary  # noqa: B018  (It is kept, and would hold up the window for a large folder.)
            return agreement

        self.compute(work, self._show, "Comparing the marks")

    def set_ready(self, ready: bool) -> None:
        super().set_ready(ready)
        for action in self.exports:
            action.setEnabled(ready)

    def show_problem(self, text: str, title: str = "These marks cannot be compared") -> None:
        self._invite(title, text)

    def follow_face(self) -> None:
        if not (agreement := self.agreement):
            return
        row = self.chosen.row_in(agreement.marked)
        self.faces.select(row)
        self.correct.setEnabled(row is not None)
        by_point = self.lists.currentWidget() is self.points
        self.legend.setText(
            "Each red disc is as wide as that point's mean error over all faces, magnified." * by_point
        )
        self.legend.setVisible(by_point)
        self.label.setText(self.chosen.image if row is None else agreement.marked.labels[row])
        if row is None:
            self.view.show_face(None, np.empty(0, complex), "No face of this image is in both sets.")
        else:
            self.view.show_face(
                agreement.marked.faces[row].path, np.r_[agreement.first[row], agreement.second[row]]
            )

    def compare_with(self, path: Path) -> None:
        self._other, self.agreement = (self.chosen.folder.path, path), None
        self.reload()

    def _invite(self, title: str, text: str) -> None:
        self.agreement = None
        self.set_ready(False)
        self.main.setVisible(False)
        self.invitation.set_message(title, text)
        self.invitation.show()

    def _show(self, agreement: Agreement) -> None:
        assert self._other
        is_new, self.agreement = self.agreement is None, agreement
        names, rows = agreement.names, range(len(agreement.marked))
        worst = [names[agreement.worst_point_of(row)] for row in rows]
        by_face: dict[str, Column] = {
            "Face": agreement.marked.labels,
            "Error, %": agreement.face_errors,
            "Worst point": worst,
        }
        self.faces.set_columns(by_face, agreement.worst_faces)
        by_point: dict[str, Column] = {
            "Point": names,
            "Error, %": agreement.point_errors,
            "Bias, %": np.abs(agreement.point_biases),
        }
        self.points.set_columns(by_point, agreement.worst_points)
        self.points.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.summary.setText(agreement.summary)
        self.second.setText(f"Second: {self._other[1].name}")
        self.second.setToolTip(plain_tip(str(self._other[1])))
        self.show_notes(agreement.marked.notes)
        self.invitation.hide()
        self.main.setVisible(True)
        self.view.forget()
        if is_new:
            self._go_to(agreement.worst_faces[0])
        self.follow_face()

    def _go_to(self, row: int) -> None:
        if self.agreement:
            self.chosen.go_to(self.agreement.marked, row)

    def _choose_point(self, point: int) -> None:
        """Show the face on which that point is worst."""
        if self.agreement and np.isfinite(errors := self.agreement.errors[:, point]).any():
            self._go_to(int(np.nanargmax(errors)))

    def _point_in_view(self, agreement: Agreement, row: int) -> int:
        chosen = self.points.row() if self.lists.currentWidget() is self.points else None
        return agreement.worst_point_of(row) if chosen is None else chosen

    def _correct(self, *_: object) -> None:
        if (agreement := self.agreement) and (row := self.faces.row()) is not None:
            self.chosen.mark(agreement.marked, row, (agreement.points[self._point_in_view(agreement, row)],))

    def _draw(self, painter: QPainter) -> None:
        if not (agreement := self.agreement) or (row := self.faces.row()) is None:
            return
        marks, count = np.r_[agreement.first[row], agreement.second[row]], len(agreement.points)
        places = self.view.to_screen(marks)
        point = self._point_in_view(agreement, row)
        pairs = np.arange(2 * count).reshape(2, -1).T
        if self.lists.currentWidget() is self.points:
            _draw_discs(painter, places[:count], agreement.point_errors)
            pairs = pairs[point : point + 1]
        drawing.draw_links(painter, places, pairs, QPen(drawing.RIM, 3), QPen(drawing.WHITE, 1.3))
        for person, colour in zip(pairs.T, MARK_COLOURS, strict=True):
            _draw_dots(
                painter, places[person], np.full(len(person), 2.2 if len(pairs) > _MANY_POINTS else 3), colour
            )
        if np.isfinite(error := agreement.errors[row, point]):
            x, y = np.maximum(places[point], places[count + point])
            drawing.draw_rings(painter, places[[point, count + point]], 7)
            text = f"{agreement.names[point]}: {error:.1f}%"
            drawing.draw_label(painter, x + 10, y + 24, text, self.view.viewport().rect().toRectF())

    def _ask_folder(self) -> None:
        if path := dialogs.choose_folder(self, "The other person's folder"):
            self.compare_with(path)

    def _ask_file(self) -> None:
        if paths := dialogs.choose_files(self, "The other person's landmark file", _FILTER):
            self.compare_with(paths[0].parent if paths[1:] else paths[0])

    def _saver(self, name: str, table: Callable[[Agreement], Table]) -> Callable[[], None]:
        def write(path: Path, agreement: Agreement) -> list[str]:
            table(agreement).write(path)
            return []

        return partial(self._save, f"agreement-{name}.csv", TABLE_FORMATS, write)

    def _save_sheet(self) -> None:
        self._save("agreement.png", {".png": "PNG"}, partial(write_sheet, count=_SHEET_FACES))

    def _save(
        self, name: str, formats: dict[str, str], write: Callable[[Path, Agreement], list[str]]
    ) -> None:
        agreement, other = self.agreement, self._other
        if agreement and other and (path := dialogs.choose_save_path(self, "Export", name, formats)):

            def work() -> tuple[str, list[str]]:
                require_distinct_outputs([path], [other[1]])
                return f"Wrote {path}.", write(path, agreement)

            self.chosen.export(work, "Exporting")


def _draw_discs(painter: QPainter, places: np.ndarray, errors: np.ndarray) -> None:
    """Real errors are a few pixels on the screen, so the worst is drawn large and the rest in proportion."""
    largest = _LARGEST_DISC / (1.6 if len(places) > _MANY_POINTS else 1)
    _draw_dots(painter, places, largest * errors / (np.nanmax(errors) or 1), _DISC_COLOUR)


def _draw_dots(painter: QPainter, places: np.ndarray, radii: np.ndarray, colour: str) -> None:
    painter.setPen(QPen(drawing.RIM, 0.8))
    painter.setBrush(QColor(colour))
    for (x, y), radius in zip(places.tolist(), radii.tolist(), strict=True):
        if x == x and radius == radius:
            painter.drawEllipse(QPointF(x, y), radius, radius)
