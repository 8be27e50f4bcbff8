"""Blind estimation of the noise from an image's flattest blocks."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import dct

from bayeslens.engine.denoising.noise.model import NoiseModel


def estimate_noise(image: np.ndarray) -> float:
    """The standard deviation of the noise, in the image's own units. Alpha is ignored."""
    image = np.atleast_3d(image)
    image = image[..., : 3 if image.shape[2] >= 3 else 1]
    rows, columns = min(8, image.shape[0]), min(8, image.shape[1])
    if rows * columns < 4:
        return 0.0
    step = max(2, int(np.sqrt(image.shape[0] * image.shape[1] / 4000)))
    blocks = sliding_window_view(image, (rows, columns), (0, 1))[::step, ::step].astype(np.float64)
    basis = np.kron(*(dct(np.eye(n), norm="ortho", axis=0) for n in (rows, columns)))
    frequency = np.add.outer(np.arange(rows) / rows, np.arange(columns) / columns).ravel()
    high = frequency >= 0.6 * frequency.max()
    variances = []
    for channel in np.moveaxis(blocks, 2, 0):
        channel = channel.reshape(-1, rows * columns)
        channel = channel[np.ptp(channel, axis=1) > 0]
        if len(channel) == 0:
            return 0.0
        power = (channel @ basis.T) ** 2
        flattest = np.argsort(power[:, ~high][:, 1:].sum(axis=1))[: max(len(power) // 8, 30)]
        variances.append(power[flattest][:, high].mean())
    return float(np.sqrt(np.mean(variances)))


def estimate_noise_model(image: np.ndarray) -> NoiseModel:
    return NoiseModel.white(estimate_noise(image))
