"""Examples for the noise meter."""

import numpy as np
from scipy.fft import dctn
from scipy.ndimage import uniform_filter

from bayeslens.engine.denoising.colour import to_opponent
from bayeslens.engine.denoising.learned.features import meter_input
from bayeslens.engine.denoising.learned.meter import BAND_EDGES, BANDS, CELL, FLOOR, TYPICAL
from bayeslens.engine.denoising.noise.model import dct_frequencies
from training.camera import photo_pair
from training.photons import photon_pair
from training.pictures import Pictures, log_uniform, random_grey

_SIDE = 96
_BAND_OF = np.digitize(np.hypot.outer(*[dct_frequencies(_SIDE)] * 2), BAND_EDGES) - 1


def meter_example(rng: np.random.Generator, pictures: Pictures) -> np.ndarray:
    """The meter's four input channels, then the logarithm of the true amplitude in each band, at each pixel."""
    clean, noisy = _pair(rng, pictures)
    noise = to_opponent(noisy - clean)
    power = dctn(noise, axes=(1, 2), norm="ortho") ** 2
    amplitudes = np.zeros((2, BANDS, 1, 1))
    for band in range(BANDS):
        means = power[:, band == _BAND_OF].mean(axis=1)
        amplitudes[:, band, 0, 0] = np.sqrt([means[0], means[1:].sum() / 2])
    variance = uniform_filter(np.sum(noise**2, axis=0), CELL + 7).clip(0)
    local = amplitudes * np.sqrt(variance / (variance.mean() + 1e-20))
    return np.concatenate([meter_input(noisy), np.log((local + FLOOR) / TYPICAL).reshape(-1, _SIDE, _SIDE)])


def _pair(rng: np.random.Generator, pictures: Pictures) -> tuple[np.ndarray, np.ndarray]:
    kind = rng.random()
    if kind < 0.07:
        clean, noisy, _ = photon_pair(rng, pictures, _SIDE)
        scale = log_uniform(rng, 0.1, 1) / noisy.max(initial=1)
        return clean * scale, noisy * scale
    if kind < 0.19:
        clean = pictures.sample(rng, _SIDE, log_uniform(rng, 0.6, 2))
        clean = random_grey(rng, clean) if rng.random() < 0.5 else clean
        noisy = clean + log_uniform(rng, 2, 80) / 255 * rng.standard_normal(clean.shape, np.float32)
        return clean, noisy
    return photo_pair(rng, pictures, _SIDE, clean_share=0.27)
