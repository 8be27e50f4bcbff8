"""How close an image is to a reference. Alpha is left out; `peak` defaults to the reference's white."""

import math
from itertools import product

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images.pixels import split_alpha, white_level
from bayeslens.engine.jobs import parallel_map

_STRIP_PIXELS = 1 << 16
_TILE = 256


def psnr(reference: np.ndarray, image: np.ndarray, peak: float | None = None) -> float:
    """Peak signal-to-noise ratio in dB; infinite for equal images."""
    truth, estimate = _colours(reference, image)
    peak = peak or white_level(reference)
    rows = max(1, _STRIP_PIXELS // truth.shape[1])
    total = 0.0
    for top in range(0, len(truth), rows):
        error = np.subtract(truth[top : top + rows], estimate[top : top + rows], dtype=np.float64).ravel()
        total += float(np.einsum("i,i", error, error))
    return 10 * math.log10(peak**2 * truth.size / total) if total else math.inf


def ssim(reference: np.ndarray, image: np.ndarray, peak: float | None = None) -> float:
    """Structural similarity as scikit-image computes it by default, in a uniform 7×7 window.

    The window shrinks to fit a small image; under 3 pixels across there is no SSIM, and the result is NaN.
    """
    from bayeslens.engine.images.similarity import (
        similarity_sum,
    )  # It loads numba, which reading does not need.

    truth, estimate = _colours(reference, image)
    scale = np.float64(1 / (peak or white_level(reference)))
    window = min(7, (min(truth.shape[:2]) - 1) | 1)
    if window < 3:
        return math.nan
    channels, (height, width) = truth[0, 0].size, (length - window + 1 for length in truth.shape[:2])
    reach = _TILE + window - 1

    def tile_sum(corner: tuple[int, int]) -> float:
        parts = (
            pixels[corner[0] : corner[0] + reach, corner[1] : corner[1] + reach]
            for pixels in (truth, estimate)
        )
        first, second = (
            np.ascontiguousarray(part * scale, np.float32).reshape(len(part), -1) for part in parts
        )
        return similarity_sum(first, second, window, channels, np.zeros((10, first.shape[1])))

    corners = product(range(0, height, _TILE), range(0, width, _TILE))
    return sum(parallel_map(tile_sum, corners)) / (height * width * channels)


def _colours(reference: np.ndarray, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    truth, estimate = split_alpha(reference)[0], split_alpha(image)[0]
    if truth.shape != estimate.shape:
        raise BayesLensError(f"Cannot compare an image of shape {estimate.shape} with one of {truth.shape}.")
    return truth, estimate
