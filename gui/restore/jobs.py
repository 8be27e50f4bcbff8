"""The tab's three jobs: which is in view, what each has open, and so which photo is being restored."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Signal

from bayeslens.engine.faces.datasets.sets import FaceInPhoto
from bayeslens.engine.faces.photos import AlignedFace
from bayeslens.engine.faces.storage.files import SUFFIX
from bayeslens.engine.faces.workflow.export import Face
from bayeslens.engine.faces.workflow.setup import EXPERIMENT, REAL
from bayeslens.engine.faces.workflow.whole import Photo, photos_of
from bayeslens.engine.images import Listing, list_inputs, quantise, read_thumbnail
from bayeslens.gui.restore.gallery import Gallery
from bayeslens.gui.restore.photos.session import PhotoSession, Using
from bayeslens.gui.restore.session import Session
from bayeslens.gui.widgets.browser import Browser
from bayeslens.gui.widgets.filmstrip import THUMBNAIL_SIZE, Filmstrip
from bayeslens.gui.widgets.tab import Tab

PHOTOS = "photos"
JOBS = {
    PHOTOS: ("Fix my photos", "Restore the faces in any photos. There is nothing to set up"),
    REAL: ("Learn my camera", "Learn one camera's faults from a folder of its photos, and undo them"),
    EXPERIMENT: ("The paper's experiment", "Degrade faces whose truth is known, and score every method"),
}


class Jobs(QObject):
    """The first job's photos are in `browser`. The other two share `session`, `gallery` and `faces_strip`."""

    #: Anything that the tab shows may be different.
    changed = Signal()

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self._tab, self.current, self._compares = tab, PHOTOS, False
        # The session's folders are yet to be read, or to be read again, once they come into view.
        self._stale = True
        self.session = Session(tab.add_runner("fit"), tab.add_runner("tune"), tab.add_runner("load"), self)
        self.gallery = Gallery(self.session, tab.add_runner("restore"), self)
        self.photo = PhotoSession(tab.add_runner("photo"), self)
        self.browser, self.faces_strip = Browser(tab.add_runner("browse")), Filmstrip()
        self._lister = tab.add_runner("list")
        self.browser.filmstrip.must_wait = lambda: self.photo.runner.busy and not self.photo.image
        for source in (self.session, self.photo):
            source.complained.connect(tab.complain)
        self.session.restarted.connect(tab.banner.clear)
        self.gallery.entries_changed.connect(self._list_faces)
        self.faces_strip.chosen.connect(self.gallery.show)
        self.photo.corrected.connect(self.gallery.forget_photo)
        for signal in (self.gallery.updated, self.browser.chosen):
            signal.connect(self._follow)
        for signal in (self.photo.changed, self.session.sets_changed, tab.busy_changed):
            signal.connect(self.changed)
        tab.workspace.landmarks_changed.connect(self._landmarks_changed)

    @property
    def comparing(self) -> bool:
        """Whether aligned faces are shown by every method, and not a whole photo by one."""
        return self.current == EXPERIMENT or (self.current == REAL and self._compares)

    @property
    def has_aligned_faces(self) -> bool:
        """They are in view, or an experiment's are about to be."""
        coming = self.current == EXPERIMENT and self.session.fitting
        return self.comparing and bool(self.gallery.current or coming)

    @property
    def filmstrip(self) -> Filmstrip:
        return self.browser.filmstrip if self.current == PHOTOS else self.faces_strip

    def photos(self) -> list[Photo]:
        if self.current == PHOTOS:
            return [Photo(file.root, file.name) for file in self.browser.files]
        return photos_of(entry.face for entry in self.gallery.entries if isinstance(entry.face, FaceInPhoto))

    def show(self, job: str) -> None:
        if job != self.current:
            self._tab.banner.clear()
        if job != self.current or self._stale:
            self.photo.close_up = job == REAL  # Its two panels leave little room for a whole photo.
        self.current = job
        if job not in (PHOTOS, self.session.setup.mode):
            self._stale = False
            self.session.change(mode=job)
        self.refit_if_stale()
        self.set_compares(self._compares)

    def set_compares(self, compares: bool) -> None:
        """For a learned camera. An experiment always compares."""
        self._compares = compares
        self.session.set_comparing(self.comparing)
        self.gallery.set_active(self.comparing)

    def open(self, paths: Sequence[Path]) -> None:
        """A saved restorer loads, and folders fill the places that wait for one. The rest are photos to restore."""
        session, rest = self.session, [path for path in paths if path.suffix.lower() != SUFFIX]
        if saved := [path for path in paths if path.suffix.lower() == SUFFIX]:
            self.load(saved[0])
        elif self.current == REAL and not session.loaded:
            empty = [role for role, folder in session.setup.folders.items() if not folder]
            folders = [path for path in rest if path.is_dir()]
            # A folder that comes alone is the user's own, from the bad camera.
            places = dict(zip(empty[-len(folders) :], folders, strict=False))
            session.change(**places)
            rest = [path for path in rest if path not in places.values()]
        elif self.current == EXPERIMENT and len(rest) == 1 and rest[0].is_dir():
            session.change(experiment=rest.pop())
        if self.current == REAL:
            self.add_photos(rest)
        elif rest:
            self.show(PHOTOS)
            self.browser.open(rest)

    def load(self, restorer: Path) -> None:
        self.show(REAL)
        self.session.load(restorer)

    def add_photos(self, paths: Sequence[Path]) -> None:
        """Further photos from the learned camera."""

        def show(listing: Listing) -> None:
            self.gallery.set_new_images(listing.images)
            if note := listing.note():
                self._tab.say(note)

        if paths:
            self._lister.submit(lambda: list_inputs(paths), show, text="Looking for images")

    def read_again(self) -> None:
        if self.current == PHOTOS or self.session.loaded:
            self.photo.reload()
            self.gallery.resume()
        else:
            self.session.refit()

    def refit_if_stale(self) -> None:
        if self._stale and self.current != PHOTOS:
            self._stale = False
            if not self.session.loaded:
                self.session.refit()

    def _follow(self) -> None:
        """Have the photo session work on the photo in view, with the job's restorer."""
        entry, files = self.gallery.current, self.browser.files
        if self.current == PHOTOS and files:
            file = files[max(self.browser.filmstrip.row(), 0)]
            self.photo.show(Photo(file.root, file.name), Using())
        elif self.current == REAL and not self.comparing and entry and isinstance(entry.face, FaceInPhoto):
            restorer, prepare = self.session.chosen, self.session.photo_restorer()
            using = Using(restorer, prepare) if restorer and prepare else None
            self.photo.show(self.gallery.photo_of(entry.face), using)
        else:
            self.photo.show(None, None)
        self.changed.emit()

    def _list_faces(self) -> None:
        faces = [entry.face for entry in self.gallery.entries]
        self.faces_strip.set_items([face.name for face in faces], lambda row: _thumbnail(faces[row]))
        if faces:
            self.faces_strip.select(self.gallery.row)

    def _landmarks_changed(self, folder: Path) -> None:
        used = [path.resolve() for path in self.session.setup.folders.values() if path]
        if any(_overlap(folder.resolve(), path) for path in used):
            self._stale = True
            if self._tab.isVisible():  # Not behind the Landmarks tab, where every click would start it again.
                self.refit_if_stale()


def _overlap(first: Path, second: Path) -> bool:
    return first.is_relative_to(second) or second.is_relative_to(first)


def _thumbnail(face: Face) -> np.ndarray:
    if isinstance(face, AlignedFace):
        return quantise(face.image, np.uint8)
    return read_thumbnail(face.path, THUMBNAIL_SIZE)
