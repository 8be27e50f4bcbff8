"""The face in view, by every method, in linked panes."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtWidgets import QGridLayout, QVBoxLayout, QWidget

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.faces.alignment import eyes_in_order
from bayeslens.engine.faces.datasets.sets import Source
from bayeslens.engine.faces.methods import TITLES
from bayeslens.engine.faces.workflow.reports import mean_scores
from bayeslens.gui.restore.gallery import Entry, Gallery
from bayeslens.gui.restore.session import Session
from bayeslens.gui.widgets.image_view import ImageView
from bayeslens.gui.widgets.panes import ImagePane, PaneGrid
from bayeslens.gui.widgets.text import ElidedLabel, heading, plain_label, plain_tip

TIPS = {
    "original": "The true face, which no restorer sees",
    "input": "The degraded face",
    "camera": "Learns the camera from the two sets, shoots the clean faces with it, and trains on those pairs",
    "ridge": "The paper's two expectations, by kernel ridge regression",
    "minimax": "The paper's estimator. Landmarks carry shape, not identity, so it stays close to the mean face",
    "pca": "The paper's baseline: the input projected on the clean faces' main components",
    "mean": "The mean clean face, which ignores the input: the floor for every method",
}


def show_pixels(view: ImageView, pixels: np.ndarray | None) -> None:
    """Show a picture from 0 to 255, keeping the zoom unless its size is another."""
    before = view.picture.pixels
    if pixels is not before:
        view.picture.set_image(pixels, (0.0, 255.0))
        if view.fitted or (
            before is not None and pixels is not None and before.shape[:2] != pixels.shape[:2]
        ):
            view.fit()


def add_marks(view: ImageView, size: int) -> pg.ScatterPlotItem:
    marks = pg.ScatterPlotItem(size=size, brush="#ffd54a", pen=pg.mkPen("#000000c0"))
    marks.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
    view.box.addItem(marks)
    return marks


class PhotoPane(ImagePane):
    """The whole photo with its eyes marked. Two clicks move them."""

    corrected = Signal(object)
    refused = Signal(str)

    def __init__(self) -> None:
        super().__init__("Photo")
        self.marks = add_marks(self.view, 6)
        self._entry: Entry | None = None
        self._first: tuple[float, float] | None = None
        self.view.viewport().setCursor(Qt.CursorShape.CrossCursor)
        self.view.setToolTip(
            "If the marks miss the eyes, click one eye and then the other. 0 shows the whole photo."
        )
        self.view.clicked.connect(self._click)

    def show_entry(self, entry: Entry | None) -> None:
        if entry is not self._entry:
            self._entry, self._first = entry, None
        photo, case = (entry.photo, entry.case) if entry else (None, None)
        if photo is not self.view.picture.pixels:
            self.view.picture.set_image(photo, (0.0, 255.0))
            self._frame(case.eyes if case and not case.doubtful else None)
        eyes = [self._first] if self._first else case.eyes if case and case.eyes is not None else []
        self.marks.setData(pos=np.reshape(eyes, (-1, 2)))
        self.caption.setText("Now the other eye" if self._first else "Click both eyes to correct")
        self.view.set_notice("eyes uncertain" if case and case.doubtful else "")

    def forget_click(self) -> None:
        self._first = None
        self.show_entry(self._entry)

    def _frame(self, eyes: np.ndarray | None) -> None:
        """Show the face large enough to click its eyes, or the whole photo if the face may be elsewhere."""
        self.view.fit()
        if eyes is not None:
            (x, y), span = eyes.mean(axis=0), float(np.linalg.norm(eyes[1] - eyes[0]))
            face = QRectF(x - 1.7 * span, y - 1.6 * span, 3.4 * span, 4 * span)
            if face.width() < self.view.picture.boundingRect().width():
                self.view.fitted = False
                self.view.box.setRange(face, padding=0)

    def _click(self, position: QPointF) -> None:
        if self.view.picture.value_at(position.x(), position.y()) is None:
            return
        first, here = self._first, (position.x(), position.y())
        self._first = None if first else here
        self.show_entry(self._entry)
        if first:
            try:
                self.corrected.emit(eyes_in_order(first, here))
            except BayesLensError as error:
                self.refused.emit(str(error))


class ScoreTable(QWidget):
    """Mean PSNR and SSIM over the test faces."""

    def __init__(self) -> None:
        super().__init__()
        self.title = heading("")
        self.cells = {name: (ElidedLabel(), ElidedLabel()) for name in TITLES if name != "original"}
        grid = QGridLayout()
        grid.setSpacing(3)
        rows = [("", plain_label("dB", muted=True), plain_label("SSIM", muted=True))]
        rows += [(TITLES[name].split()[0], *cells) for name, cells in self.cells.items()]
        for row, (title, *cells) in enumerate(rows):
            grid.addWidget(ElidedLabel(title), row, 0)
            for column, cell in enumerate(cells, 1):
                cell.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
                grid.addWidget(cell, row, column)
        self.moral = plain_label(wrap=True, muted=True)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(2, 0, 4, 0)
        layout.addWidget(self.title)
        layout.addLayout(grid)
        layout.addWidget(self.moral)
        layout.addStretch()

    def show_scores(self, entries: list[Entry]) -> None:
        means = mean_scores([entry.comparison() for entry in entries])
        self.title.setText(f"All {len(entries)} test faces")
        for name, (psnr, ssim) in self.cells.items():
            psnr.setText(f"{means[name][0]:.1f}" if name in means else "…")
            ssim.setText(f"{means[name][1]:.2f}" if name in means else "…")
        gain = means["minimax"][0] - means["mean"][0] if {"minimax", "mean"} <= means.keys() else None
        if gain is None or abs(gain) < 0.05:
            self.moral.setText("" if gain is None else "Minimax is no better than the mean face.")
        else:
            self.moral.setText(
                f"Minimax is {abs(gain):.1f} dB {'above' if gain > 0 else 'below'} the mean face."
            )


class Board(PaneGrid):
    def __init__(self, session: Session, gallery: Gallery) -> None:
        super().__init__()
        self._session, self._gallery = session, gallery
        self._titles = {name: heading(title) for name, title in TITLES.items()}
        self.panes = {name: ImagePane(title) for name, title in self._titles.items()}
        for name, pane in self.panes.items():
            pane.header.setToolTip(plain_tip(TIPS[name]))
            pane.caption.setToolTip("PSNR and SSIM against the original")
            self.add(pane)
        self.photo, self.scores = PhotoPane(), ScoreTable()
        self.photo.corrected.connect(gallery.set_eyes)
        self.set_aspect(session.setup.size[1] / session.setup.size[0])
        gallery.updated.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        session, entry = self._session, self._gallery.current
        if entry is None and session.fitting:
            for (
                pane
            ) in self.panes.values():  # The old pictures stay, so that a slider does not make them flicker.
                pane.view.set_notice("updating")
            return
        is_photo = entry is None or isinstance(entry.face, Source)
        names = [name for name in TITLES if not session.loaded or name in ("input", *session.restorers)]
        panes: list[QWidget] = [self.panes[name] for name in names if not (is_photo and name == "original")]
        panes = [self.photo, *panes] if is_photo else [*panes, self.scores]
        if panes != self.shown:
            self.show_only(panes)
        for name, pane in self.panes.items():
            result = entry.results.get(name) if entry else None
            waiting = bool(entry and not entry.problem and not result)
            due = self._gallery.working and name in (*session.restorers, "input", "original")
            coming = waiting and (session.fitting or due)
            if not coming or name == "camera":
                show_pixels(pane.view, result.pixels if result else None)
            scored = result and result.psnr is not None
            pane.caption.setText(
                f"{result.psnr:.1f} dB   SSIM {result.ssim:.2f}" if result and scored else ""
            )
            pane.view.set_notice(self._notice(name, waiting, coming))
            chosen = session.chosen and session.chosen.method == name
            self._titles[name].setText(TITLES[name] + (" ★" if chosen else ""))
        self.photo.show_entry(entry if is_photo else None)
        if not is_photo:
            self.scores.show_scores(self._gallery.scored)

    def _notice(self, name: str, waiting: bool, coming: bool) -> str:
        restorer = self._session.restorers.get(name)
        if waiting:
            return (
                "stopped (F5)"
                if not coming
                else "learning"
                if name == "camera" and not restorer
                else "updating"
            )
        return (
            "failed its check"
            if name == "camera" and restorer and restorer.verdict and not restorer.verdict.passed
            else ""
        )
