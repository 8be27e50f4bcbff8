"""The page that plots the faces by their main modes of shape, and shows what each mode does."""

from functools import partial

import numpy as np
from PySide6.QtGui import QColor, QImage, QPainter, QPen
from PySide6.QtWidgets import QCheckBox, QGridLayout, QHBoxLayout

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images import write_image
from bayeslens.engine.jobs import single_blas_thread
from bayeslens.engine.landmarks.analysis.marked import MarkedFaces
from bayeslens.engine.landmarks.analysis.mode_pictures import ModePictures
from bayeslens.engine.landmarks.analysis.modes import Modes
from bayeslens.engine.landmarks.analysis.procrustes import Shapes
from bayeslens.engine.landmarks.annotation import PointState
from bayeslens.engine.landmarks.store.listing import subfolder_of
from bayeslens.gui.landmarks.canvas import drawing
from bayeslens.gui.landmarks.uses.chosen import ChosenFaces
from bayeslens.gui.landmarks.uses.face_view import FaceView, MarkedView, as_bytes, extent_of
from bayeslens.gui.landmarks.uses.page import Page
from bayeslens.gui.landmarks.uses.scatter import Scatter
from bayeslens.gui.widgets import dialogs
from bayeslens.gui.widgets.buttons import ActionButton
from bayeslens.gui.widgets.choice import Choice
from bayeslens.gui.widgets.picture import from_qimage
from bayeslens.gui.widgets.slider import SliderBox
from bayeslens.gui.widgets.text import ElidedLabel, labelled

_FEWEST_FACES = 3
_MANY_POINTS = 40  # From here on their dots would hide the face.
_FIGURE_GRAIN = 2
_STEP_COLOUR = QColor("#ffb300")


