"""Measuring the noise in a part of an image that the user says is plain."""

import numpy as np
import scipy

from bayeslens.engine.denoising.colour import to_opponent
from bayeslens.engine.denoising.noise.model import Grain, NoiseModel, dct_frequencies
from bayeslens.engine.denoising.tiles import Tile
from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images import check_image, split_alpha

SMALLEST_BOX = 12
# Of a larger box only the middle is read, which already gives σ to a tenth of a percent.
_LARGEST_BOX = 1024
# Below the first edge, in cycles per pixel, even a plain wall has shading of its own.
_BAND_EDGES = (0.025, 0.07, 0.13, 0.21, 0.32, 0.45)
_TABLE_SIDE = 24
# Bands whose powers lie within this ratio of the mean, beyond chance, count as white.
_SAME_POWER = 1.2


def measure_noise(image: np.ndarray, box: Tile) -> NoiseModel:
    """The level and spectrum of all that varies in `box` (rows, columns), apart from gentle shading."""
    part = (
        split_alpha(check_image(np.asarray(image)[box]))[0]
        if np.asarray(image)[box].size
        else np.empty((0, 0))
    )
    if min(part.shape[:2]) < SMALLEST_BOX:
        raise BayesLensError(f"The box must be at least {SMALLEST_BOX} pixels high and wide.")
    top, left = (max(length - _LARGEST_BOX, 0) // 2 for length in part.shape[:2])
    channels = _without_shading(
        to_opponent(part[top : top + _LARGEST_BOX, left : left + _LARGEST_BOX].astype(float))
    )
    unit = np.sqrt(np.mean(channels**2))
    if unit <= 1e-12 * np.abs(part).max():
        return NoiseModel.white(0.0)
    power = scipy.fft.dctn(channels / unit, axes=(1, 2), norm="ortho") ** 2
    radii = np.hypot.outer(*map(dct_frequencies, power.shape[1:]))
    bands = np.where(np.add.outer(*map(np.arange, radii.shape)) > 2, np.digitize(radii, _BAND_EDGES), 0)
    members = [bands == band for band in np.unique(bands[bands > 0])]
    powers = np.array([power[:, each].mean(axis=1) for each in members]).T + 1e-6
    mean, chance = power[:, bands > 0].mean(), 3 * np.sqrt([2 / each.sum() for each in members])
    if np.all(np.abs(np.log(powers / mean)) < np.log(_SAME_POWER) + chance):
        return NoiseModel.white(float(unit * np.sqrt(mean)))
    centres, table = (
        [radii[each].mean() for each in members],
        np.hypot.outer(*[dct_frequencies(_TABLE_SIDE)] * 2),
    )
    spectrum = [np.exp(np.interp(table, centres, np.log(each))) for each in powers]
    noise = NoiseModel.of(unit, spectrum=spectrum)
    return Grain.of(unit, spectrum=spectrum) if noise.is_smoothed else noise


def _without_shading(channels: np.ndarray) -> np.ndarray:
    """Less the nearest quadratic surface."""
    rows, columns = (np.linspace(-1, 1, length) for length in channels.shape[1:])
    down, across = (np.linalg.qr(np.vander(places, 3, increasing=True))[0] for places in (rows, columns))
    low_orders = np.add.outer(range(3), range(3)) <= 2
    return channels - down @ (down.T @ channels @ across * low_orders) @ across.T
