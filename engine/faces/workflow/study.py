"""The two ways to work: an experiment on one set of faces, or a clean and a degraded folder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bayeslens.engine.faces.alignment import eye_places
from bayeslens.engine.faces.datasets.degradations import Step, degrade
from bayeslens.engine.faces.datasets.schemes import join_schemes
from bayeslens.engine.faces.datasets.sets import FaceInPhoto, FaceSet, split_by_person
from bayeslens.engine.faces.examples import prepare_examples
from bayeslens.engine.faces.methods import RESTORERS
from bayeslens.engine.faces.photos import AlignedFace, PhotoRestorer
from bayeslens.engine.faces.restorer import Restorer
from bayeslens.engine.faces.training import TrainingSets
from bayeslens.engine.faces.workflow.export import Face
from bayeslens.engine.images import Image
from bayeslens.engine.landmarks.learning.eyes import EyeFinder, fit_eye_finder

DRAWN_FACES_ONLY = "These restorers have learned from drawn faces and would spoil a real photo"


@dataclass(frozen=True, eq=False)
class Study:
    """Two sets to learn from, and the faces to restore. A restorer sees only `sets`."""

    clean: FaceSet
    degraded: FaceSet
    sets: TrainingSets
    faces: tuple[Face, ...]

    @cached_property
    def eye_finder(self) -> EyeFinder:
        """Trained on both sets, so that it finds eyes whether they are degraded or not."""
        images = [*self.degraded.images, *self.clean.images[:: -(-2 * len(self.clean) // len(self.degraded))]]
        return fit_eye_finder(images, [eye_places(image.shape[:2]) for image in images])

    def photo_restorer(self, restorer: Restorer) -> PhotoRestorer:
        return PhotoRestorer(restorer, self.eye_finder, self.degraded.white)

    def takes_photos(self, method: str) -> bool:
        """What was learned from drawn faces touches a photo only if its method is asked for by name."""
        return not self.clean.synthetic or method != RESTORERS.default.name


def experiment_study(faces: FaceSet, steps: str | Sequence[Step], *, seed: int = 0) -> Study:
    """Split one set by person, and degrade the faces of the second and third part."""
    clean, degraded, test = split_by_person(faces.subjects, seed=seed)
    spoiled = replace(faces, images=degrade(faces.images, steps, seed=seed))
    blank = np.zeros(faces.images.shape[1:], np.uint8 if faces.white <= 255 else np.uint16)
    like = replace(Image.from_array(blank), known_white=max(faces.white, 255))
    tested = tuple(AlignedFace(faces.names[at], spoiled.images[at], like, faces.images[at]) for at in test)
    return _study(faces.take(clean), spoiled.take(degraded), tested)


def real_study(clean: FaceSet, degraded: FaceSet, *, different_people: bool = False) -> Study:
    """Learn from two folders, to restore every image of the degraded one.

    `different_people` says that equal names in the two folders do not mean the same person.
    """
    if different_people:
        clean = replace(clean, subjects=tuple(f"clean/{subject}" for subject in clean.subjects))
    marked, root = {face.image for face in degraded.sources}, degraded.sources[0].root
    unmarked = (
        FaceInPhoto(root, name) for name in (*degraded.unmarked, *degraded.spare) if name not in marked
    )
    return _study(*join_schemes(clean, degraded), (*degraded.sources, *unmarked))


def _study(clean: FaceSet, degraded: FaceSet, faces: tuple[Face, ...]) -> Study:
    examples = prepare_examples(
        clean.images, clean.points, degraded.images, degraded.points, clean.subjects, degraded.subjects
    )
    return Study(clean, degraded, TrainingSets(*examples), faces)
