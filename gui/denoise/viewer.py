"""The linked panes, and what each of them shows."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Signal
from PySide6.QtWidgets import QVBoxLayout, QWidget

from bayeslens.engine.denoising.compare.results import NOISY, ModelReport
from bayeslens.engine.denoising.methods import DENOISERS
from bayeslens.engine.denoising.tiles import Tile
from bayeslens.gui.denoise import labels, looks
from bayeslens.gui.denoise.labels import CLEAN
from bayeslens.gui.denoise.levels import Levels
from bayeslens.gui.denoise.pane import ResultPane, WipePane, draw
from bayeslens.gui.denoise.session import Session
from bayeslens.gui.widgets.colour_bar import ColourBar, short_number
from bayeslens.gui.widgets.image_view import ImageView
from bayeslens.gui.widgets.panes import PaneGrid
from bayeslens.gui.widgets.text import plain_tip

MAX_PANES = 10
_PAPERS_ESTIMATORS = ("map", "mmse", "random-omp")


class Viewer(QWidget):
    export_requested = Signal(str)
    remarked = Signal(str)
    #: The panes now show other things.
    arranged = Signal()

    def __init__(self, session: Session, levels: Levels) -> None:
        super().__init__()
        self._session, self._levels = session, levels
        #: What the panes show when noise is added (True) and when it is not.
        self.layouts = {True: [CLEAN, NOISY, *_PAPERS_ESTIMATORS], False: [NOISY, DENOISERS.default.name]}
        self._wiped = {True: ["map", "mmse"], False: [NOISY, DENOISERS.default.name]}
        self._adding: bool | None = None
        self._shape: tuple[int, ...] = ()
        self._patch: QRectF | None = None
        self.look, self.wiping, self.flickering = "image", False, False
        self.panes: list[ResultPane] = []
        self.grid, self.wipe, self._key = PaneGrid(), WipePane(), ColourBar(looks.look_colours("removed"))
        self.grid.add(self.wipe)
        self._key.hide()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.grid, 1)
        layout.addWidget(self._key)
        for side, choice in enumerate(self.wipe.choices):
            choice.chosen.connect(lambda content, side=side: self.choose(side, content))
        self.grid.link.hovered.connect(self._read_out)
        self.grid.link.moved.connect(lambda: session.look_at(self.visible_part()))
        session.image_changed.connect(self._show_image)
        session.loader.previewed.connect(self._show_preview)
        levels.changed.connect(self.redraw)
        session.changed.connect(self._follow_session)
        session.result_arrived.connect(self._show_result)
        session.report_arrived.connect(self._outline_patch)

    @property
    def contents(self) -> list[str]:
        return (self._wiped if self.wiping else self.layouts)[bool(self._session.added)]

    @property
    def shows_estimators(self) -> bool:
        return set(_PAPERS_ESTIMATORS) <= set(self.layouts[bool(self._session.added)])

    @property
    def lead_view(self) -> ImageView:
        return self.wipe.view if self.wiping else self.panes[0].view

    def drawing(self, content: str) -> looks.Drawing | None:
        look = "image" if self.look == "error" and not self._session.added else self.look
        return looks.drawing(self._session, content, look, self._levels.values)

    def visible_part(self) -> Tile | None:
        """None while the whole image is in view."""
        view = self.lead_view
        area = (
            view.box.viewRect().translated(0.5, 0.5).intersected(QRectF(0, 0, *self._shape[::-1] or (0, 0)))
        )
        if view.fitted or area.isEmpty():
            return None
        return slice(int(area.top()), math.ceil(area.bottom())), slice(
            int(area.left()), math.ceil(area.right())
        )

    def choose(self, index: int, content: str) -> None:
        self.contents[index] = content
        self.arrange()

    def add_pane(self) -> None:
        if not self.wiping and len(self.contents) < MAX_PANES:
            self.contents.append(next((each for each in DENOISERS if each not in self.contents), NOISY))
            self.arrange()

    def show_estimators(self, shown: bool) -> None:
        """Add a pane for each of the paper's estimators, or close those."""
        layout = self.layouts[bool(self._session.added)]
        others = [content for content in layout if content not in _PAPERS_ESTIMATORS]
        layout[:] = (
            [*others[: MAX_PANES - len(_PAPERS_ESTIMATORS)], *_PAPERS_ESTIMATORS]
            if shown
            else others or [NOISY]
        )
        self.arrange()

    def close_pane(self, index: int) -> None:
        if len(self.contents) > 1:
            del self.contents[index]
            self.arrange()

    def set_wiping(self, wiping: bool) -> None:
        leader, self.wiping = self.lead_view, wiping
        area = leader.box.viewRect()
        self.arrange()
        if not leader.fitted:
            self.lead_view.box.setRange(area, padding=0)
        self.wipe.centre_divider()

    def set_look(self, look: str) -> None:
        self.look = look
        self.redraw()

    def set_flickering(self, flickering: bool) -> None:
        """Show the first pane's content in every pane, or swap the sides of the wipe."""
        if flickering != self.flickering:
            self.flickering = flickering
            self.redraw()

    def arrange(self) -> None:
        self._adding = bool(self._session.added)
        while len(self.panes) < len(self.layouts[self._adding]):
            self._make_pane()
        options = labels.contents(self._adding)
        choices = self.wipe.choices if self.wiping else [pane.choice for pane in self.panes]
        for choice, content in zip(choices, self.contents, strict=False):
            if choice.count() != len(options):
                choice.set_options(options)
            choice.set_value(content)
        self.grid.show_only([self.wipe] if self.wiping else self.panes[: len(self.contents)])
        self._session.show_contents(self.contents)
        self.redraw()
        self.arranged.emit()

    def redraw(self, only: str | None = None) -> None:
        shown = self._shown_contents()
        pictures = [*(self.wipe.pictures if self.wiping else ()), *(pane.view.picture for pane in self.panes)]
        for index, picture in enumerate(pictures + list(self.wipe.pictures) * (not self.wiping)):
            if index >= len(shown):
                if picture.pixels is not None:
                    draw(picture, None)
            elif only in (None, shown[index]):
                draw(picture, self.drawing(shown[index]))
        self._key.setVisible(self.look == "removed" or (self.look == "error" and bool(self._adding)))
        if self.look != "image":
            self._key.set_colours(looks.look_colours(self.look))
            self._key.set_levels(*looks.difference_levels(self._session, self.look))
        self._annotate()

    def title(self, content: str) -> str:
        return labels.contents(bool(self._session.added))[content][0]

    def caption(self, content: str) -> str:
        image, result = self._session.image, self._session.results.get(content)
        if image and (content == CLEAN or (content == NOISY and not self._session.added)):
            return labels.describe_image(image)
        return labels.caption(result) if result else ""

    def _shown_contents(self) -> Sequence[str]:
        if not self.flickering:
            return self.contents
        return self.contents[::-1] if self.wiping else self.contents[:1] * len(self.contents)

    def _make_pane(self) -> None:
        pane, index = ResultPane(), len(self.panes)
        pane.choice.chosen.connect(lambda content: self.choose(index, content))
        pane.close_requested.connect(lambda: self.close_pane(index))
        pane.export_requested.connect(lambda: self.export_requested.emit(self.contents[index]))
        pane.outline(self._patch)
        self.panes.append(pane)
        self.grid.add(pane)
        self._frame(pane.view)
        if not self.wipe.view.fitted:
            self.grid.link.follow(self.panes[0].view if index else self.wipe.view)

    def _frame(self, view: ImageView) -> None:
        view.set_extent(QRectF(-0.5, -0.5, *self._shape[::-1]) if self._shape else None)

    def _notice(self, content: str) -> str:
        session, result = self._session, self._session.results.get(content)
        if session.loader.loading:
            return "reading…"
        is_stored = content == CLEAN or (content == NOISY and not session.added)
        if session.image is None or is_stored or session.is_final(content):
            return ""
        if not session.working:
            return "stopped (F5 resumes)"
        if result and result.key == session.key(content):
            return f"{result.done:.0%} done" if result.done < 1 else "preview"
        return "updating…" if result else "denoising…"

    def _annotate(self) -> None:
        shown = self._shown_contents()
        if self.wiping:
            self.wipe.view.set_notice(
                "swapped" if self.flickering else max(map(self._notice, shown), key=len)
            )
            for label, content in zip(self.wipe.scores, self.contents, strict=True):
                label.setText(self.caption(content))
            return
        for pane, content in zip(self.panes, self.contents, strict=False):
            result = self._session.results.get(content)
            pane.view.set_notice(self.title(shown[0]) if self.flickering else self._notice(content))
            pane.caption.setText(self.caption(content))
            pane.caption.setToolTip(plain_tip(labels.caption_tip(result) if result else ""))
            pane.export.setVisible(content != CLEAN and (content != NOISY or bool(self._adding)))
            pane.export.setEnabled(self._session.is_final(content))
            pane.remove.setEnabled(len(self.contents) > 1)

    def _follow_session(self) -> None:
        if self._adding != bool(self._session.added):
            self.arrange()
        self._annotate()

    def _show_result(self, name: str) -> None:
        self.redraw(name if self.look == "image" else None)  # The other looks share their scale.

    def _show_preview(self, pixels: np.ndarray) -> None:
        """A quick look at the image that is being read, in the place of the last one."""
        cell = min(np.divide(self._shape or pixels.shape[:2], pixels.shape[:2]))
        for picture in (*self.wipe.pictures, *(pane.view.picture for pane in self.panes)):
            picture.set_image(None)
        self.lead_view.picture.set_image(pixels, (0, 255), cell=float(cell))

    def _show_image(self) -> None:
        image, last_shape = self._session.image, self._shape
        self._shape = image.size if image else ()
        # Images of one size keep the zoom, so that one place can be compared through a folder.
        if self._shape != last_shape:
            for view in (self.wipe.view, *(pane.view for pane in self.panes)):
                self._frame(view)
            if self._shape:
                self.grid.set_aspect(self._shape[1] / self._shape[0])
            self.grid.link.fit()
            self.wipe.centre_divider()
        self.redraw()

    def _outline_patch(self, report: ModelReport) -> None:
        patch = report.patch
        self._patch = QRectF(patch.left - 0.5, patch.top - 0.5, *patch.inclusion.shape) if patch else None
        for pane in (self.wipe, *self.panes):
            pane.outline(self._patch)

    def _read_out(self, position: QPointF | None) -> None:
        values = []
        pictures = self.wipe.pictures if self.wiping else [pane.view.picture for pane in self.panes]
        for picture, content in zip(pictures, self._shown_contents(), strict=False):
            if position is not None and (value := picture.value_at(position.x(), position.y())) is not None:
                values.append(f"{self.title(content)} {', '.join(map(short_number, np.ravel(value)[:3]))}")
        if position is not None and values:
            self.remarked.emit(
                f"x {round(position.x())}, y {round(position.y())}:   {'   ·   '.join(values)}"
            )
        else:
            self.remarked.emit("")
