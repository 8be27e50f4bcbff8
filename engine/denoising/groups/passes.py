"""The passes over one region whose noise is white, spread over the cores in fixed strips."""

import math
from collections.abc import Sequence

import numpy as np

from bayeslens.engine.denoising.groups.matching import find_groups
from bayeslens.engine.denoising.groups.recipes import Pass
from bayeslens.engine.denoising.groups.shrinking import shrink_groups, taper
from bayeslens.engine.jobs import checkpoint, in_stages, parallel_map, silent, stage
from bayeslens.engine.kernels import kernel
from bayeslens.engine.simd import LANES, address, aligned_zeros, load, repeat, store

_BAND = 128


def smallest_side(recipe: Sequence[Pass]) -> int:
    """A region must be at least this high and wide."""
    return max(each.window + max(each.height, each.width) for each in recipe)


def grid(last: int, step: int, phase: int) -> np.ndarray:
    """The positions from 0 to `last` that equal `phase` modulo `step`, and both ends."""
    return np.array([0, *range((phase - 1) % step + 1, last, step), last])


def split_into_strips(rows: np.ndarray, recipe: Pass) -> list[np.ndarray]:
    """Strips of references so high that every second one touches pixels of its own.

    The even ones can then run together, and the odd ones after them, and every sum has a fixed order.
    """
    fitting = len(rows) // (math.ceil((recipe.window + recipe.height) / recipe.step) + 1)
    return np.array_split(rows, fitting // 4 * 4 or 1)


def removed_noise(
    noisy: np.ndarray, residual: np.ndarray, variance: np.ndarray | float, recipe: Sequence[Pass],
    origin: tuple[int, int] = (0, 0),
) -> np.ndarray:  # fmt: skip
    """What the passes take from the planes `noisy` (C×H×W, float32, in units of σ), after a pilot took `residual`.

    `variance` (H×W) is the noise's in the patch at each corner. `origin` is the region's place in the image, so
    that overlapping regions choose the same reference patches.
    """
    region = Region(noisy, residual, variance, origin)
    for index, step in in_stages(range(len(recipe))):
        with step:
            region.run(recipe[index], index)
    return region.residual[:, :, : region.width]


class Region:
    """The state between passes. Patches are matched on the first plane."""

    def __init__(
        self, noisy: np.ndarray, residual: np.ndarray, variance: np.ndarray | float, origin: tuple[int, int]
    ) -> None:
        (channels, self.height, self.width), self.origin = noisy.shape, origin
        # Spare columns, and an odd number of cache lines in a row.
        shape = (4 * channels + 1, self.height, ((self.width + LANES) // 16 + 1 | 1) * 16)
        planes = aligned_zeros(math.prod(shape), np.float32).reshape(shape)
        self.variance = planes[0]
        self.estimate, self.residual, self.sums, self.weights = planes[1:].reshape(4, -1, *shape[1:])
        self.variance[:, : self.width] = variance
        self.residual[..., : self.width] = residual
        np.subtract(noisy, residual, out=self.estimate[..., : self.width])

    def run(self, recipe: Pass, index: int) -> None:
        """The pass with this `index` in its recipe. Each has its reference patches elsewhere."""
        last = self.height - recipe.height, self.width - recipe.width
        rows = grid(last[0], recipe.step, 5 * index // 2 - self.origin[0])
        columns = grid(last[1], recipe.step, (5 * index + 1) // 2 - self.origin[1])

        def shrink(strip: np.ndarray) -> None:
            groups = find_groups(self.estimate[0], (strip, columns), last, recipe)
            for estimate, residual, sums, weights in zip(
                self.estimate, self.residual, self.sums, self.weights, strict=True
            ):
                checkpoint()
                shrink_groups(estimate, residual, self.variance, groups, recipe, sums, weights)

        def advance(top: int) -> None:
            _advance(
                self.estimate, self.residual, self.sums, self.weights, top, self.width,
                taper(recipe.height), taper(recipe.width), np.float32(recipe.relaxation),
                np.zeros(recipe.width + self.variance.shape[1], np.float32),
            )  # fmt: skip

        strips = split_into_strips(rows, recipe)
        self.weights.fill(0)
        for parity in (0, 1):
            with stage(parity / 2, (parity + 1) / 2):
                parallel_map(shrink, strips[parity::2])
        with silent():
            parallel_map(advance, range(0, self.height, _BAND))


@kernel
def _advance(
    estimate: np.ndarray, residual: np.ndarray, sums: np.ndarray, weights: np.ndarray,
    top: int, width: int, down: np.ndarray, across: np.ndarray, relaxation: np.float32, spread: np.ndarray,
) -> None:  # fmt: skip
    """Move a band of the estimate towards the mean of the patches that cover it, and clear its sums."""
    channels, height, stride = estimate.shape
    margin, zero = len(across), repeat(np.float32(0))
    for channel in range(channels):
        for y in range(top, min(top + _BAND, height)):
            start = (channel * height + y) * stride
            # A pixel's total weight is the corners' weights, convolved with the taper.
            for x in range(0, width, LANES):
                total = zero
                for i in range(min(len(down), y + 1)):
                    total += load(address(weights) + (start - i * stride + x)) * down[i]
                store(total, address(spread) + (margin + x))
            for x in range(0, width, LANES):
                total, at = zero + np.float32(1e-20), start + x
                for j in range(margin):
                    total += load(address(spread) + (margin + x - j)) * across[j]
                value = load(address(estimate) + at)
                change = (load(address(sums) + at) / total - value) * relaxation
                store(value + change, address(estimate) + at)
                store(load(address(residual) + at) - change, address(residual) + at)
                store(zero, address(sums) + at)
