"""Passes over halved copies of a picture, which reach the blotches that are too wide for a patch."""

from collections.abc import Sequence

import numpy as np

from bayeslens.engine.denoising.groups.passes import removed_noise, smallest_side
from bayeslens.engine.denoising.groups.recipes import Pass
from bayeslens.engine.kernels import kernel


def blotches(planes: np.ndarray, passes: Sequence[Pass], origin: tuple[int, int] = (0, 0)) -> np.ndarray:
    """What `passes` take from C×H×W float32 planes: the first at half their size, the next at a quarter, and so on.

    `origin` is the planes' place in the image, so that overlapping regions average the same pixels.
    """
    top, left = origin[0] % 2, origin[1] % 2
    height, width = planes.shape[1:]
    whole = np.pad(planes, [(0, 0), (top, (top + height) % 2), (left, (left + width) % 2)], "edge")
    rows = whole[:, ::2] + whole[:, 1::2]
    half, corner = (rows[..., ::2] + rows[..., 1::2]) / 4, (origin[0] // 2, origin[1] // 2)
    missing = [(0, max(smallest_side(passes[:1]) - length, 0)) for length in half.shape[1:]]
    filled = np.pad(half, [(0, 0), *missing], "symmetric")
    removed = removed_noise(filled, np.zeros_like(filled), 1.0, passes[:1], corner)
    removed = removed[:, : half.shape[1], : half.shape[2]]
    if passes[1:]:
        removed += blotches(half - removed, passes[1:], corner)
    _enlarge(np.pad(removed, [(0, 0), (1, 1), (1, 1)], "edge"), whole)
    return whole[:, top : top + height, left : left + width]


@kernel
def _enlarge(padded: np.ndarray, doubled: np.ndarray) -> None:
    """Bilinear interpolation to twice the size, of planes that have a rim of one pixel."""
    near, far = np.float32(0.75), np.float32(0.25)
    row = np.empty(padded.shape[2], np.float32)
    for channel in range(len(doubled)):
        for y in range(doubled.shape[1]):
            nearer, farther = padded[channel, y // 2 + 1], padded[channel, y // 2 + 2 * (y % 2)]
            for x in range(len(row)):
                row[x] = near * nearer[x] + far * farther[x]
            for x in range(len(row) - 2):
                doubled[channel, y, 2 * x] = near * row[x + 1] + far * row[x]
                doubled[channel, y, 2 * x + 1] = near * row[x + 1] + far * row[x + 2]
