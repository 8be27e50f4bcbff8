"""Least-squares Procrustes analysis in the plane (Dryden and Mardia, Statistical Shape Analysis).

Shapes are complex positions, with the points along the last axis. None is ever mirrored.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.landmarks.analysis.expectation import FACE_RADIUS, expected_shapes
from bayeslens.engine.landmarks.analysis.marked import MarkedFaces, naming
from bayeslens.engine.landmarks.geometry import as_complex, as_pairs
from bayeslens.engine.landmarks.scheme import Scheme

FEWEST_POINTS = 3

_LEAST_SIZE = 1e-6  # Pixels. Points that are closer than this lie on one spot.
_ROUGH_ROUNDS = 4  # Of fitting shapes with gaps to their mean. Faces settle in two.
_MIRRORED_SHARE = (
    0.25  # Of a squared distance. A mirrored face is nearly 1 from the mean, and an odd one 0.05.
)
_LEAST_EYE_DISTANCE = 0.05  # In such radii. Closer eyes do not say which way is up.


def centroid_sizes(shapes: np.ndarray) -> np.ndarray:
    """The root of the summed squared distances of each shape's points from their centre."""
    return np.linalg.norm(shapes - shapes.mean(axis=-1, keepdims=True), axis=-1)


def best_fits(shapes: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The N×1 factors and offsets with which `shapes * factor + offset` is nearest to the target.

    Points that are NaN in either take no part. Both are NaN for a shape with fewer than two others.
    """
    known = ~np.isnan(shapes) & ~np.isnan(target)
    with np.errstate(invalid="ignore", divide="ignore"):
        centre, goal = (
            np.where(known, part, 0).sum(axis=1, keepdims=True) / known.sum(axis=1, keepdims=True)
            for part in (shapes, target)
        )
        own, wanted = np.where(known, shapes - centre, 0), np.where(known, target - goal, 0)
        factor = (own.conj() * wanted).sum(axis=1, keepdims=True) / (abs(own) ** 2).sum(axis=1, keepdims=True)
        return factor, goal - centre * factor


def mean_shape(shapes: np.ndarray) -> np.ndarray:
    """The full Procrustes mean of N×K whole shapes: centred, of size 1, and turned as they lie on average."""
    centred = shapes - shapes.mean(axis=1, keepdims=True)
    units = centred / centroid_sizes(shapes)[:, None]
    # It is the leading eigenvector of Σ z z*, which the smaller of the two Gram matrices gives.
    if len(units) < units.shape[1]:
        mean = np.linalg.eigh(units.conj() @ units.T)[1][:, -1] @ units
    else:
        mean = np.linalg.eigh(units.T @ units.conj())[1][:, -1]
    return mean / np.linalg.norm(mean) * np.exp(1j * np.angle(np.sum(units @ mean.conj())))


def with_estimates(shapes: np.ndarray, scheme: Scheme) -> np.ndarray:
    """N×K shapes in any frames, with each NaN estimated from the shape's other points and the other shapes.

    A point that no shape has stays NaN.
    """
    seen = ~np.isnan(shapes).all(axis=0)
    if not np.isnan(shapes[:, seen]).any():
        return shapes
    mean = shapes[np.isnan(shapes).sum(axis=1).argmin()]
    for _ in range(_ROUGH_ROUNDS):
        mean = _levelled((mean - np.nanmean(mean)) * FACE_RADIUS / np.nanstd(mean), scheme)
        factor, offset = best_fits(shapes, mean)
        fitted = shapes * factor + offset
        with np.errstate(invalid="ignore"):
            mean = np.nansum(fitted, axis=0) / np.isfinite(fitted).sum(axis=0)
    if np.isnan(factor).any() or np.isnan(mean[seen]).any():
        raise BayesLensError("The faces have too few points in common to estimate the missing ones.")
    fitted[:, seen] = expected_shapes(fitted[:, seen])
    return np.where(np.isnan(shapes), (fitted - offset) / factor, shapes)


def _mirrored(shapes: np.ndarray) -> np.ndarray:
    """Which of N×K whole shapes would be far nearer to the mean as their mirror images."""
    if not len(shapes):
        return np.zeros(0, bool)
    mean, sizes = mean_shape(shapes), centroid_sizes(shapes)
    plain, mirrored = (1 - np.abs(one @ mean.conj() / sizes) ** 2 for one in (shapes, shapes.conj()))
    return (mirrored < _MIRRORED_SHARE * plain) & (plain > _MIRRORED_SHARE)


def _eyes(shape: np.ndarray, scheme: Scheme) -> np.ndarray | None:
    if scheme.eyes is None:
        return None
    eyes = as_complex(scheme.eye_centres(as_pairs(shape)))
    return eyes if abs(eyes[1] - eyes[0]) > _LEAST_EYE_DISTANCE * np.nanstd(shape) else None


def _levelled(shape: np.ndarray, scheme: Scheme) -> np.ndarray:
    """Turned about the origin until its eyes are level, if it has any."""
    eyes = _eyes(shape, scheme)
    return shape if eyes is None else shape * np.exp(-1j * np.angle(eyes[1] - eyes[0]))


@dataclass(frozen=True, eq=False)
class Shapes:
    """Whole shapes to compare: `marked` has the n faces that could take part, and `points` the k points.

    `rows` are those faces' places among the faces that were given. `positions` is n×k, in each face's pixels.
    """

    marked: MarkedFaces
    rows: np.ndarray
    points: np.ndarray
    positions: np.ndarray

    @classmethod
    def of(cls, marked: MarkedFaces, *, estimate_missing: bool, without: Collection[int] = ()) -> "Shapes":
        """Points that most faces lack take no part, nor those in `without`, nor faces that lack most points.

        A face that lacks a few is left out as well, unless they are to be estimated. Notes name all of these.
        """
        known = ~np.isnan(marked.positions)
        wanted = ~np.isin(np.arange(len(marked.scheme)), list(without))
        counts = known[:, wanted].sum(axis=1)
        begun = (counts >= FEWEST_POINTS) & (2 * counts >= counts.max(initial=0))
        common = 2 * known[begun].sum(axis=0) >= begun.sum()
        points = np.flatnonzero(wanted & common)
        positions, counts = marked.positions[:, points], known[:, points].sum(axis=1)
        sparse = (counts < FEWEST_POINTS) | (2 * counts <= len(points))
        sparse[~sparse] = np.nanstd(positions[~sparse], axis=1) < _LEAST_SIZE
        partial = ~sparse & (counts < len(points))
        rare = [marked.scheme.names[at] for at in np.flatnonzero(wanted & ~common)]
        noted = marked.noting(
            *naming(rare, "The shape leaves out {} that most faces lack", "point"),
            *marked.about(sparse, "Too few points for a shape are marked in {}"),
            *marked.about(
                partial,
                "Missing points were estimated in {}"
                if estimate_missing
                else "Missing points were not estimated, so there is no shape for {}",
            ),
        )
        rows = np.flatnonzero(~sparse & (estimate_missing | ~partial))
        used = np.where(wanted & common, marked.positions[rows], complex(np.nan, np.nan))
        whole = with_estimates(used, marked.scheme)[:, points]
        kept = noted.take(rows)
        swapped = kept.about(
            _mirrored(whole), "Left and right seem swapped, which distorts the mean shape, in {}"
        )
        return cls(kept.noting(*swapped), rows, points, whole)

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: Sequence[int]) -> "Shapes":
        return Shapes(self.marked.take(rows), self.rows[list(rows)], self.points, self.positions[list(rows)])

    @cached_property
    def mean(self) -> np.ndarray:
        """k positions: the Procrustes mean, of centroid size 1, with the eyes level where it has eyes."""
        return _levelled(self.in_scheme(mean_shape(self.positions)), self.marked.scheme)[self.points]

    @cached_property
    def coordinates(self) -> np.ndarray:
        """n×k: each face moved, turned and scaled onto the mean, as `scipy.spatial.procrustes(mean, face)` does."""
        factor, offset = best_fits(self.positions, self.mean)
        return self.positions * factor + offset

    @property
    def distances(self) -> np.ndarray:
        """Each face's full Procrustes distance from the mean, which is the root of SciPy's disparity."""
        return np.linalg.norm(self.coordinates - self.mean, axis=1)

    def in_scheme(self, shape: np.ndarray) -> np.ndarray:
        """(…, k) positions as (…, K), with NaN for the points that take no part."""
        whole = np.full((*shape.shape[:-1], len(self.marked.scheme)), complex(np.nan, np.nan))
        whole[..., self.points] = shape
        return whole

    def eyes_of(self, shape: np.ndarray) -> np.ndarray | None:
        """The two eye centres of a shape of k positions, image-left first, if it has usable ones."""
        return _eyes(self.in_scheme(shape), self.marked.scheme)
