"""The Landmarks tab: it lays out the parts that mark a folder, and connects them."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSettings, QSignalBlocker
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QSplitter, QVBoxLayout, QWidget

from bayeslens.engine.images import is_image_name
from bayeslens.engine.landmarks.annotation import Annotation, Status
from bayeslens.engine.landmarks.editing.editor import Editor
from bayeslens.engine.landmarks.editing.searching import FaceSearch
from bayeslens.engine.landmarks.editing.session import Session
from bayeslens.engine.landmarks.formats import WRITABLE
from bayeslens.engine.landmarks.scheme import Scheme
from bayeslens.engine.landmarks.store.folder import LandmarkFolder
from bayeslens.engine.landmarks.store.lessons import LESSON_SUFFIX
from bayeslens.gui.landmarks import transfer
from bayeslens.gui.landmarks.canvas.view import Canvas
from bayeslens.gui.landmarks.commands import Commands
from bayeslens.gui.landmarks.navigation import Navigation
from bayeslens.gui.landmarks.panels.bar import Bar
from bayeslens.gui.landmarks.panels.faces import FacesPanel
from bayeslens.gui.landmarks.panels.guide import Guide, prompt
from bayeslens.gui.landmarks.panels.review import ReviewPanel
from bayeslens.gui.landmarks.panels.side import Side
from bayeslens.gui.landmarks.schemes.chooser import SchemeChooser
from bayeslens.gui.landmarks.schemes.dialog import SchemeDialog
from bayeslens.gui.landmarks.state.browser import Browser
from bayeslens.gui.landmarks.state.learner import Learner
from bayeslens.gui.landmarks.state.pictures import Decoded
from bayeslens.gui.landmarks.state.suggesting import Suggesting
from bayeslens.gui.landmarks.uses.switch import Uses
from bayeslens.gui.widgets import dialogs
from bayeslens.gui.widgets.bridge import JobRunner
from bayeslens.gui.widgets.empty_state import EmptyState
from bayeslens.gui.widgets.icons import icon
from bayeslens.gui.widgets.tab import Tab, restore_splitter, saved_folder, saved_value
from bayeslens.gui.widgets.text import ElidedLabel, plain_label
from bayeslens.gui.widgets.workspace import Workspace

_LEFT_ALONE = "The file is left as it is; to mark this image afresh, set it aside in the File menu."
_WELCOME = (
    "Or drop one here. Its faces are found and their points suggested, for you to correct and accept. "
    "Points that other tools left beside the images show at once."
)
_REMEMBERED_SWITCHES = ("help", "loupe", "numbers")


class LandmarksTab(Tab):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.session = Session()
        self.learner = Learner(self.session, self.add_runner("landmarks-learn"))
        self.editor = Editor(self.session, self.learner.assistant)
        self._finder = JobRunner("landmarks-find", self)  # It works unasked, so the status bar keeps quiet.
        self._search = FaceSearch(self.editor, self._finder, self.add_runner("landmarks-search"))
        self.browser = Browser(
            self.session,
            partial(self.add_runner, cancellable=False),
            lambda question: transfer.confirm(self, question, "Discard these edits", "Stay"),
        )
        self.transfer = transfer.Transfer(self.session, self.add_runner, self)
        self.suggesting = Suggesting(self.session, self.learner, self.browser, self.add_runner, self)
        self._navigation = Navigation(self.editor, self.browser)
        self.canvas, self.filmstrip, self.schemes = (
            Canvas(self.editor),
            self._navigation.filmstrip,
            SchemeChooser(),
        )
        review = ReviewPanel(self.editor, self.add_runner("landmarks-review"))
        self.side = Side(FacesPanel(self.editor), Guide(self.editor), review)
        self.prompt, self.progress, self.helper = ElidedLabel(), ElidedLabel(), plain_label(muted=True)
        self.commands = Commands(self, self.editor, self.canvas)
        self.commands.add_file_menu(self.browser, self.transfer, self.suggesting)
        self.commands.add_edit_menu(self.edit_scheme)
        self.commands.add_mark_menu(self._navigation, self._search, self.suggesting, self.side)
        self.commands.add_go_menu(self._navigation, self.side)
        self.commands.add_view_menu(self.side)
        self.uses = Uses(self, self.editor, self.browser, self.filmstrip, self._go_to_finding)
        self._last_folder: Path | None = None
        self._image_message = ""
        self._lay_out()
        self._connect()
        self._show_work(False)
        self._refresh()

    @property
    def busy(self) -> bool:
        return super().busy or self.learner.waiting or self._finder.busy

    def start(self, paths: Sequence[Path]) -> None:
        if paths:
            self.open_paths(paths)
        elif self._last_folder and self._last_folder.is_dir():
            self.open_paths([self._last_folder])

    def open_paths(self, paths: Sequence[Path]) -> None:
        """A folder or an image opens; a landmark file from elsewhere is imported into the open folder."""
        first, folder = paths[0], self.session.folder
        inside = (
            first.relative_to(folder.path).as_posix()
            if folder and first.is_relative_to(folder.path)
            else None
        )
        if inside in self.session.rows:
            self.session.show(inside)
        elif not first.exists():
            self.complain(f"Cannot open {first}: it does not exist.")
        elif first.is_dir():
            if inside != ".":
                self.browser.open(first)
        elif folder and first.suffix == LESSON_SUFFIX:
            self.suggesting.use_lesson(first)
        elif folder and inside:
            self.browser.open(folder.path, inside)
        elif folder and not is_image_name(first.name):
            self.transfer.import_files(paths)
        else:
            self.browser.open(first.parent, first.name)

    def save_state(self, settings: QSettings) -> None:
        settings.setValue("folder", str(self._last_folder or ""))
        settings.setValue("format", self.transfer.format)
        settings.setValue("splitter", self._splitter.saveState())
        for name in _REMEMBERED_SWITCHES:
            settings.setValue(name, self.commands[name].isChecked())

    def restore_state(self, settings: QSettings) -> None:
        self._last_folder = saved_folder(settings, "folder")
        self.transfer.format = saved_value(settings, "format", "csv", WRITABLE)
        restore_splitter(self._splitter, settings)
        for name in _REMEMBERED_SWITCHES:
            self.commands[name].setChecked(saved_value(settings, name, self.commands[name].isChecked()))

    def may_close(self) -> bool:
        if (self.transfer.exporting or self.uses.exporting) and not transfer.confirm(
            self, "An export is under way.", "Stop it and close"
        ):
            return False
        return self.browser.may_leave()

    def shutdown(self) -> None:
        self.session.open(None)
        super().shutdown()

    def showEvent(self, event: QShowEvent) -> None:
        self.canvas.setFocus()

    def edit_scheme(self) -> None:
        dialog = SchemeDialog(self.editor.scheme, self.editor.face.points, self)
        dialog.made.connect(lambda scheme: self.browser.set_scheme(scheme, edited=True))
        dialog.open()

    def _lay_out(self) -> None:
        opening = QAction(icon("folder"), "Open folder…", self, statusTip="Open a folder of faces")
        opening.triggered.connect(self._ask_folder)
        bar = Bar(opening, self.commands, self.schemes, self.progress, self.uses.button)
        self.uses.toggle.changed.connect(lambda: bar.set_marking(not self.uses.showing))
        self.side.add_buttons(self.commands)
        main = QWidget()
        column, words = QVBoxLayout(main), QHBoxLayout()
        column.setContentsMargins(0, 2, 0, 0)
        words.addWidget(self.prompt, 1)
        words.addWidget(self.helper)
        words.addSpacing(6)
        column.addLayout(words)
        column.addWidget(self.canvas, 1)
        self._splitter = QSplitter(childrenCollapsible=False)
        self._splitter.addWidget(main)
        self._splitter.addWidget(self.side)
        self._splitter.setStretchFactor(0, 1)
        self._splitter.setSizes([1000, 270])
        self._work, self._empty = (
            QWidget(),
            EmptyState("landmarks", "Open a folder of faces", _WELCOME, opening),
        )
        rows = QVBoxLayout(self._work)
        rows.setContentsMargins(0, 0, 0, 0)
        rows.setSpacing(self.body.spacing())
        rows.addLayout(bar)
        rows.addWidget(self.uses.around(self._splitter), 1)
        rows.addWidget(self.filmstrip)
        self.body.addWidget(self._work, 1)
        self.body.addWidget(self._empty, 1)
        self.setFocusProxy(self.canvas)

    def _connect(self) -> None:
        session, browser, side = self.session, self.browser, self.side
        browser.previewed.connect(self._show_preview)
        browser.opening.connect(self._show_folder)
        browser.scanned.connect(self._show_findings)
        browser.picture_changed.connect(self._show_picture)
        browser.read_ahead.connect(lambda: self._search.look_ahead(browser.upcoming))
        browser.stored.connect(self._announce_change)
        browser.failed.connect(self.complain)
        session.statuses_changed.connect(self._show_progress)
        session.warned.connect(self.complain)
        session.saves.recovered.connect(self.banner.clear)
        session.saves.recovered.connect(lambda: self.say("Every edit is saved again."))
        self.editor.changed.connect(self._refresh)
        self.editor.remarked.connect(self.say)
        self.learner.changed.connect(lambda: self._search.offer())
        self.learner.changed.connect(lambda: self.editor.changed.emit())
        self.learner.failed.connect(self.complain)
        self._search.failed.connect(self.complain)
        self._finder.busy_changed.connect(self.busy_changed)
        self.suggesting.remarked.connect(self.say)
        self.suggesting.warned.connect(self.complain)
        self.schemes.picked.connect(browser.set_scheme)
        self.schemes.edit_requested.connect(self.edit_scheme)
        self.schemes.failed.connect(self.complain)
        self.transfer.scheme_wanted.connect(browser.set_scheme)
        self.transfer.remarked.connect(self.say)
        self.transfer.warned.connect(self.complain)
        side.faces.left.connect(self.canvas.setFocus)
        side.guide.chose.connect(self.canvas.follow_keys)
        side.review.chosen.connect(self._go_to_finding)
        for slider in (side.brightness, side.contrast):
            slider.valueChanged.connect(
                lambda: self.canvas.set_tone(side.brightness.value() / 100, side.contrast.value() / 100)
            )

    def _ask_folder(self) -> None:
        if path := dialogs.choose_folder(self, "Open a folder of faces"):
            self.workspace.mark_requested.emit(path)

    def _announce_change(self) -> None:
        if folder := self.session.folder:
            self.workspace.landmark_folder = self._last_folder = folder.path  # It may have been renamed.
            self.workspace.landmarks_changed.emit(folder.path)

    def _show_work(self, shown: bool) -> None:
        """The controls, or else the invitation to open a folder."""
        if shown == self._empty.isHidden() == (not self._work.isHidden()):
            return
        self._empty.setVisible(not shown)
        self._work.setVisible(shown)
        self.body.activate()
        if shown and self.isVisible():
            self.canvas.setFocus()

    def _show_preview(self, decoded: Decoded) -> None:
        """Show a tree's first image while the rest is still being listed."""
        self.side.review.reset()
        self._show_work(True)
        self.canvas.show_view(decoded.view)
        self.prompt.setText("Listing the folder…")
        self.canvas.viewport().repaint()

    def _show_folder(self, folder: LandmarkFolder) -> None:
        self.workspace.landmark_folder = self._last_folder = folder.path
        self._show_work(True)
        self.learner.reset(folder)
        self.schemes.show_scheme(folder.scheme)
        self.side.review.reset()
        with QSignalBlocker(self.commands["zero"]):
            self.commands["zero"].setChecked(folder.pts_origin == 0)

    def _show_findings(self, notes: list[str], schemes: list[Scheme]) -> None:
        self.side.show_notes(notes)
        self.schemes.offer(schemes)
        if notes and not self.banner.text():
            self.complain(
                notes[0] + (f" Notes, on the right, has {len(notes) - 1:,} more." if notes[1:] else "")
            )
        self.learner.train()

    def _show_picture(self) -> None:
        session, decoded = self.session, self.browser.picture
        view = decoded.view if decoded else None
        if decoded or not session.folder:
            self.canvas.show_view(view)
        self.canvas.set_notice("loading…" if session.folder and not decoded else "")
        if self._image_message and self.banner.text() == self._image_message:
            self.banner.clear()
        locked = session.problem and f"{session.problem} {_LEFT_ALONE}"
        self._image_message = (decoded and decoded.problem) or locked or (view.remark if view else "")
        if self._image_message:
            self.complain(self._image_message)
        self.editor.show_image(view.pixels if view else None)
        self._search.offer()
        self._search.look_ahead(self.browser.upcoming)
        if decoded and self._navigation.picture_arrived():
            self.canvas.follow_keys()

    def _go_to_finding(self, face: Annotation, points: Sequence[int]) -> None:
        if self._navigation.go_to_finding(face, points):
            self.canvas.follow_keys()

    def _show_progress(self) -> None:
        session = self.session
        counts = ", ".join(
            f"{session.counts[status]:,} {status.value}"
            for status in reversed(Status)
            if session.counts[status]
        )
        waiting = " · NOT SAVED" if session.saves.error else " · saving…" if session.saves else ""
        place = f"{session.row + 1:,} of {len(session.images):,}{waiting} · {counts} · {session.image}"
        self.progress.setText(place if session.folder else "")

    def _refresh(self) -> None:
        editor, session = self.editor, self.session
        total = max(len(session.faces), editor.face_index + 1)
        which = f"Face {editor.face_index + 1} of {total} (Z zooms to it). " if total > 1 else ""
        looking = self._search.looking and not (session.faces or session.marks.no_face or editor.is_begun)
        self.prompt.setText(
            "Looking for faces…" if looking else which + prompt(editor) if editor.ready else ""
        )
        self.helper.setText(self.learner.describe() if editor.helping else "Suggestions are off")
        self.commands.refresh(borrows=self.learner.borrows)
        self.schemes.setEnabled(session.folder is not None)
