"""Three channels that a file calls RGB may be grey, or three stains that must not be mixed."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayeslens.engine.denoising.noise.model import thinned
from bayeslens.engine.denoising.plan import Plan
from bayeslens.engine.denoising.tiles import Tile

_CELL, _MOST_CELLS = 4, 8000
# A channel holds a picture if its coarse contrast has this many times the power that its fine noise explains.
_LEAST_PICTURE = 4.0
# Its contrast must also be gathered in a few places. For colour blotches, as for any Gaussian noise, this is 2.
_LEAST_KURTOSIS = 3.0
# Among 170 photos, the places of contrast in each channel had a correlation above 0.45 with those of another.
_LEAST_LIKENESS = 0.33


def is_grey(pixels: np.ndarray) -> bool:
    """Whether the channels of an H×W×3 image are the same."""
    return all(np.all(part[..., :2] == part[..., 1:]) for part in (thinned(pixels), pixels))


def in_three_channels(plan: Plan) -> Plan:
    return replace(plan, render=lambda tile: np.dstack([plan.render(tile)] * 3), priors=())


def are_unrelated(pixels: np.ndarray) -> bool:
    """Whether one channel of an H×W×3 image shows a picture that neither of the others shares."""
    height, width = pixels.shape[:2]
    if min(height, width) < 8 * _CELL:
        return False
    step = max(math.ceil(math.sqrt(height * width / _MOST_CELLS)), _CELL)
    rows, columns = (
        (np.arange(0, length - 2 * _CELL, step)[:, None] + np.arange(2 * _CELL)).ravel()
        for length in (height, width)
    )
    sample = pixels[rows][:, columns].astype(float)
    # Squares of 2×2 cells: squares down, cell, pixel, squares across, cell, pixel, channel.
    squares = (sample / (np.abs(sample).max() or 1)).reshape(
        len(rows) // (2 * _CELL), 2, _CELL, -1, 2, _CELL, 3
    )
    cells = np.einsum("abcdefg->abdeg", squares) / _CELL**2
    contrast = np.hypot(cells[:, 0, :, 0] - cells[:, 1, :, 1], cells[:, 0, :, 1] - cells[:, 1, :, 0]).reshape(
        -1, 3
    )
    fine = (
        squares[:, 0, 0, :, 0, 0]
        - squares[:, 0, 0, :, 0, 1]
        - squares[:, 0, 1, :, 0, 0]
        + squares[:, 0, 1, :, 0, 1]
    )
    has_picture = np.mean(contrast**2, axis=0) > _LEAST_PICTURE * np.mean(fine**2, axis=(0, 1)) / _CELL**2
    has_picture &= np.mean(contrast**4, axis=0) > _LEAST_KURTOSIS * np.mean(contrast**2, axis=0) ** 2
    centred = contrast - contrast.mean(axis=0)
    centred /= np.linalg.norm(centred, axis=0) + 1e-30
    likeness = centred.T @ centred - np.eye(3)
    return bool(np.any(has_picture & (likeness.max(axis=0) < _LEAST_LIKENESS)))


def side_by_side(plans: Sequence[Plan], noise_of: int) -> Plan:
    """One plan for H×W×3 from a plan for each channel. It reports the noise of the channel `noise_of`."""

    def render(tile: Tile) -> np.ndarray:
        return np.dstack([plan.render(tile) for plan in plans])

    notes = ("Channels denoised apart", *dict.fromkeys(note for plan in plans for note in plan.notes))
    tiles = max((plan.tiles for plan in plans), key=len)
    return replace(plans[noise_of], tiles=tiles, render=render, notes=notes, priors=())
