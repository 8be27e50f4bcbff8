"""The kernel of SSIM. It gives scikit-image's figure, without its five filtered copies of the image."""

import numpy as np

from bayeslens.engine.kernels import kernel


@kernel
def similarity_sum(
    first: np.ndarray, second: np.ndarray, window: int, channels: int, sums: np.ndarray
) -> float:
    """Σ SSIM over every whole window of two images whose white is 1, with the channels interleaved in each row.

    `sums` is zeroed scratch, 10 × the length of a row.
    """
    length, count = first.shape[1], window * window
    inner, unbiased = length - (window - 1) * channels, count / (count - 1)
    total = 0.0
    for row in range(len(first)):
        _add_row(first[row], second[row], 1.0, sums)
        if row < window - 1:
            continue
        for moment in range(5):
            across = sums[5 + moment]
            across[:] = 0.0
            for shift in range(window):
                down = sums[moment, shift * channels :]
                for i in range(inner):
                    across[i] += down[i]
        for i in range(inner):
            a, b = sums[5, i] / count, sums[6, i] / count
            variances = unbiased * ((sums[7, i] + sums[8, i]) / count - a * a - b * b)
            covariance = unbiased * (sums[9, i] / count - a * b)
            total += (
                (2 * a * b + 1e-4) * (2 * covariance + 9e-4) / ((a * a + b * b + 1e-4) * (variances + 9e-4))
            )
        _add_row(first[row - window + 1], second[row - window + 1], -1.0, sums)
    return total


@kernel
def _add_row(first: np.ndarray, second: np.ndarray, sign: float, sums: np.ndarray) -> None:
    for i in range(len(first)):
        a, b = np.float64(first[i]), np.float64(second[i])
        sums[0, i] += sign * a
        sums[1, i] += sign * b
        sums[2, i] += sign * a * a
        sums[3, i] += sign * b * b
        sums[4, i] += sign * a * b
