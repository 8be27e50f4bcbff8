"""The kernels that resample a photo. Samples are interleaved, and a vector register holds all those of a pixel.

A register is wider than a pixel, so each array that is read or written through one ends in `LANES` spare values.
"""

import math

import numpy as np

from bayeslens.engine.kernels import inlined, kernel
from bayeslens.engine.simd import LANES, Pointer, Row, address, load, maximum, minimum, repeat, store

# Keys's cubic (a = −½): the weight of each of four taps, in powers of the share of the way between the middle two.
_CUBIC = np.array([[0, -0.5, 1, -0.5], [1, 0, -2.5, 1.5], [0, 0.5, 2, -1.5], [0, 0, -0.5, 0.5]], np.float32)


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
def copy(photo: np.ndarray, channels: int, rows: np.ndarray, columns: np.ndarray, window: np.ndarray) -> None:
    """window[i, j] = photo[rows[i], columns[j]], for columns that run on by one but repeat at either end."""
    first, last, length = columns[0] * channels, (columns[-1] + 1) * channels, len(columns) * channels
    before = (np.searchsorted(columns, columns[0], "right") - 1) * channels
    for i in range(len(rows)):
        values, line = photo[rows[i], first:last], window[i * length : (i + 1) * length]
        middle = line[before:]
        for at in range(len(values)):
            middle[at] = values[at]
        for at in range(before - 1, -1, -1):
            line[at] = line[at + channels]
        for at in range(before + len(values), length):
            line[at] = line[at - channels]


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
    length, channels = owners.shape[1], shape[2]
    across, down = np.empty(length), np.empty(length)
    starts, shares = np.empty(length, np.int32), np.empty((2, length), np.float32)
    rows, pairs = np.empty(length, np.int32), np.zeros((length + 1) * LANES, np.float32)
    weights = np.zeros(
        (2, 4, LANES), np.float32
    )  # Of taps 0 and 1, and of 2 and 3, for each power, lane by lane.
    for tap in range(4):
        for lane in range(tap % 2 * channels, (tap % 2 + 1) * channels):
            for power in range(4):  # Assigning a slice would double the time to compile.
                weights[tap // 2, power, lane] = _CUBIC[tap, power]
    for y in range(len(owners)):
        _map_row(owners[y], maps, y, across, down)
        _check_row(across, down, limits, inside[y])
        _split(across, shape[1], starts, shares[0])
        _split(down, shape[0], rows, shares[1])
        _blend_row(window, shape[1], channels, starts, rows, shares, weights, pairs)
        _finish_row(pairs, channels, limits, gain, values[y * length * channels :])


@kernel
def _map_row(owners: np.ndarray, maps: np.ndarray, y: int, across: np.ndarray, down: np.ndarray) -> None:
    start = 0
    while start < len(owners):
        owner, end = owners[start], start + 1
        while end < len(owners) and owners[np.uint32(end)] == owner:
            end += 1
        origin, step = maps[owner, 0] + y * maps[owner, 2], maps[owner, 1]
        for x in range(np.uint32(start), np.uint32(end)):
            across[x], down[x] = origin.real + x * step.real, origin.imag + x * step.imag
        start = end


@kernel
def _check_row(across: np.ndarray, down: np.ndarray, limits: np.ndarray, inside: np.ndarray) -> None:
    left, right, top, bottom = limits[1, 0], limits[1, 1], limits[2, 0], limits[2, 1]
    for x in range(len(across)):
        inside[x] = (left <= across[x]) & (across[x] <= right) & (top <= down[x]) & (down[x] <= bottom)


@kernel
def _split(positions: np.ndarray, length: int, firsts: np.ndarray, shares: np.ndarray) -> None:
    """Into the first of four taps, and the share of the way from the second to the third. NaN is safe too."""
    last = length - 3.0
    for x in range(len(positions)):
        position = positions[x] if positions[x] > 1 else 1.0
        position = position if position < last else last
        whole = np.int32(position)
        firsts[x], shares[x] = whole - 1, position - whole


@kernel
def _blend_row(
    window: np.ndarray,
    width: int,
    channels: int,
    columns: np.ndarray,
    rows: np.ndarray,
    shares: np.ndarray,
    weights: np.ndarray,
    pairs: np.ndarray,
) -> None:
    """A register holds two neighbouring pixels, so each result is left as a pair that is yet to be added."""
    source, target, stride = address(window), address(pairs), width * channels
    near, far = address(weights), address(weights) + 4 * LANES
    for x in range(len(columns)):
        corner = source + (rows[x] * stride + columns[x] * channels)
        t, s = repeat(shares[1, x]), repeat(shares[0, x])
        rest = 1 - t
        bend = t * rest * -0.5
        a, c, d = bend * rest, t * (0.5 + t * (2 - t * 1.5)), bend * t
        left = _down(corner, stride, a, c, d) * _polynomial(near, s)
        store(left + _down(corner + 2 * channels, stride, a, c, d) * _polynomial(far, s), target + x * LANES)


@inlined
def _down(top: Pointer, stride: int, a: Row, c: Row, d: Row) -> Row:
    """Four rows, of which the second has the weight that the other three leave."""
    b = 1 - a - c - d
    return load(top) * a + load(top + stride) * b + load(top + 2 * stride) * c + load(top + 3 * stride) * d


@inlined
def _polynomial(powers: Pointer, s: Row) -> Row:
    return load(powers) + s * (
        load(powers + LANES) + s * (load(powers + 2 * LANES) + s * load(powers + 3 * LANES))
    )


@kernel
def _finish_row(
    pairs: np.ndarray, channels: int, limits: np.ndarray, gain: float, values: np.ndarray
) -> None:
    source, target = address(pairs), address(values)
    lowest, highest, factor = repeat(limits[0, 0]), repeat(limits[0, 1]), repeat(gain)
    for x in range(len(pairs) // LANES - 1):
        value = load(source + x * LANES) + load(source + (x * LANES + channels))
        store(minimum(maximum(value, lowest), highest) * factor, target + x * channels)
