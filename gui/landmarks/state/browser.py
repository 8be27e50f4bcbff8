"""Opening, reading and leaving a tree, and fetching the image that the session shows."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.landmarks.editing.session import Session
from bayeslens.engine.landmarks.notes import some
from bayeslens.engine.landmarks.scheme import Scheme
from bayeslens.engine.landmarks.store.folder import LandmarkFolder
from bayeslens.engine.landmarks.store.last_scheme import remember_scheme
from bayeslens.gui.landmarks.state.opening import Opener
from bayeslens.gui.landmarks.state.pictures import Decoded, Pictures
from bayeslens.gui.widgets.bridge import JobRunner


class Browser(QObject):
    #: Another tree is on its way, and this Decoded image of it can be shown meanwhile.
    previewed = Signal(object)
    #: The session is about to start on this LandmarkFolder.
    opening = Signal(object)
    #: Every image's faces have been read: the notes, and the schemes that the tree knows.
    scanned = Signal(object, object)
    #: The shown image or its pixels changed.
    picture_changed = Signal()
    #: An image that may be shown next has been decoded.
    read_ahead = Signal()
    #: What the stores hold has changed.
    stored = Signal()
    failed = Signal(str)

    def __init__(
        self,
        session: Session,
        make_runner: Callable[[str], JobRunner],
        confirm_discard: Callable[[str], bool],
    ) -> None:
        self._scanner = make_runner("landmarks-scan")
        super().__init__(self._scanner)
        self._session, self._confirm_discard = session, confirm_discard
        #: Gives the rows that the user is likely to go to next.
        self.neighbours: Callable[[], list[int]] = list
        self._shown = Path()
        self._pictures = Pictures(make_runner("landmarks-image"))
        self._opener = Opener(make_runner("landmarks-open"))
        self._saver = QTimer(self, singleShot=True)
        self._saver.timeout.connect(lambda: session.saves.flush())
        session.saves.due.connect(lambda seconds: self._saver.start(round(1000 * seconds)))
        session.saves.saved.connect(self.stored.emit)
        self._opener.previewed.connect(self._preview)
        self._opener.opened.connect(self._start)
        self._pictures.arrived.connect(self.picture_changed)
        self._pictures.read_ahead.connect(self.read_ahead)
        self._remembered: Scheme | None = None
        self.stored.connect(self._remember_scheme)

    @property
    def scanning(self) -> bool:
        return self._scanner.busy

    @property
    def picture(self) -> Decoded | None:
        """The shown image, once it is decoded."""
        session = self._session
        return self._pictures.get(self._shown) if session.folder else None

    @property
    def upcoming(self) -> list[np.ndarray]:
        """The pixels of the images that were read ahead."""
        return [view.pixels for view in self._pictures.upcoming()] if self._session.folder else []

    def open(self, path: Path, name: str | None = None) -> None:
        if self.may_leave():
            self._opener.open(path, name)

    def reload(self) -> None:
        if folder := self._session.folder:
            folder.follow_rename()
            self.open(folder.path, self._session.image)

    def may_leave(self) -> bool:
        """Save what waits, and ask about what cannot be saved."""
        saves = self._session.saves
        saves.flush(completely=True)
        question = f"{saves.error} The edits to {some(saves.waiting)} are not saved; an export can hold them."
        return not saves or self._confirm_discard(question)

    def set_scheme(self, scheme: Scheme, *, edited: bool = False) -> None:
        folder = self._session.folder
        if not folder or scheme == folder.scheme or not self.may_leave():
            return
        try:
            warning = folder.set_scheme(scheme, edited=edited)
        except BayesLensError as error:
            self.failed.emit(str(error))
            return
        self._start(folder, self._session.image)
        self.stored.emit()
        if warning:
            self.failed.emit(warning)

    def set_pts_from_zero(self, from_zero: bool) -> None:
        if folder := self._session.folder:
            try:
                folder.settings.set_pts_origin(0 if from_zero else 1)
            except BayesLensError as error:
                self.failed.emit(str(error))
            self.reload()
            self.stored.emit()

    def fetch_picture(self) -> None:
        """Call it when the session has moved."""
        if folder := self._session.folder:
            self._shown = folder.path / self._session.image
            self._pictures.want(
                [self._shown, *(folder.path / folder.images[row] for row in self.neighbours())]
            )
        self.picture_changed.emit()

    def _remember_scheme(self) -> None:
        if (folder := self._session.folder) and folder.scheme is not self._remembered:
            self._remembered = folder.scheme
            remember_scheme(folder.scheme)

    def _preview(self, decoded: Decoded) -> None:
        self._scanner.cancel()
        self._session.open(None)
        self._pictures.reset(decoded)
        self.previewed.emit(decoded)

    def _start(self, folder: LandmarkFolder, image: str | None) -> None:
        self._scanner.cancel()
        self.opening.emit(folder)
        self._session.open(folder, image)
        scan = self._session.scanner()

        def work() -> tuple[list[str], list[Scheme]]:
            return [_shortened(note, folder.path) for note in scan()], folder.known_schemes()

        self._scanner.submit(work, lambda found: self.scanned.emit(*found), on_partial=self._session.absorb)


def _shortened(note: str, root: Path) -> str:
    """With its paths relative to the open folder."""
    return note.replace(f"{root}{os.sep}", "") if root.is_absolute() and root.name else note
