"""Gaussian kernel regression, tuned by leaving out one group (one person) at a time.

Both regressions are linear in their targets, so they return weights, and the targets enter the tuning only
through a few columns that keep their distances.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from bayeslens.engine.jobs import checkpoint, parallel_map

BANDWIDTH_COUNT = 33
RIDGE_WIDTHS = (0.5, 1.0, 2.0, 4.0)  # In units of the median distance.
RIDGE_PENALTIES = tuple(np.logspace(-4, 2, 13))
_MAX_COLUMNS = 400
_INTERCEPT = 1e4  # A constant added to the kernel leaves the mean all but free of the penalty.


@dataclass(frozen=True, eq=False)
class Curve:
    """The cross-validated mean squared error at each bandwidth."""

    bandwidths: np.ndarray
    errors: np.ndarray

    @property
    def best(self) -> float:
        return float(self.bandwidths[np.argmin(self.errors)])


def squared_distances(queries: np.ndarray, examples: np.ndarray) -> np.ndarray:
    centre = examples.mean(axis=0)
    centred = examples - centre
    asked = centred if queries is examples else queries - centre
    lengths = [np.einsum("ij,ij->i", rows, rows, dtype=float) for rows in (asked, centred)]
    return np.maximum(lengths[0][:, None] + lengths[1] - 2 * (asked @ centred.T), 0)


def compact(targets: np.ndarray) -> np.ndarray:
    """Centred rows with few columns, whose squared distances are the targets' mean squared differences.

    Exact up to 400 rows or columns; beyond, a fixed random projection keeps them to a few percent.
    """
    count, width = targets.shape
    centred = targets - targets.mean(axis=0)
    if width > count <= _MAX_COLUMNS:
        values, vectors = scipy.linalg.eigh((centred @ centred.T).astype(float), driver="evd")
        centred = vectors * np.sqrt(np.maximum(values, 0))
    elif width > _MAX_COLUMNS:
        projection = np.random.default_rng(0).standard_normal((width, _MAX_COLUMNS), np.float32)
        centred = centred @ projection / np.sqrt(_MAX_COLUMNS)
    return centred.astype(float) / np.sqrt(width)


def kernel_weights(distances: np.ndarray, bandwidth: float) -> np.ndarray:
    """Nadaraya-Watson weights from squared distances, as a softmax: plain exponentials would underflow."""
    exponents = (distances.min(axis=1, keepdims=True) - distances) / (2 * bandwidth**2)
    weights = np.exp(exponents, out=np.zeros_like(exponents), where=exponents > -60)
    return weights / weights.sum(axis=1, keepdims=True)


def bandwidth_curve(distances: np.ndarray, targets: np.ndarray, groups: np.ndarray) -> Curve:
    """How well Nadaraya-Watson predicts each group's `compact` targets from the other groups."""
    others = np.where(groups[:, None] == groups, np.inf, distances)
    typical, nearest = _typical_distance(distances), np.sqrt(np.median(others.min(axis=1)))
    bandwidths = np.geomspace(
        np.clip(nearest / 12, typical / 500, typical / 12), 2 * typical, BANDWIDTH_COUNT
    )

    def error(bandwidth: float) -> float:
        return float(np.sum((kernel_weights(others, bandwidth) @ targets - targets) ** 2)) / len(targets)

    return Curve(bandwidths, np.array(parallel_map(error, bandwidths)))


@dataclass(frozen=True, eq=False)
class KernelRidge:
    """A Gaussian kernel ridge regression with a free mean."""

    bandwidth: float
    penalty: float
    error: float  # The cross-validated mean squared error.
    inverse: np.ndarray

    def weights(self, distances: np.ndarray) -> np.ndarray:
        """The weight of each example's target, from squared distances to the examples. Rows sum to 1."""
        weights = _ridge_kernel(distances, self.bandwidth) @ self.inverse
        return weights + (1 - weights.sum(axis=1, keepdims=True)) / weights.shape[1]


def fit_kernel_ridge(distances: np.ndarray, targets: np.ndarray, groups: np.ndarray) -> KernelRidge:
    """Choose the bandwidth and penalty that best predict each group's `compact` targets from the others."""
    bandwidths = _typical_distance(distances) * np.array(RIDGE_WIDTHS)
    errors = np.array(parallel_map(lambda width: ridge_errors(distances, targets, groups, width), bandwidths))
    row, column = np.unravel_index(np.argmin(errors), errors.shape)
    bandwidth, penalty = float(bandwidths[row]), float(RIDGE_PENALTIES[column])
    system = _ridge_kernel(distances, bandwidth) + penalty * np.eye(len(distances))
    return KernelRidge(bandwidth, penalty, float(errors.min()), np.linalg.inv(system))


def ridge_errors(
    distances: np.ndarray, targets: np.ndarray, groups: np.ndarray, bandwidth: float
) -> list[float]:
    """The leave-one-group-out error at each of `RIDGE_PENALTIES`, from one eigendecomposition."""
    values, vectors = np.linalg.eigh(_ridge_kernel(distances, bandwidth))
    rotated = vectors.T @ targets
    members = _members_by_size(groups)
    errors = []
    for penalty in RIDGE_PENALTIES:
        checkpoint()
        # With G = (K + λI)⁻¹, the residuals of a left-out group g are G_gg⁻¹ (G T)_g.
        scaled = vectors / (np.maximum(values, 0) + penalty)
        coefficients = scaled @ rotated
        residuals = (np.linalg.inv(scaled[rows] @ vectors[rows].mT) @ coefficients[rows] for rows in members)
        errors.append(sum(float(np.sum(block**2)) for block in residuals) / len(targets))
    return errors


def _members_by_size(groups: np.ndarray) -> list[np.ndarray]:
    """The rows of each group, stacked with the other groups of the same size."""
    members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    sizes = sorted({len(rows) for rows in members})
    return [np.array([rows for rows in members if len(rows) == size]) for size in sizes]


def _ridge_kernel(distances: np.ndarray, bandwidth: float) -> np.ndarray:
    return np.exp(distances / (-2 * bandwidth**2)) + _INTERCEPT


def _typical_distance(distances: np.ndarray) -> float:
    apart = distances[distances > 1e-6 * distances.max()]
    return float(np.sqrt(np.median(apart))) if apart.size else 1.0
