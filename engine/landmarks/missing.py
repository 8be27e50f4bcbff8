"""Estimating the points that some faces lack from the faces that have them."""

import numpy as np

from bayeslens.engine.landmarks.geometry import as_complex, as_pairs
from bayeslens.engine.landmarks.scheme import Scheme

# Probabilistic PCA, refitted on its own estimates: the rounds, the modes kept, and the share of the variance
# that counts as noise. They are round figures, with no tuning on record.
_ROUNDS, _MODES, _NOISE_SHARE = 3, 30, 0.1


def fill_missing(points: np.ndarray) -> np.ndarray:
    """Replace each NaN of N×K×2 aligned faces by its expectation given the face's other points.

    Every point must be known in at least one face.
    """
    known = np.repeat(np.isfinite(points).all(axis=2), 2, axis=1)
    if known.all():
        return points
    rows = np.where(known, points.reshape(len(points), -1), 0)
    mean = rows.sum(axis=0) / known.sum(axis=0)
    offsets = np.where(known, rows - mean, 0)
    for _ in range(_ROUNDS):
        _, sizes, axes = np.linalg.svd(offsets, full_matrices=False)
        modes = (axes.T * sizes)[:, :_MODES] / np.sqrt(len(rows))
        noise = (_NOISE_SHARE * np.mean(offsets**2) + 1e-9) * np.eye(modes.shape[1])
        for face in np.flatnonzero(~known.all(axis=1)):
            seen = modes[known[face]]
            amounts = np.linalg.solve(seen.T @ seen + noise, seen.T @ offsets[face, known[face]])
            offsets[face, ~known[face]] = modes[~known[face]] @ amounts
    return (mean + offsets).reshape(points.shape)


def estimated_eye_centres(points: np.ndarray, scheme: Scheme) -> np.ndarray:
    """The N×2×2 eye centres of N×K×2 faces that need not be aligned, in pixels.

    Where an eye's points are missing, the mean face is laid over the points that are there. They stay NaN for a
    face with fewer than two points.
    """
    eyes = scheme.eye_centres(points)
    shapes, pairs = as_complex(points), as_complex(eyes)
    whole = np.abs(pairs[:, 1] - pairs[:, 0]) > 0
    if whole.all() or not whole.any():
        return eyes
    relative = (shapes[whole] - pairs[whole, :1]) / (pairs[whole, 1:] - pairs[whole, :1])
    counts = np.isfinite(relative).sum(axis=0)
    typical = np.nansum(relative, axis=0) / counts.clip(1)
    for face in np.flatnonzero(np.isnan(pairs).any(axis=1)):
        known = np.isfinite(shapes[face]) & (counts > 0)
        if known.sum() >= 2:
            turn, shift = np.linalg.lstsq(np.c_[typical[known], np.ones(known.sum())], shapes[face, known])[0]
            eyes[face] = scheme.eye_centres(as_pairs(np.where(known, shapes[face], turn * typical + shift)))
    return eyes
