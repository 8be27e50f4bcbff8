"""A Gaussian model of a face's shape, in eye units, that is sound from one face upwards."""

from dataclasses import dataclass

import numpy as np
import scipy

# Distances are in eye units. The weights below were chosen on splits of the IMM and London sets.
_USUAL_SPREAD = 0.05  # Of one coordinate, before any face is seen.
_PRIOR_FACES = 2  # That spread counts as much as this many faces.
_TWIN_DISTANCE = 0.2  # Within which a point and the mirror image of another are twins.
_SYMMETRIC_SHARE = 0.8  # Of the points need twins before mirrored faces count.
_SYMMETRY_FACES = 8  # With this many faces, half of the mean's asymmetry is believed.
_LINK_RANGE = 0.5  # Of the Matérn field.
_FAR_LINKS, _NEAR_LINKS = 0.7, 0.3  # The share of a learned link kept at any distance, and only nearby.
_SMOOTH_VARIANCE, _OWN_VARIANCE = 0.12, 0.02  # Added to what the faces show, as shares of it.

# These bound the time and memory for schemes of thousands of points.
_MAX_RANK = 256
_MAX_MATCHED = 1000
MAX_ANCHORS = 200


@dataclass(frozen=True)
class ShapeModel:
    """Vectors and matrices list all x and then all y. `twins` is each point's mirror image, or −1."""

    mean: np.ndarray  # K complex; NaN for a point that no face has
    deviations: np.ndarray  # R×2K, whose Gram matrix is the faces' covariance
    spread: np.ndarray  # 2×K
    twins: np.ndarray
    face_count: int

    @classmethod
    def fit(cls, shapes: np.ndarray) -> "ShapeModel":
        """From N×K complex shapes, NaN where missing. Mirrored faces count too, where the points allow."""
        known = ~np.isnan(shapes)
        seen = known.sum(axis=0)
        mean = np.where(seen, np.nansum(shapes, axis=0) / np.maximum(seen, 1), np.nan)
        twins = find_twins(mean)
        offsets = np.where(known, shapes - mean, 0)
        if (twins >= 0).mean() > _SYMMETRIC_SHARE:
            offsets = np.vstack([offsets, np.where(twins >= 0, -offsets[:, twins].conj(), 0)])
            # With few faces, a lopsided mean is more likely chance than habit.
            asymmetry = (mean + mean[twins].conj()) / 2
            mean = np.where(
                twins >= 0, mean - asymmetry * _SYMMETRY_FACES / (_SYMMETRY_FACES + len(shapes)), mean
            )
        deviations = stacked(offsets) / np.sqrt(len(offsets))
        variance = (deviations**2).sum(axis=0).reshape(2, -1) * len(shapes)
        spread = np.sqrt(
            (variance + _PRIOR_FACES * _USUAL_SPREAD**2) / (np.maximum(seen - 1, 0) + _PRIOR_FACES)
        )
        if len(deviations) > _MAX_RANK:
            _, sizes, directions = np.linalg.svd(deviations, full_matrices=False)
            deviations = sizes[:_MAX_RANK, None] * directions[:_MAX_RANK]
        return cls(mean, deviations, spread, twins, len(shapes))

    def covariance(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Between two sets of points. A few faces show false links between far points, so those are damped,
        and a smooth field stands in for the variation that they lack."""
        count = len(self.mean)
        first, second = np.r_[rows, rows + count], np.r_[columns, columns + count]
        distance = np.nan_to_num(np.abs(self.mean[rows, None] - self.mean[columns]), nan=1e3)
        near = matern(distance / _LINK_RANGE)
        damping = np.tile(_FAR_LINKS + _NEAR_LINKS * near, (2, 2))
        learned = self.deviations[:, first].T @ self.deviations[:, second] * damping
        field = (_SMOOTH_VARIANCE + 1 / self.face_count) * near + _OWN_VARIANCE * (rows[:, None] == columns)
        spread = self.spread.ravel()
        return learned + np.kron(np.eye(2), field) * np.outer(spread[first], spread[second])

    def anchors(self) -> np.ndarray:
        """The points to look for in an image: all, or a well-spread choice with their twins if they are many."""
        known = np.flatnonzero(~np.isnan(self.mean))
        if len(known) <= MAX_ANCHORS:
            return known
        chosen, gaps = set(), np.full(len(known), np.inf)
        for _ in range(MAX_ANCHORS // 2):
            point = known[gaps.argmax()]
            for at in {point, self.twins[point]} - {-1}:
                chosen.add(at)
                gaps = np.minimum(gaps, np.abs(self.mean[known] - self.mean[at]))
        return np.array(sorted(chosen))


def stacked(positions: np.ndarray) -> np.ndarray:
    """(…, K) complex positions as (…, 2K) numbers: all x, then all y."""
    return np.concatenate([positions.real, positions.imag], axis=-1)


def unstacked(vector: np.ndarray) -> np.ndarray:
    x, y = np.split(vector, 2, axis=-1)
    return x + 1j * y


def matern(distance: np.ndarray) -> np.ndarray:
    """The correlation of a smooth random field, at distances in units of its range."""
    return (1 + distance) * np.exp(-distance)


def find_twins(mean: np.ndarray) -> np.ndarray:
    """Match the mean shape with its mirror image, so that any scheme gains from symmetry unasked."""
    twins = np.full(len(mean), -1)
    known = np.flatnonzero(~np.isnan(mean))
    if not 0 < len(known) <= _MAX_MATCHED:
        return twins
    distance = np.abs(mean[known, None] + mean[known].conj())
    own, other = scipy.optimize.linear_sum_assignment(np.minimum(distance, 2 * _TWIN_DISTANCE) ** 2)
    good = (other[other] == own) & (distance[own, other] < _TWIN_DISTANCE)
    twins[known[good]] = known[other[good]]
    return twins
