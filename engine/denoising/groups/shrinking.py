"""Shrinking each group in its own unitary dictionary, and adding the patches up again.

With the group's centred patches as the rows of Q, A = τ (QQᵀ + τ I)⁻¹ has the group's singular vectors, and
eigenvalues a = τ / (λ + τ). So (I − c₁A − c₂A²) Q shrinks the singular values without an eigendecomposition.
"""

import math
from functools import lru_cache

import numpy as np

from bayeslens.engine.denoising.groups.matrices import add_product, mirror, sweep, transpose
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
    plane: np.ndarray, variance: np.ndarray, groups: np.ndarray, recipe: Pass, sums: np.ndarray,
    weights: np.ndarray,
) -> None:  # fmt: skip
    """Add the shrunk patches, weighted and tapered, to `sums`, and each one's weight to `weights` at its corner.

    `variance` is that of the noise in the patch at each corner. All four planes have one shape, with 8 spare columns.
    """
    pixels = recipe.height * recipe.width
    ridge = recipe.ridge * (recipe.feedback * (math.sqrt(pixels) + math.sqrt(recipe.members))) ** 2
    constants = np.array([ridge, recipe.linear, recipe.quadratic, recipe.mean_gain], np.float32)
    # Six matrices and rows, each with room for a run's overhang.
    room = recipe.members * max(pixels + LANES, recipe.members) + 6 * LANES
    scratch = aligned_zeros(6 * room, np.float32).reshape(6, room)
    runs, tapers = _runs(recipe.height, recipe.width, plane.shape[1])
    _shrink(plane, variance, groups, runs, tapers, pixels, constants, scratch, sums, weights)


@lru_cache(64)
def _runs(height: int, width: int, stride: int) -> tuple[np.ndarray, np.ndarray]:
    """A patch as runs of 8 pixels: where each starts in the plane and in a row of Q, and its taper.

    A run may overhang the patch. In Q the next one overwrites that part; in the plane its taper is 0.
    """
    starts = [(y, x) for y in range(height) for x in range(0, width, LANES)]
    window = np.pad(np.outer(taper(height), taper(width)), ((0, 0), (0, LANES)))
    return (
        np.array([(y * stride + x, y * width + x) for y, x in starts]),
        np.array([window[y, x : x + LANES] for y, x in starts]),
    )


@kernel
def _shrink(
    plane: np.ndarray, variance: np.ndarray, groups: np.ndarray, runs: np.ndarray, tapers: np.ndarray, pixels: int,
    constants: np.ndarray, scratch: np.ndarray, sums: np.ndarray, weights: np.ndarray,
) -> None:  # fmt: skip
    size, length, room = groups.shape[1], (pixels + LANES - 1) & -LANES, scratch.shape[1]
    patches = address(scratch)
    mean, zeros, keep = patches + room, patches + 2 * room, patches + 3 * room
    spare, shrunk = patches + 4 * room, patches + 5 * room
    source, variances, total, weight = address(plane), address(variance), address(sums), address(weights)
    for group in range(len(groups)):
        members = address(groups) + group * size
        level = np.float32(0)
        for k in range(size):
            level += variances[members[k]]
            for run in range(len(runs)):
                store(load(source + (members[k] + runs[run, 0])), patches + (k * length + runs[run, 1]))
            store(repeat(np.float32(0)), patches + (k * length + pixels))
        level /= np.float32(size)
        _centre(patches, size, length, pixels, constants[3], mean)
        transpose(spare, patches, size, length)
        add_product(keep, zeros, 0, spare, spare, (size, size, pixels), True)
        _gram_to_filter(keep, size, level * constants[0], constants[1], constants[2], zeros, spare)
        add_product(shrunk, mean, 0, keep, patches, (size, length, size), False)
        for k in range(size):
            # The diagonal is about the share of the noise that stays in the patch.
            share = _ONE / (max(keep[k * size + k], np.float32(0)) + _LEAST_KEPT)
            weight[members[k]] += share
            for run in range(len(runs)):
                target = total + (members[k] + runs[run, 0])
                tapered = load(address(tapers) + run * LANES) * share
                store(load(target) + tapered * load(shrunk + (k * length + runs[run, 1])), target)


@kernel
def _centre(patches: Pointer, size: int, length: int, pixels: int, gain: float, mean: Pointer) -> None:
    """Take the mean patch, its contrast multiplied by `gain`, out of the patches."""
    for j in range(0, length, LANES):
        total = repeat(np.float32(0))
        for k in range(size):
            total += load(patches + (k * length + j))
        store(total * (gain / np.float32(size)), mean + j)
    brightness = np.float32(0)
    for j in range(pixels):
        brightness += mean[j]
    excess = brightness * (_ONE - _ONE / gain) / np.float32(pixels)
    for j in range(0, length, LANES):
        row = load(mean + j) - excess
        store(row, mean + j)
        for k in range(0, size, LANES):
            corner = patches + (k * length + j)
            store_block(load_block(corner, length) - row, corner, length)


@kernel
def _gram_to_filter(
    matrix: Pointer, size: int, ridge: float, linear: float, quadratic: float, zeros: Pointer, spare: Pointer
) -> None:
    """Turn the lower blocks of QQᵀ into I − c₁A − c₂A²."""
    trace = np.float32(0)
    for i in range(size):
        trace += matrix[i * size + i]
    used = max(ridge, trace * _LEAST_RIDGE)
    scale = _ONE / (trace + used)
    for i in range(0, size * size, LANES):
        store(load(matrix + i) * scale, matrix + i)
    for i in range(size):
        matrix[i * size + i] += used * scale
    sweep(matrix, size, spare)
    for i in range(size):
        matrix[i * size + i] -= np.float32(2)
    # The matrix is now −A / unit. Where the ridge had to grow, less is removed to make up for it.
    unit, restraint = used * scale, ridge / used
    add_product(spare, zeros, 0, matrix, matrix, (size, size, size), True)
    mirror(spare, size, 0, size)
    first, second = restraint * linear * unit, restraint * quadratic * unit * unit
    for i in range(0, size * size, LANES):
        store(load(matrix + i) * first - load(spare + i) * second, matrix + i)
    for i in range(size):
        matrix[i * size + i] += _ONE
