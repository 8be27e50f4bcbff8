"""Rounding to whole numbers without losing light.

Noise dithers an image, so that its whole numbers carry a mean of 0.3. Once the noise is gone they cannot.
"""

import numpy as np
from numpy.typing import DTypeLike

from bayeslens.engine.images.pixels import quantise

_REGION = 32  # Pixels across. Chance moves the mean of so many rounded values by only 0.01.
_SHARE_LOST = 0.015  # Of a region's light; under the 2% that exports promise.
_LEAST_LOST = 0.02  # In counts: twice what chance does, and a tenth of the dimmest light that is promised.


def rounding_loses_light(values: np.ndarray, dtype: DTypeLike, dark: float = 0) -> bool:
    """Whether plain rounding of H×W or H×W×C `values` would change the mean, above `dark`, of any region."""
    return bool(_biased_regions(values, quantise(values, dtype), dark).any())


def round_keeping_light(values: np.ndarray, dtype: DTypeLike, dark: float = 0) -> np.ndarray:
    """Round plainly, but for the regions whose mean that would change: those are dithered."""
    rounded = quantise(values, dtype)
    if values.dtype.kind != "f" or rounded.dtype.kind == "f":
        return rounded
    offsets = _dither_offsets()
    for row, column, *channel in np.argwhere(_biased_regions(values, rounded, dark)):
        region = (*(slice(at * _REGION, (at + 1) * _REGION) for at in (row, column)), *channel)
        part = values[region]
        rounded[region] = quantise(part + offsets[: part.shape[0], : part.shape[1]], dtype)
    return rounded


def _biased_regions(values: np.ndarray, rounded: np.ndarray, dark: float) -> np.ndarray:
    limits = np.iinfo(rounded.dtype)
    bias = _region_means(rounded - values.clip(limits.min, limits.max))
    return np.abs(bias) > np.maximum(_SHARE_LOST * np.abs(_region_means(values) - dark), _LEAST_LOST)


def _region_means(values: np.ndarray) -> np.ndarray:
    """A strip at the edge counts as part of a whole region, so that chance does not make it look biased."""
    rows = np.stack([values[top : top + _REGION].sum(axis=0) for top in range(0, len(values), _REGION)])
    sums = np.add.reduceat(rows, np.arange(0, values.shape[1], _REGION), axis=1)
    return sums / (min(_REGION, values.shape[0]) * min(_REGION, values.shape[1]))


def _dither_offsets() -> np.ndarray:
    """Bayer's matrix for one region: offsets from −½ to ½, spread as evenly as they can be."""
    order = np.zeros((1, 1))
    while len(order) < _REGION:
        order = np.block([[4 * order, 4 * order + 2], [4 * order + 3, 4 * order + 1]])
    return (order + 0.5) / order.size - 0.5
