"""The kernels that resample a photo. Samples are interleaved, and a vector register holds all those of a pixel.

A register is wider than a pixel, so each array that is read or written through one ends in `LANES` spare values.
"""

import math

import numpy as np

from bayeslens.engine.kernels import inlined, kernel
from bayeslens.engine.simd import Pointer, Row, address, load, maximum, minimum, repeat, store


@kernel
def thin(
    photo: np.ndarray,
    channels: int,
    rows: np.ndarray,
    row_weights: np.ndarray,
    columns: np.ndarray,
    column_weights: np.ndarray,
    line: np.ndarray,
    thinned: np.ndarray,
) -> None:
    """thinned[i, j] = Σₐ Σᵦ row_weights[i, a] column_weights[j, b] photo[rows[i, a], columns[j, b]].

    `photo` is H × (W·channels), and `line` is scratch for the columns that are used.
    """
    first, last = columns[0, 0] * channels, (columns[-1, -1] + 1) * channels
    target, sums = address(thinned), address(line)
    for i in range(len(rows)):
        line[:] = 0
        for tap in range(rows.shape[1]):
            values, weight = photo[rows[i, tap], first:last], row_weights[i, tap]
            for at in range(len(values)):
                line[at] += weight * np.float32(values[at])
        for j in range(len(columns)):
            total = repeat(0)
            for tap in range(columns.shape[1]):
                total += load(sums + (columns[j, tap] * channels - first)) * column_weights[j, tap]
            store(total, target + (i * len(columns) + j) * channels)


@kernel
def paint_triangles(corners: np.ndarray, owners: np.ndarray) -> None:
    """Give each pixel of H×W `owners` the index of the triangle that covers it. `corners` is T×3 and complex."""
    height, width = owners.shape
    slack = 1e-6  # Neighbours overlap by this much, so that rounding leaves no crack between them.
    for index in range(len(corners)):
        a, b, c = corners[index]
        top, bottom = min(a.imag, b.imag, c.imag) - slack, max(a.imag, b.imag, c.imag) + slack
        for y in range(max(math.ceil(top), 0), min(math.floor(bottom), height - 1) + 1):
            left, right = float(width), -1.0
            for start, end in ((a, b), (b, c), (c, a)):
                if min(start.imag, end.imag) - slack <= y <= max(start.imag, end.imag) + slack:
                    rise = end.imag - start.imag
                    share = min(max((y - start.imag) / rise, 0.0), 1.0) if rise else 0.0
                    x = start.real + share * (end.real - start.real)
                    left, right = min(left, x), max(right, x)
            for x in range(max(math.ceil(left - slack), 0), min(math.floor(right + slack), width - 1) + 1):
                owners[y, x] = index


@inlined
def _cubic(before: Row, low: Row, high: Row, after: Row, share: Row) -> Row:
    """Keys's cubic (a = −½) through four samples, at `share` of the way from `low` to `high`."""
    slope, cubed = high - before, (low - high) * 3 + after - before
    return low + (share * 0.5) * (slope + share * ((before + high - low - low) - cubed + share * cubed))


@inlined
def _down(column: Pointer, stride: int, a: Row, b: Row, c: Row, d: Row) -> Row:
    return (
        load(column) * a
        + load(column + stride) * b
        + load(column + 2 * stride) * c
        + load(column + 3 * stride) * d
    )


@kernel
def sample(
    window: np.ndarray,
    shape: tuple[int, int, int],
    owners: np.ndarray,
    maps: np.ndarray,
    limits: np.ndarray,
    gain: float,
    values: np.ndarray,
    inside: np.ndarray,
) -> None:
    """Fill H×W×C `values` by cubic interpolation in a flat `window` of `shape`, times `gain`.

    Pixel (x, y) is taken at m₀ + x m₁ + y m₂, for the complex m = maps[owners[y, x]]. `limits` holds the lowest
    and highest value, x and y. A position beyond them is moved to the edge, and is false in H×W `inside`.
    """
    height, width, channels = shape
    stride, source, target = width * channels, address(window), address(values)
    lowest, highest = repeat(limits[0, 0]), repeat(limits[0, 1])
    left, right, top, bottom = limits[1, 0], limits[1, 1], limits[2, 0], limits[2, 1]
    starts, across = np.empty(owners.shape[1], np.int64), np.empty((2, owners.shape[1]), np.float32)
    for y in range(len(owners)):
        for x in range(owners.shape[1]):
            owner = np.uint32(owners[y, x])
            u = maps[owner, 0].real + x * maps[owner, 1].real + y * maps[owner, 2].real
            v = maps[owner, 0].imag + x * maps[owner, 1].imag + y * maps[owner, 2].imag
            inside[y, x] = (left <= u) & (u <= right) & (top <= v) & (v <= bottom)
            u = min(u, width - 3.0) if u > 1 else 1.0
            v = min(v, height - 3.0) if v > 1 else 1.0
            starts[x] = (int(v) - 1) * stride + (int(u) - 1) * channels
            across[0, x], across[1, x] = u - int(u), v - int(v)
        for x in range(owners.shape[1]):
            corner, t = source + starts[x], repeat(across[1, x])
            rest = 1 - t
            bend = t * rest * -0.5
            a, d = bend * rest, bend * t
            c = t * (0.5 + t * (2 - t * 1.5))
            b = 1 - a - c - d
            value = _cubic(
                _down(corner, stride, a, b, c, d),
                _down(corner + channels, stride, a, b, c, d),
                _down(corner + 2 * channels, stride, a, b, c, d),
                _down(corner + 3 * channels, stride, a, b, c, d),
                repeat(across[0, x]),
            )
            store(
                minimum(maximum(value, lowest), highest) * gain, target + (y * owners.shape[1] + x) * channels
            )
