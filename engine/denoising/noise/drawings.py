"""Telling text, barcodes and line art from noise, which their fine detail otherwise resembles."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_SIDE, _MOST_BLOCKS = 8, 2000
# The bounds were chosen on rendered pages and on simulated photon counts, to tell the two apart.
# In most blocks of a drawing, a good share of the pixels is exactly the paper's value, or the ink's.
_PAPER_SHARE, _MOST_OF_THE_BLOCKS = 0.25, 0.7
# Strokes join their pixels, where photons fall singly.
_LEAST_CORRELATION = 0.25
# Ink has a full strength that many marked pixels come close to, where counts thin out towards their highest.
_NEAR_FULL, _FULL_SHARE = 0.85, 0.04
# Two values only, of which the rarer has this share: a count that frequent would sometimes be doubled.
_DITHER_SHARE = 0.03


def is_drawing(pixels: np.ndarray) -> bool:
    """Whether an H×W(×3) image is made of marks on a ground that has no noise."""
    if min(pixels.shape[:2]) < _SIDE:
        return False
    step = max(math.ceil(math.sqrt(pixels.shape[0] * pixels.shape[1] / _MOST_BLOCKS)) | 1, 3)
    blocks = sliding_window_view(pixels, (_SIDE, _SIDE), (0, 1))[::step, ::step].astype(float)
    blocks = (blocks.sum(axis=2) if pixels.ndim == 3 else blocks).reshape(-1, _SIDE, _SIDE)
    lows, highs = blocks.min(axis=(1, 2), keepdims=True), blocks.max(axis=(1, 2), keepdims=True)
    marked = (lows < highs).ravel()
    if not marked.any():
        return False
    blocks, lows, highs = blocks[marked], lows[marked], highs[marked]
    at_low, at_high = ((blocks == extreme).mean(axis=(1, 2)) for extreme in (lows, highs))
    if np.mean(np.maximum(at_low, at_high) >= _PAPER_SHARE) < _MOST_OF_THE_BLOCKS:
        return False
    is_two_valued = np.ptp(lows) == np.ptp(highs) == 0 and np.all(at_low + at_high == 1)
    if is_two_valued and min(at_low.mean(), at_high.mean()) > _DITHER_SHARE:
        return True
    marks = np.abs(blocks - np.where((at_low > at_high)[:, None, None], lows, highs))
    strengths = marks[marks > 0]
    is_inked = np.mean(strengths >= _NEAR_FULL * np.quantile(strengths, 0.999)) > _FULL_SHARE
    centred = marks - marks.mean(axis=(1, 2), keepdims=True)
    joined = max(np.mean(centred[:, 1:] * centred[:, :-1]), np.mean(centred[..., 1:] * centred[..., :-1]))
    return bool(is_inked and joined > _LEAST_CORRELATION * np.mean(centred**2))
