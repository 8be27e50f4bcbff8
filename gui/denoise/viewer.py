"""The linked panes, and what each of them shows."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Signal
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from bayeslens.engine.denoising.compare.figure import CLEAN
from bayeslens.engine.denoising.compare.results import NOISY, ModelReport
from bayeslens.engine.denoising.methods import DENOISERS
from bayeslens.engine.denoising.tiles import Tile
from bayeslens.engine.figures import Drawing
from bayeslens.gui.denoise import labels, looks
from bayeslens.gui.denoise.levels import Levels
from bayeslens.gui.denoise.pane import ResultPane, WipePane, draw
from bayeslens.gui.denoise.session import Session
from bayeslens.gui.widgets.choice import Choice
from bayeslens.gui.widgets.colour_bar import ColourBar, short_number
from bayeslens.gui.widgets.image_view import ImageView
from bayeslens.gui.widgets.panes import PaneGrid
from bayeslens.gui.widgets.text import labelled, plain_tip

MAX_PANES = 10
_PAPERS_ESTIMATORS = ("map", "mmse", "random-omp")
#: Entries of a pane's list that ask the user for a method of their own.
CHOOSE_CODE, CHOOSE_RESULTS = "?code", "?results"
_CHOOSING = {
    CHOOSE_CODE: (
        "Your function or model…",
        "A Python file with a function f(image, sigma), or an ONNX model.",
    ),
    CHOOSE_RESULTS: ("A folder of results…", "Another tool's results, matched to the images by name."),
}
# An own method that has run for this long says so, since it may have hung.
_SLOW_SECONDS = 3


class Viewer(QWidget):
    export_requested = Signal(str)
    #: The user picked CHOOSE_CODE or CHOOSE_RESULTS in the list of the pane at this place.
    own_requested = Signal(str, int)
    remarked = Signal(str)
    #: The panes now show other things.
    arranged = Signal()
    look_changed = Signal()

    def __init__(self, session: Session, levels: Levels) -> None:
        super().__init__()
        self._session, self.levels = session, levels
        #: What the panes show when noise is added (True) and when it is not.
        self.layouts = {
            True: [CLEAN, NOISY, *_PAPERS_ESTIMATORS, DENOISERS.default.name],
            False: [NOISY, DENOISERS.default.name],
        }
        self._wiped = {True: ["map", "mmse"], False: [NOISY, DENOISERS.default.name]}
        self._arranged_for: tuple[bool, bool, int] | None = None
        self._base: str | None = None
        self._key_levels = 0.0, 1.0
        self._shape: tuple[int, ...] = ()
        self._patch: QRectF | None = None
        self.look, self.wiping, self.flickering = "image", False, False
        self.panes: list[ResultPane] = []
        self.grid, self.wipe, self._key = PaneGrid(), WipePane(), ColourBar(looks.look_colours("removed"))
        self.grid.add(self.wipe)
        self.base_choice = Choice({})
        self._base_group = labelled(
            "Each pane minus", self.base_choice, "The pane to take from all the others."
        )
        self._key_row = QWidget(visible=False)
        row = QHBoxLayout(self._key_row)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self._base_group)
        row.addWidget(self._key, 1)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.grid, 1)
        layout.addWidget(self._key_row)
        self.base_choice.chosen.connect(lambda base: self.set_look("difference", base))
        self.wipe.run_requested.connect(lambda: self._run(self._wipes_message()[0]))
        for side, choice in enumerate(self.wipe.choices):
            choice.chosen.connect(lambda content, side=side: self.choose(side, content))
        self.grid.link.hovered.connect(self._read_out)
        self.grid.link.moved.connect(lambda: session.look_at(self.visible_part()))
        session.image_changed.connect(self._show_image)
        session.loader.previewed.connect(self._show_preview)
        levels.changed.connect(self.redraw)
        session.changed.connect(self._follow_session)
        session.result_arrived.connect(self._show_result)
        session.own.changed.connect(self._follow_session)
        session.own.ticked.connect(self._follow_session)
        session.report_arrived.connect(self._outline_patch)

    @property
    def contents(self) -> list[str]:
        return (self._wiped if self.wiping else self.layouts)[bool(self._session.added)]

    @property
    def offered(self) -> dict[str, tuple[str, str]]:
        """What a pane can show now, with its title and tooltip."""
        session = self._session
        return labels.contents(bool(session.added), session.has_clean, session.own.specs)

    @property
    def base(self) -> str:
        """The content that the look "difference" takes from the others."""
        usual = (self._base, "mmse", *(each for each in self.contents if each not in (CLEAN, NOISY)))
        return next((each for each in usual if each and each in self.contents), self.contents[0])

    @property
    def shows_estimators(self) -> bool:
        return set(_PAPERS_ESTIMATORS) <= set(self.layouts[bool(self._session.added)])

    @property
    def lead_view(self) -> ImageView:
        return self.wipe.view if self.wiping else self.panes[0].view

    def drawing(self, content: str) -> Drawing | None:
        base = self.base
        title = self.offered[base][0] if self.look == "difference" else ""
        return looks.drawing(
            self._session, content, self.look, self.levels.values, self._key_levels, base, title
        )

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
        if content not in _CHOOSING and index < len(self.contents):
            self.contents[index] = content
        self.arrange()
        if content in _CHOOSING:
            self.own_requested.emit(content, index)

    def add_pane(self, content: str | None = None) -> None:
        """By default it shows the next of our methods. Where there is no room, `content` takes the last pane."""
        if not self.wiping and len(self.contents) < MAX_PANES:
            self.contents.append(NOISY)
        elif content is None:
            return
        self.choose(
            len(self.contents) - 1,
            content or next((each for each in DENOISERS if each not in self.contents), NOISY),
        )

    def show_panes(self, contents: Sequence[str], wiping: bool = False) -> None:
        """A wipe takes two."""
        (self._wiped if wiping else self.layouts)[bool(self._session.added)] = list(contents[:MAX_PANES])
        self._arranged_for = self._state()
        self.set_wiping(wiping) if wiping != self.wiping else self.arrange()

    def show_area(self, area: QRectF | None) -> None:
        """Zoom to a part of the image, or to all of it."""
        if area is None or not area.intersects(QRectF(0, 0, *self._shape[::-1] or (0, 0))):
            self.grid.link.fit()
        else:
            self.lead_view.fitted = False
            self.lead_view.box.setRange(area, padding=0)
            self.grid.link.follow(self.lead_view)
        self.wipe.centre_divider()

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

    def set_look(self, look: str, base: str | None = None) -> None:
        """Error maps need a clean image. `base` is for the look "difference"."""
        self.look = look if look != "error" or self._session.has_clean else "image"
        self._base = base or self._base
        self.redraw()
        self.look_changed.emit()

    def set_flickering(self, flickering: bool) -> None:
        """Show the first pane's content in every pane, or swap the sides of the wipe."""
        if flickering != self.flickering:
            self.flickering = flickering
            self.redraw()

    def arrange(self) -> None:
        self._follow_references()
        self._arranged_for = self._state()
        while len(self.panes) < len(self.layouts[bool(self._session.added)]):
            self._make_pane()
        options = self.offered | _CHOOSING
        choices = self.wipe.choices if self.wiping else [pane.choice for pane in self.panes]
        for choice, content in zip(choices, self.contents, strict=False):
            choice.show_content(content, options)
        self.base_choice.set_options({content: options[content] for content in self.contents})
        self.grid.show_only([self.wipe] if self.wiping else self.panes[: len(self.contents)])
        self._session.show_contents(self.contents)
        self.set_look(self.look)
        self.arranged.emit()

    def redraw(self, only: str | None = None) -> None:
        shown = self._shown_contents()
        self._key_row.setVisible(self.look != "image")
        if self.look != "image":
            self._key_levels = looks.key_levels(self._session, self.look, self.contents, self.base)
            self._key.set_colours(looks.look_colours(self.look))
            self._key.set_levels(*self._key_levels)
            self._base_group.setVisible(self.look == "difference")
            self.base_choice.set_value(self.base)
        pictures = [*(self.wipe.pictures if self.wiping else ()), *(pane.view.picture for pane in self.panes)]
        for index, picture in enumerate(pictures + list(self.wipe.pictures) * (not self.wiping)):
            if index >= len(shown):
                if picture.pixels is not None:
                    draw(picture, None)
            elif only in (None, shown[index]):
                draw(picture, self.drawing(shown[index]))
        self._annotate(only)

    def title(self, content: str) -> str:
        offered = self.offered
        less = f" − {offered[self.base][0]}" if self.look == "difference" and content != self.base else ""
        return offered[content][0] + less

    def caption(self, content: str) -> str:
        session, result = self._session, self._session.results.get(content)
        if content == CLEAN:
            image = session.image if session.added else session.opened and session.opened.reference
            return labels.describe_image(image) if image else ""
        if session.image and content == NOISY and not session.clean:
            return labels.describe_image(session.image)
        return labels.caption(result) if result else ""

    def _state(self) -> tuple[bool, bool, int]:
        return bool(self._session.added), bool(self._session.references), len(self._session.own.specs)

    def _follow_references(self) -> None:
        """The reference gets a pane when there first is one, and loses it when there is none."""
        layout, wiped = self.layouts[False], self._wiped[False]
        if not self._session.references:
            layout[:] = [content for content in layout if content != CLEAN] or [NOISY]
            wiped[:] = [NOISY if content == CLEAN else content for content in wiped]
        elif not (self._arranged_for and self._arranged_for[1]) and CLEAN not in layout:
            layout[:] = [CLEAN, *layout][:MAX_PANES]

    def _shown_contents(self) -> Sequence[str]:
        if not self.flickering:
            return self.contents
        return self.contents[::-1] if self.wiping else self.contents[:1] * len(self.contents)

    def _make_pane(self) -> None:
        pane, index = ResultPane(), len(self.panes)
        pane.choice.chosen.connect(lambda content: self.choose(index, content))
        pane.close_requested.connect(lambda: self.close_pane(index))
        pane.export_requested.connect(lambda: self.export_requested.emit(self.contents[index]))
        pane.run_requested.connect(lambda: self._run(self.contents[index]))
        pane.outline(self._patch)
        self.panes.append(pane)
        self.grid.add(pane)
        self._frame(pane.view)
        if not self.wipe.view.fitted:
            self.grid.link.follow(self.panes[0].view if index else self.wipe.view)

    def _frame(self, view: ImageView) -> None:
        view.set_extent(QRectF(-0.5, -0.5, *self._shape[::-1]) if self._shape else None)

    def _run(self, content: str) -> None:
        self._session.own.allow(content)

    def _notice(self, content: str) -> str:
        session, result = self._session, self._session.results.get(content)
        if session.loader.loading:
            return "reading…"
        is_stored = content == CLEAN or (content == NOISY and not session.added)
        if session.image is None or is_stored or session.is_final(content) or self._message(content)[0]:
            return ""
        if not session.working_on(content):
            return "stopped (F5 resumes)"
        if (seconds := session.own.running_seconds(content)) >= _SLOW_SECONDS:
            return f"still running after {seconds:.0f} s"
        if result and result.key == session.key(content) and result.done < 1:
            return "denoising…"
        if result and result.approximate:  # It stays through a drag, which saves a repaint at every step.
            return "preview"
        return "updating…" if result else "denoising…"

    def _message(self, content: str) -> tuple[str, str]:
        """Why a pane is empty, and the text of the button that runs its method."""
        session, own = self._session, self._session.own
        if content in own.specs and not own.may_run(content):
            return (
                f"This pane is for the code in {own.specs[content].path}. Run it only if you trust it.",
                "Run it",
            )
        if content == CLEAN and session.opened and not session.clean and not session.loader.loading:
            return session.opened.problem or "This image has no reference.", ""
        if own.running_seconds(content) >= _SLOW_SECONDS:
            return "", ""
        is_code = content in own.specs and own.specs[content].is_code
        return session.failure(content), "Try again" * is_code

    def _wipes_message(self) -> tuple[str, tuple[str, str]]:
        """That of the first side that has one, with its content."""
        messages = [(content, self._message(content)) for content in self.contents]
        return next((each for each in messages if each[1][0]), messages[0])

    def _annotate(self, only: str | None = None) -> None:
        session, shown = self._session, self._shown_contents()
        if self.wiping:
            self.wipe.view.set_notice(
                "swapped" if self.flickering else max(map(self._notice, shown), key=len)
            )
            self.wipe.show_message(*self._wipes_message()[1])
            for label, content in zip(self.wipe.scores, self.contents, strict=True):
                label.setText(self.caption(content))
            return
        for pane, content in zip(self.panes, self.contents, strict=False):
            if only not in (None, content):
                continue
            result, (message, button) = session.results.get(content), self._message(content)
            notice = self.title(shown[0]) if self.flickering else self._notice(content)
            pane.view.set_notice(notice or (self.title(content) if self.look == "difference" else ""))
            pane.show_message(message, button)
            pane.show_progress(result.done if result and result.key == session.key(content) else 1.0)
            pane.caption.setText(self.caption(content))
            pane.caption.setToolTip(plain_tip(labels.caption_tip(result) if result else ""))
            pane.export.setVisible(
                content != CLEAN and (content != NOISY or bool(session.added)) and not message
            )
            pane.export.setEnabled(session.is_final(content))
            pane.remove.setVisible(len(self.contents) > 1)

    def _follow_session(self) -> None:
        if self._arranged_for != self._state():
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
