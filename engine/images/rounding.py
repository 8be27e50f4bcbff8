"""Rounding to whole numbers without losing light.

Noise dithers an image, so that its whole numbers carry a mean of 0.3. Once the noise is gone they cannot.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import DTypeLike

from bayeslens.engine.images.pixels import quantise

_REGION = 32  # Pixels across. Chance moves the mean of so many rounded values by only 0.01.
_SHARE_LOST = 0.015  # Of a region's light; under the 2% that exports promise.
_MUCH_LOST = 0.05  # Only light of under 10 counts can lose so much, and there a dither would show.
_LEAST_LOST = 0.02  # In counts: twice what chance does, and a tenth of the dimmest light that is promised.


def rounding_loses_light(values: np.ndarray, dtype: DTypeLike, dark: float = 0) -> bool:
    """Whether plain rounding of H×W or H×W×C `values` would lose much of any region's light above `dark`."""
    return any(biased.any() for _, _, biased in _rounded_strips(values, dtype, dark, _MUCH_LOST))


def round_keeping_light(values: np.ndarray, dtype: DTypeLike, dark: float = 0) -> np.ndarray:
    """Round plainly, but for the regions whose mean that would change: those are dithered."""
    if values.dtype.kind != "f" or np.dtype(dtype).kind == "f":
        return quantise(values, dtype)
    result, width = np.empty(values.shape, dtype), values.shape[1]
    offsets = _dither_offsets()[:, np.arange(width) % _REGION].reshape(
        _REGION, width, *[1] * (values.ndim - 2)
    )
    for rows, rounded, biased in _rounded_strips(values, dtype, dark, _SHARE_LOST):
        if biased.any():
            dithered = quantise(values[rows] + offsets[: len(rounded)], dtype)
            rounded = np.where(biased.repeat(_REGION, axis=0)[:width], dithered, rounded)
        result[rows] = rounded
    return result


def _rounded_strips(
    values: np.ndarray, dtype: DTypeLike, dark: float, share: float
) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
    """For each row of regions: its rows, their rounded values, and which regions and channels those misstate."""
    limits, starts = np.iinfo(np.dtype(dtype).name), np.arange(0, values.shape[1], _REGION)
    # A sliver at the edge counts as part of a whole region, so that chance does not make it look biased.
    area = min(_REGION, values.shape[0]) * min(_REGION, values.shape[1])
    for top in range(0, len(values), _REGION):
        rows = slice(top, top + _REGION)
        strip = (
            values[rows].astype(np.result_type(values, np.float32), copy=False).clip(limits.min, limits.max)
        )
        rounded = quantise(strip, dtype)
        bias, light = (
            np.abs(np.add.reduceat(part.sum(axis=0), starts)) for part in (rounded - strip, strip - dark)
        )
        yield rows, rounded, bias > np.maximum(share * light, _LEAST_LOST * area)


def _dither_offsets() -> np.ndarray:
    """Bayer's matrix for one region: offsets from −½ to ½, spread as evenly as they can be."""
    order = np.zeros((1, 1))
    while len(order) < _REGION:
        order = np.block([[4 * order, 4 * order + 2], [4 * order + 3, 4 * order + 1]])
    return (order + 0.5) / order.size - 0.5
