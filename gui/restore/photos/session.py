"""The photo in view: its faces, the user's corrections and choices, and its result."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.faces.alignment import eyes_in_order
from bayeslens.engine.faces.datasets.eye_corrections import Corrections, read_corrections, write_corrections
from bayeslens.engine.faces.photos import PhotoRestorer
from bayeslens.engine.faces.restorer import Restorer
from bayeslens.engine.faces.whole.restoring import RestoredPhoto
from bayeslens.engine.faces.workflow.options import PhotoOptions
from bayeslens.engine.faces.workflow.whole import (
    Photo,
    faces_in,
    open_photo,
    restore_whole,
    with_camera_white,
)
from bayeslens.engine.images import Image
from bayeslens.engine.jobs import publish, silent, stage
from bayeslens.gui.widgets.bridge import JobRunner


@dataclass(frozen=True)
class Using:
    """A learned `restorer`, or without one the blind restorer. `prepare` may take seconds."""

    restorer: Restorer | None = None
    prepare: Callable[[], PhotoRestorer | None] = field(default=lambda: None, compare=False)


class PhotoSession(QObject):
    changed = Signal()
    #: Only the strength is another, so the result need only be drawn again.
    strength_changed = Signal()
    #: The corrections of this photo (a Path) were saved.
    corrected = Signal(object)
    complained = Signal(str)

    def __init__(self, runner: JobRunner, parent: QObject) -> None:
        super().__init__(parent)
        self.runner, self.options = runner, PhotoOptions()
        self.photo: Photo | None = None
        #: None while a camera is still being learned.
        self.using: Using | None = None
        self.image: Image | None = None
        self.problem = ""
        self.corrections = Corrections()
        self._found: list[np.ndarray] | None = None
        #: It stays in view, no longer `final`, until the next one of the same photo is there.
        self.result: RestoredPhoto | None = None
        self.final = False
        #: Whether the view goes to a face, in this photo and the next, or shows them whole.
        self.close_up = False
        self._selected = 0
        #: Whether clicks place eyes, and where the first of the two was.
        self.placing = False
        self.first_eye: tuple[float, float] | None = None
        runner.busy_changed.connect(self.changed)

    @property
    def faces(self) -> list[np.ndarray] | None:
        """The eyes of each face to restore. None until they are found."""
        return None if self._found is None else self.corrections.applied_to(self._found)

    @property
    def selected(self) -> int | None:
        """The face that is seen close up."""
        faces = self.faces
        return min(self._selected, len(faces) - 1) if faces and self.close_up else None

    def show(self, photo: Photo | None, using: Using | None) -> None:
        if (photo, using) != (self.photo, self.using):
            if photo != self.photo:
                self.image, self._selected = None, 0
            self.photo, self.using = photo, using
            self._start_afresh()

    def reload(self) -> None:
        self.image = None
        self._start_afresh()

    def set_options(self, **changes: Any) -> None:
        before, self.options = self.options, replace(self.options, **changes)
        if (before.enlarge, before.denoise_rest) != (self.options.enlarge, self.options.denoise_rest):
            self._restore()
        elif before.strength != self.options.strength:
            self.strength_changed.emit()
        else:
            self.changed.emit()

    def select(self, face: int | None) -> None:
        self.close_up, self._selected = face is not None, face or 0
        self.changed.emit()

    def select_next(self) -> None:
        """Each face in turn, and then the whole photo."""
        following = 0 if self.selected is None else self.selected + 1
        self.select(following if following < len(self.faces or ()) else None)

    def set_placing(self, placing: bool) -> None:
        if (placing, None) != (self.placing, self.first_eye):
            self.placing, self.first_eye = placing, None
            self.changed.emit()

    def click_eye(self, x: float, y: float) -> None:
        """The second of two clicks adds a face, or corrects the one that is there."""
        first, self.first_eye = self.first_eye, None if self.first_eye else (x, y)
        if first and self._found is not None:
            try:
                self._correct(self.corrections.placing(eyes_in_order(first, (x, y)), self._found))
            except BayesLensError as error:
                self.complained.emit(str(error))
        self.changed.emit()

    @property
    def dismissible(self) -> int | None:
        return 0 if len(self.faces or ()) == 1 else self.selected

    def dismiss(self) -> None:
        if (faces := self.faces) and (at := self.dismissible) is not None:
            self._correct(self.corrections.dismissing(faces[at]))

    def drop_corrections(self) -> None:
        self._correct(Corrections())

    def _correct(self, corrections: Corrections) -> None:
        if not self.photo:
            return
        try:
            warning = write_corrections(self.photo.path, corrections)
        except BayesLensError as error:
            warning = f"{error} The correction holds only while this photo is in view."
        if warning:
            self.complained.emit(warning)
        self.corrections, self.placing, self.first_eye = corrections, False, None
        self._restore()
        self.corrected.emit(self.photo.path)

    def _start_afresh(self) -> None:
        self._found, self.corrections, self.result = None, Corrections(), None
        self.placing, self.first_eye = False, None
        self._restore()

    def _restore(self) -> None:
        """Do whichever steps are still to do: read the photo, find its faces, restore them."""
        photo, using, options = self.photo, self.using, self.options
        known_image, known_faces = self.image, self.faces
        self.final, self.problem = False, ""

        def work(photo: Photo) -> RestoredPhoto | None:
            image, faces = known_image or open_photo(photo), known_faces
            publish(partial(self._keep_image, image))
            if using is None:
                return None
            with silent():
                restorer = using.prepare()
            image = with_camera_white(image, restorer)
            publish(partial(self._keep_image, image))
            if faces is None:
                with stage(0, 0.3, "Finding faces"):
                    found, corrections = faces_in(photo, image, restorer), read_corrections(photo.path)
                publish(partial(self._keep_faces, found, corrections))
                faces = corrections.applied_to(found)
            with stage(0.3, 1):
                return restore_whole(image, faces, restorer, options)

        if photo:
            self.runner.submit(
                partial(work, photo),
                self._keep_result,
                on_partial=lambda keep: keep(),
                on_error=self._fail,
                text="Restoring faces",
            )
        else:
            self.runner.cancel()
        self.changed.emit()

    def _keep_image(self, image: Image) -> None:
        self.image = image
        self.changed.emit()

    def _keep_faces(self, found: list[np.ndarray], corrections: Corrections) -> None:
        self._found, self.corrections = found, corrections
        self.placing = not (found or corrections)
        self.changed.emit()

    def _keep_result(self, result: RestoredPhoto | None) -> None:
        self.result, self.final = result, result is not None
        self.changed.emit()

    def _fail(self, problem: str) -> None:
        self.problem, self.result = problem, None
        self.changed.emit()