class ModesPage(Page):
    def __init__(self, chosen: ChosenFaces) -> None:
        super().__init__(chosen, "modes")
        self.main = self.action(
            "Save the plot…", self._save, "Write the plot and the modes' pictures to a file", "figure"
        )
        self.open_face = self.action("Mark this face", self._open, "Go back to marking, at this face")
        self.modes: Modes | None = None
        self._pictures: ModePictures | None = None
        self._shapes = np.empty((0, 0), complex)  # Those of the four pictures.
        self._painter = chosen.tab.add_runner("landmarks-use-mode-pictures", cancellable=False)
        self.plot, self.face, self.label = Scatter(), FaceView(chosen, "modes"), ElidedLabel()
        self.axes = Choice({0: ("", "")}), Choice({0: ("", "")})
        self.views = [MarkedView() for _ in range(4)]
        self.amount = SliderBox(0, 6, 3, steps=60)
        self.lines = QCheckBox("Show how the points move")
        self._lay_out()
        self.face.overlay = self._draw_face
        self.plot.chosen.connect(lambda row: self.modes and chosen.go_to(self.modes.shapes.marked, row))
        self.plot.opened.connect(lambda row: self.modes and chosen.mark(self.modes.shapes.marked, row))
        self.amount.changed.connect(self._paint)
        self.lines.toggled.connect(self._paint)
        for choice in self.axes:
            choice.chosen.connect(self._plot)

    def _lay_out(self) -> None:
        grid = QGridLayout()
        grid.setSpacing(4)
        for line, (choice, title) in enumerate(zip(self.axes, ("Across", "Up"), strict=True)):
            grid.addWidget(
                labelled(title, choice, "The mode along this axis of the plot."), 2 * line, 0, 1, 2
            )
            grid.setRowStretch(2 * line + 1, 1)
        for at, view in enumerate(self.views):
            view.set_zoom_shown(False)
            view.overlay = partial(self._draw_mode, at)
            grid.addWidget(view, at // 2 * 2 + 1, at % 2)
        self.area.addWidget(self.plot, 5)
        self.area.addLayout(grid, 3)
        self.face.set_zoom_shown(False)
        self.face.setMinimumHeight(160)
        self.face.setSizePolicy(
            self.face.sizePolicy().Policy.Expanding, self.face.sizePolicy().Policy.Ignored
        )
        row = QHBoxLayout()
        row.addWidget(self.label, 1)
        row.addWidget(ActionButton(self.open_face))
        self.side.addLayout(row)
        self.side.addWidget(self.face, 1)
        self.side.addWidget(
            labelled("Show ± SD", self.amount, "How many standard deviations the pictures lie from the mean.")
        )
        self.side.addWidget(self.lines)

    def load(self, marked: MarkedFaces) -> None:
        estimate = self.chosen.estimate_missing
        try:
            outside = self.chosen.measurements().outside_shape(marked.scheme)
        except BayesLensError as error:
            self.show_problem(str(error))
            return

        def work() -> Modes:
            with single_blas_thread():
                shapes = Shapes.of(marked, estimate_missing=estimate, without=outside)
                shapes.marked.require(_FEWEST_FACES, "The plot")
                if len(modes := Modes.of(shapes)) == 0:
                    raise BayesLensError("The faces all have the same shape.")
                return modes

        self._painter.cancel()
        self.compute(work, self._show, "Finding the modes")

    def pause(self) -> None:
        """The points in the shape may be changed on another page."""
        super().pause()
        self.stale = True

    def show_problem(self, text: str, title: str = "There is no plot") -> None:
        super().show_problem(text, title)
        self.column.hide()

    def follow_face(self) -> None:
        if self.modes:
            marked = self.modes.shapes.marked
            row = self.chosen.row_in(marked)
            self.plot.ring(row)
            self.open_face.setEnabled(row is not None)
            self.label.setText("" if row is None else marked.labels[row])
            if row is None:
                self.face.show_face(None, np.empty(0, complex), "Click a dot to see its face.")
            else:
                self.face.show_face(marked.faces[row].path, marked.positions[row])

    def _show(self, modes: Modes) -> None:
        self.modes, self._pictures = modes, None
        self.column.show()
        self.face.forget()
        titles = {
            at: (f"Mode {at + 1}: {share:.1%} of the variance", "") for at, share in enumerate(modes.shares)
        }
        for default, choice in enumerate(self.axes):
            wanted = choice.value() if choice.count() > 1 else default
            choice.set_options(titles)
            choice.set_value(min(wanted, len(modes) - 1))
        self.show_notes(modes.shapes.marked.notes)
        self._plot()
        self.runner.submit(lambda: ModePictures(modes), self._take_pictures, text="Picturing the modes")

    def _take_pictures(self, pictures: ModePictures) -> None:
        self._pictures = pictures
        self._paint()

    def _plot(self) -> None:
        assert self.modes
        marked, shown = self.modes.shapes.marked, [choice.value() for choice in self.axes]
        groups = [subfolder_of(face.image).rstrip("/") or "top folder" for face in marked.faces]
        self.plot.set_dots(self.modes.scores[:, shown], marked.labels, groups)
        self.plot.set_labels(*(f"Mode {at + 1} ({self.modes.shares[at]:.1%})" for at in shown))
        self.follow_face()
        self._paint()

    def _paint(self) -> None:
        if not (pictures := self._pictures):
            for view in self.views:
                view.show_picture(None)
            return
        wanted = [(choice.value(), sign * self.amount.value()) for choice in self.axes for sign in (-1, 1)]

        def work() -> list[np.ndarray | None]:
            return [None if (one := pictures.picture(*place)) is None else as_bytes(one) for place in wanted]

        def show(made: list[np.ndarray | None]) -> None:
            self._shapes = np.array([pictures.shape(*place) for place in wanted])
            for view, pixels, (_, amount) in zip(self.views, made, wanted, strict=True):
                view.set_extent(extent_of(pictures.mean) if pixels is None else None)
                view.show_picture(pixels)
                view.set_notice(f"{amount:+g} SD".replace("-", "−"))

        self._painter.submit(work, show, interrupt=False, text="Picturing the modes")

    def _draw_mode(self, at: int, painter: QPainter) -> None:
        view, pictures = self.views[at], self._pictures
        if not (self.modes and pictures and self._shapes.shape[1:] == pictures.mean.shape):
            return
        if self.lines.isChecked() or view.picture.pixels is None:
            shapes, count = self.modes.shapes, len(pictures.mean)
            links = np.array(shapes.marked.scheme.links, int).reshape(-1, 2)
            drawing.draw_links(
                painter, view.to_screen(shapes.in_scheme(self._shapes[at])), links, QPen(QColor("#4db2ff"), 1)
            )
            ends = view.to_screen(np.r_[pictures.mean, self._shapes[at]])
            drawing.draw_links(painter, ends, np.arange(2 * count).reshape(2, -1).T, QPen(_STEP_COLOUR, 1.4))
            if count < _MANY_POINTS or not len(links):
                drawing.draw_markers(painter, ends[count:], np.full(count, PointState.PLACED), 1.5)

    def _draw_face(self, painter: QPainter) -> None:
        if self.modes and (row := self.chosen.row_in(marked := self.modes.shapes.marked)) is not None:
            drawing.draw_markers(
                painter, self.face.to_screen(marked.positions[row]), marked.faces[row].states, 1.5
            )

    def _open(self) -> None:
        if self.modes and (row := self.chosen.row_in(self.modes.shapes.marked)) is not None:
            self.chosen.mark(self.modes.shapes.marked, row)

    def _save(self) -> None:
        if path := dialogs.choose_save_path(self, "Save the plot", "modes.png", {".png": "PNG"}):
            pixels = self._figure()

            def work() -> tuple[str, list[str]]:
                write_image(path, pixels, description="The main modes of shape, by BayesLens")
                return f"Wrote {path}.", []

            self.chosen.export(work, "Saving the plot")

    def _figure(self) -> np.ndarray:
        """The plot and the pictures as they are on the screen, without the ring, at a finer grain."""
        area = self.area.parentWidget()
        assert area
        image = QImage(area.size() * _FIGURE_GRAIN, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(_FIGURE_GRAIN)
        self.plot.ring(None)
        area.render(image)
        self.follow_face()
        return from_qimage(image)
