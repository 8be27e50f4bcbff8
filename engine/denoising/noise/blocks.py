"""A sample of an image's blocks in the DCT, and the flattest among them.

The coefficients fall into two halves: those that keep their sign when a block is turned upside down, and those
that change it. In stationary Gaussian noise the halves are independent, whatever its spectrum. So a block that
is chosen because one half is small gives an unbiased reading of the other.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bayeslens.engine.denoising.colour import to_opponent
from bayeslens.engine.denoising.noise.model import dct_frequencies, thinned
from bayeslens.engine.sparse.dictionaries import dct_dictionary

SIDE = 12
#: Each coefficient's frequency in cycles per pixel, and the two halves as masks. Neither has the block's mean.
RADIUS = np.hypot.outer(dct_frequencies(SIDE), dct_frequencies(SIDE)).ravel()
HALVES = (np.indices((SIDE, SIDE)).sum(axis=0).ravel() % 2 == [[0], [1]]) & (RADIUS > 0)

_PIXELS = np.arange(SIDE * SIDE).reshape(SIDE, SIDE)
_SIDES = np.vstack([_PIXELS[[0, -1]], _PIXELS.T[[0, -1]]])
_MOST_BLOCKS, _LEAST_STEP = 3000, 4
_MOST_CLIPPED = SIDE * SIDE // 3
_FEWEST_BLOCKS = 12
_LEAST_VISIBLE = 0.05


@dataclass(frozen=True)
class Blocks:
    #: Channels × blocks × coefficients, and their squares, for pixels that are mapped to 0 … 1.
    coefficients: np.ndarray
    power: np.ndarray
    brightness: np.ndarray
    #: The pixel value that is mapped to 0, and how much higher that mapped to 1 is.
    black: float
    span: float
    #: How many independent blocks one of these is worth, as they may overlap.
    worth: float
    #: The share of all blocks that was left out for having a side of one colour, as in a frame or a drawing.
    blank_share: float


def sample_blocks(colour: np.ndarray, ignored: np.ndarray | None) -> Blocks | None:
    """Blocks from all over an image, without the blank, clipped and ignored ones. None if too few are left."""
    windows = sliding_window_view(colour, (SIDE, SIDE), (0, 1))
    area = windows.shape[0] * windows.shape[1]
    if ignored is not None:  # A small visible part is sampled more densely.
        area = max(area * max(1 - thinned(ignored).mean(), _LEAST_VISIBLE), 1)
    # An odd step does not lock on to JPEG's grid.
    step = max(_LEAST_STEP, math.ceil(math.sqrt(area / _MOST_BLOCKS)) | 1)
    across = max(step, math.ceil(area / min(step, *windows.shape[:2]) / _MOST_BLOCKS))
    # A narrow image needs longer steps along its length.
    places = np.s_[::step, ::across] if windows.shape[0] < windows.shape[1] else np.s_[::across, ::step]
    grid = windows[places]
    pixels = grid.reshape(grid.shape[0] * grid.shape[1], -1, SIDE * SIDE)
    if ignored is not None:
        pixels = pixels[~sliding_window_view(ignored, (SIDE, SIDE))[places].any(axis=(2, 3)).ravel()]
    if len(pixels) < _FEWEST_BLOCKS:
        return None
    black, white = float(pixels.min()), float(pixels.max())
    if black == white:
        return None
    sides = pixels[..., _SIDES]
    blank = (sides == sides[..., :1]).all(axis=(1, 3)).any(axis=1)
    clipped = ((pixels == black) | (pixels == white)).sum(axis=2, dtype=np.uint8).max(axis=1) > _MOST_CLIPPED
    usable = ~blank & ~clipped if np.mean(~blank & ~clipped) > 0.1 else ~blank
    if np.count_nonzero(usable) < _FEWEST_BLOCKS:
        return None
    exact = np.float32 if pixels.dtype.itemsize < 4 else np.float64
    scaled = (np.subtract(pixels[usable], black, dtype=exact) / (white - black)).astype(
        np.float32, copy=False
    )
    planes = to_opponent(scaled[:, 0] if colour.ndim == 2 else scaled.transpose(0, 2, 1))
    coefficients = planes @ dct_dictionary(SIDE).astype(np.float32)
    brightness = coefficients[0, :, 0] / (SIDE * math.sqrt(len(planes)))
    worth = min(1.0, 2 * step * across / SIDE**2)
    return Blocks(coefficients, coefficients**2, brightness, black, white - black, worth, float(blank.mean()))


def flattest(activity: np.ndarray, reading: np.ndarray, variance: float) -> tuple[np.ndarray, float, float]:
    """The blocks of least activity, as many as agree on the reading: their indices, its mean and relative error.

    Both inputs are halves × blocks; each half is read in the blocks that the other one ranks first, which gives
    halves × count indices. `variance` is the relative one of a block's two readings together.
    """
    order = np.argsort(activity[::-1], axis=1)
    total = order.shape[1]
    counts = np.arange(1, total + 1)
    means = np.take_along_axis(reading, order, axis=1).mean(axis=0).cumsum() / counts
    errors = np.sqrt(variance / counts)
    first = min(max(_FEWEST_BLOCKS, total // 80), total) - 1
    last = max(first, total // 2)
    allowed = np.minimum.accumulate((means * (1 + 1.5 * errors))[first : last + 1])
    best = first + np.flatnonzero(means[first : last + 1] <= allowed)[-1]
    return order[:, : best + 1], float(means[best]), float(errors[best])
