"""Estimating shot noise from one image, by how the power of fine detail grows with the mean of small blocks.

Optics pass little of the highest frequencies, so what a block holds there is noise. The line is fitted to single
blocks, and so it is found on a flat field too: a block that caught more photons by chance has more variance.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from bayeslens.engine.denoising.noise.model import dct_frequencies
from bayeslens.engine.denoising.noise.shot import MOST_CORRELATION, ShotNoise
from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images import check_image, split_alpha
from bayeslens.engine.jobs import single_blas_thread
from bayeslens.engine.sparse.dictionaries import dct_dictionary

_SIDE = 8
_MOST_BLOCKS, _FEWEST_BLOCKS = 8000, 40
_DOWN, _ACROSS = np.indices((_SIDE, _SIDE)).reshape(2, -1)
# The first row and column of coefficients are left out, since stripes and straight edges fill them.
_FINE = (_DOWN + _ACROSS >= 7) & (_DOWN * _ACROSS > 0)
_MIDDLE = (_DOWN + _ACROSS >= 4) & (_DOWN * _ACROSS > 0) & ~_FINE
_COARSE = (_DOWN + _ACROSS > 0) & (_DOWN + _ACROSS < 4)
_ROUNDS = 6
# The bounds below were chosen on simulated counts and on photos with white noise, to tell the two apart.
# A block with this many times the variance that the line gives it holds an edge or a hot pixel.
_OUTLIER = 4.0
# Shot noise is believed if the slope is this many of its errors, if it changes the variance this many times over
# the image, and if no tenth of the brightnesses is off the line by more than this factor.
_LEAST_SIGNIFICANCE, _LEAST_GROWTH, _MOST_MISFIT = 7.0, 1.6, 1.35
# Nor may this many of the brightest blocks have less than this share of the variance that the line gives them.
_BRIGHTEST_BLOCKS, _LEAST_SHARE_OF_LINE = 30, 0.45
_LEAST_CORRELATION = 0.05
# A block holds more than the ground if its mean is higher by this many times the spread of the ground's means.
_ABOVE_THE_GROUND = 8


@dataclass(frozen=True)
class _Line:
    slope: float
    intercept: float
    significance: float
    #: The blocks that it was fitted on, and the variance that it gives each block.
    kept: np.ndarray
    expected: np.ndarray


def estimate_shot_noise(image: ArrayLike) -> ShotNoise:
    """The gain, offset and read noise of an image of counted light, in its own units. Alpha is ignored.

    One image cannot tell read noise from the shot noise of a background. So read noise is found only where it
    takes pixels below any possible offset, and the darkest part of the image is then taken to have no light.
    """
    noise = find_shot_noise(split_alpha(check_image(image))[0])
    if noise is None:
        raise BayesLensError("The noise of this image does not grow with the light as shot noise does.")
    return noise


def find_shot_noise(pixels: np.ndarray, ignored: np.ndarray | None = None) -> ShotNoise | None:
    """As `estimate_shot_noise` for H×W(×3) pixels, or None. Pixels that are `ignored` (H×W) do not count."""
    blocks = _blocks(pixels, ignored)
    return _noise_of(blocks) or _noise_of(_with_less_ground(blocks))


def _with_less_ground(blocks: np.ndarray) -> np.ndarray:
    """Where a few cells lie on a wide, dark ground: their blocks, and as many of it. Otherwise none."""
    if not len(blocks):
        return blocks
    means = blocks.mean(axis=1)
    darkest, ground = np.quantile(means, [0.16, 0.5])
    bound = ground + _ABOVE_THE_GROUND * (ground - darkest)
    # A sharp star leaves most of its block dark, and its own detail would pass for a high gain.
    dark, lit = blocks[means <= bound], blocks[means > bound]
    lit = lit[np.median(lit, axis=1) > bound]
    return (
        np.concatenate([lit, dark[:: len(dark) // len(lit)]]) if 0 < 2 * len(lit) < len(dark) else blocks[:0]
    )


def _noise_of(blocks: np.ndarray) -> ShotNoise | None:
    if len(blocks) < _FEWEST_BLOCKS or np.ptp(blocks) == 0:
        return None
    black, span = blocks.min(), np.ptp(blocks)
    blocks = (blocks - black) / span
    means = blocks.mean(axis=1)
    with single_blas_thread():
        power = (blocks @ dct_dictionary(_SIDE)) ** 2
        fine = power[:, _FINE].mean(axis=1)
        line = _fit_line(means, fine, _without_sharp_detail(power))
        if line is not None:
            activity = power[:, _COARSE | _MIDDLE].mean(axis=1) / line.expected
            line = _fit_line(
                means, fine, _without_sharp_detail(power) & _flat_for_their_brightness(means, activity)
            )
        if line is None or not _is_convincing(line, means, fine):
            return None
        correlation = _correlation(power[line.kept] / line.expected[line.kept, None])
    fine_share = _spectrum(correlation)[_FINE].mean()
    gain, intercept = line.slope / fine_share, line.intercept / fine_share
    offset = -intercept / gain
    if np.quantile(blocks, 0.002) < offset - gain / 4:
        offset = max(offset, np.quantile(means, 0.02))
    read_noise = np.sqrt(max(gain * (offset + intercept / gain), 0))
    return ShotNoise(float(gain * span), float(black + offset * span), float(read_noise * span), correlation)


def _blocks(pixels: np.ndarray, ignored: np.ndarray | None) -> np.ndarray:
    """Blocks × pixels, from all over the image and from each channel, without the saturated ones."""
    if min(pixels.shape[:2]) < _SIDE:
        return np.empty((0, _SIDE**2))
    step = max(_SIDE // 2, int(np.ceil(np.sqrt(pixels.size / _MOST_BLOCKS))))
    blocks = sliding_window_view(pixels, (_SIDE, _SIDE), (0, 1))[::step, ::step]
    if ignored is not None:
        blocks = blocks[~sliding_window_view(ignored, (_SIDE, _SIDE))[::step, ::step].any(axis=(2, 3))]
    blocks = blocks.reshape(-1, _SIDE**2).astype(float)
    return blocks[np.count_nonzero(blocks == blocks.max(initial=-np.inf), axis=1) < _SIDE // 2]


def _without_sharp_detail(power: np.ndarray) -> np.ndarray:
    """The blocks whose spectrum falls no more steeply than is usual. That does not depend on their level."""
    steepness = (power[:, _MIDDLE].mean(axis=1) + 1e-20) / (power[:, _FINE].mean(axis=1) + 1e-20)
    return steepness <= 3 * np.quantile(steepness, 0.3)


def _flat_for_their_brightness(means: np.ndarray, activity: np.ndarray) -> np.ndarray:
    """The blocks that hold little but noise, and the flattest third at brightnesses where few do."""
    bins = np.searchsorted(np.linspace(means.min(), np.quantile(means, 0.995), 12), means)
    bounds = np.zeros(bins.max() + 1)
    for index in np.unique(bins):
        bounds[index] = np.quantile(activity[bins == index], 1 / 3)
    return activity <= np.maximum(bounds, _OUTLIER)[bins]


def _fit_line(means: np.ndarray, variances: np.ndarray, usable: np.ndarray) -> _Line | None:
    """Least squares, weighted anew each round, since a variance's error is in proportion to it."""
    kept, weights = usable & (variances <= np.quantile(variances, 0.98)), np.ones(len(means))
    for _ in range(_ROUNDS):
        if np.count_nonzero(kept) < _FEWEST_BLOCKS:
            return None
        weights = weights * kept
        centre, level = np.average(means, weights=weights), np.average(variances, weights=weights)
        spread = weights @ (means - centre) ** 2
        slope = weights @ ((means - centre) * (variances - level)) / (spread or np.inf)
        if slope <= 0:
            return None
        line = level + slope * (means - centre)
        error = np.sqrt(weights @ (variances - line) ** 2 / np.count_nonzero(kept) / spread)
        # A block is expected to hold a few photons at least, so that empty ones do not take all the weight.
        expected = np.maximum(line, 0) + 4 * slope**2 / _SIDE**2
        kept, weights = usable & (variances < _OUTLIER * expected), expected**-2
    return _Line(slope, level - slope * centre, slope / (error or 1e-300), kept, expected)


