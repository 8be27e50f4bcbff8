"""The page with a slider between two faces."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QSignalBlocker, QStringListModel, Qt
from PySide6.QtWidgets import QComboBox, QFormLayout, QHBoxLayout, QListView, QVBoxLayout

from bayeslens.engine.landmarks.analysis.average import Average, average_face, pictured_shapes
from bayeslens.engine.landmarks.analysis.framing import Framed, Framing, frame_shapes
from bayeslens.engine.landmarks.analysis.marked import MarkedFaces
from bayeslens.engine.landmarks.analysis.morph import CHANGES, Morph
from bayeslens.engine.landmarks.analysis.portraits import Photo, Portrait
from bayeslens.engine.landmarks.analysis.procrustes import Shapes
from bayeslens.engine.wording import counted
from bayeslens.gui.landmarks.uses.chosen import ChosenFaces
from bayeslens.gui.landmarks.uses.face_view import MarkedView, as_bytes
from bayeslens.gui.landmarks.uses.framing_form import FramingForm
from bayeslens.gui.landmarks.uses.page import PICTURE_FORMATS, Page
from bayeslens.gui.widgets import dialogs
from bayeslens.gui.widgets.buttons import ActionButton
from bayeslens.gui.widgets.choice import Choice
from bayeslens.gui.widgets.controls import whole_number_box
from bayeslens.gui.widgets.slider import SliderBox
from bayeslens.gui.widgets.text import add_row, plain_tip

_AVERAGE = "The average face"
_LOWEST, _HIGHEST = -100, 200  # Per cent. Beyond the two faces lie their caricatures.


@dataclass(eq=False)
class _Cast:
    """The faces to choose from. Only the page's own job sets `average`."""

    shapes: Shapes
    framing: Framing
    framed: Framed
    average: Average | None = None


