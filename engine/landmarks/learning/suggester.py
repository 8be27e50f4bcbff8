"""Suggesting a face's points from its eyes, by nothing but what a few finished faces show."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images import check_image
from bayeslens.engine.jobs import single_blas_thread
from bayeslens.engine.landmarks.annotation import MAX_POINTS
from bayeslens.engine.landmarks.geometry import EyeFrame, usable_eyes
from bayeslens.engine.landmarks.learning.appearance import Appearance
from bayeslens.engine.landmarks.learning.shape import ShapeModel
from bayeslens.engine.landmarks.scheme import eye_centres

MAX_FACES = 256  # Appearance is learned from this many; the shape from all.

# The denser the points, the more of them err together. Chosen on splits of the IMM and London sets.
_INDEPENDENT_POINTS = 45


@dataclass(frozen=True)
class Suggester:
    """Made by `fit_suggester`. With no `appearance` it lays the mean shape on the eyes."""

    shape: ShapeModel
    eyes: Sequence[Sequence[int]]
    appearance: Appearance | None = None

    def suggest(self, image: ArrayLike, eye_centres: ArrayLike) -> np.ndarray:
        """K×2 points for the face with these eye centres (2×2, image-left first)."""
        frame, pixels, estimate = EyeFrame.of(eye_centres), check_image(image), self.shape.mean.copy()
        if self.appearance:
            estimate = self.appearance.refined(pixels, frame, estimate, self._gains)
        for eye, centre in zip(self.eyes, (-0.5, 0.5), strict=False):
            estimate[list(eye)] += centre - estimate[list(eye)].mean()
        return frame.to_pixels(estimate)

    @cached_property
    def _gains(self) -> list[np.ndarray]:
        assert self.appearance
        links = self.shape.covariance(np.arange(len(self.shape.mean)), self.appearance.anchors)
        with single_blas_thread():
            return self.appearance.gains(links, max(len(self.appearance.anchors) / _INDEPENDENT_POINTS, 1))


def fit_suggester(
    images: Sequence[ArrayLike], points: ArrayLike, eyes: Sequence[Sequence[int]], *, seed: int = 0
) -> Suggester:
    """Learn to suggest points from N images of any sizes and their N×K×2 points (NaN where missing).

    `eyes` holds two lists of point indices whose means are the eye centres, image-left first.
    """
    faces, eyes = _checked(images, points, eyes)
    centres = eye_centres(faces, eyes)
    usable = np.flatnonzero(usable_eyes(centres))
    if not len(usable):
        raise BayesLensError("No face has both eyes marked and apart, so there is nothing to learn from.")
    frames = [EyeFrame.of(centres[at]) for at in usable]
    shapes = np.array([frame.to_units(faces[at]) for frame, at in zip(frames, usable, strict=True)])
    chosen = np.linspace(0, len(usable) - 1, min(len(usable), MAX_FACES)).astype(int)
    with single_blas_thread():
        shape = ShapeModel.fit(shapes)
        appearance = Appearance.fit(
            [images[at] for at in usable[chosen]], [frames[at] for at in chosen], shapes[chosen], shape, seed
        )
    return Suggester(shape, eyes, appearance)


def _checked(
    images: Sequence[ArrayLike], points: ArrayLike, eyes: Sequence[Sequence[int]]
) -> tuple[np.ndarray, list[list[int]]]:
    try:
        faces = np.array(points, float)
    except (TypeError, ValueError) as error:
        raise BayesLensError("Every face must have the same number of points, each of x and y.") from error
    if faces.ndim != 3 or faces.shape[2] != 2 or not faces.size or faces.shape[1] > MAX_POINTS:
        raise BayesLensError(f"The points must be N×K×2, with K from 1 to {MAX_POINTS:,}, not {faces.shape}.")
    if len(images) != len(faces):
        raise BayesLensError(f"There are {len(images)} images but {len(faces)} sets of points.")
    faces[~np.isfinite(faces).all(axis=2)] = np.nan
    groups = [np.atleast_1d(eye) for eye in eyes]
    if len(groups) != 2 or not all(
        eye.size and eye.dtype.kind in "iu" and eye.min() >= 0 and eye.max() < faces.shape[1]
        for eye in groups
    ):
        raise BayesLensError(f"The eyes must be two lists of point indices from 0 to {faces.shape[1] - 1}.")
    return faces, [eye.tolist() for eye in groups]
