"""The Restore tab: its parts, its commands, and what it remembers."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QHBoxLayout,
    QSizePolicy,
    QSplitter,
    QStackedWidget,
    QTabWidget,
    QWidget,
)

from bayeslens.engine.faces.datasets.sets import FaceInPhoto
from bayeslens.engine.faces.methods import RESTORERS, compared_methods
from bayeslens.engine.faces.photos import UNFAMILIAR, AlignedFace
from bayeslens.engine.faces.restorer import ASKED_FOR, CAVEAT
from bayeslens.engine.faces.storage.files import SUFFIX
from bayeslens.engine.faces.workflow.export import Face
from bayeslens.engine.faces.workflow.setup import CLEAN, DEGRADED, EXPERIMENT, REAL
from bayeslens.engine.images import Listing, list_inputs, quantise, read_thumbnail
from bayeslens.gui.restore.board import Board
from bayeslens.gui.restore.camera_panel import CameraPanel
from bayeslens.gui.restore.evidence_panel import EvidencePanel
from bayeslens.gui.restore.exports import Exports
from bayeslens.gui.restore.gallery import Gallery
from bayeslens.gui.restore.layout import column, scrolling
from bayeslens.gui.restore.saved_setup import save_setup, saved_setup
from bayeslens.gui.restore.session import Session
from bayeslens.gui.restore.setup_panel import SetupPanel
from bayeslens.gui.restore.sheet import SheetView
from bayeslens.gui.restore.tuning_panel import TuningPanel
from bayeslens.gui.widgets import dialogs
from bayeslens.gui.widgets.choice import Choice
from bayeslens.gui.widgets.filmstrip import THUMBNAIL_SIZE, Filmstrip
from bayeslens.gui.widgets.tab import Tab, action_button, menu_button, restore_splitter, saved_value
from bayeslens.gui.widgets.text import ElidedLabel, labelled, plain_label
from bayeslens.gui.widgets.workspace import Workspace


class RestoreTab(Tab):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        session = self.session = Session(
            self.add_runner("fit"), self.add_runner("tune"), self.add_runner("load"), self
        )
        gallery = self.gallery = Gallery(session, self.add_runner("restore"), self)
        self.setup = SetupPanel(self, session, gallery, self.open_images)
        self.board, self.sheet = Board(session, gallery), SheetView(session, gallery)
        self.hint = plain_label(wrap=True, muted=True)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.tuning, self.camera = TuningPanel(session), CameraPanel(session)
        self.evidence = EvidencePanel(session, gallery, self.add_runner("evidence", cancellable=False))
        self.filmstrip = Filmstrip()
        self.method = Choice({name: (each.title, each.tip) for name, each in compared_methods().items()})
        self.choice = plain_label(wrap=True)
        self.exports = Exports(self, session, gallery, self.sheet)
        self._lister = self.add_runner("list")
        self._edited = False
        self._add_actions()
        self._lay_out()
        self._connect()

    @property
    def busy(self) -> bool:
        return super().busy or self.session.fitting

    def start(self, paths: Sequence[Path]) -> None:
        self.setFocus()
        self.session.refit()
        if paths:
            self.open_paths(paths)

    def open_paths(self, paths: Sequence[Path]) -> None:
        """A saved restorer loads. Folders fill the places that wait for one; the rest are new images."""
        session, rest = self.session, [path for path in paths if path.suffix.lower() != SUFFIX]
        if saved := [path for path in paths if path.suffix.lower() == SUFFIX]:
            session.load(saved[0])
        elif not session.loaded:
            folders = [path for path in rest if path.is_dir()]
            if session.setup.mode == REAL:
                mode, roles = REAL, [role for role, folder in session.setup.folders.items() if not folder]
            else:
                mode, roles = (REAL, [CLEAN, DEGRADED]) if len(folders) > 1 else (EXPERIMENT, [EXPERIMENT])
            places = dict(zip(roles, folders, strict=False))
            session.change(mode=mode, **places)
            rest = [path for path in rest if path not in places.values()]
        self.open_images(rest)

    def open_images(self, paths: Sequence[Path]) -> None:
        def show(listing: Listing) -> None:
            self.gallery.set_new_images(listing.images)
            if note := listing.note():
                self.say(note)

        if paths:
            self._lister.submit(lambda: list_inputs(paths), show, text="Looking for images")

    def cancel_jobs(self) -> None:
        self.session.stop()
        super().cancel_jobs()

    def showEvent(self, event: QShowEvent) -> None:
        if self._edited and not self.session.loaded:
            self.session.refit()
        self._edited = False

    def save_state(self, settings: QSettings) -> None:
        settings.setValue("splitter", self._splitter.saveState())
        settings.setValue("page", self.pages.currentIndex())
        save_setup(settings, self.session.setup)

    def restore_state(self, settings: QSettings) -> None:
        restore_splitter(self._splitter, settings)
        self.pages.setCurrentIndex(saved_value(settings, "page", 0))
        self.session.setup = saved_setup(settings, self.session.setup)

    def _lay_out(self) -> None:
        export = menu_button("Export", "Save faces, sheet, scores or restorer", self.export_actions.values())
        bar = QWidget()
        row = QHBoxLayout(bar)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(labelled("Use ★", self.method, "The restorer that is exported and saved"))
        row.addStretch()
        row.addWidget(action_button(self.show_sheet))
        row.addWidget(export)
        self._views = QStackedWidget()
        for view in (self.board, self.sheet, self.hint):
            self._views.addWidget(view)
        self.pages = QTabWidget()
        self.pages.tabBar().setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._pages: list[QWidget] = [self.tuning, self.evidence, self.camera]
        for title, page in zip(("Tuning", "Evidence", "Camera"), self._pages, strict=True):
            self.pages.addTab(scrolling(page), title)
        self.caveat = ElidedLabel(CAVEAT)
        left = scrolling(self.setup)
        left.setMinimumWidth(self.fontMetrics().horizontalAdvance(self.setup.mode.itemText(1)) + 52)
        self.pages.setMinimumWidth(250)
        centre = column(bar, self.choice, self._views, self.caveat)
        self._views.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._splitter = QSplitter(childrenCollapsible=False)
        for widget in (left, centre, self.pages):
            self._splitter.addWidget(widget)
        self._splitter.setStretchFactor(1, 1)
        self._splitter.setSizes([250, 730, 280])
        self.body.addWidget(self._splitter, 1)
        self.body.addWidget(self.filmstrip)

    def _add_actions(self) -> None:
        add, exports = partial(self.add_action, "File"), self.exports
        self.load = add("&Load a restorer…", self._ask_restorer, "Ctrl+L")
        self.export_actions = {
            "restorer": add("&Save the restorer…", exports.restorer, "Ctrl+S"),
            "face": add("&Export this face…", exports.face, "Ctrl+E"),
            "faces": add("Export &all faces…", exports.every_face, "Ctrl+Shift+E"),
            "sheet": add("Export the &contact sheet…", exports.sheet),
            "scores": add("Export sco&res…", exports.scores, tip="PSNR and SSIM of every test face, as CSV"),
        }
        add = partial(self.add_action, "View")
        self.show_sheet = add("&Contact sheet", lambda _: self._refresh(), "C", checkable=True)
        add("&Fit to window", self._fit_views, ["0", "Ctrl+0"])
        add = partial(self.add_action, "Restore")
        add("&Next face", lambda: self.filmstrip.step(1), ["Right", "PgDown"])
        add("&Previous face", lambda: self.filmstrip.step(-1), ["Left", "PgUp"])
        add("&Filter the faces", self.filmstrip.focus_filter, "Ctrl+F")
        self.find_eyes = add("Find the &eyes again", lambda: self.gallery.set_eyes(None), "E")
        add("Forget the first &click", self.board.photo.forget_click, "Esc")
        self.add_separator("Restore")
        add(
            "&Refit",
            self.session.refit,
            "F5",
            tip="Read the folders again, or finish work that was cancelled",
        )

    def _connect(self) -> None:
        self.session.complained.connect(self.complain)
        self.session.restarted.connect(self.banner.clear)
        self.gallery.complained.connect(self.complain)
        self.gallery.entries_changed.connect(self._list_faces)
        self.gallery.updated.connect(self._refresh)
        self.exports.runner.busy_changed.connect(self._refresh)
        self.filmstrip.chosen.connect(self.gallery.show)
        self.method.chosen.connect(self.session.choose)
        self.board.photo.refused.connect(self.complain)
        self.sheet.picked.connect(self._pick)
        self.workspace.landmarks_changed.connect(self._landmarks_changed)
        self.take_focus_from_number_boxes()

    def _list_faces(self) -> None:
        faces = [entry.face for entry in self.gallery.entries]
        self.filmstrip.set_items([face.name for face in faces], lambda row: _thumbnail(faces[row]))
        if faces:
            self.filmstrip.select(self.gallery.row)

    def _refresh(self) -> None:
        session, gallery = self.session, self.gallery
        entry, chosen = gallery.current, session.chosen
        hint = self._hint()
        self.hint.setText(hint)
        wanted = self.sheet if self.show_sheet.isChecked() else self.board
        self._views.setCurrentWidget(self.hint if hint and not (entry and wanted is self.sheet) else wanted)
        self.method.setEnabled(not session.loaded)
        for page in (self.tuning, self.evidence):  # They need the training sets.
            self.pages.setTabEnabled(self._pages.index(page), not session.loaded)
        self.choice.setText(self._explanation())
        self.choice.setVisible(bool(self.choice.text()))
        settled = not session.fitting
        possible = {
            "restorer": chosen,
            "face": chosen and entry and entry.made_by.get(session.chosen_name) is chosen,
            "faces": chosen and entry,
            "sheet": settled
            and gallery.is_final(gallery.page)
            and any(face.results for face in gallery.page),
            "scores": settled and gallery.is_final(gallery.scored),
        }
        for name, action in self.export_actions.items():
            action.setEnabled(bool(possible[name]) and not self.exports.runner.busy)
        self.find_eyes.setEnabled(
            bool(entry and isinstance(entry.face, FaceInPhoto) and session.takes_photos)
        )

    def _explanation(self) -> str:
        """What the chosen restorer does to the face in view, and why."""
        session, entry, chosen = self.session, self.gallery.current, self.session.chosen
        if not chosen or (entry and (entry.faceless or self.gallery.problem_with(entry))):
            return ""
        result = entry.results.get(session.chosen_name) if entry else None
        if result and result.unfamiliar:
            return f"This face {UNFAMILIAR}."
        return "" if chosen.reason == ASKED_FOR else f"{RESTORERS[chosen.method].title}. {chosen.reason}"

    def _hint(self) -> str:
        """What stands in place of the panes, if anything does."""
        session, entry = self.session, self.gallery.current
        if entry:
            return self.gallery.problem_with(entry)
        if session.loaded:
            return "Choose new images to restore, or drop them here."
        if session.setup.mode == REAL and not all(session.setup.folders.values()):
            return (
                "Choose a folder of clean faces, and one of other people taken with the bad camera.\n"
                "Mark landmarks on at least three people in each; twenty or more do much better."
            )
        return "" if session.fitting else "Nothing is fitted. Mend what the message above names, or press F5."

    def _pick(self, row: int) -> None:
        self.filmstrip.select(row)
        self.show_sheet.setChecked(False)

    def _fit_views(self) -> None:
        self.board.link.fit()
        for view in (self.sheet, self.board.photo.view, self.evidence.pane.view):
            view.fit()

    def _ask_restorer(self) -> None:
        if paths := dialogs.choose_files(self, "Load a restorer", f"BayesLens restorers (*{SUFFIX})"):
            self.session.load(paths[0])

    def _landmarks_changed(self, folder: Path) -> None:
        """Refit, though not behind the Landmarks tab, where every click would start it again."""
        used = [path.resolve() for path in self.session.setup.folders.values() if path]
        if any(_overlap(folder.resolve(), path) for path in used) and not self.session.loaded:
            if self.isVisible():
                self.session.refit()
            else:
                self._edited = True


def _overlap(first: Path, second: Path) -> bool:
    return first.is_relative_to(second) or second.is_relative_to(first)


def _thumbnail(face: Face) -> np.ndarray:
    return (
        quantise(face.image, np.uint8)
        if isinstance(face, AlignedFace)
        else read_thumbnail(face.path, THUMBNAIL_SIZE)
    )
