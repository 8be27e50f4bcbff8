"""Procrustes alignment of shapes that is not misled by a few misplaced points.

Shapes are N×K complex positions, NaN where missing.
"""

import numpy as np

from bayeslens.engine.landmarks.geometry import as_complex, as_pairs
from bayeslens.engine.landmarks.learning.shape import stacked, unstacked
from bayeslens.engine.landmarks.scheme import Scheme, eye_centres

_REWEIGHTINGS = 6
_TOLERANCE = 0.01  # A squared distance, in eye units, from which a point's weight falls off.
_MAX_SAMPLE = 500
_LEAST_EYE_DISTANCE = 0.05  # In radii of the shape.


def aligned(shapes: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Each shape moved, turned and scaled onto the mean, with little weight on points that lie far off."""
    known = ~np.isnan(shapes) & ~np.isnan(mean)
    own, target, weights = np.where(known, shapes, 0), np.where(known, mean, 0), known + 1e-12
    for _ in range(_REWEIGHTINGS):
        weights = weights / weights.sum(axis=1, keepdims=True)
        centre, goal = ((weights * part).sum(axis=1, keepdims=True) for part in (own, target))
        size = (weights * np.abs(own - centre) ** 2).sum(axis=1, keepdims=True)
        factor = (weights * (own - centre).conj() * (target - goal)).sum(axis=1, keepdims=True) / (
            size + 1e-12
        )
        weights = known / (_TOLERANCE + np.abs((own - centre) * factor + goal - target) ** 2) + 1e-12
    return (shapes - centre) * factor + goal


def misfit(shapes: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """The mean distance of each aligned shape's points from the mean's."""
    distances = np.abs(shapes - mean)
    return np.nansum(distances, axis=1) / np.maximum((~np.isnan(distances)).sum(axis=1), 1)


def _median(shapes: np.ndarray) -> np.ndarray:
    coordinates = np.ma.array(stacked(shapes), mask=np.tile(np.isnan(shapes), 2))
    return unstacked(np.ma.median(coordinates, axis=0).filled(np.nan))


def median_shape(shapes: np.ndarray, scheme: Scheme) -> np.ndarray:
    """The median shape, in eye units where the scheme has eyes and else at about that size."""
    sample = shapes[:: len(shapes) // _MAX_SAMPLE + 1]
    centred = sample - np.nanmean(sample, axis=1, keepdims=True)
    mean = _median(centred / (np.nanstd(sample, axis=1, keepdims=True) + 1e-9))
    for _ in range(2):
        mean = (mean - np.nanmean(mean)) / (np.nanstd(mean) + 1e-9)
        mean = _median(aligned(sample, mean))
    if scheme.eyes:
        left, right = as_complex(eye_centres(as_pairs(mean), scheme.eyes))
        if abs(right - left) > _LEAST_EYE_DISTANCE:
            return (mean - (left + right) / 2) / (right - left)
    return mean
