"""Finding the patches that resemble a reference patch."""

from functools import lru_cache

import numpy as np

from bayeslens.engine.denoising.groups.recipes import Pass
from bayeslens.engine.kernels import kernel
from bayeslens.engine.simd import (
    LANES,
    address,
    aligned_zeros,
    bits_up_to,
    load,
    load_block,
    load_column,
    lowest_bit,
    store_block,
)

_BLOCK = LANES * LANES
_INFINITY_BITS = 0x7F800000
_HALF_OCTAVE = 1 << 22
# What a distance of one pixel costs, squared, beside a difference of σ in every sample.
_REMOTENESS = 1.2e-5


def find_groups(
    plane: np.ndarray, references: tuple[np.ndarray, np.ndarray], last: tuple[int, int], recipe: Pass
) -> np.ndarray:
    """For the patches at all `references` (rows × columns), the flat positions of their groups, themselves first.

    `plane` is float32 in units of σ, and `last` the last position of a patch in it. Near an edge the search
    window moves inwards, so at least one window must fit.
    """
    rows, columns = references
    samples, blocks, penalties = _tables(recipe.height, recipe.width, recipe.window, plane.shape[1])
    groups = np.empty((len(rows) * len(columns), recipe.members), np.int32)
    distances = aligned_zeros(recipe.window**2, np.float32)
    _search(plane, rows, columns, last, recipe.window, samples, blocks, penalties, distances, groups)
    return groups


@lru_cache(64)
def _tables(height: int, width: int, window: int, stride: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    # The plane is nearly free of noise, so every third pixel matches as well as all do.
    samples = np.array([y * stride + x for y in range(height) for x in range(-y % 3, width, 3)])
    blocks = np.array([y * stride + x for y in range(0, window, LANES) for x in range(0, window, LANES)])
    penalties = _REMOTENESS * len(samples) * np.arange(-window, window + 1, dtype=np.float32) ** 2
    return samples, blocks, penalties


@kernel
def _search(
    plane: np.ndarray, rows: np.ndarray, columns: np.ndarray, last: tuple[int, int], side: int,
    samples: np.ndarray, blocks: np.ndarray, penalties: np.ndarray, distances: np.ndarray, groups: np.ndarray,
) -> None:  # fmt: skip
    stride, size = plane.shape[1], groups.shape[1]
    pixels, penalty = address(plane), address(penalties) + side
    # Floats that are not negative sort as their bits do.
    keys = distances.view(np.int32)
    limit = _HALF_OCTAVE << 8
    group = 0
    for row in rows:
        top = min(max(row - side // 2, 0), last[0] + 1 - side)
        for column in columns:
            left = min(max(column - side // 2, 0), last[1] + 1 - side)
            window, reference = top * stride + left, row * stride + column
            down, across = row - top, column - left
            out = address(distances)
            for y in range(0, side, LANES):
                for x in range(0, side, LANES):
                    total = load_column(penalty + (y - down)) + load(penalty + (x - across))
                    candidates = pixels + (window + y * stride + x)
                    for sample in samples:
                        difference = load_block(candidates + sample, stride) - pixels[reference + sample]
                        total += difference * difference
                    store_block(total, out, LANES)
                    out = out + _BLOCK
            keys[((down >> 3) * side + (across & -8) + (down & 7)) * LANES + (across & 7)] = _INFINITY_BITS
            limit = _limit_that_admits(size - 1, keys, limit)

            groups[group, 0] = reference
            found, farthest = 1, np.int32(limit).view(np.float32)
            for block in range(len(blocks)):
                mask = bits_up_to(load_block(address(distances) + block * _BLOCK, LANES), farthest)
                while mask and found < size:
                    bit = lowest_bit(mask)
                    mask &= mask - 1
                    groups[group, found] = window + blocks[block] + (bit >> 3) * stride + (bit & 7)
                    found += 1
            for spare in range(found, size):  # Only if distances are not finite.
                groups[group, spare] = reference
            group += 1


@kernel
def _limit_that_admits(wanted: int, keys: np.ndarray, guess: int) -> int:
    """A limit that `wanted` keys do not exceed (more only if they tie), by bisection from a guess."""
    low, high, reach = -1, _INFINITY_BITS - 1, _HALF_OCTAVE
    while high - low > 1:
        limit, count = np.int32(guess), np.int32(0)
        for index in range(len(keys)):
            count = np.int32(count + (keys[index] <= limit))
        if count == wanted:
            return guess
        low, high = (guess, high) if count < wanted else (low, guess)
        guess = min(max((low + high) >> 1, guess - reach), guess + reach)
        reach = min(2 * reach, _INFINITY_BITS)
    return high
