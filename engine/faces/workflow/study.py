"""The two ways to work, as the window and the command share them: an experiment, or real folders."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from bayeslens.engine.faces.alignment import eye_places
from bayeslens.engine.faces.datasets.degradations import Step, degrade
from bayeslens.engine.faces.datasets.loading import join_schemes
from bayeslens.engine.faces.datasets.sets import FaceSet, Source, split_by_person
from bayeslens.engine.faces.restorer import Restorer, Trainer
from bayeslens.engine.faces.workflow.cases import Case, Kit
from bayeslens.engine.landmarks.learning.eyes import EyeFinder, fit_eye_finder


@dataclass(frozen=True, eq=False)
class Study:
    """Two training sets, and the faces to restore. The trainer sees only the two sets."""

    clean: FaceSet
    degraded: FaceSet
    trainer: Trainer
    faces: tuple[Case | Source, ...]

    @cached_property
    def eye_finder(self) -> EyeFinder:
        """Trained on both sets, so that it finds eyes whether they are degraded or not."""
        images = [*self.degraded.images, *self.clean.images[:: -(-2 * len(self.clean) // len(self.degraded))]]
        eyes = [eye_places(image.shape[:2]) for image in images]
        return fit_eye_finder(images, eyes)

    def kit(self, restorer: Restorer) -> Kit:
        return Kit(restorer, self.eye_finder, self.degraded.white)


def experiment_study(faces: FaceSet, steps: str | Sequence[Step], *, seed: int = 0) -> Study:
    """Split one set by person, and degrade the faces of the second and third part."""
    clean, degraded, test = split_by_person(faces.subjects, seed=seed)
    spoiled = replace(faces, images=degrade(faces.images, steps, seed=seed))
    cases = tuple(
        Case(faces.names[at], spoiled.images[at], faces.images[at], white=faces.white) for at in test
    )
    return _study(faces.take(clean), spoiled.take(degraded), cases)


def real_study(clean: FaceSet, degraded: FaceSet, *, different_people: bool = False) -> Study:
    """Learn from two folders, to restore every image of the degraded one.

    `different_people` says that equal names in the two folders do not mean the same person.
    """
    if different_people:
        clean = replace(clean, subjects=tuple(f"clean/{subject}" for subject in clean.subjects))
    marked = {source.path.name for source in degraded.sources}
    folder = degraded.sources[0].path.parent
    unmarked = (Source(name, folder / name) for name in degraded.unmarked if name not in marked)
    return _study(*join_schemes(clean, degraded), (*degraded.sources, *unmarked))


def _study(clean: FaceSet, degraded: FaceSet, faces: tuple[Case | Source, ...]) -> Study:
    trainer = Trainer(
        clean.images, clean.points, degraded.images, degraded.points, clean.subjects, degraded.subjects
    )
    return Study(clean, degraded, trainer, faces)
