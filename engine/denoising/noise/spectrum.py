"""From the power that flat blocks hold at each frequency to the part of it that is noise.

Even flat blocks hold some picture, whose power climbs towards frequency 0 as a power law. Noise has a short
reach, so its power levels off there as a Gaussian does. Arrays are channels × coefficients.
"""

import numpy as np

from bayeslens.engine.denoising.noise.blocks import RADIUS, SIDE
from bayeslens.engine.denoising.noise.model import dct_frequencies

_EDGES = [0.01, 0.07, 0.11, 0.15, 0.2, 0.26, 0.33, 0.41, 0.5]
_MEMBERS = np.digitize(RADIUS, _EDGES)[:, None] == np.arange(1, len(_EDGES) + 1)
_BAND_MEANS = _MEMBERS / _MEMBERS.sum(axis=0)
_SQUARED_RADII = RADIUS**2 @ _BAND_MEANS
_PICTURE = (_SQUARED_RADII / _SQUARED_RADII[1]) ** -1.4
# For brightness and for colour: the lowest band that is believed, and the widest blur, in pixels, below it.
_FIRST_BAND, _WIDEST_BLUR = (3, 1, 1), (1.5, 4.0, 4.0)
# In bands 1 to 6, this many times the white floor may still be white noise and a little picture.
_STILL_WHITE = np.array([6, 3.2, 2.0, 1.6, 1.5, 1.35])
# The white noise that heavy compression adds, as a share of the noise that it leaves.
_ROUNDING_SHARE = 0.4
_TINY = 1e-20


def radial_profile(power: np.ndarray) -> np.ndarray:
    """A smooth spectrum, the same in all directions, that levels off at the low frequencies."""
    return np.exp([np.interp(RADIUS**2, _SQUARED_RADII, logs) for logs in np.log(_noise_bands(power))])


def noise_spectrum(
    power: np.ndarray, count: float, middle_kurtosis: float, high_kurtosis: float
) -> np.ndarray:
    """The noise in `power`, a mean over `count` independent blocks.

    The kurtoses are those of the blocks' brightness, at the middle and at the highest frequencies.
    """
    spectrum, floors = radial_profile(power), _white_floor(power)
    # What stands out by more than chance is kept: streaks, or the screen of a printed photo.
    around = power @ _BAND_MEANS @ _MEMBERS.T
    stands_out = (power > around * np.exp(0.3 + 4 * np.sqrt(2 / count))) & (_EDGES[3] < RADIUS)
    spectrum = np.where(stands_out, power, spectrum)
    texture = _texture_likeness(power[0], middle_kurtosis)
    spectrum = spectrum ** (1 - texture) * np.minimum(spectrum, floors) ** texture
    excess = (spectrum @ _BAND_MEANS)[:, 1:7] / floors
    is_white = ((excess > 0.5) & (excess < _STILL_WHITE)).all(axis=1, keepdims=True)
    # In the brightness, the picture that remains makes up for what smearing took.
    spectrum[1:] = _unsmeared(spectrum)[1:]
    spectrum = np.where(is_white, floors, spectrum)
    # JPEG leaves nothing at the highest frequencies of flat blocks but the edges of its own, which are far from
    # Gaussian. Its rounding errors fill those frequencies everywhere else.
    rounding = np.interp(high_kurtosis, [3.9, 5.3], [0, _ROUNDING_SHARE]) * (1 - texture)
    return spectrum + rounding * spectrum.mean(axis=1, keepdims=True)


def _unsmeared(spectrum: np.ndarray) -> np.ndarray:
    """A block is so short that it smears a spectrum's peaks, that at frequency 0 too. Give them back their height."""
    knots, fine = dct_frequencies(SIDE), dct_frequencies(8 * SIDE)
    waves = np.exp(2j * np.pi * np.outer(np.arange(SIDE), fine))
    response = np.abs(np.cos(2 * np.pi * np.outer(knots, np.arange(SIDE) + 0.5)) @ waves) ** 2
    smear = response @ np.transpose([np.interp(fine, knots, unit) for unit in np.eye(SIDE)])
    smear /= smear.sum(axis=1, keepdims=True)
    tables = spectrum.reshape(-1, SIDE, SIDE)
    return spectrum * np.maximum(tables / (smear @ tables @ smear.T), 1).reshape(spectrum.shape)


def _white_floor(power: np.ndarray) -> np.ndarray:
    """The most white noise that each channel can hold."""
    return power[..., RADIUS > 0.4].mean(axis=-1, keepdims=True) + _TINY


def _texture_likeness(power: np.ndarray, kurtosis: float) -> float:
    """From 0 to 1: are even the flattest blocks not Gaussian, with power that climbs as steeply as a picture's?"""
    floor = _white_floor(power)
    logs = np.log(np.maximum(power @ _BAND_MEANS - floor, 0.1 * floor))
    exponent = min(
        2 * (logs[i] - logs[i + 2]) / np.log(_SQUARED_RADII[i + 2] / _SQUARED_RADII[i]) for i in (1, 2)
    )
    return float(np.interp(kurtosis, [3.4, 3.75], [0, 1]) * np.interp(exponent, [2.0, 2.5], [0, 1]))


def _noise_bands(power: np.ndarray) -> np.ndarray:
    bands = power @ _BAND_MEANS + _TINY
    bands[0] = _without_picture(bands[0])
    for channel, first, blur in zip(bands, _FIRST_BAND, _WIDEST_BLUR, strict=False):
        channel[:first] = np.clip(channel[:first], 0.6 * channel[first], _continued(channel, first, blur))
    return bands


def _without_picture(bands: np.ndarray) -> np.ndarray:
    """Take away the weakest power law that leaves a spectrum which levels off."""
    most = np.clip((bands[0] - bands[1]) / (_PICTURE[0] - 1), 0, bands[1])
    remainders = np.maximum(
        bands - np.outer(np.linspace(0, most, 24), _PICTURE), np.minimum(bands, bands[-1])
    )
    levels_off = remainders[:, 1] <= 1.05 * _continued(remainders, 2, _WIDEST_BLUR[0])[:, 1]
    return remainders[np.argmax(levels_off) if levels_off.any() else -1]


def _continued(bands: np.ndarray, first: int, widest: float) -> np.ndarray:
    """The bands below `first`, on the Gaussian through it and the next but one."""
    near, far = bands[..., first, None], bands[..., first + 2, None]
    slope = np.log(near / far) / (_SQUARED_RADII[first + 2] - _SQUARED_RADII[first])
    slope = np.clip(slope, 0, (2 * np.pi * widest) ** 2)
    return near * np.exp(slope * (_SQUARED_RADII[first] - _SQUARED_RADII[:first]))
