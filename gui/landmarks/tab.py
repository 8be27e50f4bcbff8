"""The Landmarks tab: it opens a folder and connects the parts that mark it."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSettings, QSignalBlocker
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QSplitter, QVBoxLayout, QWidget

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images import is_image_name, read_thumbnail
from bayeslens.engine.landmarks.annotation import Annotation, Status
from bayeslens.engine.landmarks.scheme import Scheme
from bayeslens.engine.landmarks.store.folder import LandmarkFolder
from bayeslens.engine.landmarks.store.foreign import some
from bayeslens.gui.landmarks import transfer
from bayeslens.gui.landmarks.canvas.view import Canvas
from bayeslens.gui.landmarks.commands import add_commands
from bayeslens.gui.landmarks.panels.controls import key_button, unfocused
from bayeslens.gui.landmarks.panels.guide import Guide, prompt
from bayeslens.gui.landmarks.panels.review import ReviewPanel
from bayeslens.gui.landmarks.panels.side import Side
from bayeslens.gui.landmarks.schemes.chooser import SchemeChooser
from bayeslens.gui.landmarks.schemes.dialog import SchemeDialog
from bayeslens.gui.landmarks.state.editor import Editor
from bayeslens.gui.landmarks.state.learner import Learner
from bayeslens.gui.landmarks.state.opening import Opener
from bayeslens.gui.landmarks.state.pictures import Pictures
from bayeslens.gui.landmarks.state.session import Session
from bayeslens.gui.widgets import dialogs
from bayeslens.gui.widgets.filmstrip import THUMBNAIL_SIZE, Badge, Filmstrip
from bayeslens.gui.widgets.tab import Tab
from bayeslens.gui.widgets.text import ElidedLabel, plain_label
from bayeslens.gui.widgets.workspace import Workspace

_BADGES = {
    Status.PARTIAL: Badge("partial", "#56b4e9", "Some points are not yet marked"),
    Status.SUGGESTED: Badge("suggested", "#ffb300", "Suggestions wait to be accepted"),
    Status.DONE: Badge("done", "#2ee6a8", "Every point is settled"),
}
_LEFT_ALONE = "The file is left as it is; to mark this image afresh, set it aside in the File menu."


class LandmarksTab(Tab):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.session = Session(self)
        self.learner = Learner(self.session, self.add_runner("landmarks-learn"))
        self.editor = Editor(self.session, self.learner, self.add_runner("landmarks-search"))
        self.pictures = Pictures(self.add_runner("landmarks-image", cancellable=False), self)
        self.transfer = transfer.Transfer(self, self.session)
        self._opener = Opener(self.add_runner("landmarks-open", cancellable=False), self)
        self._scanner = self.add_runner("landmarks-scan", cancellable=False)
        self.canvas, self.filmstrip, self.schemes = Canvas(self.editor), Filmstrip(), SchemeChooser()
        review = ReviewPanel(self.session, self.editor, self.learner, self.add_runner("landmarks-review"))
        self.side = Side(Guide(self.editor, self.learner), review)
        self.prompt, self.progress, self.helper = ElidedLabel(), ElidedLabel(), plain_label(muted=True)
        self.commands = add_commands(self)
        self._last_folder: Path | None = None
        self._image_message = ""
        self._pending_choice: tuple[Annotation, Sequence[int]] | None = None
        self._lay_out()
        self._connect()
        self._refresh()

    @property
    def busy(self) -> bool:
        return super().busy or self.learner.waiting

    def start(self, paths: Sequence[Path]) -> None:
        if paths:
            self.open_paths(paths)
        elif self._last_folder and self._last_folder.is_dir():
            self.open_paths([self._last_folder])

    def open_paths(self, paths: Sequence[Path]) -> None:
        """A folder or an image opens; a landmark file from elsewhere is imported into the open folder."""
        first, folder = paths[0], self.session.folder
        path, name = (first, None) if first.is_dir() else (first.parent, first.name)
        is_landmarks = name is not None and not is_image_name(name)
        if folder and is_landmarks and path != folder.path:
            self.transfer.import_files(paths)
        elif folder and path == folder.path and (name is None or name in folder.images):
            self.session.show(name or self.session.image)
        elif not first.exists():
            self.complain(f"Cannot open {first}: it does not exist.")
        elif self._may_leave():
            self._opener.open(path, name)

    def reload(self) -> None:
        if self.session.folder and self._may_leave():
            self._opener.open(self.session.folder.path, self.session.image)

    def save_state(self, settings: QSettings) -> None:
        settings.setValue("folder", str(self._last_folder or ""))
        settings.setValue("format", self.transfer.format)
        settings.setValue("splitter", self._splitter.saveState())
        for name in ("help", "loupe", "numbers"):
            settings.setValue(name, self.commands[name].isChecked())

    def restore_state(self, settings: QSettings) -> None:
        self._last_folder = Path(str(name)) if (name := settings.value("folder")) else None
        self.transfer.format = str(settings.value("format", "csv"))
        if settings.contains("splitter"):
            self._splitter.restoreState(settings.value("splitter"))
        for name in ("help", "loupe", "numbers"):
            self.commands[name].setChecked(bool(settings.value(name, self.commands[name].isChecked(), bool)))

    def may_close(self) -> bool:
        if self.transfer.exporting and not transfer.confirm(
            self, "An export is under way.", "Stop it and close"
        ):
            return False
        return self._may_leave()

    def shutdown(self) -> None:
        self.learner.reset()
        self.session.open(None)
        super().shutdown()

    def showEvent(self, event: QShowEvent) -> None:
        self.canvas.setFocus()

    def accept_or_go_on(self) -> None:
        if self.editor.ready and not self.editor.accept():
            if self.session.status(self.session.image) == Status.DONE:
                self.go_to_unfinished()
            else:
                self.say("Some points are not yet marked. Place them, or press M for those that are missing.")

    def go_to_unfinished(self) -> None:
        if image := self.session.next_unfinished():
            self.session.show(image)
        else:
            self.say(
                "The folder is still being read." if self._scanner.busy else "No other image is unfinished."
            )

    def review(self) -> None:
        self.side.pages.setCurrentWidget(self.side.review)
        self.side.review.run()

    def edit_scheme(self) -> None:
        dialog = SchemeDialog(self.editor.scheme, self.editor.face.points, self)
        dialog.made.connect(lambda scheme: self.set_scheme(scheme, edited=True))
        dialog.open()

    def set_scheme(self, scheme: Scheme, *, edited: bool = False) -> None:
        folder = self.session.folder
        if not folder or scheme == folder.scheme or not self._may_leave():
            return
        try:
            warning = folder.set_scheme(scheme, edited=edited)
        except BayesLensError as error:
            self.complain(str(error))
            return
        self._show_folder(folder, self.session.image)
        self.workspace.landmarks_changed.emit(folder.path)
        if warning:
            self.complain(warning)

    def set_pts_from_zero(self, from_zero: bool) -> None:
        if folder := self.session.folder:
            try:
                folder.set_pts_origin(0 if from_zero else 1)
            except BayesLensError as error:
                self.complain(str(error))
            self.reload()
            self.workspace.landmarks_changed.emit(folder.path)

    def _lay_out(self) -> None:
        opening = unfocused(QPushButton("Open folder…"))
        opening.clicked.connect(self._ask_folder)
        bar = QHBoxLayout()
        bar.addWidget(opening)
        bar.addWidget(self.schemes)
        for name, title in (("previous", "Previous"), ("next", "Next"), ("unfinished", "Next unfinished")):
            bar.addWidget(key_button(title, self.commands[name]))
        bar.addSpacing(6)
        bar.addWidget(self.progress, 1)
        bar.addWidget(key_button("Export…", self.commands["export"]))
        self.side.add_buttons(self.commands)
        main = QWidget()
        column, words = QVBoxLayout(main), QHBoxLayout()
        column.setContentsMargins(0, 2, 0, 0)
        words.addWidget(self.prompt, 1)
        words.addWidget(self.helper)
        column.addLayout(words)
        column.addWidget(self.canvas, 1)
        self._splitter = QSplitter(childrenCollapsible=False)
        self._splitter.addWidget(main)
        self._splitter.addWidget(self.side)
        self._splitter.setStretchFactor(0, 1)
        self._splitter.setSizes([1000, 270])
        self.body.addLayout(bar)
        self.body.addWidget(self._splitter, 1)
        self.body.addWidget(self.filmstrip)
        self.setFocusProxy(self.canvas)

    def _connect(self) -> None:
        session, side = self.session, self.side
        self._opener.glimpsed.connect(self._glimpse)
        self._opener.opened.connect(self._show_folder)
        session.moved.connect(self._show_image)
        session.statuses_changed.connect(self._show_progress)
        session.warned.connect(self.complain)
        session.recovered.connect(self.banner.clear)
        session.recovered.connect(lambda: self.say("Every edit is saved again."))
        session.saved.connect(lambda: self.workspace.landmarks_changed.emit(self.workspace.landmark_folder))
        session.undo_stack.indexChanged.connect(self._refresh)
        self.pictures.arrived.connect(self._show_picture)
        self.editor.changed.connect(self._refresh)
        self.editor.remarked.connect(self.say)
        self.filmstrip.badge = lambda row: (
            _BADGES.get(session.status(session.images[row])) if session.images else None
        )
        self.filmstrip.chosen.connect(lambda row: session.show(session.images[row]))
        self.schemes.picked.connect(self.set_scheme)
        self.schemes.edit_requested.connect(self.edit_scheme)
        self.schemes.failed.connect(self.complain)
        self.transfer.scheme_wanted.connect(self.set_scheme)
        side.guide.chose.connect(self.canvas.follow_keys)
        side.review.chosen.connect(self._go_to_finding)
        for slider in (side.brightness, side.contrast):
            slider.valueChanged.connect(
                lambda: self.canvas.set_tone(side.brightness.value() / 100, side.contrast.value() / 100)
            )

    def _ask_folder(self) -> None:
        if path := dialogs.choose_folder(self, "Open a folder of faces"):
            self.workspace.mark_requested.emit(path)

    def _may_leave(self) -> bool:
        self.session.flush(completely=True)
        unsaved = self.session.unsaved
        question = (
            f"{self.session.save_error} The edits to {some(unsaved)} are not saved; an export can hold them."
        )
        return not unsaved or transfer.confirm(self, question, "Discard these edits", "Stay")

    def _glimpse(self, path: Path, decoded: np.ndarray | str) -> None:
        """Show a folder's first image while the rest of the folder is still being listed."""
        self._scanner.cancel()
        self.filmstrip.set_items([], lambda row: np.empty(0))
        self.learner.reset()
        self.side.review.reset()
        self.session.open(None)
        self.pictures.reset({path: decoded})
        self.canvas.show_pixels(None if isinstance(decoded, str) else decoded)
        self.canvas.welcoming = False
        self.prompt.setText(f"Opening {path.parent}…")
        self.canvas.viewport().repaint()

    def _show_folder(self, folder: LandmarkFolder, image: str | None) -> None:
        self._scanner.cancel()
        self.workspace.landmark_folder = self._last_folder = folder.path
        self.filmstrip.set_items(
            folder.images, lambda row: read_thumbnail(folder.path / folder.images[row], THUMBNAIL_SIZE)
        )
        self.learner.reset(folder.scheme)
        self.session.open(folder, image)
        self.schemes.show_scheme(folder.scheme)
        self.side.review.reset()
        with QSignalBlocker(self.commands["zero"]):
            self.commands["zero"].setChecked(folder.pts_origin == 0)
        self._scanner.submit(
            self.session.scanner(), lambda _: self._scanned(folder), on_partial=self.session.absorb
        )

    def _scanned(self, folder: LandmarkFolder) -> None:
        notes = [note.removeprefix(f"{folder.path}{os.sep}") for note in folder.notes]
        self.side.show_notes(notes)
        if notes and not self.banner.text():
            self.complain(
                notes[0] + (f" Notes, on the right, has {len(notes) - 1:,} more." if notes[1:] else "")
            )
        self.learner.train()

    def _show_image(self) -> None:
        session, folder = self.session, self.session.folder
        if folder:
            rows = [session.row + offset for offset in (0, 1, -1, 2)]
            self.pictures.want(
                [folder.path / folder.images[row] for row in rows if 0 <= row < len(folder.images)]
            )
            self.filmstrip.select(session.row)
        self._show_picture()

    def _show_picture(self) -> None:
        session = self.session
        decoded = self.pictures.get(session.folder.path / session.image) if session.folder else None
        pixels = decoded if isinstance(decoded, np.ndarray) else None
        if decoded is not None or not session.folder:
            self.canvas.show_pixels(pixels)
        self.canvas.set_notice("loading…" if session.folder and decoded is None else "")
        if self._image_message and self.banner.text() == self._image_message:
            self.banner.clear()
        locked = session.problem and f"{session.problem} {_LEFT_ALONE}"
        self._image_message = decoded if isinstance(decoded, str) else locked
        if self._image_message:
            self.complain(self._image_message)
        self.editor.show_image(pixels)
        if self._pending_choice and decoded is not None:
            (face, points), self._pending_choice = self._pending_choice, None
            if face.image == session.image:
                self._go_to_finding(face, points)

    def _go_to_finding(self, face: Annotation, points: Sequence[int]) -> None:
        self.session.show(face.image)
        if not self.editor.ready:
            self._pending_choice = face, points
            return
        matches = [at for at, own in enumerate(self.session.faces) if own.without_suggestions().same_as(face)]
        self.editor.choose_face(matches[0] if matches else 0)
        self.editor.select(points)
        self.canvas.follow_keys()

    def _show_progress(self) -> None:
        session = self.session
        counts = ", ".join(
            f"{session.counts[status]:,} {status.value}"
            for status in reversed(Status)
            if session.counts[status]
        )
        waiting = " · NOT SAVED" if session.save_error else " · saving…" if session.unsaved else ""
        place = f"{session.row + 1:,} of {len(session.images):,}{waiting} · {counts} · {session.image}"
        self.progress.setText(place if session.folder else "")
        self.filmstrip.viewport().update()

    def _refresh(self) -> None:
        editor, session, stack = self.editor, self.session, self.session.undo_stack
        total = max(len(session.faces), editor.face_index + 1)
        which = f"Face {editor.face_index + 1} of {total}. " if total > 1 else ""
        self.prompt.setText(which + prompt(editor) if editor.ready else "")
        self.helper.setText(self.learner.describe() if editor.helping else "Suggestions are off")
        special = {
            "undo": stack.canUndo(),
            "redo": stack.canRedo(),
            "aside": bool(session.problem or session.save_error),
        }
        for name, action in self.commands.items():
            action.setEnabled(special.get(name, session.folder is not None))
        self.commands["undo"].setText(f"&Undo {stack.undoText()}".strip())
        self.commands["redo"].setText(f"&Redo {stack.redoText()}".strip())
        self.schemes.setEnabled(session.folder is not None)
