"""Estimating the eyes that some faces lack from the faces that have them."""

import numpy as np

from bayeslens.engine.landmarks.geometry import as_complex, as_pairs
from bayeslens.engine.landmarks.scheme import Scheme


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
