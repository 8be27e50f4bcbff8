import numpy as np
import pytest

from bayeslens.engine import add_noise, denoise
from bayeslens.engine.images import quantise

LEVELS = [0, 10, 30, 128, 235, 250]
BANDS = np.repeat(LEVELS, 48)[None].repeat(96, axis=0).astype(np.uint8)


def band_means(image):
    return image.reshape(96, 6, 48)[:, :, 8:-8].mean(axis=(0, 2))


def test_blacks_and_whites_come_back_from_under_clipped_noise():
    noisy = quantise(add_noise(BANDS, 30), np.uint8)
    bias = np.abs(band_means(noisy) - LEVELS).max()
    assert bias > 10
    assert band_means(denoise(noisy, 30).image) == pytest.approx(LEVELS, abs=3)
    # Clipping also hides part of the noise from the estimate.
    assert band_means(denoise(noisy).image) == pytest.approx(LEVELS, abs=bias / 2)


def test_shadows_without_clipped_noise_keep_their_level():
    assert band_means(denoise(BANDS, 30).image) == pytest.approx(LEVELS, abs=0.5)
