"""The page on which measurements are defined by clicking, and shown for every face."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QHBoxLayout, QListWidget, QListWidgetItem, QVBoxLayout

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.landmarks.analysis.marked import MarkedFaces
from bayeslens.engine.landmarks.analysis.measurements import Measurement, Measurements, Place, place_name
from bayeslens.engine.landmarks.analysis.measurements_file import change_measurements
from bayeslens.engine.landmarks.analysis.measuring import PIXELS, Measured, measure_faces, measurement_table
from bayeslens.engine.wording import counted
from bayeslens.gui.landmarks.uses.chosen import ChosenFaces
from bayeslens.gui.landmarks.uses.number_table import Column, NumberTable
from bayeslens.gui.landmarks.uses.page import TABLE_FORMATS, Page
from bayeslens.gui.landmarks.uses.picking import PickingView, Request
from bayeslens.gui.landmarks.uses.scale_box import ScaleBox
from bayeslens.gui.widgets import dialogs
from bayeslens.gui.widgets.buttons import ActionButton, menu_button
from bayeslens.gui.widgets.text import ElidedLabel, plain_tip

_TWO_LINES = ("the start of the first line", "its end", "the start of the second line", "its end")
# For each kind: its entry in the menu, its tooltip, and what to click.
_KINDS = {
    "distance": ("A distance", "From one point to another", ("one end of the distance", "its other end")),
    "ratio": ("A ratio", "The length of one line over that of another", _TWO_LINES),
    "angle": (
        "An angle",
        "At a corner, from 0° to 180°",
        ("the end of one arm", "the corner", "the end of the other arm"),
    ),
    "tilt": ("A tilt", "From one line to another, anticlockwise, from −180° to 180°", _TWO_LINES),
}
_HINT = "Shift-click to take the middle of several points. Esc cancels."


class MeasurePage(Page):
    def __init__(self, chosen: ChosenFaces) -> None:
        super().__init__(chosen, "measure")
        tip = "Write every face's measurements, centroid size and Procrustes coordinates as CSV"
        self.main = self.action("Export the table…", self._export, tip, "table")
        self.adding = {
            kind: self.action(text, partial(self._ask, kind), tip) for kind, (text, tip, _) in _KINDS.items()
        }
        self.remove = self.action("Remove", self._remove, "Remove the chosen measurement")
        tip = "Click points, such as a ruler's, to leave them out of Procrustes coordinates, centroid size and modes"
        self.omit = self.action("Leave points out of the shape…", self._ask_omission, tip)
        self.measured: Measured | None = None
        self._measurements = Measurements()
        self.view, self.table, self.prompt = PickingView(chosen), NumberTable(), ElidedLabel()
        self.items, self.scale = QListWidget(), ScaleBox()
        self.items.setToolTip("Double-click a name to change it.")
        self.items.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.items.setMinimumHeight(5 * self.fontMetrics().height())
        self.items.setSizePolicy(
            self.items.sizePolicy().Policy.Expanding, self.items.sizePolicy().Policy.Ignored
        )
        self._lay_out()
        self.items.currentRowChanged.connect(self._show_chosen)
        self.items.itemChanged.connect(self._rename, Qt.ConnectionType.QueuedConnection)
        self.view.prompted.connect(self._show_prompt)
        self.scale.asked.connect(self.view.ask)
        self.scale.changed.connect(lambda scale: self._change(lambda now: replace(now, scale=scale)))
        self.table.chosen.connect(lambda row: self.measured and chosen.go_to(self.measured.marked, row))
        self.table.opened.connect(lambda row: self.measured and chosen.mark(self.measured.marked, row))
        self._escape = QShortcut(QKeySequence("Esc"), self, self._cancel)

    def _lay_out(self) -> None:
        column, row = QVBoxLayout(), QHBoxLayout()
        column.addWidget(self.view, 1)
        self.area.addLayout(column, 1)
        self.area.addWidget(self.table, 1)
        column.insertWidget(0, self.prompt)
        self.add = menu_button(
            "Add", "Define a measurement by clicking its points", self.adding.values(), "add"
        )
        self.add.menu().setToolTipsVisible(True)
        row.addWidget(self.add)
        row.addWidget(ActionButton(self.remove))
        row.addStretch()
        self.side.addLayout(row)
        self.side.addWidget(self.items, 1)
        self.side.addWidget(self.scale)
        self.side.addWidget(ActionButton(self.omit), 0, Qt.AlignmentFlag.AlignLeft)

    def load(self, marked: MarkedFaces) -> None:
        self.view.forget()
        try:
            self._use(self.chosen.measurements(), marked)
        except BayesLensError as error:
            self.column.hide()
            self.show_problem(f"{error} The file is left as it is; mend or delete it to go on.")
            self.stale = True

    def follow_face(self) -> None:
        if self.measured:
            marked = self.measured.marked
            row = self.chosen.row_in(marked)
            self.table.select(row)
            self.view.set_face(None if row is None else marked.faces[row], marked.scheme)
            self._show_chosen()

    def pause(self) -> None:
        super().pause()
        self._cancel()

    def _use(self, measurements: Measurements, marked: MarkedFaces) -> None:
        self._measurements = measurements
        self.column.show()
        with QSignalBlocker(self.items):
            row = self.items.currentRow()
            if [self.items.item(at).text() for at in range(self.items.count())] != [
                one.name for one in measurements.items
            ]:
                self.items.clear()
                for one in measurements.items:
                    item = QListWidgetItem(one.name, self.items)
                    item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            for at, one in enumerate(measurements.items):
                places = "\n".join(place_name(place, marked.scheme) for place in one.places)
                self.items.item(at).setToolTip(plain_tip(f"{one.kind.title()}:\n{places}"))
            self.items.setCurrentRow(min(max(row, 0), self.items.count() - 1))
        self.view.dimmed = measurements.outside_shape(marked.scheme)
        self._show_scale()
        self.compute(lambda: measure_faces(marked, measurements), self._show, "Measuring")

    def _show(self, measured: Measured) -> None:
        self.measured, labels = measured, measured.marked.labels
        columns: dict[str, Column] = {}
        for item in measured.measurements.items:
            if item.name in measured.values:
                columns[f"{item.name}\n{self._unit(item) or 'ratio'}"] = measured.values[item.name]
        self.table.set_columns(
            columns or {"Nothing is measured yet": np.full(len(labels), np.nan)}, range(len(labels)), labels
        )
        self.show_notes(measured.marked.notes)
        self._show_scale()
        self.follow_face()

    def _unit(self, item: Measurement) -> str:
        assert self.measured
        return {"distance": self.measured.unit, "ratio": ""}.get(item.kind, "degrees")

    def _show_scale(self) -> None:
        is_scaled = self.measured is not None and self.measured.unit != PIXELS
        faces = self.chosen.marked or self.chosen.folder  # The faces outlast a folder that is closing.
        self.scale.show_scale(self._measurements.scale, faces.scheme, is_scaled=is_scaled)

    def _chosen_item(self) -> Measurement | None:
        row, items = self.items.currentRow(), self._measurements.items
        return items[row] if 0 <= row < len(items) else None

    def _show_chosen(self) -> None:
        item, measured, row = self._chosen_item(), self.measured, self.table.row()
        self.remove.setEnabled(item is not None)
        self.view.measurement = None
        if item and measured and row is not None and item.name in measured.values:
            value = measured.values[item.name][row]
            text = (
                "no scale" if np.isnan(value) else f"{value:.4g} {self._unit(item)}".replace(" degrees", "°")
            )
            self.view.measurement = item, text.strip()
            column = list(measured.values).index(item.name)
            self.table.scrollTo(self.table.currentIndex().siblingAtColumn(column))
        self.view.viewport().update()
        self._show_prompt()

    def _show_prompt(self) -> None:
        request, row = self.view.request, self.table.row()
        font = self.prompt.font()
        font.setBold(request is not None)
        self.prompt.setFont(font)
        label = self.measured.marked.labels[row] if self.measured and row is not None else self.chosen.image
        self.prompt.setText(f"{self.view.prompt}." if request else label)
        if request and len(request.prompts) > 1:
            self.view.set_notice("Esc cancels." if request.free else _HINT)
        elif row is not None:
            self.view.set_notice("")

    def _cancel(self) -> None:
        if self.view.request:
            self.view.ask(None)
            self.view.fit()
            self._show_scale()

    def _change(self, change: Callable[[Measurements], Measurements]) -> bool:
        folder, marked = self.chosen.folder, self.chosen.marked
        assert marked
        try:
            measurements, warning = change_measurements(folder.path, folder.scheme, change)
        except BayesLensError as error:
            self.chosen.tab.complain(str(error))
            self._use(self._measurements, marked)
            return False
        if warning:
            self.chosen.tab.complain(warning)
        self._use(measurements, marked)
        return True

    def _ask(self, kind: str) -> None:
        def add(places: list[Place]) -> None:
            if self._change(lambda now: now.adding(Measurement(now.free_name(kind), kind, tuple(places)))):
                self.items.setCurrentRow(self.items.count() - 1)
                self.items.editItem(self.items.currentItem())

        self.view.ask(Request([f"Click {what}" for what in _KINDS[kind][2]], add))

    def _ask_omission(self) -> None:
        def toggle(places: list[Place]) -> None:
            self._change(
                lambda now: replace(now, not_in_shape=tuple(sorted(set(now.not_in_shape) ^ set(places[0]))))
            )
            self._ask_omission()

        self.view.ask(Request(["Click points to leave them out or take them back, then press Esc"], toggle))

    def _rename(self) -> None:
        for at, item in enumerate(self._measurements.items):
            if (name := self.items.item(at).text()) != item.name:
                self._change(partial(Measurements.renaming, name=item.name, new_name=name))
                return

    def _remove(self) -> None:
        if item := self._chosen_item():
            self._change(lambda now: now.removing(item.name))

    def _export(self) -> None:
        measured, estimate = self.measured, self.chosen.estimate_missing
        if measured and (
            path := dialogs.choose_save_path(self, "Export the table", "measurements.csv", TABLE_FORMATS)
        ):

            def work() -> tuple[str, list[str]]:
                table = measurement_table(measured, estimate_missing=estimate)
                table.write(path)
                more = [note for note in table.notes if note not in measured.marked.notes]
                return f"Wrote the measurements of {counted(len(measured.marked), 'face')} to {path}.", more

            self.chosen.export(work, "Writing the table")
