"""Where a face's other points put a point, by a model of shape that has not seen the face.

Shapes are N×K complex positions, aligned and in about eye units, NaN where missing.
"""

from collections.abc import Iterator

import numpy as np

from bayeslens.engine.jobs import checkpoint
from bayeslens.engine.landmarks.geometry import as_complex, as_pairs
from bayeslens.engine.landmarks.learning.shape import ShapeModel, stacked, unstacked

CLICK_ERROR = (
    0.008  # In eye distances. Nothing finer counts. It is empirical; the benchmark "review" measures it.
)

#: The RMS distance of a face's points from their mean, in eye distances.
FACE_RADIUS = 0.8

_FOLDS = 5
_MAX_TRAINING, _MAX_BLOCK = 500, 250  # Faces and points at a time; they bound the time.


def held_out(shapes: np.ndarray, trusted: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, ShapeModel]]:
    """Blocks of rows and points that cover the shapes, each with a model of the other `trusted` rows."""
    count, folds = shapes.shape[1], np.arange(len(shapes)) % _FOLDS
    blocks = count // _MAX_BLOCK + 1
    for fold in range(_FOLDS):
        checkpoint()
        pool = shapes[(folds != fold) & trusted] if (trusted & (folds != fold)).any() else shapes
        model = ShapeModel.fit(pool[:: len(pool) // _MAX_TRAINING + 1])
        for block in range(blocks):
            yield np.flatnonzero(folds == fold), np.arange(block, count, blocks), model


def completed_deviations(
    shapes: np.ndarray, model: ShapeModel, points: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The n×2k offsets of n×k shapes from the mean, each gap at its expectation; and their precision matrix."""
    precision = np.linalg.inv(model.covariance(points, points) + CLICK_ERROR**2 * np.eye(2 * len(points)))
    deviations = stacked(shapes - model.mean[points])
    for row in np.flatnonzero(np.isnan(deviations).any(axis=1)):
        absent = np.isnan(deviations[row])
        pushed = precision[np.ix_(absent, ~absent)] @ deviations[row, ~absent]
        deviations[row, absent] = -np.linalg.solve(precision[np.ix_(absent, absent)], pushed)
    return deviations, precision


def expected_shapes(shapes: np.ndarray) -> np.ndarray:
    """The shapes with their gaps filled. Each point must be known in some shape."""
    filled = np.where(np.isnan(shapes), np.nanmean(shapes, axis=0), shapes)
    for rows, points, model in held_out(shapes, np.ones(len(shapes), bool)):
        block = np.ix_(rows, points)
        if np.isnan(shapes[block]).any():
            expected = model.mean[points] + unstacked(completed_deviations(shapes[block], model, points)[0])
            filled[block] = np.where(np.isnan(expected), filled[block], expected)
    return filled


def fill_missing(points: np.ndarray) -> np.ndarray:
    """`expected_shapes` for N×K×2 points of aligned faces, in any units."""
    shapes = as_complex(points)
    if not np.isnan(shapes).any():
        return points
    centre, unit = np.nanmean(shapes), np.nanstd(shapes) / FACE_RADIUS or 1
    return as_pairs(
        np.where(np.isnan(shapes), centre + unit * expected_shapes((shapes - centre) / unit), shapes)
    )
