"""What the image looks like round each point, and moving a guess towards where it looks so.

Each point has its own small regressor, which says from the gradients nearby which way the point lies. Its
errors on faces that it was not shown say how far to trust it in each direction: along an edge, hardly at all.
The answers are then weighed against the guess and its covariance, as in a Kalman update, from coarse to fine.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bayeslens.engine.images import check_image
from bayeslens.engine.jobs import parallel_map, stage
from bayeslens.engine.landmarks.geometry import EyeFrame, as_complex, as_pairs
from bayeslens.engine.landmarks.learning import gradients
from bayeslens.engine.landmarks.learning.gradients import ORIENTATIONS
from bayeslens.engine.landmarks.learning.patches import Patch
from bayeslens.engine.landmarks.learning.ridge import fit_cross_validated
from bayeslens.engine.landmarks.learning.shape import ShapeModel, unstacked

RESOLUTION = 60  # Pixels between the eyes.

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
_MIDDLE_SHARE = 0.1  # Of the middle stage in the result, since it errs otherwise than the finest.
_STEPS = 3  # Updates in each stage.
_SAMPLES, _MOST_PAIRS_A_FACE = 384, 24  # For one point's regressor.
_LEAST_SCATTER, _SCATTER_PER_SPREAD = 0.03, 0.5  # In eye units, and in the point's own spread.
_RIDGE = 0.5
_FOLDS = 4  # Runs of faces, since neighbours in a folder are often of one person.
# A regressor of one face cannot be tried on another, so the variance of its own errors counts this many times.
_UNCHECKED = 1000
_MARGIN = 0.55  # Eye units looked at round the mean shape.
_MAX_REACH = 5.0  # Eye units. It bounds the memory when a point lies far from the face.

STAGE_COUNT, FEATURE_COUNT = len(_STAGES), len(_MIRRORED)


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
class Appearance:
    """The regressors of A points, the `anchors`, at each of S stages. All is in eye units."""

    anchors: np.ndarray
    weights: np.ndarray  # S×A×(D+1)×2
    response: np.ndarray  # S×A×2×2: the answer to expect for a true offset
    noise: np.ndarray  # S×A×2×2: the covariance of the rest of the answer
    face_count: int

    @classmethod
    def fit(
        cls,
        images: Sequence[ArrayLike],
        frames: Sequence[EyeFrame],
        shapes: np.ndarray,
        model: ShapeModel,
        seed: int = 0,
    ) -> "Appearance":
        """From N images, the frames of their faces, and the N×K complex shapes in those frames."""
        region, anchors = _Region.around(model.mean), model.anchors()
        with stage(0, 0.3, "Learning from the finished faces"):
            pyramids = parallel_map(
                lambda at: region.pyramid(check_image(images[at]), frames[at]), range(len(frames))
            )
        fitter = _Fitter(model, shapes, region, [np.stack(level) for level in zip(*pyramids, strict=True)])
        # Twins share one regressor, which sees the faces of both.
        leaders = [at for at in anchors if not 0 <= model.twins[at] < at]
        with stage(0.3, 1, "Learning from the finished faces"):
            fitted = parallel_map(lambda at: fitter.fit_point(at, np.random.default_rng([seed, at])), leaders)
        by_point = {point: stages for group in fitted for point, stages in group.items()}
        weights, response, noise = (
            np.array([[by_point[at][index][part] for at in anchors] for index in range(STAGE_COUNT)])
            for part in range(3)
        )
        return cls(anchors, weights, response, noise, len(frames))

    def pooled(self, other: "Appearance", other_faces: int) -> "Appearance":
        """Its regressors averaged with those that `other` has for the same points, by their numbers of faces."""
        _, own_rows, other_rows = np.intersect1d(self.anchors, other.anchors, return_indices=True)
        share = other_faces / (self.face_count + other_faces)

        def mixed(own: np.ndarray, theirs: np.ndarray) -> np.ndarray:
            result = own.copy()
            result[:, own_rows] += share * (theirs[:, other_rows] - own[:, own_rows])
            return result

        return Appearance(
            self.anchors,
            mixed(self.weights, other.weights),
            mixed(self.response, other.response),
            mixed(self.noise, other.noise),
            self.face_count + other_faces,
        )

    def gains(self, links: np.ndarray, distrust: float) -> list[np.ndarray]:
        """C Hᵀ (H C Hᵀ + λ R)⁻¹ for each stage, from the 2K×2A covariance C of a guess's points with its anchors.

        `distrust` is λ, which allows for neighbouring points that err together.
        """

        def spread_out(blocks: np.ndarray) -> np.ndarray:
            return np.block([[np.diag(blocks[:, row, column]) for column in range(2)] for row in range(2)])

        def observed(blocks: np.ndarray, rows: np.ndarray) -> np.ndarray:
            """H times 2A rows. H has one 2×2 block a point."""
            return np.einsum("aij,jak->iak", blocks, rows.reshape(2, len(blocks), -1)).reshape(len(rows), -1)

        own_rows, gains = np.r_[self.anchors, self.anchors + len(links) // 2], []
        for response, noise in zip(self.response, self.noise, strict=True):
            cross = observed(response, links.T)
            among = observed(response, cross[:, own_rows].T)
            gains.append(np.linalg.solve(among + distrust * spread_out(noise + 1e-9 * np.eye(2)), cross).T)
        return gains

    def refined(
        self, image: np.ndarray, frame: EyeFrame, guess: np.ndarray, gains: Sequence[np.ndarray]
    ) -> np.ndarray:
        """K complex positions in the frame, from a guess of them and the `gains` of its covariance."""
        region = _Region.around(guess)
        maps = [level[None] for level in region.pyramid(image, frame)]
        owners, start, estimate = np.zeros(len(self.anchors), np.intp), np.nan_to_num(guess), guess
        estimates = []
        for (level, _), weights, response, gain in zip(
            _STAGES, self.weights, self.response, gains, strict=True
        ):
            for _ in range(_STEPS):
                at = np.nan_to_num(estimate[self.anchors])
                rows = region.describe(maps, level, owners, at)
                answers = (rows[:, None] @ weights[:, :-1])[:, 0] + weights[:, -1]
                answers = answers + (response @ as_pairs(at - start[self.anchors])[..., None])[..., 0]
                estimate = guess + unstacked(gain @ answers.T.ravel())
            estimates.append(estimate)
        return estimates[-1] + _MIDDLE_SHARE * (estimates[-2] - estimates[-1])


@dataclass(frozen=True)
class _Fitter:
    shape: ShapeModel
    shapes: np.ndarray
    region: _Region
    maps: list[np.ndarray]

    def fit_point(self, point: int, random: np.random.Generator) -> dict[int, list[tuple[np.ndarray, ...]]]:
        twin = int(self.shape.twins[point])
        own: list[tuple[np.ndarray, ...]] = []
        other: list[tuple[np.ndarray, ...]] = []
        flip = np.array([-1, 1], np.float32)
        for level, scatter in _STAGES:
            rows, offsets, owners = self._samples(point, level, scatter, random)
            if twin >= 0:
                twin_rows, twin_offsets, twin_owners = self._samples(twin, level, scatter, random)
                rows, offsets = (
                    np.vstack([rows, twin_rows[:, _MIRRORED]]),
                    np.vstack([offsets, twin_offsets * flip]),
                )
                owners = np.r_[owners, twin_owners]
            if len(rows):
                folds = owners * _FOLDS // len(self.shapes)
                weights, answers = fit_cross_validated(rows, offsets, folds, _RIDGE)
                response = np.linalg.solve(offsets.T @ offsets, offsets.T @ answers).T
                errors = answers - offsets @ response.T
                noise = errors.T @ errors / len(errors) * (1 if np.ptp(folds) else _UNCHECKED)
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
        return self.region.describe(self.maps, level, owners, places), offsets, owners
