"""Scoring how far each point is from where a face's other points put it."""

import numpy as np

from bayeslens.engine.landmarks.analysis.expectation import CLICK_ERROR, completed_deviations, held_out
from bayeslens.engine.landmarks.geometry import as_pairs
from bayeslens.engine.landmarks.learning.shape import unstacked

# The settings below are empirical; the benchmark "review" measures them.
_PLAIN_WEIGHT = 0.8  # Of the distance from the mean shape.
_USUAL_QUANTILE, _USUAL_MEDIANS = 0.93, 3.5  # Offsets beyond either are not taken for the usual.
_PRIOR_FACES = 4  # The weight of all points' scatter in that of one.
_ROUNDNESS = 0.025  # The share of a point's scatter that is added in every direction.
_SCORE_SCALE = 0.8
_OVERALL_QUANTILE, _MOST_ALLOWANCE = 0.75, 3


def point_scores(shapes: np.ndarray, trusted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far each point is from where the face's other points put it: as a score, and in eye distances.

    Each face is judged by a model that has not seen it.
    """
    offsets, plain = np.zeros((2, *shapes.shape), complex)
    for rows, points, model in held_out(shapes, trusted):
        block = np.ix_(rows, points)
        plain[block] = np.nan_to_num(shapes[block] - model.mean[points])
        # Each coordinate less its expectation given all the others is (P·x)ᵢ / Pᵢᵢ, for the precision matrix P.
        deviations, precision = completed_deviations(shapes[block], model, points)
        offsets[block] = unstacked(deviations @ precision / np.diag(precision))
    known = ~np.isnan(shapes)
    # A whole part that is out of place fools its neighbours, so the plain distance counts too.
    return np.maximum(_standardised(offsets, known), _PLAIN_WEIGHT * _standardised(plain, known)), np.abs(
        offsets
    )


def _standardised(offsets: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Offsets in terms of how far each point usually deviates in that direction: along an outline, it is far."""
    offsets = np.where(known, offsets, 0)
    sizes = np.sort(np.where(known, np.abs(offsets), np.inf), axis=0)
    counts, points = known.sum(axis=0), np.arange(known.shape[1])
    median, high = (
        np.nan_to_num(sizes[(share * counts).astype(int), points], posinf=0)
        for share in (0.5, _USUAL_QUANTILE)
    )
    # Mistakes must not pass for the usual.
    tamed = as_pairs(
        offsets * np.minimum(1, np.minimum(high, _USUAL_MEDIANS * median) / (np.abs(offsets) + 1e-12))
    )
    scatter = np.einsum("nki,nkj->kij", tamed, tamed)
    # What a few faces show of one point is unsteady, so it leans on all points.
    scatter = (scatter + _PRIOR_FACES * scatter.sum(axis=0) / counts.sum()) / (counts + _PRIOR_FACES)[
        :, None, None
    ]
    scatter += (_ROUNDNESS * np.trace(scatter, axis1=1, axis2=2)[:, None, None] + CLICK_ERROR**2) * np.eye(2)
    pairs = as_pairs(offsets)
    scores = _SCORE_SCALE * np.sqrt(np.einsum("nki,kij,nkj->nk", pairs, np.linalg.inv(scatter), pairs))
    # A face that is unusual all over, as in a turned head, is allowed more at each point.
    overall = np.quantile(scores, _OVERALL_QUANTILE, axis=1, keepdims=True)
    return scores / np.sqrt(np.clip(overall / (np.median(overall) + 1e-9), 1, _MOST_ALLOWANCE))
