"""Histograms of gradient orientations: what the learners see of an image."""

import math

import numpy as np

from bayeslens.engine.kernels import kernel

ORIENTATIONS = 8
_MIRRORED_ORIENTATIONS = (4 - np.arange(ORIENTATIONS)) % ORIENTATIONS
_DIAGONAL = 1.4142  # The length of the step (1, 1).
_BLUR_RADIUS = 2.2  # In standard deviations.
_ENERGY_FLOOR = 0.005  # For each cell. It keeps the noise of a flat place from being scaled up.


@kernel
def orientations(grey: np.ndarray) -> np.ndarray:
    """H×W×8: the root of each Sobel gradient's size, shared between the nearest axis and diagonal."""
    height, width = grey.shape
    channels = np.zeros((height, width, ORIENTATIONS), np.float32)
    for y in range(1, height - 1):
        above, level, below = grey[y - 1], grey[y], grey[y + 1]
        for x in range(width - 2):
            falling, rising = below[x + 2] - above[x], above[x + 2] - below[x]
            dx = falling + rising + 2 * (level[x + 2] - level[x])
            dy = falling - rising + 2 * (below[x + 1] - above[x + 1])
            across, down = abs(dx), abs(dy)
            scale = 0.5 / math.sqrt(math.sqrt(dx * dx + dy * dy) + 1e-6)
            axis = 4 * (dx < 0) if across > down else 2 + 4 * (dy < 0)
            diagonal = 1 + 2 * ((dx < 0) != (dy < 0)) + 4 * (dy < 0)
            channels[y, x + 1, axis] = abs(across - down) * scale
            channels[y, x + 1, diagonal] = _DIAGONAL * min(across, down) * scale
    return channels


@kernel
def pooled(channels: np.ndarray, sigma: float, stride: int) -> np.ndarray:
    """Blur H×W×8 channels by `sigma` pixels, and keep every `stride`-th row and column."""
    height, width, _ = channels.shape
    radius = int(_BLUR_RADIUS * sigma + 0.5)
    taps = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    weights = (taps / taps.sum()).astype(np.float32)
    result = np.zeros(((height - 1) // stride + 1, (width - 1) // stride + 1, ORIENTATIONS), np.float32)
    rows = channels.reshape(height, -1)
    line = np.zeros((width + 2 * radius) * ORIENTATIONS, np.float32)
    inner = line[radius * ORIENTATIONS : (radius + width) * ORIENTATIONS]
    for y in range(result.shape[0]):
        inner[:] = 0
        for tap in range(max(0, radius - y * stride), min(2 * radius + 1, height + radius - y * stride)):
            source, weight = rows[y * stride + tap - radius], weights[tap]
            for at in range(len(inner)):
                inner[at] += weight * source[at]
        for x in range(result.shape[1]):
            for channel in range(ORIENTATIONS):
                total = np.float32(0)
                for tap in range(len(weights)):
                    total += weights[tap] * line[np.uint32((x * stride + tap) * ORIENTATIONS + channel)]
                result[y, x, channel] = total
    return result


@kernel
def describe(
    maps: np.ndarray, owners: np.ndarray, positions: np.ndarray, cells: int, out: np.ndarray
) -> None:
    """Fill each row of `out` with a unit vector of cells×cells samples, two map pixels apart, round a position.

    `maps` is N×H×W×8, and `owners` says in which of them each complex position lies. Indices are unsigned, which
    spares numba its test for negative ones and lets it vectorise the channels.
    """
    _, height, width, _ = maps.shape
    values = np.empty(cells * cells * ORIENTATIONS, np.float32)
    for sample in range(len(positions)):
        plane = maps[owners[sample]].ravel()
        for row in range(cells):
            y = min(max(positions[sample].imag + 2 * row - cells + 1, 0.0), height - 1.001)
            down = np.float32(y - int(y))
            for column in range(cells):
                x = min(max(positions[sample].real + 2 * column - cells + 1, 0.0), width - 1.001)
                across = np.float32(x - int(x))
                upper = np.uint64((int(y) * width + int(x)) * ORIENTATIONS)
                lower = upper + np.uint64(width * ORIENTATIONS)
                target, right = np.uint64((row * cells + column) * ORIENTATIONS), np.uint64(ORIENTATIONS)
                for channel in range(ORIENTATIONS):
                    at = np.uint64(channel)
                    top = plane[upper + at] + across * (plane[upper + right + at] - plane[upper + at])
                    bottom = plane[lower + at] + across * (plane[lower + right + at] - plane[lower + at])
                    values[target + at] = top + down * (bottom - top)
        energy = np.float32(_ENERGY_FLOOR * cells * cells)
        for index in range(len(values)):
            energy += values[index] * values[index]
        scale = np.float32(1 / math.sqrt(energy))
        for index in range(len(values)):
            out[sample, index] = values[index] * scale


def mirrored_order(rows: int, columns: int) -> np.ndarray:
    """The order that turns a grid of cells into that of the mirrored image."""
    grid = np.arange(rows * columns * ORIENTATIONS).reshape(rows, columns, ORIENTATIONS)
    return grid[:, ::-1, _MIRRORED_ORIENTATIONS].ravel()
