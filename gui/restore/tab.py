"""The Restore tab: its parts, which of them each job shows, and what it remembers."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QSettings, QSignalBlocker
from PySide6.QtGui import QPalette, QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QSplitter, QStackedWidget, QWidget

from bayeslens.engine.faces.methods import RESTORERS
from bayeslens.engine.faces.restorer import CAVEAT
from bayeslens.engine.faces.workflow.setup import EXPERIMENT
from bayeslens.gui.restore import hints
from bayeslens.gui.restore.camera_panel import CameraPanel
from bayeslens.gui.restore.commands import Commands
from bayeslens.gui.restore.comparison import Comparison
from bayeslens.gui.restore.evidence_panel import EvidencePanel
from bayeslens.gui.restore.exports import Exports
from bayeslens.gui.restore.jobs import JOBS, PHOTOS, Jobs
from bayeslens.gui.restore.layout import column, scrolling
from bayeslens.gui.restore.photos.panel import PhotoPanel
from bayeslens.gui.restore.photos.view import PhotoView
from bayeslens.gui.restore.saved_setup import save_options, save_setup, saved_options, saved_setup
from bayeslens.gui.restore.setup_panel import SetupPanel
from bayeslens.gui.restore.tuning_panel import TuningPanel
from bayeslens.gui.widgets.buttons import ActionButton, MainButton, menu_button
from bayeslens.gui.widgets.pages import PageBar, Pages
from bayeslens.gui.widgets.tab import Tab, restore_splitter, saved_value
from bayeslens.gui.widgets.text import ElidedLabel, plain_label, plain_tip
from bayeslens.gui.widgets.workspace import Workspace


class RestoreTab(Tab):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        jobs = self.jobs = Jobs(self)
        session, gallery, photo = self.session, self.gallery, self.photo = (
            jobs.session,
            jobs.gallery,
            jobs.photo,
        )
        self.exports, self.photo_view = Exports(self, session, gallery), PhotoView(photo)
        commands = self.commands = Commands(
            self, jobs, self.exports, self._fit_views, self.photo_view.set_wiping
        )
        self.setup = SetupPanel(self, session, gallery, jobs.add_photos, commands.save)
        self.comparison = Comparison(session, gallery, commands.sheet)
        self.panel = PhotoPanel(photo, [commands.place, commands.dismiss, commands.drop_corrections])
        self.tuning, self.camera = TuningPanel(session), CameraPanel(session)
        self.evidence = EvidencePanel(session, gallery, self.add_runner("evidence", cancellable=False))
        self._lay_out()
        self.comparison.sheet.picked.connect(self._pick)
        self.take_focus_from_number_boxes()
        jobs.changed.connect(self._refresh)
        photo.changed.emit()

    @property
    def busy(self) -> bool:
        return super().busy or self.session.fitting

    def start(self, paths: Sequence[Path]) -> None:
        self.setFocus()
        self.jobs.show(self.jobs.current)
        if paths:
            self.open_paths(paths)

    def open_paths(self, paths: Sequence[Path]) -> None:
        self.jobs.open(paths)

    def show_experiment(self) -> None:
        """The paper's experiment, on the drawn faces."""
        self.jobs.show(EXPERIMENT)
        self.session.change(experiment=None)

    def cancel_jobs(self) -> None:
        self.session.stop()
        super().cancel_jobs()

    def showEvent(self, event: QShowEvent) -> None:
        self.jobs.refit_if_stale()

    def save_state(self, settings: QSettings) -> None:
        settings.setValue("job", self.jobs.current)
        settings.setValue("splitter", self._splitter.saveState())
        settings.setValue("page", self.pages.currentIndex())
        settings.setValue("compare", self.commands.compare.isChecked())
        settings.setValue("wipe", self.commands.wipe.isChecked())
        save_setup(settings, self.session.setup)
        save_options(settings, self.photo.options)

    def restore_state(self, settings: QSettings) -> None:
        restore_splitter(self._splitter, settings)
        self.pages.setCurrentIndex(saved_value(settings, "page", 0))
        self.session.setup = saved_setup(settings, self.session.setup)
        self.photo.options = saved_options(settings)
        # Version 0.1.0 saved no job. It had only the two modes, and always compared the methods.
        mode = saved_value(settings, "mode", PHOTOS, JOBS)
        self.commands.compare.setChecked(saved_value(settings, "compare", mode != PHOTOS))
        self.commands.wipe.setChecked(saved_value(settings, "wipe", False))
        self.jobs.current = saved_value(settings, "job", mode, JOBS)

    def _refresh(self) -> None:
        jobs, session, photo = self.jobs, self.session, self.photo
        hint, aligned, fixing = self._hint(), jobs.has_aligned_faces, jobs.current == PHOTOS
        with QSignalBlocker(self.job_bar):
            self.job_bar.setCurrentIndex(list(JOBS).index(jobs.current))
        self.hint.show_hint(hint)
        self._views.setCurrentWidget(self.hint if hint else self.comparison if aligned else self._whole)
        self._side.setCurrentWidget(self.pages if jobs.comparing else self._panel_area)
        shown: dict[QWidget, object] = {
            self._setup_area: not fixing,
            self._side: photo.photo or aligned,
            jobs.browser: fixing and jobs.browser.files,
            jobs.faces_strip: not fixing and (self.gallery.current or aligned),
            self._open: fixing and jobs.browser.files,
            self._more: aligned,
            self.caveat: not hint,
        }
        for widget, wanted in shown.items():
            widget.setVisible(bool(wanted))
        self.remark.setText(hints.about_photo(photo, session.fitting))
        named = not (fixing or session.loaded) and session.method != RESTORERS.default.name
        self.photo_view.set_result_title(f"After: {RESTORERS[session.method].title}" if named else "After")
        for page in (self.tuning, self.evidence):  # They need the training sets.
            self.pages.setTabVisible(self._pages.index(page), not session.loaded)

    def _hint(self) -> hints.Hint | None:
        """What stands in place of the pictures, if anything does."""
        jobs, entry, photo = self.jobs, self.gallery.current, self.photo
        if jobs.current == PHOTOS and not jobs.browser.files:
            return hints.WELCOME
        if jobs.current != PHOTOS and not (entry or jobs.has_aligned_faces):
            return hints.before_any_face(self.session)
        if jobs.comparing:
            return hints.about_face(entry) if entry and not self.commands.sheet.isChecked() else None
        return hints.about_problem(photo.problem) if photo.problem and not photo.image else None

    def _lay_out(self) -> None:
        commands = self.commands
        self.hint = hints.HintView((commands.open_photos, commands.open_folder), self.setup.folders)
        self.remark = plain_label(wrap=True)
        self.remark.setMinimumHeight(self.fontMetrics().height())
        self._whole = column(self.remark, self.photo_view, stretched=self.photo_view)
        self._views = _stack(self.hint, self._whole, self.comparison)
        self.pages = Pages()
        self._pages: list[QWidget] = [self.tuning, self.evidence, self.camera]
        for title, page in zip(("Tuning", "Evidence", "Camera"), self._pages, strict=True):
            self.pages.addTab(scrolling(page), title)
        self._setup_area, self._panel_area = scrolling(self.setup), scrolling(self.panel)
        self._side = _stack(self._panel_area, self.pages)
        for side in (self._setup_area, self._side):
            side.setMinimumWidth(self.panel.denoise_rest.sizeHint().width() + 34)
        self.caveat = ElidedLabel(CAVEAT)
        self.caveat.setForegroundRole(QPalette.ColorRole.PlaceholderText)
        self._splitter = QSplitter(childrenCollapsible=False)
        for widget in (self._setup_area, column(self._views, self.caveat, stretched=self._views), self._side):
            self._splitter.addWidget(widget)
        self._splitter.setStretchFactor(1, 1)
        self._splitter.setSizes([250, 750, 260])
        self.body.addLayout(self._top_row())
        self.body.addSpacing(2)
        self.body.addWidget(self._splitter, 1)
        self.body.addWidget(self.jobs.browser)
        self.body.addWidget(self.jobs.faces_strip)

    def _top_row(self) -> QHBoxLayout:
        commands = self.commands
        self.job_bar = PageBar()
        self.job_bar.setAccessibleName("Job")
        for title, tip in JOBS.values():
            self.job_bar.setTabToolTip(self.job_bar.addTab(title), plain_tip(tip))
        self.job_bar.currentChanged.connect(lambda index: self.jobs.show(list(JOBS)[index]))
        self._open = menu_button(
            "Open", "Other photos", [commands.open_photos, commands.open_folder], "folder"
        )
        more = [commands.export_sheet, commands.export_scores, commands.save]
        self._more = menu_button("Save", "Save the contact sheet, the scores or the restorer", more)
        row = QHBoxLayout()
        row.addWidget(self.job_bar)
        row.addStretch()
        for button in (
            self._open,
            ActionButton(commands.wipe),
            ActionButton(commands.compare),
            self._more,
            ActionButton(commands.export_all),
            MainButton(commands.export_this),
        ):
            row.addWidget(button)
        return row

    def _pick(self, row: int) -> None:
        self.jobs.faces_strip.select(row)
        self.commands.sheet.setChecked(False)

    def _fit_views(self) -> None:
        self.photo_view.show_whole()
        self.comparison.fit()
        self.evidence.pane.view.fit()


def _stack(*widgets: QWidget) -> QStackedWidget:
    stack = QStackedWidget()
    for widget in widgets:
        stack.addWidget(widget)
    return stack
