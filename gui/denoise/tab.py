"""The Denoise tab: its parts and its commands."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QSettings, QSignalBlocker, Qt
from PySide6.QtGui import QAction, QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QHBoxLayout, QSplitter, QVBoxLayout, QWidget

from bayeslens.engine.denoising.compare.stored import BOARD_SUFFIX, COMPARISON_SUFFIX
from bayeslens.engine.denoising.inputs import NOISE_KINDS
from bayeslens.engine.denoising.samples import sample_paths
from bayeslens.gui.denoise.controls import NoiseControls
from bayeslens.gui.denoise.export_commands import ExportCommands
from bayeslens.gui.denoise.exports import Exports
from bayeslens.gui.denoise.inspector import Inspector
from bayeslens.gui.denoise.levels import Levels
from bayeslens.gui.denoise.looks import LOOKS
from bayeslens.gui.denoise.noise_box import NoiseBox
from bayeslens.gui.denoise.own.commands import OwnCommands
from bayeslens.gui.denoise.references import References
from bayeslens.gui.denoise.saved_state import restore_panes, save_panes
from bayeslens.gui.denoise.scoreboard.commands import ScoreboardCommands
from bayeslens.gui.denoise.session import Session
from bayeslens.gui.denoise.stack_bar import StackBar
from bayeslens.gui.denoise.view_commands import ViewCommands
from bayeslens.gui.denoise.viewer import MAX_PANES, Viewer
from bayeslens.gui.widgets import dialogs
from bayeslens.gui.widgets.browser import Browser
from bayeslens.gui.widgets.buttons import ActionButton, MainButton, menu_button
from bayeslens.gui.widgets.choice import Choice
from bayeslens.gui.widgets.empty_state import EmptyState
from bayeslens.gui.widgets.pages import PageBar
from bayeslens.gui.widgets.tab import Tab, restore_splitter, saved_value
from bayeslens.gui.widgets.workspace import Workspace

if TYPE_CHECKING:
    from bayeslens.engine.denoising.compare.saved import SavedComparison
    from bayeslens.gui.denoise.saving import Saving
    from bayeslens.gui.denoise.scoreboard.page import ScoreboardPage

_PAGES = {"Panes": "Methods side by side, on one image", "Scoreboard": "Methods over all the open images (B)"}


class DenoiseTab(Tab):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        #: The kind of noise that the sample photos get.
        self._sample_noise = NOISE_KINDS[0]
        self._followed: object = None
        self.session = session = Session(self.add_runner, self)
        self.levels = Levels(session)
        self.viewer = Viewer(session, self.levels)
        self.controls, self.stack_bar = NoiseControls(session), StackBar(session)
        self.noise_box = NoiseBox(session, self.viewer, self.add_runner("measure"))
        self.inspector = Inspector(session, self.levels, self.noise_box, self.viewer.grid.link)
        self.exports = Exports(session, self.viewer, self.add_runner("export"))
        self._lister = self.add_runner("list")
        self.browser = Browser(self._lister, workspace.opening)
        self.references = References(session, self.browser, self.add_runner("pair"))
        self.look, self.page_bar = Choice(LOOKS), PageBar()
        for name, tip in _PAGES.items():
            self.page_bar.setTabToolTip(self.page_bar.addTab(name), tip)
        self._splitter = QSplitter(childrenCollapsible=False)
        self._splitter.addWidget(self.viewer)
        self._splitter.addWidget(self.inspector)
        self._splitter.setStretchFactor(0, 1)
        self._splitter.setSizes([950, 320])
        self._samples = self.add_action("File", "Open the &sample photos", self.open_samples)
        self.add_action("File", "Open a saved co&mparison or scoreboard…", self._choose_saved)
        self.add_separator("File")
        self.export_commands = ExportCommands(
            self, session, self.exports, self.browser, self._save_comparison
        )
        self.view_commands = ViewCommands(self, self.viewer, self.inspector, self.show_page)
        self._add_image_actions()
        self._add_compare_actions()
        self.body.addLayout(self._top_row())
        self.body.addWidget(self.references)
        self._panes_page = QWidget()
        column = QVBoxLayout(self._panes_page)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(self.body.spacing())
        column.addWidget(self._splitter, 1)
        column.addWidget(self.stack_bar)
        column.addWidget(self.browser)
        self.body.addWidget(self._panes_page, 1)
        self._connect()

    @cached_property
    def scoreboard(self) -> "ScoreboardPage":
        from bayeslens.gui.denoise.scoreboard.page import ScoreboardPage

        add_noise = QAction("Add white noise", self)
        add_noise.triggered.connect(lambda: self.session.set_added(NOISE_KINDS[0]))
        parts = self.session, self.viewer, self.browser, self.exports, self.add_runner("score")
        page = ScoreboardPage(*parts, self.own.actions, [add_noise, self._pair])
        page.picked.connect(self._show_saved)
        page.changed.connect(self._follow_session)
        page.failed.connect(self.complain)
        page.remarked.connect(self.say)
        page.started.connect(self.banner.clear)
        page.hide()
        self.body.insertWidget(self.body.indexOf(self._panes_page), page, 1)
        return page

    @cached_property
    def saving(self) -> "Saving":
        from bayeslens.gui.denoise.saving import Saving

        return Saving(self.session, self.viewer, self.levels, self.browser)

    @cached_property
    def empty(self) -> EmptyState:
        """It covers the panes while there is no image."""
        advice = "Open images or a folder, or drop them here."
        return EmptyState("image", "No image to show", advice, *self.workspace.opening, self._samples).cover(
            self.viewer
        )

    @property
    def shows_scoreboard(self) -> bool:
        return self.page_bar.currentIndex() == 1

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
        """The user's own images open as they are. Nothing that is opened runs any code."""
        suffix = paths[0].suffix.lower() if len(paths) == 1 else ""
        if suffix == COMPARISON_SUFFIX:
            self._open_comparison(paths[0])
        elif suffix == BOARD_SUFFIX:
            self.scoreboard.open(paths[0])
            self.show_scoreboard(True)
        elif suffix in (".py", ".onnx"):
            if not self.browser.files:
                self.open_samples()
            self.own.offer(paths[0])
        else:
            self.browser.open(paths)

    def open_samples(self) -> None:
        self.references.clear()
        self.browser.show_samples(sample_paths())
        self.session.set_added(self._sample_noise)

    def show_scoreboard(self, shown: bool) -> None:
        if shown and "scoreboard" not in vars(self):
            self.scoreboard.recall()
        with QSignalBlocker(self.page_bar), QSignalBlocker(self._scoring):
            self.page_bar.setCurrentIndex(int(shown))
            self._scoring.setChecked(shown)
        self.session.pause(shown)
        self._panes_page.setVisible(not shown)
        if "scoreboard" in vars(self):
            self.scoreboard.setVisible(shown)
        self.setFocus()
        self._follow_session()

    def set_look(self, look: str) -> None:
        self.viewer.set_look(look)

    def show_page(self, page: str) -> None:
        """One of the side panel's."""
        self.show_scoreboard(False)
        self.view_commands.side_panel.setChecked(True)
        self.inspector.turn_to(page)

    def cancel_jobs(self) -> None:
        self.session.stop()
        super().cancel_jobs()

    def shutdown(self) -> None:
        self.session.own.close()
        super().shutdown()

    def save_state(self, settings: QSettings) -> None:
        settings.setValue("splitter", self._splitter.saveState())
        settings.setValue("side_panel", self.view_commands.side_panel.isChecked())
        settings.setValue("noise", self._sample_noise)
        save_panes(settings, self.viewer, self.inspector)

    def restore_state(self, settings: QSettings) -> None:
        restore_splitter(self._splitter, settings)
        self.view_commands.side_panel.setChecked(saved_value(settings, "side_panel", True))
        self._sample_noise = saved_value(settings, "noise", self._sample_noise, NOISE_KINDS)
        restore_panes(settings, self.viewer, self.inspector)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_F and not event.isAutoRepeat():
            self.viewer.set_flickering(False)
        super().keyReleaseEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.viewer.set_flickering(False)

    def _top_row(self) -> QHBoxLayout:
        adding = [self.add_pane, self.estimators, self._separator(), *self.own.actions, self._separator()]
        self._add_button = menu_button(
            "Add",
            "Add a pane: one of our methods, your own, or a reference",
            [*adding, *self._referring],
            "add",
        )
        exports = [*self.export_commands.actions, *self.board_commands.exports]
        self._export_button = menu_button(
            "Export", "Save results, figures, scores or the comparison", exports, "export"
        )
        #: What the user most likely came to do. One at a time is shown.
        self._main_buttons = {
            "figure": MainButton(self.export_commands.figure, "Figure…"),
            "result": MainButton(self.export_commands.result, "Save result…"),
            "batch": MainButton(self.export_commands.batches[False], "Denoise all…"),
            "score": MainButton(self.board_commands.run),
        }
        row = QHBoxLayout()
        row.addWidget(self.page_bar)
        row.addSpacing(4)
        row.addWidget(self.controls, 1)
        for widget in (
            self.look,
            ActionButton(self.view_commands.wipe),
            self._add_button,
            self._export_button,
        ):
            row.addWidget(widget)
        for button in self._main_buttons.values():
            row.addWidget(button)
            button.hide()
        return row

    def _separator(self) -> QAction:
        separator = QAction(self)
        separator.setSeparator(True)
        return separator

    def _connect(self) -> None:
        session = self.session
        self.look.chosen.connect(self.set_look)
        self.page_bar.currentChanged.connect(lambda index: self.show_scoreboard(index == 1))
        self.viewer.look_changed.connect(self._follow_session)
        self.browser.filmstrip.must_wait = lambda: (
            session.working and len(session.results) + len(session.failures) <= len(session.methods)
        )
        self.browser.opening.connect(lambda: session.set_added(None))
        self.browser.chosen.connect(self._open_file)
        self.viewer.export_requested.connect(self.exports.result)
        self.viewer.grid.link.clicked.connect(self._pick_patch)
        self.controls.mode.chosen.connect(self._mode_chosen)
        self.noise_box.toggled.connect(self._follow_session)
        self.inspector.page_built.connect(self.take_focus_from_number_boxes)
        for remarked in (self.viewer.remarked, self.exports.remarked, self.references.remarked):
            remarked.connect(self.say)
        for failed in (session.loader.failed, self.exports.failed):
            failed.connect(self.complain)
        for signal in (session.changed, session.result_arrived, self.busy_changed):
            signal.connect(self._follow_session)
        self.take_focus_from_number_boxes()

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
        self._resume = add("&Resume", self.session.resume, "F5", tip="Finish the work that was cancelled")

    def _add_compare_actions(self) -> None:
        add, viewer = partial(self.add_action, "Compare"), self.viewer
        self.add_pane = add(
            "&Add a pane", viewer.add_pane, "A", icon="panes", tip="Compare one more of our methods"
        )
        self.estimators = add(
            "The paper's es&timators",
            self._compare_estimators,
            "T",
            checkable=True,
            tip="Show the paper's MAP, MMSE and Random-OMP too",
        )
        self.add_separator("Compare")
        self.own = OwnCommands(self, self.session.own, viewer)
        self.add_separator("Compare")
        scores = "A clean version, against which a real noisy image gets scores"
        self._pair = add("&Pair with references by name…", self.references.ask_rule, tip=scores)
        self._forget = add("F&orget the references", self.references.forget)
        self._refer = add("This &image's reference…", self.references.choose_file, icon="image", tip=scores)
        self._referring = [self._refer, self._pair, self._forget]
        self.add_separator("Compare")
        self._scoring = add("Score&board", self.show_scoreboard, "B", icon="table", checkable=True)
        self.board_commands = ScoreboardCommands(self, lambda: self.scoreboard)

    def _follow_session(self) -> None:
        session, viewer = self.session, self.viewer
        page = self.scoreboard if self.shows_scoreboard else None
        is_empty = session.image is None and not (session.loader.loading or self._lister.busy)
        # Most changes are steps of a drag, which leave all this as it is.
        state = (bool(session.added), bool(session.references), session.image, session.methods, is_empty)
        layout = (viewer.look, viewer.wiping, len(viewer.contents), len(self.browser.files))
        self.export_commands.follow(page is None)
        if page or (state, layout) != self._followed:
            self._followed = None if page else (state, layout)
            self._show_commands(on_panes=page is None, with_image=page is None and not is_empty)
            self._show_controls(page, with_image=page is None and not is_empty)
        if "empty" in vars(self) or (is_empty and self.isVisible()):
            self.empty.setVisible(is_empty)
        self._resume.setEnabled(not session.working and not self.exports.ready)
        self.estimators.setChecked(viewer.shows_estimators)
        self.measure.setChecked(self.noise_box.active)

    def _show_commands(self, on_panes: bool, with_image: bool) -> None:
        """One that can do nothing here is not shown."""
        session, viewer, adding = self.session, self.viewer, bool(self.session.added)
        shown = dict.fromkeys([*self.menus["View"], *self.menus["Image"]], on_panes)
        shown |= dict.fromkeys(
            self._stack_actions, with_image and bool(session.image and session.image.is_stack)
        )
        shown |= {
            self.view_commands.wipe: with_image,
            self.view_commands.looks["error"]: with_image and session.has_clean,
            self.add_pane: with_image and not viewer.wiping and len(viewer.contents) < MAX_PANES,
            self.estimators: with_image and not viewer.wiping,
            self._overlap: with_image and self.inspector.has_estimators,
            self.measure: with_image and not adding,
            self._refer: with_image,
            self._pair: bool(self.browser.files),
            self._forget: bool(session.references),
        }
        for action, visible in shown.items():
            action.setVisible(visible)
        self._more.setText("&More noise" if adding else "&More strength")
        self._less.setText("&Less noise" if adding else "&Less strength")

    def _show_controls(self, page: "ScoreboardPage | None", with_image: bool) -> None:
        has_clean, look = self.session.has_clean, self.viewer.look
        looks = {name: each for name, each in LOOKS.items() if name != "error" or has_clean}
        if self.look.count() != len(looks):
            self.look.set_options(looks)
        self.look.set_value(look if look in looks else "image")
        self.look.setVisible(with_image)
        self._add_button.setVisible(with_image)
        self._export_button.setVisible(with_image or bool(page and page.scoring.board))
        self.board_commands.follow(page)
        self.controls.set_scored(page.options_in_use if page else None)
        main = "figure" if has_clean else "batch" if len(self.browser.files) > 1 else "result"
        for name, button in self._main_buttons.items():
            button.setVisible(name == ("score" if page else main if with_image else None))

    def _open_file(self, path: Path) -> None:
        self.banner.clear()
        self.session.load(path)

    def _choose_saved(self) -> None:
        kinds = f"Comparisons and scoreboards (*{COMPARISON_SUFFIX} *{BOARD_SUFFIX})"
        if paths := dialogs.choose_files(self, "Open a saved comparison or scoreboard", kinds):
            self.open_paths(paths[:1])

    def _open_comparison(self, path: Path) -> None:
        from bayeslens.engine.denoising.compare.saved import read_comparison

        self._lister.submit(lambda: read_comparison(path), self._show_saved, text=f"Reading {path.name}")

    def _show_saved(self, saved: "SavedComparison") -> None:
        self.banner.clear()
        self.saving.restore(saved)
        self.show_scoreboard(False)
        self.view_commands.wipe.setChecked(self.viewer.wiping)

    def _save_comparison(self) -> None:
        from bayeslens.engine.denoising.compare.saved import write_comparison

        write = partial(write_comparison, saved=self.saving.capture())
        self.exports.save("Save the comparison", self.exports.stem, {COMPARISON_SUFFIX: "Comparison"}, write)

    def _mode_chosen(self, added: str | None) -> None:
        self._sample_noise = added or self._sample_noise

    def _measure(self, active: bool) -> None:
        if active != self.noise_box.active:
            self.noise_box.set_active(active)
            self.show_page("noise")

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
            self.show_page("patch")
            self.session.pick_patch(row, column)
