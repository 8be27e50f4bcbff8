"""The Restore tab: its three jobs, and the parts that each shows."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSettings, QSignalBlocker
from PySide6.QtGui import QPalette, QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QSplitter, QStackedWidget, QWidget

from bayeslens.engine.faces.datasets.sets import FaceInPhoto
from bayeslens.engine.faces.methods import RESTORERS
from bayeslens.engine.faces.photos import AlignedFace
from bayeslens.engine.faces.restorer import CAVEAT
from bayeslens.engine.faces.storage.files import SUFFIX
from bayeslens.engine.faces.workflow.export import Face
from bayeslens.engine.faces.workflow.setup import EXPERIMENT, REAL
from bayeslens.engine.faces.workflow.whole import Photo, photos_of
from bayeslens.engine.images import Listing, list_inputs, quantise, read_thumbnail
from bayeslens.gui.restore import hints
from bayeslens.gui.restore.camera_panel import CameraPanel
from bayeslens.gui.restore.commands import Commands
from bayeslens.gui.restore.comparison import Comparison
from bayeslens.gui.restore.evidence_panel import EvidencePanel
from bayeslens.gui.restore.exports import Exports
from bayeslens.gui.restore.gallery import Gallery
from bayeslens.gui.restore.layout import column, scrolling
from bayeslens.gui.restore.photos.exports import PhotoExports
from bayeslens.gui.restore.photos.panel import PhotoPanel
from bayeslens.gui.restore.photos.session import PhotoSession, Using
from bayeslens.gui.restore.photos.view import PhotoView
from bayeslens.gui.restore.saved_setup import save_options, save_setup, saved_options, saved_setup
from bayeslens.gui.restore.session import Session
from bayeslens.gui.restore.setup_panel import SetupPanel
from bayeslens.gui.restore.tuning_panel import TuningPanel
from bayeslens.gui.widgets.browser import Browser
from bayeslens.gui.widgets.buttons import ActionButton, MainButton, menu_button
from bayeslens.gui.widgets.filmstrip import THUMBNAIL_SIZE, Filmstrip
from bayeslens.gui.widgets.pages import PageBar, Pages
from bayeslens.gui.widgets.tab import Tab, restore_splitter, saved_value
from bayeslens.gui.widgets.text import ElidedLabel, plain_label, plain_tip
from bayeslens.gui.widgets.workspace import Workspace

PHOTOS = "photos"
JOBS = {
    PHOTOS: ("Fix my photos", "Restore the faces in any photos. There is nothing to set up"),
    REAL: ("Learn my camera", "Learn one camera's faults from a folder of its photos, and undo them"),
    EXPERIMENT: ("The paper's experiment", "Degrade faces whose truth is known, and score every method"),
}


class RestoreTab(Tab):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.job = PHOTOS
        # The session's folders are yet to be read, or to be read again, once they come into view.
        self._stale = True
        session = self.session = Session(
            self.add_runner("fit"), self.add_runner("tune"), self.add_runner("load"), self
        )
        gallery = self.gallery = Gallery(session, self.add_runner("restore"), self)
        photo = self.photo = PhotoSession(self.add_runner("photo"), self)
        commands = self.commands = Commands(self)
        self.browser, self._faces_strip = Browser(self.add_runner("browse")), Filmstrip()
        self.setup = SetupPanel(self, session, gallery, self._add_photos, commands.save)
        self.photo_view, self.comparison = PhotoView(photo), Comparison(session, gallery, commands.sheet)
        self.panel = PhotoPanel(photo, [commands.place, commands.dismiss, commands.drop_corrections])
        self.tuning, self.camera = TuningPanel(session), CameraPanel(session)
        self.evidence = EvidencePanel(session, gallery, self.add_runner("evidence", cancellable=False))
        self.exports = Exports(self, session, gallery, self.comparison.sheet)
        self.photo_exports = PhotoExports(self, photo, self.exports)
        self._lister = self.add_runner("list")
        self._lay_out()
        self._connect()
        self.refresh()

    @property
    def busy(self) -> bool:
        return super().busy or self.session.fitting

    @property
    def comparing(self) -> bool:
        """Whether aligned faces are shown by every method, and not a whole photo by one."""
        return self.job == EXPERIMENT or (self.job == REAL and self.commands.compare.isChecked())

    @property
    def has_aligned_faces(self) -> bool:
        """They are in view, or an experiment's are about to be."""
        return self.comparing and bool(
            self.gallery.current or (self.job == EXPERIMENT and self.session.fitting)
        )

    @property
    def filmstrip(self) -> Filmstrip:
        return self.browser.filmstrip if self.job == PHOTOS else self._faces_strip

    @property
    def listed(self) -> bool:
        """Whether `photos` are all that there are."""
        return self.job != PHOTOS or self.browser.complete

    def photos(self) -> list[Photo]:
        if self.job == PHOTOS:
            return [Photo(file.root, file.name) for file in self.browser.files]
        return photos_of(entry.face for entry in self.gallery.entries if isinstance(entry.face, FaceInPhoto))

    def start(self, paths: Sequence[Path]) -> None:
        self.setFocus()
        self.show_job(self.job)
        if paths:
            self.open_paths(paths)

    def show_job(self, job: str) -> None:
        if job != self.job:
            self.banner.clear()
            self.photo.close_up = job == REAL
        self.job = job
        with QSignalBlocker(self.jobs):
            self.jobs.setCurrentIndex(list(JOBS).index(job))
        if job not in (PHOTOS, self.session.setup.mode):
            self._stale = False
            self.session.change(mode=job)
        self._refit_if_stale()
        self.arrange()

    def show_experiment(self) -> None:
        """The paper's experiment, on the drawn faces."""
        self.show_job(EXPERIMENT)
        self.session.change(experiment=None)

    def open_paths(self, paths: Sequence[Path]) -> None:
        """A saved restorer loads, and folders fill the places that wait for one. The rest are photos to restore."""
        session, rest = self.session, [path for path in paths if path.suffix.lower() != SUFFIX]
        if saved := [path for path in paths if path not in rest]:
            self.open_restorer(saved)
        elif self.job == REAL and not session.loaded:
            empty = [role for role, folder in session.setup.folders.items() if not folder]
            folders = [path for path in rest if path.is_dir()]
            # A folder that comes alone is the user's own, from the bad camera.
            places = dict(zip(empty[-len(folders) :], folders, strict=False))
            session.change(**places)
            rest = [path for path in rest if path not in places.values()]
        elif self.job == EXPERIMENT and len(rest) == 1 and rest[0].is_dir():
            session.change(experiment=rest.pop())
        if rest and self.job == REAL:
            self._add_photos(rest)
        elif rest:
            self.show_job(PHOTOS)
            self.browser.open(rest)

    def open_chosen(self, paths: Sequence[Path]) -> None:
        """Open what was chosen with the tab's own buttons, as the window's File menu does."""
        if paths:
            self.banner.clear()
            self.open_paths(paths)

    def open_restorer(self, paths: Sequence[Path]) -> None:
        if paths:
            self.show_job(REAL)
            self.session.load(paths[0])

    def read_again(self) -> None:
        self.photo.reload() if self.job == PHOTOS or self.session.loaded else self.session.refit()

    def fit_views(self) -> None:
        self.photo_view.show_whole()
        self.comparison.fit()
        self.evidence.pane.view.fit()

    def cancel_jobs(self) -> None:
        self.session.stop()
        super().cancel_jobs()

    def showEvent(self, event: QShowEvent) -> None:
        self._refit_if_stale()

    def save_state(self, settings: QSettings) -> None:
        settings.setValue("job", self.job)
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
        self.job = saved_value(settings, "job", mode, JOBS)
        self.photo.close_up = self.job == REAL

    def arrange(self) -> None:
        """After a change of the job or the view."""
        self.session.set_comparing(self.comparing)
        self.gallery.set_active(self.comparing)
        self.photo.changed.emit()

    def refresh(self) -> None:
        session, entry, photo = self.session, self.gallery.current, self.photo
        hint, empty = self._hint(), self.job == PHOTOS and not self.browser.files
        self.hint.show_hint(hint)
        has_faces = self.has_aligned_faces
        self._views.setCurrentWidget(
            self.hint if hint else self.comparison if self.comparing else self._whole
        )
        self._side.setCurrentWidget(self.pages if self.comparing else self._panel_area)
        self._side.setVisible(bool(photo.photo) or has_faces)
        self._setup_area.setVisible(self.job != PHOTOS)
        self.browser.setVisible(self.job == PHOTOS and not empty)
        self._faces_strip.setVisible(self.job != PHOTOS and bool(entry or has_faces))
        self._open.setVisible(self.job == PHOTOS and not empty)
        self._more.setVisible(has_faces)
        self.caveat.setVisible(not hint)
        self.remark.setText(hints.about_photo(photo, session.fitting))
        named = self.job == REAL and not session.loaded and session.method != RESTORERS.default.name
        self.photo_view.set_result_title(f"After: {RESTORERS[session.method].title}" if named else "After")
        for page in (self.tuning, self.evidence):  # They need the training sets.
            self.pages.setTabVisible(self._pages.index(page), not session.loaded)
        self.commands.refresh()

    def _hint(self) -> hints.Hint | None:
        """What stands in place of the pictures, if anything does."""
        entry, photo = self.gallery.current, self.photo
        if self.job == PHOTOS and not self.browser.files:
            return hints.WELCOME
        if self.job != PHOTOS and not (entry or self.has_aligned_faces):
            return hints.before_any_face(self.session)
        if self.comparing:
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
        self.body.addWidget(self._splitter, 1)
        self.body.addWidget(self.browser)
        self.body.addWidget(self._faces_strip)

    def _top_row(self) -> QHBoxLayout:
        commands = self.commands
        self.jobs = PageBar()
        self.jobs.setAccessibleName("Job")
        for title, tip in JOBS.values():
            self.jobs.setTabToolTip(self.jobs.addTab(title), plain_tip(tip))
        self._open = menu_button(
            "Open", "Other photos", [commands.open_photos, commands.open_folder], "folder"
        )
        more = [commands.export_face, commands.export_sheet, commands.export_scores, commands.save]
        self._more = menu_button(
            "Export", "Save this face, the sheet, the scores or the restorer", more, "export"
        )
        row = QHBoxLayout()
        row.addWidget(self.jobs)
        row.addStretch()
        for button in (
            self._open,
            ActionButton(commands.wipe),
            ActionButton(commands.compare),
            ActionButton(commands.export_photos),
            MainButton(commands.export_photo),
            self._more,
            MainButton(commands.export_faces),
        ):
            row.addWidget(button)
        return row

    def _connect(self) -> None:
        self.jobs.currentChanged.connect(lambda index: self.show_job(list(JOBS)[index]))
        self.session.complained.connect(self.complain)
        self.session.restarted.connect(self.banner.clear)
        self.gallery.entries_changed.connect(self._list_faces)
        for source in (self.gallery.updated, self.browser.chosen, self.photo.changed):
            source.connect(self._follow)
        self.photo.complained.connect(self.complain)
        self.photo.corrected.connect(self.gallery.forget_photo)
        self.busy_changed.connect(self.refresh)
        self.session.sets_changed.connect(self.refresh)
        self._faces_strip.chosen.connect(self.gallery.show)
        self.browser.filmstrip.must_wait = lambda: self.photo.runner.busy
        self.comparison.sheet.picked.connect(self._pick)
        self.workspace.landmarks_changed.connect(self._landmarks_changed)
        self.take_focus_from_number_boxes()

    def _follow(self) -> None:
        """Have the photo session work on the photo in view, with the job's restorer."""
        entry, files = self.gallery.current, self.browser.files
        if self.job == PHOTOS and files:
            file = files[max(self.browser.filmstrip.row(), 0)]
            self.photo.show(Photo(file.root, file.name), Using())
        elif self.job == REAL and not self.comparing and entry and isinstance(entry.face, FaceInPhoto):
            restorer, prepare = self.session.chosen, self.session.photo_restorer()
            self.photo.show(
                self.gallery.photo_of(entry.face), Using(restorer, prepare) if restorer and prepare else None
            )
        else:
            self.photo.show(None, None)
        self.refresh()

    def _add_photos(self, paths: Sequence[Path]) -> None:
        """Further photos from the learned camera."""

        def show(listing: Listing) -> None:
            self.gallery.set_new_images(listing.images)
            if note := listing.note():
                self.say(note)

        if paths:
            self._lister.submit(lambda: list_inputs(paths), show, text="Looking for images")

    def _list_faces(self) -> None:
        faces = [entry.face for entry in self.gallery.entries]
        self._faces_strip.set_items([face.name for face in faces], lambda row: _thumbnail(faces[row]))
        if faces:
            self._faces_strip.select(self.gallery.row)

    def _pick(self, row: int) -> None:
        self._faces_strip.select(row)
        self.commands.sheet.setChecked(False)

    def _landmarks_changed(self, folder: Path) -> None:
        used = [path.resolve() for path in self.session.setup.folders.values() if path]
        if any(_overlap(folder.resolve(), path) for path in used):
            self._stale = True
            # Not behind the Landmarks tab, where every click would start it again.
            if self.isVisible():
                self._refit_if_stale()

    def _refit_if_stale(self) -> None:
        if self._stale and self.job != PHOTOS:
            self._stale = False
            if not self.session.loaded:
                self.session.refit()


def _stack(*widgets: QWidget) -> QStackedWidget:
    stack = QStackedWidget()
    for widget in widgets:
        stack.addWidget(widget)
    return stack


def _overlap(first: Path, second: Path) -> bool:
    return first.is_relative_to(second) or second.is_relative_to(first)


def _thumbnail(face: Face) -> np.ndarray:
    if isinstance(face, AlignedFace):
        return quantise(face.image, np.uint8)
    return read_thumbnail(face.path, THUMBNAIL_SIZE)
