"""Blind estimation of the noise, from an image's flattest blocks."""

import math
from statistics import NormalDist

import numpy as np

from bayeslens.engine.denoising.noise.blocks import HALVES, RADIUS, SIDE, Blocks, flattest, sample_blocks
from bayeslens.engine.denoising.noise.brightness import variance_curve
from bayeslens.engine.denoising.noise.drawings import noise_of_drawing
from bayeslens.engine.denoising.noise.model import NoiseModel
from bayeslens.engine.denoising.noise.spectrum import noise_spectrum, radial_profile
from bayeslens.engine.images import check_image, split_alpha
from bayeslens.engine.jobs import single_blas_thread
from bayeslens.engine.sparse.dictionaries import dct_dictionary

_ROUNDS = 2
# Variances within this ratio of each other count as equal.
_SAME_VARIANCE = 1.4
_SMALLEST_SIDE = 2 * SIDE + 4
# This many of the flattest blocks are enough to tell whether they are Gaussian.
_TESTED_BLOCKS = 150
_TINY = 1e-16


def estimate_noise(image: np.ndarray) -> float:
    """The standard deviation of the noise, in the image's own units."""
    return estimate_noise_model(image).sigma


def estimate_noise_model(image: np.ndarray, ignored: np.ndarray | None = None) -> NoiseModel:
    """The level of the noise, its growth with brightness, and its spectrum.

    The model is white, and of one level at all brightnesses, unless the image shows otherwise. Pixels that are
    `ignored` (H×W) or fully transparent do not count.
    """
    colour, alpha = split_alpha(check_image(image))
    if ignored is None and alpha is not None:
        ignored = alpha == 0
    if (paper := noise_of_drawing(colour)) is not None:
        return NoiseModel.white(paper)
    if min(colour.shape[:2]) < _SMALLEST_SIDE:
        return NoiseModel.white(_level_of_small_image(colour))
    with single_blas_thread():
        blocks = sample_blocks(colour, ignored)
        return _estimate(blocks) if blocks else NoiseModel.white(0.0)


def _estimate(blocks: Blocks) -> NoiseModel:
    """The spectrum says at which frequencies to read the level, and the level says which blocks are flat."""
    typical = blocks.power.mean(axis=1) + _TINY
    detail = (blocks.power @ (RADIUS > 0.1).astype(np.float32)).sum(axis=0)
    measured = blocks.power[:, np.argsort(detail)[: len(detail) // 4]].mean(axis=1)
    for _ in range(_ROUNDS):
        (activity, reading, check), variances = _block_scores(
            blocks, radial_profile(measured) + _TINY, typical
        )
        knots, curve = variance_curve(blocks.brightness, activity, reading, variances[1])
        levels = np.interp(blocks.brightness, knots, curve).astype(np.float32)
        chosen = flattest(activity / levels, check / levels, variances[2])[0]
        shares = [np.bincount(rows, 1 / levels[rows] / len(rows), len(levels)) for rows in chosen]
        measured = np.sum(np.array(shares, np.float32) @ blocks.power * HALVES, axis=1, dtype=float)

    tested = chosen[:, :_TESTED_BLOCKS]
    whitened = blocks.coefficients[0, tested] / np.sqrt(levels[tested, None] * (measured[0] + _TINY))
    middle, high = _kurtosis(whitened, 0.11, 0.3), _kurtosis(whitened, 0.4, 1.0)
    if blocks.blank_share > 0.02 and middle > 5:  # A drawing, or text.
        return NoiseModel.white(0.0)
    spectrum = noise_spectrum(measured, chosen.shape[1] * blocks.worth, middle, high)
    brightness, gains = blocks.black + blocks.span * knots, np.sqrt(curve)
    if curve.max() <= _SAME_VARIANCE * curve.min():
        brightness, gains, spectrum = np.empty(0), np.empty(0), spectrum * np.median(levels)
    if spectrum.max() <= _SAME_VARIANCE * spectrum.min():
        return NoiseModel.of(blocks.span * math.sqrt(spectrum.mean()), brightness, gains)
    return NoiseModel.of(blocks.span, brightness, gains, spectrum)


def _block_scores(blocks: Blocks, noise: np.ndarray, typical: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Three weighted means of the power in each half block (3 × halves × blocks), and their variances in noise.

    The *activity* weighs the frequencies at which the picture outweighs the noise, and the *reading* the others.
    The *check* looks where picture would be mistaken for grain: at the brightness, in all but the lowest frequencies.
    """
    share = np.minimum(noise / typical, 1)
    # A channel without noise, as in a grey photo stored in colour, has nothing to say.
    heard = noise > 1e-4 * noise.mean()
    strong = noise / (noise + 0.5 * noise.mean()) * (RADIUS > 0.11)
    checked = strong * (RADIUS > 0.15) * (np.arange(len(noise)) == 0)[:, None]
    weights = (np.array([1.1 - share, share**2 * strong, checked]) * heard)[:, None] * HALVES[:, None]
    weights /= weights.sum(axis=(2, 3), keepdims=True) + _TINY
    filters = (weights / noise).reshape(6, *noise.shape).transpose(1, 2, 0).astype(np.float32)
    scores = (blocks.power @ filters).sum(axis=0).T.reshape(3, 2, -1)
    return scores, np.sum(weights**2, axis=(1, 2, 3)) / 2 / blocks.worth


def _kurtosis(whitened: np.ndarray, lowest: float, highest: float) -> float:
    """That of the pixels of half blocks, in a band of frequencies: 3 for Gaussian noise, more for edges."""
    band = HALVES[:, None] & (lowest < RADIUS) & (highest > RADIUS)
    squares = ((whitened * band).astype(np.float32) @ dct_dictionary(SIDE).T.astype(np.float32)) ** 2
    return float(np.mean(squares**2) / (np.mean(squares) ** 2 + _TINY))


def _level_of_small_image(colour: np.ndarray) -> float:
    """The median second difference along the longer side, as a standard deviation."""
    axis = int(colour.shape[1] > colour.shape[0])
    differences = np.abs(np.diff(colour[:4096, :4096].astype(float), 2, axis)) / math.sqrt(6)
    return float(np.median(differences) / NormalDist().inv_cdf(0.75)) if differences.size else 0.0
