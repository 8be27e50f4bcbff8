"""Keeping a face's suggestions in step with what the user does, and learning from the finished faces."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.jobs import parallel_map, stage
from bayeslens.engine.landmarks.annotation import Annotation, PointState
from bayeslens.engine.landmarks.geometry import EyeFrame, as_complex, as_pairs, usable_eyes
from bayeslens.engine.landmarks.learning.eyes import EyeFinder, fit_eye_finder
from bayeslens.engine.landmarks.learning.patches import Patch
from bayeslens.engine.landmarks.learning.suggester import (
    RESOLUTION,
    Suggester,
    fit_suggester,
    template_suggester,
)
from bayeslens.engine.landmarks.scheme import Scheme, eye_centres
from bayeslens.engine.landmarks.view import read_view

RECENT_FACES = 96  # The window learns from this many, so that retraining stays quick in any folder.
FACES_FOR_EYES = 3

_FRESH_START = 0.04  # An eye centre that moves this far, in eye distances, changes every suggestion.
_KEPT_REACH = 4  # Eye distances of each training image that stay in memory.


def with_suggestions(
    face: Annotation, suggester: Suggester, image: np.ndarray, eyes: np.ndarray
) -> Annotation:
    """The face with a suggestion for every point that still waits, drawn towards the points that are settled."""
    fixed = np.flatnonzero(face.confirmed)
    points = suggester.shape.pull(
        EyeFrame.of(eyes), suggester.suggest(image, eyes), fixed, face.points[fixed]
    )
    waiting = face.pending & ~np.isnan(points[:, 0])
    return face.with_points(waiting, points[waiting], PointState.SUGGESTED)


def pulled_along(before: Annotation, after: Annotation, suggester: Suggester) -> Annotation:
    """`after`, with its suggestions following the points that were corrected since `before`."""
    suggested, eyes = after.states == PointState.SUGGESTED, eye_centres(before.points, suggester.eyes)
    if not suggested.any() or not usable_eyes(eyes):
        return after
    fixed = np.flatnonzero(after.confirmed)
    points = suggester.shape.pull(EyeFrame.of(eyes), before.points, fixed, after.points[fixed])
    return after.with_points(suggested, points[suggested])


def after_correction(
    before: Annotation, after: Annotation, suggester: Suggester, image: np.ndarray
) -> Annotation:
    """Suggest afresh once both eyes are there or one has moved; otherwise pull the suggestions along."""
    old, new = eye_centres(before.points, suggester.eyes), eye_centres(after.points, suggester.eyes)
    if after.finished or not usable_eyes(new):
        return after
    if usable_eyes(old) and np.abs(as_complex(new - old)).max() < _FRESH_START * abs(EyeFrame.of(old).span):
        return pulled_along(before, after, suggester)
    return with_suggestions(after, suggester, image, new)


@dataclass(frozen=True)
class LearnedModels:
    suggester: Suggester
    eye_finder: EyeFinder | None
    face_count: int


class Assistant:
    """The models that help with one scheme: its template at first, and then what was learned."""

    def __init__(self) -> None:
        self.reset(None)

    def reset(self, scheme: Scheme | None) -> None:
        self.scheme = scheme
        self.learned: LearnedModels | None = None
        self._template = template_suggester(scheme) if scheme else None

    @property
    def suggester(self) -> Suggester | None:
        return self.learned.suggester if self.learned else self._template

    @property
    def eye_finder(self) -> EyeFinder | None:
        return self.learned.eye_finder if self.learned else None


class FolderTrainer:
    """Fits the suggester and the eye finder anew as faces are finished, reading each image only once."""

    def __init__(self, scheme: Scheme) -> None:
        self._scheme = scheme
        self._patches: dict[tuple[Path | None, bytes], Patch | None] = {}

    def learn(self, faces: Sequence[Annotation]) -> LearnedModels | None:
        """From the last `RECENT_FACES` finished faces that have both eyes and a readable image."""
        scheme = self._scheme
        if scheme.eyes is None:
            return None
        usable = [face for face in faces if face.finished and usable_eyes(scheme.eye_centres(face.points))]
        wanted = {
            (face.path, scheme.eye_centres(face.points).tobytes()): face for face in usable[-RECENT_FACES:]
        }
        self._patches = {key: patch for key, patch in self._patches.items() if key in wanted}
        with stage(0, 0.3, "Reading the finished faces"):
            parallel_map(lambda key: self._read(key, wanted[key]), wanted.keys() - self._patches.keys())
        examples = [(patch, face) for key, face in wanted.items() if (patch := self._patches[key])]
        if not examples:
            return None
        images = [patch.pixels for patch, _ in examples]
        points = np.array(
            [as_pairs((as_complex(face.points) - patch.origin) / patch.step) for patch, face in examples]
        )
        with stage(0.3, 0.6):
            suggester = fit_suggester(images, points, scheme.eyes)
        with stage(0.6, 1):
            finder = (
                fit_eye_finder(images, scheme.eye_centres(points)) if len(images) >= FACES_FOR_EYES else None
            )
        return LearnedModels(suggester, finder, len(images))

    def _read(self, key: tuple[Path | None, bytes], face: Annotation) -> None:
        frame = EyeFrame.of(self._scheme.eye_centres(face.points))
        span = abs(frame.span)
        try:
            patch = Patch.of(
                read_view(face.path or face.image).pixels, span / RESOLUTION, frame.centre, _KEPT_REACH * span
            )
        except BayesLensError:  # The tab says so when the user comes to that image.
            patch = None
        self._patches[key] = patch
