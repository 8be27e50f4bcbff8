"""Suggesting a face's points from its eyes, after a few finished faces.

Each point has its own small regressor, which says from the gradients nearby which way the point lies. Its
errors in training say how far to trust it in each direction: along an edge, hardly at all. The answers are
then weighed against the shape model, as in a Kalman update, from coarse to fine.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images import check_image
from bayeslens.engine.jobs import parallel_map, single_blas_thread, stage
from bayeslens.engine.landmarks.annotation import MAX_POINTS
from bayeslens.engine.landmarks.geometry import EyeFrame, as_complex, as_pairs, usable_eyes
from bayeslens.engine.landmarks.learning import gradients
from bayeslens.engine.landmarks.learning.gradients import ORIENTATIONS
from bayeslens.engine.landmarks.learning.patches import Patch
from bayeslens.engine.landmarks.learning.ridge import apply_linear, fit_linear
from bayeslens.engine.landmarks.learning.shape import ShapeModel, unstacked
from bayeslens.engine.landmarks.scheme import Scheme, eye_centres

RESOLUTION = 60  # Pixels between the eyes.
MAX_FACES = 256  # Appearance is learned from this many; the shape from all.

_LEVELS = 3
_NEAR_CELLS, _WIDE_CELLS = 4, 3
_NEAR_SIZE = _NEAR_CELLS**2 * ORIENTATIONS
_MIRRORED = np.r_[
    gradients.mirrored_order(_NEAR_CELLS, _NEAR_CELLS),
    _NEAR_SIZE + gradients.mirrored_order(_WIDE_CELLS, _WIDE_CELLS),
]
# The settings below were chosen on splits of the IMM and London sets.
_FIRST_BLUR, _NEXT_BLUR = 1.8, 1.56  # Before each halving of the pyramid, in its pixels.
_STAGES = ((1, 1.0), (1, 0.55), (0, 0.35))  # Each stage's pyramid level, and the scatter of its samples.
_STEPS = 3  # Updates in each stage.
_SAMPLES, _MOST_PAIRS_A_FACE = 384, 24  # For one point's regressor.
_LEAST_SCATTER, _SCATTER_PER_SPREAD = 0.03, 0.5  # In eye units, and in the point's own spread.
_RIDGE = 0.5
_DISTRUST = 10.0  # Training errors are too small, and neighbours err together.
_FEW_FACES = 4  # With this many, the distrust is doubled.
_MARGIN = 0.55  # Eye units looked at round the mean shape.
_MAX_REACH = 5.0  # Eye units. It bounds the memory when a point lies far from the face.


@dataclass(frozen=True)
class _Region:
    """The part of the eyes' frame that is looked at."""

    corner: complex
    shape: tuple[int, int]

    @classmethod
    def around(cls, mean: np.ndarray) -> "_Region":
        points = np.clip(as_pairs(mean[~np.isnan(mean)]), -_MAX_REACH, _MAX_REACH)
        low, high = points.min(axis=0) - _MARGIN, points.max(axis=0) + _MARGIN
        width, height = ((high - low) * RESOLUTION).astype(int)
        return cls(complex(*low), (int(height), int(width)))

    def pyramid(self, image: np.ndarray, frame: EyeFrame) -> list[np.ndarray]:
        half = complex(*self.shape[::-1]) / RESOLUTION / 2
        diagonals = np.array([half, half.conjugate()]) * frame.span
        reach = np.abs(as_pairs(diagonals)).max() + 2
        patch = Patch.of(
            image, abs(frame.span) / RESOLUTION, frame.moved(self.corner + half, 1).centre, reach
        )
        channels = gradients.orientations(patch.view(frame, self.corner, RESOLUTION, self.shape))
        levels = [gradients.pooled(channels, _FIRST_BLUR, 2)]
        while len(levels) < _LEVELS:
            levels.append(gradients.pooled(levels[-1], _NEXT_BLUR, 2))
        return levels

    def describe(
        self, maps: Sequence[np.ndarray], level: int, owners: np.ndarray, at: np.ndarray
    ) -> np.ndarray:
        """A close and a wide look at each position, in the face that `owners` names."""
        rows = np.empty((len(at), len(_MIRRORED)), np.float32)
        on_map = (at - self.corner) * (RESOLUTION / 2 ** (level + 1))
        gradients.describe(maps[level], owners, on_map, _NEAR_CELLS, rows[:, :_NEAR_SIZE])
        gradients.describe(maps[level + 1], owners, on_map / 2, _WIDE_CELLS, rows[:, _NEAR_SIZE:])
        return rows