class MorphPage(Page):
    """The first face is the one in view. The second is chosen from a list, in which the average comes first."""

    def __init__(self, chosen: ChosenFaces) -> None:
        super().__init__(chosen, "morph")
        self.main = self.action("Save the picture…", self._save, "Write the morph as it is now", "export")
        self.series = self.action(
            "Save a series…", self._save_series, "Write even steps from one face to the other"
        )
        self.morph: Morph | None = None
        self._cast: _Cast | None = None
        self._pair: tuple[int, int] | None = None
        self._frames = chosen.tab.add_runner("landmarks-use-frames", cancellable=False)
        self.view, self.ends = MarkedView(), (MarkedView(), MarkedView())
        self.first, self.second = _face_list("The first face"), _face_list("The second face")
        self.amount = SliderBox(_LOWEST, _HIGHEST, 50, decimals=0, steps=_HIGHEST - _LOWEST)
        self.amount.box.setSuffix("%")
        self.amount.slider.setTickInterval(100)
        self.amount.slider.setTickPosition(self.amount.slider.TickPosition.TicksBelow)
        self.amount.setToolTip(
            plain_tip("0% is the first face and 100% the second. Beyond them lie caricatures.")
        )
        self.change, self.steps = Choice(CHANGES), whole_number_box(2, 1000, " steps")
        self.steps.setValue(11)
        self.form = FramingForm(chosen.settings, "morph", {"natural": True, "margin": 20})
        self._lay_out()
        self.form.changed.connect(self.reload)
        self.amount.changed.connect(self._render)
        self.change.chosen.connect(self._render)
        self.first.activated.connect(lambda row: self._cast and chosen.go_to(self._cast.framed.marked, row))
        self.second.activated.connect(self.follow_face)

    def _lay_out(self) -> None:
        for view, below, stretch in (
            (self.ends[0], self.first, 3),
            (self.view, self.amount, 5),
            (self.ends[1], self.second, 3),
        ):
            column = QVBoxLayout()
            column.addWidget(view, 1)
            column.addWidget(below)
            below.setFixedHeight(self.amount.sizeHint().height())
            view.set_zoom_shown(view is self.view)
            self.area.addLayout(column, stretch)
        form, row = QFormLayout(), QHBoxLayout()
        form.setContentsMargins(4, 4, 4, 0)
        add_row(form, "Change", self.change, "What the slider changes.")
        row.addWidget(ActionButton(self.series))
        row.addWidget(self.steps)
        row.addStretch()
        self.side.addLayout(form)
        self.side.addWidget(self.form)
        self.side.addLayout(row)
        self.side.addStretch()

    def load(self, marked: MarkedFaces) -> None:
        framing = self.form.framing(marked.scheme)

        def work() -> _Cast:
            shapes = pictured_shapes(marked, "A morph")
            return _Cast(shapes, framing, frame_shapes(shapes, framing))

        self._cast = None
        self.compute(work, self._show_cast, "Aligning")

    def follow_face(self) -> None:
        if not (cast := self._cast):
            return
        if (row := self.chosen.row_in(cast.framed.marked)) is not None:
            self.first.setCurrentIndex(row)
        pair = self.first.currentIndex(), self.second.currentIndex() - 1
        if pair == self._pair and (self.morph or self.runner.busy):
            return
        self._pair, self.morph, photos = pair, None, self.chosen.photos

        def portrait(row: int) -> Portrait:
            if row < 0:
                cast.average = cast.average or average_face(cast.shapes, cast.framing)
                return cast.average.portrait
            photo, placement = (
                Photo.of(photos.view(cast.framed.marked.faces[row].path).plane),
                cast.framed.placements[row],
            )
            return Portrait(photo, placement, placement.to_picture(cast.shapes.positions[row]))

        def work() -> tuple[Morph, list[np.ndarray]]:
            morph = Morph(portrait(pair[0]), portrait(pair[1]), cast.framed.size)
            return morph, [as_bytes(morph.picture(share)) for share in (0, 1)]

        self.compute(work, self._show_morph, "Preparing the morph")
        self.stale = False  # It must go on following the face in view meanwhile.

    def set_ready(self, ready: bool) -> None:
        super().set_ready(ready)
        self.series.setEnabled(ready)

    def show_problem(self, text: str, title: str = "This cannot be shown") -> None:
        """With one face unreadable, the user must still be able to choose another."""
        self.problem.cover(self.view if self._cast else self.view.parentWidget() or self.view)
        super().show_problem(text, title)

    def _show_cast(self, cast: _Cast) -> None:
        labels, second = list(cast.framed.marked.labels), self.second.currentText()
        for box, names in ((self.first, labels), (self.second, [_AVERAGE, *labels])):
            with QSignalBlocker(box):
                box.model().setStringList(names)  # type: ignore[attr-defined]
                box.setCurrentIndex(0)
        following = ((self.chosen.row_in(cast.framed.marked) or 0) + 1) % len(labels)
        self.second.setCurrentIndex(
            0 if second == _AVERAGE else 1 + (labels.index(second) if second in labels else following)
        )
        self._cast, self._pair = cast, None
        self.form.show_size(cast.framed.size)
        self.follow_face()

    def _show_morph(self, made: tuple[Morph, list[np.ndarray]]) -> None:
        assert self._cast
        self.morph = made[0]
        for view, pixels in zip(self.ends, made[1], strict=True):
            view.show_picture(pixels)
        self.show_notes(self._cast.average.notes if self._cast.average else self._cast.framed.marked.notes)
        self._render()

    def _render(self) -> None:
        morph, share, change = self.morph, self.amount.value() / 100, self.change.value()
        if morph:
            self._frames.submit(
                lambda: as_bytes(morph.picture(share, change)),
                self.view.show_picture,
                interrupt=False,
                text="Morphing",
            )

    def _save(self) -> None:
        morph, share, change = self.morph, self.amount.value() / 100, self.change.value()
        if morph and (
            path := dialogs.choose_save_path(self, "Save the picture", "morph.png", PICTURE_FORMATS)
        ):

            def work() -> tuple[str, list[str]]:
                morph.write(path, share, change)
                return f"Wrote {path}.", []

            self.chosen.export(work, "Saving the picture")

    def _save_series(self) -> None:
        morph, count, change = self.morph, self.steps.value(), self.change.value()
        if morph and (folder := dialogs.choose_folder(self, "Folder for the series")):

            def work() -> tuple[str, list[str]]:
                return (
                    f"Wrote {counted(len(morph.write_series(folder, count, change)), 'step')} to {folder}.",
                    [],
                )

            self.chosen.export(work, "Saving the series")


def _face_list(name: str) -> QComboBox:
    """A list that opens at once however many faces it has."""
    box, view = QComboBox(maxVisibleItems=20, minimumContentsLength=8), QListView()
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setStyleSheet("combobox-popup: 0")
    box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    box.setAccessibleName(name)
    box.setToolTip(name)
    view.setUniformItemSizes(True)
    view.setTextElideMode(Qt.TextElideMode.ElideMiddle)
    box.setView(view)
    box.setModel(QStringListModel(box))
    return box
