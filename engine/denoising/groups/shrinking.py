"""The posterior mean of each group under a prior of its own, and the adding up of the patches.

The rows of P are the centred patches of a guide. Its singular vectors are the group's unitary dictionary, and
its squared singular values λ the prior's variances. A = τ (PPᵀ + τ I)⁻¹ has the eigenvalues τ / (λ + τ), so
I − A is the Wiener filter in that dictionary, found without an eigendecomposition.
"""

import math
from functools import lru_cache

import numpy as np

from bayeslens.engine.denoising.groups.matrices import add_product, sweep, transpose
from bayeslens.engine.denoising.groups.recipes import Pass
from bayeslens.engine.kernels import kernel
from bayeslens.engine.simd import (
    LANES,
    Pointer,
    address,
    aligned_zeros,
    load,
    load_block,
    repeat,
    store,
    store_block,
)

# Patches count exp(−0.8) times as much at the middle of an edge as at their centre.
_TAPER = 0.8
# The share of its noise that a patch is taken to keep however hard it is shrunk.
_LEAST_KEPT = np.float32(0.07)
# float32 cannot invert a matrix whose ridge is a smaller share of its trace.
_LEAST_RIDGE = np.float32(1e-5)
_ONE = np.float32(1)


@lru_cache
def taper(length: int) -> np.ndarray:
    """The weights of a patch's pixels along one axis."""
    return np.exp(-_TAPER * np.linspace(-1, 1, length, dtype=np.float32) ** 2)


def shrink_groups(
    estimate: np.ndarray, residual: np.ndarray, variance: np.ndarray, groups: np.ndarray, recipe: Pass,
    sums: np.ndarray, weights: np.ndarray,
) -> None:  # fmt: skip
    """Add the shrunk patches, weighted and tapered, to `sums`, and each one's weight to `weights` at its corner.

    `residual` is noisy − estimate, and `variance` that of the noise in the patch at each corner. All five planes
    have one shape, with 8 spare columns.
    """
    pixels = recipe.height * recipe.width
    ridge = recipe.ridge * (math.sqrt(pixels) + math.sqrt(recipe.members)) ** 2
    constants = np.array([recipe.guide_feedback, recipe.feedback, ridge, recipe.removal], np.float32)
    # Room for any matrix, and for the overhang of its last run.
    room = recipe.members * max(pixels + LANES, recipe.members) + 6 * LANES
    scratch = aligned_zeros(6 * room, np.float32).reshape(6, room)
    runs, tapers = _runs(recipe.height, recipe.width, estimate.shape[1])
    _shrink(estimate, residual, variance, groups, runs, tapers, pixels, constants, scratch, sums, weights)


@lru_cache(64)
def _runs(height: int, width: int, stride: int) -> tuple[np.ndarray, np.ndarray]:
    """A patch as runs of 8 pixels: where each starts in the plane and in a row of P, and its taper.

    A run may overhang the patch. In P the next one overwrites that part; in the plane its taper is 0.
    """
    starts = [(y, x) for y in range(height) for x in range(0, width, LANES)]
    window = np.pad(np.outer(taper(height), taper(width)), ((0, 0), (0, LANES)))
    return (
        np.array([(y * stride + x, y * width + x) for y, x in starts]),
        np.array([window[y, x : x + LANES] for y, x in starts]),
    )


@kernel
def _shrink(
    estimate: np.ndarray, residual: np.ndarray, variance: np.ndarray, groups: np.ndarray, runs: np.ndarray,
    tapers: np.ndarray, pixels: int, constants: np.ndarray, scratch: np.ndarray, sums: np.ndarray,
    weights: np.ndarray,
) -> None:  # fmt: skip
    guide_feedback, feedback, ridge, removal = constants[0], constants[1], constants[2], constants[3]
    size, length, room = groups.shape[1], (pixels + LANES - 1) & -LANES, scratch.shape[1]
    guide = address(scratch)
    patches, keep, spare, mean, zeros = (
        guide + room,
        guide + 2 * room,
        guide + 3 * room,
        guide + 4 * room,
        guide + 5 * room,
    )
    for group in range(len(groups)):
        members = address(groups) + group * size
        level = np.float32(0)
        for k in range(size):
            corner = members[k]
            level += address(variance)[corner]
            for run in range(len(runs)):
                source, target = corner + runs[run, 0], k * length + runs[run, 1]
                value, rest = load(address(estimate) + source), load(address(residual) + source)
                store(value + rest * guide_feedback, guide + target)
                store(value + rest * feedback, patches + target)
        _centre(guide, patches, size, length, mean)
        transpose(spare, guide, size, length)
        add_product(keep, zeros, 0, spare, spare, (size, size, pixels), True)
        _gram_to_filter(keep, size, ridge * level / np.float32(size), removal, spare)
        shrunk = guide
        add_product(shrunk, mean, 0, keep, patches, (size, length, size), False)
        for k in range(size):
            # The diagonal is about the share of the noise that stays in the patch.
            share = _ONE / (max(keep[k * size + k], np.float32(0)) + _LEAST_KEPT)
            corner = members[k]
            address(weights)[corner] += share
            for run in range(len(runs)):
                total = address(sums) + (corner + runs[run, 0])
                tapered = load(address(tapers) + run * LANES) * share
                store(load(total) + tapered * load(shrunk + (k * length + runs[run, 1])), total)


@kernel
def _centre(guide: Pointer, patches: Pointer, size: int, length: int, mean: Pointer) -> None:
    """Take the guide's mean patch out of both."""
    for j in range(0, length, LANES):
        row = repeat(np.float32(0))
        for k in range(size):
            row += load(guide + (k * length + j))
        row *= _ONE / np.float32(size)
        store(row, mean + j)
        for start in range(j, size * length, LANES * length):
            store_block(load_block(guide + start, length) - row, guide + start, length)
            store_block(load_block(patches + start, length) - row, patches + start, length)


@kernel
def _gram_to_filter(
    matrix: Pointer, size: int, ridge: np.float32, removal: np.float32, spare: Pointer
) -> None:
    """Turn the lower blocks of PPᵀ into I − removal (A − 11ᵀ / size), which leaves the group's mean as it is."""
    trace = np.float32(0)
    for i in range(size):
        trace += matrix[i * size + i]
    # Where the ridge has to grow, less is removed to make up for it.
    used = max(ridge, trace * _LEAST_RIDGE)
    removal *= ridge / used
    scale = _ONE / (trace + used)
    for i in range(0, size * size, LANES):
        store(load(matrix + i) * scale, matrix + i)
    for i in range(size):
        matrix[i * size + i] += used * scale
    sweep(matrix, size, spare)
    factor, offset = removal * used * scale, removal / np.float32(size)
    for i in range(0, size * size, LANES):
        store(load(matrix + i) * factor + offset, matrix + i)
    for i in range(size):
        matrix[i * size + i] += _ONE - factor - factor
