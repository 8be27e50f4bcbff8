"""How much a set of points is shaped like a scheme's template."""

import numpy as np
from numpy.typing import ArrayLike

# All of London, IMM and BioID pass it, while five points at random do about once in 4,000 times.
FACE_LIKE = 0.95
_MOST_TILT = np.radians(45)  # Half a quarter turn.
_FEWEST_POINTS = 4  # Three points are like any other three too often.


def similarity(points: ArrayLike, template: ArrayLike) -> np.ndarray:
    """The Procrustes correlation of (…, K, 2) points with a K×2 template, as one complex number a face.

    Its size is 1 for the same shape, and its angle is the turn from the template. Points that are NaN in either
    are left out, and too few give 0.
    """
    face, model = np.broadcast_arrays(*(np.asarray(xy, float) @ (1, 1j) for xy in (points, template)))
    known = np.isfinite(face + model)
    count = known.sum(axis=-1, keepdims=True)
    face, model = (np.where(known, z, 0) for z in (face, model))
    face, model = ((z - z.sum(axis=-1, keepdims=True) / np.maximum(count, 1)) * known for z in (face, model))
    size = np.linalg.norm(face, axis=-1) * np.linalg.norm(model, axis=-1)
    usable = (size > 0) & (count[..., 0] >= _FEWEST_POINTS)
    return (face * model.conj()).sum(axis=-1) * usable / np.where(usable, size, 1)


def upright_likeness(points: ArrayLike, template: ArrayLike) -> np.ndarray:
    """The size of `similarity`, or 0 for a face that lies more on its side than upright."""
    match = similarity(points, template)
    return np.abs(match) * (np.abs(np.angle(match)) < _MOST_TILT)
