"""Learning from a folder's finished faces."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Lock

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.jobs import parallel_map, publish, single_blas_thread, stage
from bayeslens.engine.landmarks.annotation import Annotation
from bayeslens.engine.landmarks.geometry import EyeFrame
from bayeslens.engine.landmarks.learning.appearance import RESOLUTION, Appearance
from bayeslens.engine.landmarks.learning.eyes import fit_eye_finder
from bayeslens.engine.landmarks.learning.framing import Framing, centres_of, known_mean
from bayeslens.engine.landmarks.learning.habits import Reading
from bayeslens.engine.landmarks.learning.lesson import RECENT_FACES, Example, Lesson
from bayeslens.engine.landmarks.learning.model import FolderModel
from bayeslens.engine.landmarks.learning.patches import Patch
from bayeslens.engine.landmarks.learning.readings import read_marked
from bayeslens.engine.landmarks.learning.shape import ShapeModel
from bayeslens.engine.landmarks.scheme import Scheme
from bayeslens.engine.landmarks.view import read_view

FACES_FOR_EYES = 3

_KEPT_REACH = 4  # Eye distances of each training image that stay in memory.


@dataclass(frozen=True)
class Studied:
    """What is kept of a finished face's image. `points` is K×2, and like `reading` in the image's pixels."""

    points: np.ndarray
    patch: Patch
    reading: Reading | None

    @classmethod
    def of(cls, image: np.ndarray, points: np.ndarray, scheme: Scheme) -> "Studied | None":
        """None for a face that gives no frame."""
        framing = Framing.of_template(scheme) if scheme.eyes else Framing.of_shapes(points[None])
        if (frame := framing.frame(points)) is None:
            return None
        span = abs(frame.span)
        patch = Patch.of(image, span / RESOLUTION, frame.centre, _KEPT_REACH * span)
        return cls(points, patch, read_marked(image, points, scheme))


class FolderTrainer:
    """Fits the models anew as faces are finished, reading each image only once. `borrowed` is another folder's."""

    def __init__(self, scheme: Scheme, borrowed: Lesson | None = None) -> None:
        self._scheme, self._borrowed = scheme, borrowed
        self._studied: dict[tuple[Path | None, bytes], Studied | None] = {}
        self._reading = Lock()

    def learn(self, faces: Sequence[Annotation]) -> FolderModel:
        """From the last `RECENT_FACES` finished faces whose images can be read."""
        finished = [face for face in faces if face.finished][-RECENT_FACES:]
        wanted = {(face.path, face.points.tobytes()): face for face in finished}
        with self._reading, stage(0, 0.3, "Reading the finished faces"):
            self._studied = {key: studied for key, studied in self._studied.items() if key in wanted}
            parallel_map(lambda key: self._read(key, wanted[key]), wanted.keys() - self._studied.keys())
            studied = [one for key in wanted if (one := self._studied[key])]
        with stage(0.3, 1):
            return fit_model(self._scheme, studied, self._borrowed)

    def _read(self, key: tuple[Path | None, bytes], face: Annotation) -> None:
        try:
            image = read_view(face.path or face.image).pixels
        except BayesLensError:  # The tab says so when the user comes to that image.
            self._studied[key] = None
        else:
            self._studied[key] = Studied.of(image, face.points, self._scheme)


def fit_model(
    scheme: Scheme, faces: Sequence[Studied], borrowed: Lesson | None = None, *, with_finder: bool = True
) -> FolderModel:
    """The eye finder takes longest, so the model without it is published first."""
    if scheme.eyes or not faces:
        framing = Framing.of_template(scheme)
    elif borrowed:
        framing = Framing(None, known_mean(borrowed.shapes))
    else:
        framing = Framing.of_shapes(np.array([face.points for face in faces]))
    framed = [(face, frame) for face in faces if (frame := framing.frame(face.points))]
    if not framed:
        return FolderModel(scheme, borrowed.as_borrowed() if borrowed else None)
    examples = tuple(
        Example(frame.to_units(face.points), face.reading.in_units(frame) if face.reading else None)
        for face, frame in framed
    )
    shapes, images = np.array([one.shape for one in examples]), [face.patch.pixels for face, _ in framed]
    frames = [
        EyeFrame((frame.centre - face.patch.origin) / face.patch.step, frame.span / face.patch.step)
        for face, frame in framed
    ]
    with stage(0, 0.5), single_blas_thread():
        lesson = Lesson(scheme, examples, Appearance.fit(images, frames, shapes, ShapeModel.fit(shapes)))
    model = FolderModel(scheme, lesson.after(borrowed) if borrowed else lesson)
    if with_finder and len(images) >= FACES_FOR_EYES:
        publish(model)
        with stage(0.5, 1):
            model = model.with_finder(fit_eye_finder(images, [centres_of(frame) for frame in frames]))
    return model
