"""The tab's commands, and which of them are there and can be used."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtGui import QAction

from bayeslens.engine.faces.storage.files import SUFFIX
from bayeslens.engine.faces.workflow.setup import EXPERIMENT, REAL
from bayeslens.gui.restore.exports import Exports
from bayeslens.gui.restore.jobs import PHOTOS, Jobs
from bayeslens.gui.restore.photos.exports import PhotoExports
from bayeslens.gui.widgets import dialogs
from bayeslens.gui.widgets.tab import Tab


class Commands:
    def __init__(
        self, tab: Tab, jobs: Jobs, exports: Exports, fit: Callable[[], None], wipe: Callable[[bool], None]
    ) -> None:
        self._tab, self._jobs, self._exports = tab, jobs, exports
        photo = self._photo = jobs.photo
        self._photo_exports = PhotoExports(tab, photo, exports)

        self.open_photos, self.open_folder = QAction("Open photos…", tab), QAction("Open a folder…", tab)
        self.open_photos.triggered.connect(self._ask_photos)
        self.open_folder.triggered.connect(self._ask_folder)

        add = partial(tab.add_action, "File")
        self.load = add("&Load a restorer…", self._ask_restorer, "Ctrl+L", icon="import")
        self.save = add("&Save the restorer…", exports.restorer, "Ctrl+S")
        self.export_this = add("", self._export_this, "Ctrl+E", icon="export")
        self.export_all = add("", self._export_all, "Ctrl+Shift+E")
        self.export_sheet = add("Export the &contact sheet…", exports.sheet)
        self.export_scores = add(
            "Export sco&res…", exports.scores, tip="PSNR and SSIM of every test face, as CSV"
        )

        add = partial(tab.add_action, "View")
        tip = "Before and after in one picture, with a line to drag"
        self.wipe = add("&Wipe", wipe, "W", tip=tip, icon="wipe", checkable=True)
        tip = "The aligned face by every method, with their tuning and the learned camera"
        self.compare = add("Compare &methods", jobs.set_compares, "M", tip=tip, icon="panes", checkable=True)
        self.sheet = add("&Contact sheet", lambda _: jobs.changed.emit(), "C", icon="table", checkable=True)
        self.close_up = add("Next face close &up", photo.select_next, "F")
        add("&Fit to window", fit, ["0", "Ctrl+0"])

        add = partial(tab.add_action, "Restore")
        add("&Next", lambda: jobs.filmstrip.step(1), ["Right", "PgDown"], icon="next")
        add("&Previous", lambda: jobs.filmstrip.step(-1), ["Left", "PgUp"], icon="previous")
        add("&Filter by name", lambda: jobs.filmstrip.focus_filter(), "Ctrl+F", icon="search")
        tab.add_separator("Restore")
        tip = "Click the two eyes of a face that was missed or misplaced"
        self.place = add("&Add or correct a face", self._place, "A", tip=tip, icon="add", checkable=True)
        tip = "For what is no face, or a face that is to stay as it is"
        self.dismiss = add(
            "&Leave this face alone", photo.dismiss, ["Del", "Backspace"], tip=tip, icon="close"
        )
        tip = "Drop your corrections of this photo"
        self.drop_corrections = add(
            "Find the fac&es again", photo.drop_corrections, "E", tip=tip, icon="reset"
        )
        self.escape = add("Stop &clicking eyes", lambda: photo.set_placing(bool(photo.first_eye)), "Esc")
        tab.add_separator("Restore")
        add(
            "&Read again",
            jobs.read_again,
            "F5",
            tip="Read the files again, or finish work that was cancelled",
        )
        jobs.changed.connect(self._refresh)

    def _refresh(self) -> None:
        jobs, photo = self._jobs, self._photo
        session, gallery = jobs.session, jobs.gallery
        entry, chosen, free = gallery.current, session.chosen, not self._exports.runner.busy
        whole, aligned = bool(photo.photo), jobs.has_aligned_faces
        if aligned:
            this, every = "this face", "faces"
            has_this = chosen and entry and entry.made_by.get(session.chosen_name) is chosen
            has_all = bool(chosen and entry)
        else:
            this, every = ("these faces", "faces") if photo.options.crops else ("this photo", "photos")
            has_this = bool(photo.final and (photo.faces or not photo.options.crops))
            has_all = bool(photo.using) and (jobs.current != PHOTOS or jobs.browser.complete)
        self.export_this.setText(f"&Export {this}…")
        self.export_all.setText(f"Export &all {every}…")
        settled = aligned and free and not session.fitting
        has_sheet = settled and gallery.is_final(gallery.page) and any(face.results for face in gallery.page)
        states: dict[QAction, tuple[object, object]] = {
            # Whether it is there, and whether it can be used.
            self.save: (jobs.current != PHOTOS, chosen and free),
            self.export_this: (whole or aligned, has_this and free),
            self.export_all: (aligned or (whole and jobs.filmstrip.count() > 1), has_all and free),
            self.export_sheet: (aligned, has_sheet),
            self.export_scores: (jobs.current == EXPERIMENT, settled and gallery.is_final(gallery.scored)),
            self.wipe: (whole, True),
            self.compare: (jobs.current == REAL and entry, True),
            self.sheet: (aligned, True),
            self.close_up: (whole, photo.faces),
            self.place: (whole, photo.faces is not None),
            self.dismiss: (photo.dismissible is not None, True),
            self.drop_corrections: (photo.corrections, True),
            self.escape: (whole, photo.placing),
        }
        for action, (there, usable) in states.items():
            action.setVisible(bool(there))
            action.setEnabled(bool(usable))
        self.place.setChecked(photo.placing)

    def _export_this(self) -> None:
        (self._exports.face if self._jobs.comparing else self._photo_exports.this_photo)()

    def _export_all(self) -> None:
        if self._jobs.comparing:
            self._exports.every_face()
        else:
            self._photo_exports.every_photo(self._jobs.photos())

    def _place(self, placing: bool) -> None:
        if placing != self._photo.placing:
            self._photo.set_placing(placing)

    def _ask_photos(self) -> None:
        self._open(dialogs.choose_files(self._tab, "Choose photos to restore"))

    def _ask_folder(self) -> None:
        if folder := dialogs.choose_folder(self._tab, "Choose a folder of photos to restore"):
            self._open([folder])

    def _ask_restorer(self) -> None:
        if paths := dialogs.choose_files(self._tab, "Load a restorer", f"BayesLens restorers (*{SUFFIX})"):
            self._jobs.load(paths[0])

    def _open(self, paths: Sequence[Path]) -> None:
        if paths:
            self._tab.banner.clear()
            self._jobs.open(paths)
