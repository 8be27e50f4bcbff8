"""The Denoise tab: its parts and its commands."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPointF, QSettings, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QHBoxLayout, QSplitter

from bayeslens.engine.denoising.inputs import NOISE_KINDS
from bayeslens.engine.denoising.samples import sample_paths
from bayeslens.gui.denoise.browser import Browser
from bayeslens.gui.denoise.controls import NoiseControls
from bayeslens.gui.denoise.exports import Exports
from bayeslens.gui.denoise.inspector import Inspector
from bayeslens.gui.denoise.levels import Levels
from bayeslens.gui.denoise.looks import LOOKS
from bayeslens.gui.denoise.noise_box import NoiseBox
from bayeslens.gui.denoise.saved_state import restore_panes, save_panes
from bayeslens.gui.denoise.session import Session
from bayeslens.gui.denoise.stack_bar import StackBar
from bayeslens.gui.denoise.viewer import MAX_PANES, Viewer
from bayeslens.gui.widgets.choice import Choice
from bayeslens.gui.widgets.tab import Tab, action_button, menu_button, restore_splitter, saved_value
from bayeslens.gui.widgets.workspace import Workspace

_ZOOM_STEP = 1.5


class DenoiseTab(Tab):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        #: The kind of noise that the sample photos get.
        self._sample_noise = NOISE_KINDS[0]
        self.session = session = Session(self.add_runner("load"), self.add_runner("denoise"), self)
        self.levels = Levels(session)
        self.viewer = Viewer(session, self.levels)
        self.controls, self.stack_bar = NoiseControls(session), StackBar(session)
        self.noise_box = NoiseBox(session, self.viewer, self.add_runner("measure"))
        self.inspector = Inspector(session, self.levels, self.noise_box, self.viewer.grid.link)
        self.exports = Exports(session, self.viewer, self.add_runner("export"))
        self.browser = Browser(self.add_runner("list"))
        self.look = Choice(LOOKS)
        self._splitter = QSplitter(childrenCollapsible=False)
        self._splitter.addWidget(self.viewer)
        self._splitter.addWidget(self.inspector)
        self._splitter.setStretchFactor(0, 1)
        self._splitter.setSizes([950, 320])
        self._add_file_actions()
        self._add_view_actions()
        self._add_image_actions()

        row = QHBoxLayout()
        row.addWidget(self.controls, 1)
        row.addSpacing(8)
        row.addWidget(self.look)
        self._estimators_button = action_button(self.estimators)
        for button in (self._estimators_button, action_button(self.wipe), action_button(self.add_pane)):
            row.addWidget(button)
        row.addWidget(
            menu_button("Export", "Save a result, all results, the comparison or the scores", self._exports)
        )
        self.body.addLayout(row)
        self.body.addWidget(self._splitter, 1)
        self.body.addWidget(self.stack_bar)
        self.body.addWidget(self.browser)
        self._connect()

    @property
    def busy(self) -> bool:
        return super().busy or self.session.waiting

    @property
    def paths(self) -> list[Path]:
        return [file.path for file in self.browser.files]

    def start(self, paths: Sequence[Path]) -> None:
        self.session.set_added(None if paths else self._sample_noise)
        self.setFocus()
        self.open_paths(paths) if paths else self.open_samples()

    def open_paths(self, paths: Sequence[Path]) -> None:
        """The user's own files open as they are."""
        self.browser.open(paths)

    def open_samples(self) -> None:
        self.browser.show_files(sample_paths())
        self.session.set_added(self._sample_noise)

    def cancel_jobs(self) -> None:
        self.session.stop()
        super().cancel_jobs()

    def save_state(self, settings: QSettings) -> None:
        settings.setValue("splitter", self._splitter.saveState())
        settings.setValue("side_panel", self._side_panel.isChecked())
        settings.setValue("noise", self._sample_noise)
        save_panes(settings, self.viewer, self.inspector)

    def restore_state(self, settings: QSettings) -> None:
        restore_splitter(self._splitter, settings)
        self._side_panel.setChecked(saved_value(settings, "side_panel", True))
        self._sample_noise = saved_value(settings, "noise", self._sample_noise, NOISE_KINDS)
        restore_panes(settings, self.viewer, self.inspector)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_F and not event.isAutoRepeat():
            self.viewer.set_flickering(False)
        super().keyReleaseEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.viewer.set_flickering(False)

    def _connect(self) -> None:
        session = self.session
        self.look.chosen.connect(self._set_look)
        self.browser.filmstrip.must_wait = lambda: (
            session.working and len(session.results) <= len(session.methods)
        )
        self.browser.opening.connect(lambda: session.set_added(None))
        self.browser.chosen.connect(self._open_file)
        self.viewer.export_requested.connect(self.exports.result)
        self.viewer.grid.link.clicked.connect(self._pick_patch)
        self.controls.mode.chosen.connect(self._mode_chosen)
        self.noise_box.toggled.connect(self._follow_session)
        self.inspector.page_built.connect(self.take_focus_from_number_boxes)
        for remarked in (self.viewer.remarked, self.exports.remarked):
            remarked.connect(self.say)
        for failed in (session.loader.failed, self.exports.failed):
            failed.connect(self.complain)
        for signal in (session.changed, session.result_arrived, self.busy_changed):
            signal.connect(self._follow_session)
        self.take_focus_from_number_boxes()

    def _add_file_actions(self) -> None:
        add, exports = partial(self.add_action, "File"), self.exports
        add("Open the &sample photos", self.open_samples)
        self.add_separator("File")
        self._export_result = add(
            "&Export the result…",
            lambda: exports.result(exports.best_method(bool(self.session.added)).name),
            "Ctrl+E",
        )
        self._batches = {
            adding: add("", lambda adding=adding: exports.every_image(self.browser.files, adding))
            for adding in (False, True)
        }
        self._export_panes = [
            add(
                "Export the &comparison…",
                exports.comparison,
                "Ctrl+Shift+E",
                tip="Save the panes in view as one picture",
            ),
            add("Export the sco&res…", exports.scores, tip="Save noise level, PSNR, SSIM and time as CSV"),
        ]
        self._exports = [self._export_result, *self._batches.values(), *self._export_panes]

    def _add_view_actions(self) -> None:
        add, viewer = partial(self.add_action, "View"), self.viewer
        add(
            "&Fit",
            viewer.grid.link.fit,
            ["0", "Ctrl+0"],
            tip="Show the whole image. The wheel zooms, and a drag pans.",
        )
        add("Actual &pixels", lambda: viewer.lead_view.set_zoom(1), ["1", "Ctrl+1"])
        add("Zoom &in", lambda: viewer.lead_view.set_zoom(viewer.lead_view.zoom() * _ZOOM_STEP), ["+", "="])
        add("Zoom &out", lambda: viewer.lead_view.set_zoom(viewer.lead_view.zoom() / _ZOOM_STEP), "-")
        self.add_separator("View")
        for (look, (text, tip)), key in zip(LOOKS.items(), "IER", strict=True):
            add(text, partial(self._set_look, look), key, tip=tip)
        add("&Levels and histogram", lambda: self._show_page("levels"), "L")
        self.add_separator("View")
        self.estimators = add(
            "Es&timators",
            self._compare_estimators,
            "T",
            checkable=True,
            tip="Show the paper's MAP, MMSE and Random-OMP too",
        )
        self.wipe = add(
            "&Wipe",
            viewer.set_wiping,
            "W",
            checkable=True,
            tip="Two results in one pane, split by a line that you drag",
        )
        flicker = add(
            "Flic&ker (hold)",
            self._flicker,
            "F",
            tip="While the key is down, every pane shows the first pane's image",
        )
        flicker.setAutoRepeat(False)
        self.add_pane = add("&Add pane", viewer.add_pane, "A", tip="Compare one more method")
        self._side_panel = add("&Side panel", self.inspector.setVisible, "S", checkable=True)
        self._side_panel.setChecked(True)

    def _add_image_actions(self) -> None:
        add, filmstrip = partial(self.add_action, "Image"), self.browser.filmstrip
        add("&Next image", lambda: filmstrip.step(1), ["Right", "PgDown"])
        add("&Previous image", lambda: filmstrip.step(-1), ["Left", "PgUp"])
        add("&Find an image", filmstrip.focus_filter, "Ctrl+F")
        self._stack_actions = [
            add("Ne&xt plane", lambda: self.stack_bar.step(1), "Down"),
            add("Pre&vious plane", lambda: self.stack_bar.step(-1), "Up"),
            add("Next &channel", self.stack_bar.next_channel, "C"),
        ]
        self.add_separator("Image")
        self._more = add("", lambda: self.controls.nudge(2), "]")
        self._less = add("", lambda: self.controls.nudge(-2), "[")
        self.measure = add("Measure the noise in a &box", self._measure, "M", checkable=True)
        self._overlap = add("&Overlap patches", self.controls.overlap.click, "O")
        add("&Resume", self.session.resume, "F5", tip="Finish the work that was cancelled")

    def _follow_session(self) -> None:
        session, viewer, adding = self.session, self.viewer, bool(self.session.added)
        is_stack = session.image is not None and session.image.is_stack
        self._follow_exports(adding, is_stack)
        self.add_pane.setEnabled(not viewer.wiping and len(viewer.contents) < MAX_PANES)
        self.estimators.setEnabled(not viewer.wiping)
        self._estimators_button.setVisible(not adding)
        self._overlap.setEnabled(self.inspector.has_estimators)
        self.measure.setEnabled(not adding and session.image is not None)
        self.estimators.setChecked(viewer.shows_estimators)
        self.measure.setChecked(self.noise_box.active)
        for action in self._stack_actions:
            action.setEnabled(is_stack)
        self._more.setText("&More noise" if adding else "&More strength")
        self._less.setText("&Less noise" if adding else "&Less strength")
        if not adding and viewer.look == "error":
            self._set_look("image")

    def _follow_exports(self, adding: bool, is_stack: bool) -> None:
        exports, method = self.exports, self.exports.best_method(adding)
        what = f"{method.title} result{' of the whole stack' * is_stack}{', after added noise' * adding}"
        self._export_result.setText(f"&Export the {what}…")
        self._export_result.setEnabled(self.session.is_final(method.name) and not exports.runner.busy)
        ready = exports.ready
        for action in self._export_panes:
            action.setEnabled(ready)
        for adds, action in self._batches.items():
            action.setText(f"{exports.describe_batch(len(self.browser.files), adds)}…")
            action.setEnabled(self.browser.complete and not exports.runner.busy and (adding or not adds))
        self._batches[True].setVisible(adding)

    def _open_file(self, path: Path) -> None:
        self.banner.clear()
        self.session.load(path)

    def _set_look(self, look: str) -> None:
        if look == "error" and not self.session.added:
            self.say("Error maps need a clean image to compare with. Try Removed noise.")
            look = self.viewer.look
        self.look.set_value(look)
        self.viewer.set_look(look)

    def _mode_chosen(self, added: str | None) -> None:
        self._sample_noise = added or self._sample_noise

    def _flicker(self) -> None:
        self.setFocus()  # So that the key's release comes here.
        self.viewer.set_flickering(not self.viewer.flickering)

    def _show_page(self, page: str) -> None:
        self._side_panel.setChecked(True)
        self.inspector.turn_to(page)

    def _measure(self, active: bool) -> None:
        if active != self.noise_box.active:
            self.noise_box.set_active(active)
            self._show_page("noise")

    def _compare_estimators(self, shown: bool) -> None:
        if shown != self.viewer.shows_estimators:
            self.viewer.show_estimators(shown)

    def _pick_patch(self, position: QPointF) -> None:
        image, row, column = self.session.image, round(position.y()), round(position.x())
        if (
            image
            and self.inspector.has_estimators
            and 0 <= row < image.size[0]
            and 0 <= column < image.size[1]
        ):
            self._show_page("patch")
            self.session.pick_patch(row, column)
