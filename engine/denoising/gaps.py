"""Filling in missing pixels, so that a denoiser can work round them."""

import numpy as np
from scipy.ndimage import gaussian_filter, maximum_filter, minimum_filter

from bayeslens.engine.denoising.tiles import float_type

# In pixels: wide enough that a filled pixel repeats little of its neighbours' noise.
_BLUR = 1.0
# Where present pixels have less weight than this, the fill comes from the next coarser scale.
_COARSE_WEIGHT = 0.01


def fill_gaps(values: np.ndarray, missing: np.ndarray) -> np.ndarray:
    """A float copy of H×W or H×W×3 `values`, whose `missing` samples go smoothly on from the present ones."""
    if values.ndim == 3:
        return np.dstack([fill_gaps(values[..., c], missing[..., c]) for c in range(values.shape[2])])
    filled = np.where(missing, 0, values).astype(float_type(values))
    if missing.any() and not missing.all():
        filled[missing] = _spread(filled, (~missing).astype(filled.dtype))[missing]
    return filled


def wide_gaps(missing: np.ndarray) -> np.ndarray:
    """H×W: the gaps of at least 3×3 pixels. To avoid scattered ones too would leave nowhere to read the noise."""
    return maximum_filter(minimum_filter(np.atleast_3d(missing).any(axis=2), 3), 3)


def _spread(total: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The local mean `total / weight`, taken over as wide an area as it needs."""
    near_total, near_weight = gaussian_filter(total, _BLUR), gaussian_filter(weight, _BLUR)
    if total.size == 1 or near_weight.min() > _COARSE_WEIGHT:
        return near_total / near_weight
    coarse = _spread(near_total[::2, ::2], near_weight[::2, ::2])
    coarse = coarse.repeat(2, 0).repeat(2, 1)[: total.shape[0], : total.shape[1]]
    return (near_total + _COARSE_WEIGHT * coarse) / (near_weight + _COARSE_WEIGHT)
