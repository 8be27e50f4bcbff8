import math

import numpy as np
import pytest
from skimage import data, metrics

from bayeslens.engine import psnr, ssim


@pytest.mark.parametrize("clean", [data.camera(), data.astronaut()], ids=["grey", "colour"])
def test_scores_in_strips_equal_scikit_images_on_the_whole(clean, rng):
    noisy = clean + 20 * rng.normal(size=clean.shape)
    channel_axis = 2 if clean.ndim == 3 else None
    expected = metrics.structural_similarity(
        clean.astype(float), noisy, data_range=255, channel_axis=channel_axis
    )
    assert ssim(clean, noisy) == pytest.approx(expected, abs=1e-5)
    assert psnr(clean, noisy) == pytest.approx(
        metrics.peak_signal_noise_ratio(clean.astype(float), noisy, data_range=255)
    )


def test_tiny_and_equal_images():
    row, square = np.zeros((1, 9), np.uint8), np.arange(16, dtype=np.uint8).reshape(4, 4)
    assert math.isnan(ssim(row, row))
    assert ssim(square, square) == pytest.approx(1)
    assert psnr(row, row) == math.inf


@pytest.mark.parametrize(("side", "window"), [(3, 3), (4, 3), (5, 5), (6, 5), (7, 7), (8, 7)])
def test_the_window_shrinks_to_fit(side, window, rng):
    first, second = rng.random((2, 30, side))
    expected = metrics.structural_similarity(first, second, win_size=window, data_range=1)
    assert ssim(first, second) == pytest.approx(expected, abs=1e-6)