@dataclass(frozen=True)
class _Stage:
    level: int
    weights: np.ndarray  # A×(D+1)×2
    response: np.ndarray  # A×2×2: the answer to expect for a true offset
    gain: np.ndarray  # 2K×2A: from answers to the shape


@dataclass(frozen=True)
class Suggester:
    """Made by `fit_suggester`, or from a scheme's template by `template_suggester`."""

    shape: ShapeModel
    eyes: Sequence[Sequence[int]]
    _anchors: np.ndarray
    _region: _Region
    _stages: tuple[_Stage, ...] = ()

    def suggest(self, image: ArrayLike, eye_centres: ArrayLike) -> np.ndarray:
        """K×2 points for the face with these eye centres (2×2, image-left first)."""
        frame, pixels = EyeFrame.of(eye_centres), check_image(image)
        mean = self.shape.mean
        estimate = mean.copy()
        maps = [level[None] for level in self._region.pyramid(pixels, frame)] if self._stages else []
        owners = np.zeros(len(self._anchors), np.intp)
        for step in self._stages:
            for _ in range(_STEPS):
                at = estimate[self._anchors]
                rows = self._region.describe(maps, step.level, owners, at)
                answers = (rows[:, None] @ step.weights[:, :-1])[:, 0] + step.weights[:, -1]
                answers = answers + (step.response @ as_pairs(at - mean[self._anchors])[..., None])[..., 0]
                estimate = mean + unstacked(step.gain @ answers.T.ravel())
        for eye, centre in zip(self.eyes, (-0.5, 0.5), strict=True):
            estimate[list(eye)] += centre - estimate[list(eye)].mean()
        return frame.to_pixels(estimate)


def template_suggester(scheme: Scheme) -> Suggester | None:
    """A suggester that lays the scheme's template on the eyes, if it has both."""
    template = np.array(scheme.template)
    if not scheme.template or not scheme.eyes or not usable_eyes(1e3 * scheme.eye_centres(template)):
        return None
    shape = ShapeModel.fit(EyeFrame.of(1e3 * scheme.eye_centres(template)).to_units(1e3 * template)[None])
    return Suggester(shape, scheme.eyes, shape.anchors(), _Region.around(shape.mean))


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
    frames = {at: EyeFrame.of(centres[at]) for at in usable}
    with single_blas_thread():
        shape = ShapeModel.fit(np.array([frames[at].to_units(faces[at]) for at in usable]))
        region, anchors = _Region.around(shape.mean), shape.anchors()
        chosen = usable[np.linspace(0, len(usable) - 1, min(len(usable), MAX_FACES)).astype(int)]
        shapes = np.array([frames[at].to_units(faces[at]) for at in chosen])
        with stage(0, 0.3, "Learning from the finished faces"):
            pyramids = parallel_map(lambda at: region.pyramid(check_image(images[at]), frames[at]), chosen)
        fitter = _StageFitter(
            shape, shapes, anchors, region, [np.stack(level) for level in zip(*pyramids, strict=True)]
        )
        with stage(0.3, 1, "Learning from the finished faces"):
            stages = fitter.stages(seed)
    return Suggester(shape, eyes, anchors, region, stages)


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


