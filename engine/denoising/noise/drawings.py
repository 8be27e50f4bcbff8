"""Text, barcodes and line art. They have no flat block to read noise in, but the paper between the strokes is level.

The bounds were chosen on rendered pages, photos and simulated photon counts, to tell the first from the others.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_SIDE, _MOST_BLOCKS = 8, 2000
# A block holds a stroke if it spans this share of the image's range. Most blocks that are not blank must.
_STROKE, _MOST_OF_THE_BLOCKS = 0.35, 0.6
# From the paper's extreme pixel in a block to the sixth is about σ, and a small share of the block's contrast.
_RANK, _WIDEST_GAP = 5, 0.11
# Strokes join their pixels, where photons fall singly.
_LEAST_CORRELATION = 0.2
# Ink has a full strength that many marked pixels come close to, where counts thin out towards their highest.
_NEAR_FULL, _FULL_SHARE = 0.8, 0.05
# Where the paper was clipped at white, this share of the 2×2 squares dips below it by about σ in all, or less.
_LEVEL_SHARE = 0.16
# Two values only, of which the rarer has this share: a count that frequent would sometimes be doubled.
_DITHER_SHARE = 0.03
# Noise under this share of the contrast is rounding, or the edge of a stroke.
_FAINTEST = 0.012
# Noisy paper is of one value from block to block, to within this share of the contrast. The edges of a photo are not.
_MOST_SHADING = 0.07


def noise_of_drawing(pixels: np.ndarray) -> float | None:
    """σ of the paper, if an H×W(×3) image is made of strokes on a plain ground."""
    blocks = _marked_blocks(pixels)
    if not len(blocks):
        return None
    ordered = np.sort(blocks.reshape(len(blocks), -1), axis=1)
    lows, highs = ordered[:, :1], ordered[:, -1:]
    is_two_valued = np.all((ordered == lows.min()) | (ordered == highs.max()))
    if is_two_valued and _DITHER_SHARE < np.mean(ordered == lows) < 1 - _DITHER_SHARE:
        return 0.0
    contrast = (highs - lows).ravel()
    is_stroke = contrast > _STROKE * np.ptp(np.quantile(ordered[:, [0, -1]], [0.01, 0.99]))
    if is_stroke.mean() < _MOST_OF_THE_BLOCKS:
        return None
    blocks, ordered, contrast = blocks[is_stroke], ordered[is_stroke], np.median(contrast[is_stroke])
    dark_gap, light_gap = np.median(np.abs(ordered[:, [_RANK, -1 - _RANK]] - ordered[:, [0, -1]]), axis=0)
    gap = min(dark_gap, light_gap)
    is_light = light_gap < dark_gap or (
        light_gap == dark_gap and ordered.mean() > np.mean(ordered[:, [0, -1]])
    )
    marks = np.abs(blocks - ordered[:, -1 if is_light else 0, None, None])
    if gap > _WIDEST_GAP * contrast or not _are_strokes(marks, contrast):
        return None
    if gap == 0:
        pairs = marks[:, 1:] + marks[:, :-1]
        gap = np.quantile(pairs[..., 1:] + pairs[..., :-1], _LEVEL_SHARE)
    if gap < _FAINTEST * contrast:
        return 0.0
    lower, upper = np.quantile(ordered[:, -1 - _RANK if is_light else _RANK], [0.25, 0.75])
    channels = pixels.size // (pixels.shape[0] * pixels.shape[1])
    return float(gap / math.sqrt(channels)) if upper - lower < _MOST_SHADING * contrast else None


def _marked_blocks(pixels: np.ndarray) -> np.ndarray:
    """N×8×8 sums of the channels, from all over the image, without the blocks of one value."""
    if min(pixels.shape[:2]) < _SIDE:
        return np.empty((0, _SIDE, _SIDE))
    step = max(math.ceil(math.sqrt(pixels.shape[0] * pixels.shape[1] / _MOST_BLOCKS)) | 1, 3)
    blocks = sliding_window_view(pixels, (_SIDE, _SIDE), (0, 1))[::step, ::step].astype(float)
    blocks = (blocks.sum(axis=2) if pixels.ndim == 3 else blocks).reshape(-1, _SIDE, _SIDE)
    return blocks[np.ptp(blocks, axis=(1, 2)) > 0]


def _are_strokes(marks: np.ndarray, contrast: float) -> bool:
    marks = marks / contrast
    strengths = marks[marks > 2 * _WIDEST_GAP]
    is_inked = np.mean(strengths >= _NEAR_FULL * np.quantile(strengths, 0.995)) > _FULL_SHARE
    centred = marks - marks.mean(axis=(1, 2), keepdims=True)
    joined = max(np.mean(centred[:, 1:] * centred[:, :-1]), np.mean(centred[..., 1:] * centred[..., :-1]))
    return bool(is_inked and joined > _LEAST_CORRELATION * np.mean(centred**2))
