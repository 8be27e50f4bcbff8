"""How close an image is to a reference. Alpha is left out; `peak` defaults to the reference's white."""

import math

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images.pixels import split_alpha, white_level
from bayeslens.engine.jobs import parallel_map

_STRIP_PIXELS = 1 << 17


def psnr(reference: np.ndarray, image: np.ndarray, peak: float | None = None) -> float:
    """Peak signal-to-noise ratio in dB; infinite for equal images."""
    truth, estimate = _colours(reference, image)
    peak = peak or white_level(reference)
    rows = _strip_rows(truth)
    total = 0.0
    for top in range(0, len(truth), rows):
        error = np.subtract(truth[top : top + rows], estimate[top : top + rows], dtype=np.float64).ravel()
        total += float(np.einsum("i,i", error, error))
    return 10 * math.log10(peak**2 * truth.size / total) if total else math.inf


def ssim(reference: np.ndarray, image: np.ndarray, peak: float | None = None) -> float:
    """scikit-image's structural similarity, with its 7×7 window.

    The window shrinks to fit a small image; under 3 pixels across there is no SSIM, and the result is NaN.
    """
    from skimage.metrics import structural_similarity

    truth, estimate = _colours(reference, image)
    scale = 1 / (peak or white_level(reference))
    margin = min(3, (min(truth.shape[:2]) - 1) // 2)
    if margin == 0:
        return math.nan
    rows, inner_rows = _strip_rows(truth), len(truth) - 2 * margin

    def strip_total(top: int) -> float:
        pair = [
            (pixels[top : top + rows + 2 * margin] * scale).astype(np.float32) for pixels in (truth, estimate)
        ]
        channel_axis = 2 if truth.ndim == 3 else None
        mean = structural_similarity(*pair, win_size=2 * margin + 1, data_range=1, channel_axis=channel_axis)
        return float(mean) * min(rows, inner_rows - top)

    return sum(parallel_map(strip_total, range(0, inner_rows, rows))) / inner_rows


def _colours(reference: np.ndarray, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    truth, estimate = split_alpha(reference)[0], split_alpha(image)[0]
    if truth.shape != estimate.shape:
        raise BayesLensError(f"Cannot compare an image of shape {estimate.shape} with one of {truth.shape}.")
    return truth, estimate


def _strip_rows(image: np.ndarray) -> int:
    return max(64, _STRIP_PIXELS // image.shape[1])