@dataclass(frozen=True)
class _StageFitter:
    shape: ShapeModel
    shapes: np.ndarray
    anchors: np.ndarray
    region: _Region
    maps: list[np.ndarray]

    def stages(self, seed: int) -> tuple[_Stage, ...]:
        # Twins share one regressor, which sees the faces of both.
        leaders = [at for at in self.anchors if not 0 <= self.shape.twins[at] < at]
        fitted = parallel_map(lambda at: self._fit_point(at, np.random.default_rng([seed, at])), leaders)
        by_point = {point: parts for group in fitted for point, parts in group.items()}
        links = self.shape.covariance(np.arange(len(self.shape.mean)), self.anchors)

        def assemble(index: int) -> _Stage:
            weights, response, noise = map(
                np.array, zip(*(by_point[at][index] for at in self.anchors), strict=True)
            )
            return _Stage(_STAGES[index][0], weights, response, self._gain(links, response, noise))

        return tuple(parallel_map(assemble, range(len(_STAGES))))

    def _gain(self, links: np.ndarray, response: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """C Hᵀ (H C Hᵀ + R)⁻¹, where H and R have one 2×2 block a point."""

        def spread_out(blocks: np.ndarray) -> np.ndarray:
            return np.block([[np.diag(blocks[:, row, column]) for column in range(2)] for row in range(2)])

        observe = spread_out(response)
        cross = links @ observe.T
        among = observe @ cross[np.r_[self.anchors, self.anchors + len(self.shape.mean)]]
        # With few faces the regressors fit them far better than they will fit the next.
        distrust = _DISTRUST * (1 + _FEW_FACES / len(self.shapes))
        return np.linalg.solve(among + distrust * spread_out(noise + 1e-9 * np.eye(2)), cross.T).T

    def _fit_point(self, point: int, random: np.random.Generator) -> dict[int, list[tuple[np.ndarray, ...]]]:
        twin = int(self.shape.twins[point])
        own: list[tuple[np.ndarray, ...]] = []
        other: list[tuple[np.ndarray, ...]] = []
        flip = np.array([-1, 1], np.float32)
        for level, scatter in _STAGES:
            rows, offsets = self._samples(point, level, scatter, random)
            if twin >= 0:
                twin_rows, twin_offsets = self._samples(twin, level, scatter, random)
                rows, offsets = (
                    np.vstack([rows, twin_rows[:, _MIRRORED]]),
                    np.vstack([offsets, twin_offsets * flip]),
                )
            if len(rows):
                weights = fit_linear(rows, offsets, _RIDGE)
                answers = apply_linear(weights, rows)
                response = np.linalg.solve(offsets.T @ offsets, offsets.T @ answers).T
                errors = answers - offsets @ response.T
                noise = errors.T @ errors / len(errors)
            else:
                weights, response, noise = (
                    np.zeros((len(_MIRRORED) + 1, 2), np.float32),
                    np.zeros((2, 2)),
                    np.eye(2),
                )
            own.append((weights, response, noise))
            signs = np.outer(flip, flip)
            other.append((weights[np.r_[_MIRRORED, -1]] * flip, response * signs, noise * signs))
        return {twin: other, point: own}

    def _samples(
        self, point: int, level: int, scatter: float, random: np.random.Generator
    ) -> tuple[np.ndarray, ...]:
        """Descriptions of places near the point in each face, and the offsets from there to the point."""
        faces = np.flatnonzero(~np.isnan(self.shapes[:, point]))
        owners = np.repeat(faces, np.clip(_SAMPLES // 2 // max(len(faces), 1), 1, _MOST_PAIRS_A_FACE))
        spread = scatter * (
            _LEAST_SCATTER + _SCATTER_PER_SPREAD * np.sqrt((self.shape.spread[:, point] ** 2).mean())
        )
        offsets = random.normal(0, spread, (len(owners), 2))
        owners, offsets = np.tile(owners, 2), np.vstack([offsets, -offsets])
        places = self.shapes[owners, point] - as_complex(offsets)
        return self.region.describe(self.maps, level, owners, places), offsets
