"""The Denoise tab: its parts, its commands, and what it remembers."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPointF, QSettings, Qt
from PySide6.QtGui import QAction, QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QHBoxLayout, QSplitter

from bayeslens.engine.denoising.compare.scene import NOISE_KINDS, sample_paths
from bayeslens.engine.images import find_images, read_thumbnail
from bayeslens.gui.denoise import labels
from bayeslens.gui.denoise.controls import NoiseControls
from bayeslens.gui.denoise.exports import Exports
from bayeslens.gui.denoise.inspector import Inspector
from bayeslens.gui.denoise.looks import LOOKS
from bayeslens.gui.denoise.session import Session
from bayeslens.gui.denoise.viewer import MAX_PANES, Viewer
from bayeslens.gui.widgets.choice import Choice
from bayeslens.gui.widgets.filmstrip import THUMBNAIL_SIZE, Filmstrip
from bayeslens.gui.widgets.tab import Tab, action_button, menu_button, saved_bytes
from bayeslens.gui.widgets.workspace import Workspace

_ZOOM_STEP = 1.5


class DenoiseTab(Tab):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.paths: list[Path] = []
        self.session = Session(self)
        self.viewer = Viewer(self.session)
        self.controls = NoiseControls(self.session)
        self.inspector = Inspector(self.session, self.viewer.grid.link)
        self.exports = Exports(self, self.session, self.viewer)
        self.filmstrip = Filmstrip()
        self.look = Choice(LOOKS)
        self._lister = self.add_runner("list")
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
        for action in (self._fit, self.wipe, self.add_pane):
            row.addWidget(action_button(action))
        exports = [*self._export_actions, self._denoise_all]
        row.addWidget(menu_button("Export", "Save a result, the comparison or the scores", exports))
        self.body.addLayout(row)
        self.body.addWidget(self._splitter, 1)
        self.body.addWidget(self.filmstrip)
        self._connect()

    @property
    def busy(self) -> bool:
        return super().busy or self.session.settling

    def start(self, paths: Sequence[Path]) -> None:
        self.viewer.arrange()
        self.setFocus()
        self.open_paths(paths) if paths else self._show_files(sample_paths())

    def open_paths(self, paths: Sequence[Path]) -> None:
        self._lister.submit(lambda: find_images(paths), self._show_files, text="Looking for images")

    def cancel_jobs(self) -> None:
        self.session.stop()
        super().cancel_jobs()

    def save_state(self, settings: QSettings) -> None:
        settings.setValue("splitter", self._splitter.saveState())
        settings.setValue("side_panel", self._side_panel.isChecked())
        settings.setValue("page", self.inspector.pages.currentIndex())
        settings.setValue("noise", self.session.added or "none")
        for adding, contents in self.viewer.layouts.items():
            settings.setValue(_panes_key(adding), " ".join(contents))

    def restore_state(self, settings: QSettings) -> None:
        self._splitter.restoreState(saved_bytes(settings, "splitter"))
        self._side_panel.setChecked(bool(settings.value("side_panel", True, bool)))
        for adding, contents in self.viewer.layouts.items():
            known = [
                name
                for name in str(settings.value(_panes_key(adding), "")).split()
                if name in labels.CONTENTS
            ]
            contents[:] = [name for name in known if adding or name != labels.CLEAN][:MAX_PANES] or contents
        noise = settings.value("noise", "white")
        self.session.set_added(str(noise) if noise in NOISE_KINDS else None)
        self.inspector.pages.setCurrentIndex(int(str(settings.value("page", 0, int))))

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_F and not event.isAutoRepeat():
            self.viewer.set_flickering(False)
        super().keyReleaseEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.viewer.set_flickering(False)

    def _connect(self) -> None:
        self.look.chosen.connect(self._set_look)
        self.filmstrip.must_wait = lambda: self.session.working and len(self.session.shots) < 2
        self.filmstrip.chosen.connect(self._open_row)
        self.viewer.export_requested.connect(self.exports.result)
        self.viewer.remarked.connect(self.say)
        self.viewer.grid.link.clicked.connect(self._pick_patch)
        self.inspector.settings.levels_changed.connect(self.viewer.set_level_shares)
        self.controls.mode.chosen.connect(self._mode_chosen)
        for signal in (self.session.changed, self.session.shot_arrived, self.exports.runner.busy_changed):
            signal.connect(self._enable_actions)
        self.take_focus_from_number_boxes()

    def _add_file_actions(self) -> None:
        add = partial(self.add_action, "File")
        add("Open the &sample photos", lambda: self._show_files(sample_paths()))
        self.add_separator("File")
        self._export_actions = [
            add("&Export result…", lambda: self.exports.result(self.exports.best_method()), "Ctrl+E"),
            add(
                "Export &comparison…",
                self.exports.comparison,
                "Ctrl+Shift+E",
                tip="Save the panes in view as one picture",
            ),
            add("Export sco&res…", self.exports.scores, tip="Save PSNR, SSIM and time as CSV"),
        ]
        self._denoise_all = add("Denoise &all images…", lambda: self.exports.every_image(self.paths))

    def _add_view_actions(self) -> None:
        add, viewer = partial(self.add_action, "View"), self.viewer
        self._fit = add(
            "&Fit",
            viewer.grid.link.fit,
            ["0", "Ctrl+0"],
            tip="Show the whole image. The wheel zooms, and a drag pans.",
        )
        add("Actual &pixels", lambda: viewer.lead_view.set_zoom(1), ["1", "Ctrl+1"])
        add("Zoom &in", lambda: viewer.lead_view.set_zoom(viewer.lead_view.zoom() * _ZOOM_STEP), ["+", "="])
        add("Zoom &out", lambda: viewer.lead_view.set_zoom(viewer.lead_view.zoom() / _ZOOM_STEP), "-")
        self.add_separator("View")
        self._look_actions: dict[str, QAction] = {}
        for (look, (text, tip)), key in zip(LOOKS.items(), "IER", strict=True):
            self._look_actions[look] = add(text, partial(self._set_look, look), key, tip=tip)
        self.add_separator("View")
        self.wipe = add(
            "&Wipe",
            viewer.set_wiping,
            "W",
            checkable=True,
            tip="Two results in one pane, split by a line that you drag",
        )
        add(
            "Flic&ker (hold)",
            self._flicker,
            "F",
            tip="While the key is down, every pane shows the first pane's image",
        ).setAutoRepeat(False)
        self.add_pane = add("&Add pane", viewer.add_pane, "A", tip="Compare one more method")
        self._side_panel = add("&Side panel", self.inspector.setVisible, "S", checkable=True)
        self._side_panel.setChecked(True)

    def _add_image_actions(self) -> None:
        add, slider = partial(self.add_action, "Image"), self.controls.sigma.slider
        add("&Next image", lambda: self.filmstrip.step(1), ["Right", "PgDown"])
        add("&Previous image", lambda: self.filmstrip.step(-1), ["Left", "PgUp"])
        self.add_separator("Image")
        add("&More noise", lambda: slider.setValue(slider.value() + 2), "]")
        add("&Less noise", lambda: slider.setValue(slider.value() - 2), "[")
        add("&Overlap patches", self.controls.overlap.click, "O")
        add("&Resume", self.session.refresh, "F5", tip="Finish the work that was cancelled")

    def _enable_actions(self) -> None:
        ready, method = self.exports.ready, self.exports.best_method()
        result, *others = self._export_actions
        result.setText(f"&Export the {labels.title(method)} result…")
        result.setEnabled(self.session.is_final(method) and not self.exports.runner.busy)
        for action in others:
            action.setEnabled(ready)
        self._denoise_all.setText(f"Denoise &all {len(self.paths)} images with {labels.title(method)}…")
        self._denoise_all.setEnabled(self.session.source is not None and not self.exports.runner.busy)
        self.add_pane.setEnabled(not self.viewer.wiping and len(self.viewer.contents) < MAX_PANES)

    def _show_files(self, paths: list[Path]) -> None:
        self.paths = paths
        self.filmstrip.set_items(
            [path.name for path in paths], lambda row: read_thumbnail(paths[row], THUMBNAIL_SIZE)
        )
        self.filmstrip.setVisible(len(paths) > 1)
        self.filmstrip.select(0)

    def _open_row(self, row: int) -> None:
        self.banner.clear()
        self.session.load(self.paths[row])

    def _set_look(self, look: str) -> None:
        if look == "error" and not self.session.added:
            self.say("Error maps need a clean image to compare with. Try Removed noise.")
            look = self.viewer.look
        self.look.set_value(look)
        self.viewer.set_look(look)

    def _mode_chosen(self, added: str | None) -> None:
        if added is None:
            self.inspector.pages.setCurrentWidget(self.inspector.noise)
            if self.viewer.look == "error":
                self._set_look("image")

    def _flicker(self) -> None:
        self.setFocus()  # So that the key's release comes here.
        self.viewer.set_flickering(not self.viewer.flickering)

    def _pick_patch(self, position: QPointF) -> None:
        source, row, column = self.session.source, round(position.y()), round(position.x())
        if source and 0 <= row < source.colour.shape[0] and 0 <= column < source.colour.shape[1]:
            self._side_panel.setChecked(True)
            self.inspector.pages.setCurrentWidget(self.inspector.patch)
            self.session.pick_patch(row, column)


def _panes_key(adding: bool) -> str:
    return "panes_with_added_noise" if adding else "panes_already_noisy"
