"""The passes over one region whose noise is white, spread over the cores in fixed strips."""

from collections.abc import Sequence

import numpy as np

from bayeslens.engine.denoising.groups.matching import find_groups
from bayeslens.engine.denoising.groups.recipes import Pass
from bayeslens.engine.denoising.groups.shrinking import shrink_groups, taper
from bayeslens.engine.jobs import checkpoint, in_stages, parallel_map, stage
from bayeslens.engine.kernels import kernel
from bayeslens.engine.simd import LANES, address, aligned_zeros, load, repeat, store

# Patches are matched on estimate + this share of (noisy − estimate).
_MATCHING_FEEDBACK = 0.15
_BAND = 128


def smallest_side(recipe: Sequence[Pass]) -> int:
    """A region must be at least this high and wide."""
    return max(each.window + max(each.height, each.width) for each in recipe)


def grid(last: int, step: int, phase: int) -> np.ndarray:
    """The positions from 0 to `last` that equal `phase` modulo `step`, and both ends."""
    return np.array([0, *range((phase - 1) % step + 1, last, step), last])


def refine(
    noisy: np.ndarray, pilot: np.ndarray, variance: np.ndarray | float, recipe: Sequence[Pass],
    origin: tuple[int, int] = (0, 0),
) -> np.ndarray:  # fmt: skip
    """Improve `pilot`, an estimate of the planes `noisy` (C×H×W, float32, in units of σ). The first is matched.

    `variance` (H×W) is the noise's in the patch at each corner. `origin` is the region's place in the image, so
    that overlapping regions choose the same reference patches.
    """
    region = _Region(noisy, pilot, variance)
    region.advance(recipe[0], recipe[0].feedback, relaxation=0.0)
    for index, step in in_stages(range(len(recipe))):
        with step:
            # Each pass has its references elsewhere.
            region.shrink(recipe[index], (5 * index // 2 - origin[0], (5 * index + 1) // 2 - origin[1]))
            following = recipe[min(index + 1, len(recipe) - 1)]
            region.advance(recipe[index], following.feedback, recipe[index].relaxation)
    return region.estimate[:, :, : region.width]


class _Region:
    def __init__(self, noisy: np.ndarray, pilot: np.ndarray, variance: np.ndarray | float) -> None:
        channels, self.height, self.width = noisy.shape
        # Spare columns, and an odd number of cache lines in a row.
        shape = (5 * channels + 2, self.height, ((self.width + LANES) // 16 + 1 | 1) * 16)
        planes = aligned_zeros(shape[0] * shape[1] * shape[2], np.float32).reshape(shape)
        self.matched, self.variance = planes[:2]
        self.noisy, self.estimate, self.mixed, self.sums, self.weights = planes[2:].reshape(5, -1, *shape[1:])
        self.noisy[..., : self.width], self.estimate[..., : self.width] = noisy, pilot
        self.variance[:, : self.width] = variance

    def shrink(self, recipe: Pass, phase: tuple[int, int]) -> None:
        last = self.height - recipe.height, self.width - recipe.width
        rows, columns = (grid(end, recipe.step, start) for end, start in zip(last, phase, strict=True))

        def shrink_strip(strip: np.ndarray) -> None:
            groups = find_groups(self.matched, (strip, columns), last, recipe)
            for plane, sums, weights in zip(self.mixed, self.sums, self.weights, strict=True):
                checkpoint()
                shrink_groups(plane, self.variance, groups, recipe, sums, weights)

        # Strips are so high that every second one touches pixels of its own. Each sum then has a fixed order.
        fitting = len(rows) // (-(-(recipe.window + recipe.height) // recipe.step) + 2)
        strips = np.array_split(rows, fitting // 4 * 4 or 1)
        self.weights.fill(0)
        for parity in (0, 1):
            with stage(parity / 2, (parity + 1) / 2):
                parallel_map(shrink_strip, strips[parity::2])

    def advance(self, done: Pass, feedback: float, relaxation: float) -> None:
        """Move the estimate towards the mean of the patches, and mix the planes for the next pass."""
        shares = np.array([relaxation, feedback, _MATCHING_FEEDBACK], np.float32)
        planes = self.noisy, self.estimate, self.mixed, self.sums, self.weights, self.matched

        def advance_band(top: int) -> None:
            spread = np.zeros(done.width + self.matched.shape[1], np.float32)
            _advance(*planes, self.width, taper(done.height), taper(done.width), shares, spread, top)

        with stage(1, 1):
            parallel_map(advance_band, range(0, self.height, _BAND))


@kernel
def _advance(
    noisy: np.ndarray, estimate: np.ndarray, mixed: np.ndarray, sums: np.ndarray, weights: np.ndarray,
    matched: np.ndarray, width: int, down: np.ndarray, across: np.ndarray, shares: np.ndarray,
    spread: np.ndarray, top: int,
) -> None:  # fmt: skip
    channels, height, stride = noisy.shape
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
                value += (load(address(sums) + at) / total - value) * shares[0]
                residual = load(address(noisy) + at) - value
                store(value, address(estimate) + at)
                store(value + residual * shares[1], address(mixed) + at)
                store(zero, address(sums) + at)
                if channel == 0:
                    store(value + residual * shares[2], address(matched) + at)
