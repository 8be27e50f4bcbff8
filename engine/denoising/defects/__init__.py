"""Faults of a sensor that are not noise: hot and dead pixels, and an offset in each row or column.

The bounds were chosen on simulated frames, so that stars, spots, edges and gratings are left alone.
"""

import numpy as np

from bayeslens.engine.denoising.defects.lone_pixels import remove_lone_pixels
from bayeslens.engine.denoising.defects.stripes import remove_stripes

_SMALLEST_SIDE = 32


def repair(pixels: np.ndarray, ignored: np.ndarray | None = None) -> tuple[np.ndarray, tuple[str, ...]]:
    """An H×W image without the defects that it shows, and what was done. One that shows none is returned itself."""
    if min(pixels.shape) < _SMALLEST_SIDE:
        return pixels, ()
    without_stripes, stripes = remove_stripes(pixels, ignored)
    repaired, lone = remove_lone_pixels(without_stripes, ignored)
    return repaired, (*stripes, *lone)