def _is_convincing(line: _Line, means: np.ndarray, variances: np.ndarray) -> bool:
    order = np.flatnonzero(line.kept)[np.argsort(means[line.kept])]
    least, most = np.quantile(line.expected[order], [0.01, 0.99])
    floor = line.expected - line.intercept - line.slope * means
    tenths = np.array_split(order, 10)
    misfits = np.log([np.mean((variances + floor)[part] / line.expected[part]) + 1e-9 for part in tenths])
    # Gaussian noise that was clipped at black grows too, but only in the shadows.
    late_growth = np.log(line.expected[tenths[-1]].mean() / line.expected[tenths[5]].mean())
    # On a wide, black ground the shadows fill all the tenths, and only the very brightest blocks show that.
    brightest = np.argsort(means)[-_BRIGHTEST_BLOCKS:]
    return bool(
        np.median((variances + floor)[brightest] / line.expected[brightest]) > _LEAST_SHARE_OF_LINE
        and line.significance > _LEAST_SIGNIFICANCE
        and most > _LEAST_GROWTH * least
        and np.abs(misfits).max() < np.log(_MOST_MISFIT)
        and misfits[5] - misfits[-1] < late_growth / 2
    )


def _correlation(power: np.ndarray) -> tuple[float, float]:
    """The correlations whose spectrum is nearest to that of the flatter half of the blocks."""
    steepness = power[:, _COARSE].mean(axis=1) / (power[:, _FINE | _MIDDLE].mean(axis=1) + 1e-20)
    lit = power[:, _FINE].mean(axis=1) > 0.1
    flat = power[lit & (steepness <= np.median(steepness[lit]))].mean(axis=0).reshape(_SIDE, _SIDE)
    candidates = np.arange(0, MOST_CORRELATION, 0.02)
    models = np.log([_block_power(each)[2:] for each in candidates])
    found = []
    for table in (flat, flat.T):
        measured = np.log(table[2:, 2:].mean(axis=1))
        best = float(candidates[np.argmin(np.var(models - measured, axis=1))])
        found.append(round(best, 2) if best > _LEAST_CORRELATION else 0.0)
    return found[0], found[1]


def _block_power(correlation: float) -> np.ndarray:
    """The variance of each DCT coefficient along one side of a block."""
    places = np.arange(_SIDE)
    waves = np.cos(2 * np.pi * np.outer(dct_frequencies(_SIDE), places + 0.5))
    waves /= np.linalg.norm(waves, axis=1, keepdims=True)
    return np.diag(waves @ correlation ** np.subtract.outer(places, places) ** 2 @ waves.T)


def _spectrum(correlation: tuple[float, float]) -> np.ndarray:
    return np.outer(*map(_block_power, correlation)).ravel()
