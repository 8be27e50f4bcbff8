"""An offset in each column or row. It runs the whole way, so all bands across it agree on it."""

from statistics import NormalDist

import numpy as np
import scipy

from bayeslens.engine.denoising.noise.model import dct_frequencies
from bayeslens.engine.denoising.tiles import float_type
from bayeslens.engine.jobs import checkpoint, single_blas_thread

_MAD = NormalDist().inv_cdf(0.75)
_BANDS, _ROWS_TO_DETECT, _ROWS_TO_MEASURE = 8, 256, 1024
# In shorter columns, coarse grain alone makes the bands agree.
_SHORTEST = 64
# Stripes are believed if neighbours differ this many times more than the bands' disagreement explains, and if
# their standard deviation lies between these multiples of the noise's. Stronger ones are taken for picture.
_AGREEMENT, _FAINTEST, _STRONGEST = 2.0, 0.08, 3.5
# What is then measured must lie within these multiples of what was detected.
_LEAST_FOUND, _MOST_FOUND = 0.65, 2.0
# Columns are compared at these distances. The far ones fix wide stripes, where the ground is plain.
_LAGS = (1, 2, 3, 6, 13, 27, 55)
# A difference further than this many σ from its column's median comes from the picture.
_EDGE = 3.5
# Below this frequency, in cycles per pixel, no more is removed than stripes have at the high frequencies.
_FINE = 0.1


def remove_stripes(pixels: np.ndarray, ignored: np.ndarray | None) -> tuple[np.ndarray, list[str]]:
    """An H×W image without the stripes that it shows, and notes of which there were."""
    notes = []
    for name, turned in (("Column", np.asarray), ("Row", np.transpose)):
        checkpoint()
        unseen = np.zeros((1, 1), bool) if ignored is None else turned(ignored)
        offsets = _column_offsets(turned(pixels), np.broadcast_to(unseen, turned(pixels).shape))
        if offsets is not None:
            pixels = turned(np.subtract(turned(pixels), offsets, dtype=float_type(pixels)))
            notes.append(f"{name} stripes removed")
    return pixels, notes


def _column_offsets(pixels: np.ndarray, ignored: np.ndarray) -> np.ndarray | None:
    if len(pixels) < _SHORTEST:
        return None
    rows = _sampled_rows(len(pixels), _ROWS_TO_DETECT)
    sample = pixels[rows].astype(float)
    bends = np.diff(sample, 2, axis=1)
    sigma = np.median(np.abs(np.diff(bends, axis=0))) / _MAD / np.sqrt(12)
    if sigma == 0:
        return None
    # Second differences ignore a gradient, and medians ignore the few true edges that span the image.
    bands = np.clip(bends / sigma, -30, 30).reshape(_BANDS, -1, bends.shape[1]).mean(axis=1)
    common = np.median(np.abs(bands.mean(axis=0))) / _MAD
    chance = np.median(bands.std(axis=0, ddof=1)) / np.sqrt(_BANDS)
    strength = np.sqrt(max(common**2 - chance**2, 0) / 6)
    if common <= _AGREEMENT * chance or not _FAINTEST < strength < _STRONGEST:
        return None
    rows = _sampled_rows(len(pixels), _ROWS_TO_MEASURE)
    with single_blas_thread():
        profile = _profile(pixels[rows] / sigma, ~ignored[rows], strength)
    # Lines of text make the bands agree too, but leave the plain ground between their strokes level.
    if np.median(np.abs(np.diff(profile, 2))) / _MAD < _LEAST_FOUND * common:
        return None
    offsets = _without_picture(profile)
    # A grating is smoother than stripes of its strength would be.
    return sigma * offsets if offsets.std() < _MOST_FOUND * strength else None


def _sampled_rows(height: int, most: int) -> np.ndarray:
    return np.linspace(0, height - 1, min(height, most) // _BANDS * _BANDS).astype(int)


def _profile(sample: np.ndarray, seen: np.ndarray, strength: float) -> np.ndarray:
    """The offsets that best explain the differences between columns, each weighted by how well the bands agree."""
    width = sample.shape[1]
    lags = [lag for lag in _LAGS if lag < width // 2]
    normal, pull = np.zeros((lags[-1] + 1, width)), np.zeros(width)
    normal[0] = 0.1 / strength**2
    for lag in lags:
        differences = sample[:, lag:] - sample[:, :-lag]
        centre = np.median(differences, axis=0)
        plain = seen[:, lag:] & seen[:, :-lag] & (np.abs(differences - centre) < _EDGE)
        sums, counts = (
            each.reshape(_BANDS, -1, width - lag).sum(axis=1)
            for each in ((differences - centre) * plain, plain)
        )
        total = np.maximum(counts.sum(axis=0), 1)
        step = centre + sums.sum(axis=0) / total
        disagreement = np.median(np.var(sums / np.maximum(counts, 1), axis=0)) / _BANDS
        weight = (total / len(sample)) ** 2 / (2 / total + disagreement)
        # A step far beyond those of the stripes is an edge of the picture.
        weight *= np.abs(step - np.median(step)) < 6 * strength
        normal[0, lag:] += weight
        normal[0, :-lag] += weight
        normal[lag, :-lag] -= weight
        pull[lag:] += weight * step
        pull[:-lag] -= weight * step
    return scipy.linalg.solveh_banded(normal, pull, lower=True)


def _without_picture(profile: np.ndarray) -> np.ndarray:
    """Shading runs the whole way too, but has far more power at the low frequencies than stripes have."""
    waves, frequencies = scipy.fft.dct(profile, norm="ortho"), dct_frequencies(len(profile))
    stripes = np.mean(waves[frequencies > _FINE] ** 2)
    power = np.maximum(scipy.ndimage.uniform_filter1d(waves**2, 9) / 2, waves**2 / 6)
    shares = np.where(frequencies > _FINE, 1, stripes / np.maximum(power, stripes + 1e-30))
    return scipy.fft.idct(waves * shares * (frequencies > 0), norm="ortho")
