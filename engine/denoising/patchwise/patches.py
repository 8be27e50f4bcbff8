"""The paper's estimators on one plane: cut it into patches, shrink each, and put them back."""

import math
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from bayeslens.engine.jobs import checkpoint
from bayeslens.engine.kernels import kernel
from bayeslens.engine.sparse import DEFAULT_RUNS
from bayeslens.engine.sparse.dictionaries import dct_dictionary
from bayeslens.engine.sparse.estimators import batch_slices
from bayeslens.engine.sparse.model import NoisyModel, batch_width, random_streams
from bayeslens.engine.sparse.prior import SparsePrior

# A patch that is sure of being empty would otherwise outweigh all others. In units of σ².
_LEAST_ERROR = 0.05


def patch_starts(length: int, size: int, stride: int) -> np.ndarray:
    """Every `stride`-th position, and a last one flush with the edge."""
    last = max(length - size, 0)
    return np.minimum(np.arange(0, last + stride, stride), last)


def at_least(pixels: np.ndarray, size: int) -> np.ndarray:
    """Mirror an image that is smaller than one patch."""
    missing = [(0, max(0, size - length)) for length in pixels.shape[:2]] + [(0, 0)] * (pixels.ndim - 2)
    return np.pad(pixels, missing, "symmetric") if min(pixels.shape[:2]) < size else pixels


def sample_patches(pixels: np.ndarray, size: int, fewest: int, most: int) -> np.ndarray:
    """Patches from all over the image: N×n, or N×n×3 for colour.

    They are the paper's blocks if there are `fewest` to `most` of those; else they overlap, or are spread out.
    """
    windows = sliding_window_view(at_least(pixels, size), (size, size), (0, 1))
    height, width = windows.shape[:2]
    stride = next(
        (s for s in range(size, 1, -1) if math.ceil(height / s) * math.ceil(width / s) >= fewest), 1
    )
    grid = windows[::stride, ::stride]
    count = grid.shape[0] * grid.shape[1]
    chosen = (
        np.arange(count)
        if count <= most
        else np.sort(np.random.default_rng(0).choice(count, most, replace=False))
    )
    patches = grid[np.divmod(chosen, grid.shape[1])].reshape(len(chosen), *pixels.shape[2:], size * size)
    return np.moveaxis(patches, -1, 1)


class PatchFilter:
    """A prior, its dictionary (the DCT if it has none) and σ (one value, or one for each atom).

    Planes are float32 with their mean taken out, and at least one patch across.
    """

    def __init__(self, prior: SparsePrior, sigma: ArrayLike) -> None:
        self.size = math.isqrt(len(prior))
        if prior.dictionary is None:
            prior = replace(prior, dictionary=dct_dictionary(self.size))
        self.model = NoisyModel(prior, sigma)
        self._atoms = np.ascontiguousarray(np.transpose(np.asarray(prior.dictionary)), np.float32)

    def analyse(self, plane: np.ndarray, tops: np.ndarray, lefts: np.ndarray) -> np.ndarray:
        """The coefficients of the patches at (tops[j], lefts[j]), as a batch."""
        patches = np.zeros((batch_width(len(tops)), self.size**2), np.float32)
        _gather(plane, tops, lefts, self.size, patches)
        return self._atoms @ patches.T

    def removed_noise(
        self, plane: np.ndarray, rows: np.ndarray, columns: np.ndarray, method: str = "mmse", *,
        runs: int = DEFAULT_RUNS, seed: int = 0, origin: tuple[int, int, int] = (0, 0, 0),
    ) -> np.ndarray:  # fmt: skip
        """What `method` takes from `plane`, with patches starting at all `rows` × `columns`.

        Overlapping patches are weighted by 1 / expected error. `origin` is the plane's (channel, top, left) in the
        whole image, which gives each patch its own random stream.
        """
        plane = np.ascontiguousarray(plane, np.float32)
        tops, lefts = np.repeat(rows, len(columns)), np.tile(columns, len(rows))
        overlapping = any(np.any(np.diff(starts) < self.size) for starts in (rows, columns))
        total, weight = np.zeros_like(plane), np.zeros_like(plane, shape=plane.shape if overlapping else 0)
        least_error = _LEAST_ERROR * np.mean(self.model.sigma**2)
        for part in batch_slices(len(tops)):
            checkpoint()
            batch = self.analyse(plane, tops[part], lefts[part])
            streams = patch_streams(seed, origin, tops[part], lefts[part]) if method == "random-omp" else None
            if method == "map" and not overlapping:
                errors, shares = None, self.model.likeliest(batch)
            else:
                inference = self.model.infer(batch)
                errors = self.model.expected_error(inference) if overlapping else None
                shares = self.model.kept_shares(method, inference, streams, runs)
            _subtract_estimate(batch, shares, self.model.shrinkage)
            removed = batch.T @ self._atoms
            if errors is None:
                _place(removed, tops[part], lefts[part], self.size, total)
            else:
                weights = (least_error / (errors + least_error)).astype(np.float32)
                _scatter(removed, weights, tops[part], lefts[part], self.size, total, weight)
        return np.divide(total, np.maximum(weight, 1e-35, out=weight), out=total) if overlapping else total


def patch_streams(seed: int, origin: tuple[int, int, int], tops: np.ndarray, lefts: np.ndarray) -> np.ndarray:
    channel, top, left = origin
    numbers = (channel << 60) + ((tops.astype(np.int64) + top) << 30) + lefts + left
    return random_streams(seed, np.resize(numbers, batch_width(len(tops))))


@kernel
def _gather(plane: np.ndarray, tops: np.ndarray, lefts: np.ndarray, size: int, patches: np.ndarray) -> None:
    side = np.uintp(size)  # Unsigned indices spare numba its check for negative ones.
    for j in range(len(tops)):
        top, left = np.uintp(tops[j]), np.uintp(lefts[j])
        for y in range(side):
            for x in range(side):
                patches[j, y * side + x] = plane[top + y, left + x]


@kernel
def _place(patches: np.ndarray, tops: np.ndarray, lefts: np.ndarray, size: int, plane: np.ndarray) -> None:
    side = np.uintp(size)
    for j in range(len(tops)):
        top, left = np.uintp(tops[j]), np.uintp(lefts[j])
        for y in range(side):
            for x in range(side):
                plane[top + y, left + x] = patches[j, y * side + x]


@kernel
def _subtract_estimate(batch: np.ndarray, shares: np.ndarray, shrinkage: np.ndarray) -> None:
    for i in range(batch.shape[0]):
        factor = shrinkage[i]
        for j in range(batch.shape[1]):
            batch[i, j] *= 1 - factor * shares[i, j]


@kernel
def _scatter(
    patches: np.ndarray, weights: np.ndarray, tops: np.ndarray, lefts: np.ndarray, size: int, total: np.ndarray,
    weight: np.ndarray,
) -> None:  # fmt: skip
    side = np.uintp(size)
    for j in range(len(tops)):
        top, left, share = np.uintp(tops[j]), np.uintp(lefts[j]), weights[j]
        for y in range(side):
            for x in range(side):
                total[top + y, left + x] += share * patches[j, y * side + x]
                weight[top + y, left + x] += share
