"""The nonlocal denoiser on a whole image, tile by tile."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy

from bayeslens.engine.denoising.groups.clipping import clipping_limits, unclip
from bayeslens.engine.denoising.groups.passes import grid, removed_noise, smallest_side
from bayeslens.engine.denoising.groups.recipes import RECIPES, Pass
from bayeslens.engine.denoising.groups.whitening import Whitener, atom_levels, local_level, local_variance
from bayeslens.engine.denoising.noise import NoiseModel
from bayeslens.engine.denoising.patchwise.patches import PatchFilter, at_least, sample_patches
from bayeslens.engine.denoising.patchwise.plan import NoisyImage
from bayeslens.engine.denoising.tiles import Tile
from bayeslens.engine.errors import require_choice
from bayeslens.engine.jobs import parallel_map, silent, single_blas_thread, stage
from bayeslens.engine.sparse.dictionaries import dct_dictionary
from bayeslens.engine.sparse.fitting import fit_prior
from bayeslens.engine.sparse.prior import SparsePrior

_LARGEST_TILE = 640
HALO = 32
# A smaller image is mirrored to fill the filter's window, and a network would take the copies for picture.
SMALLEST_REFINED = 32
# The passes forget most of their pilot, so a rough fit and blocks that do not overlap serve as well as any.
_PILOT_PATCH, _FITTED_PATCHES, _FIT_ITERATIONS = 8, 256, 1
_PILOT_ROWS = 16
# The rough prior has not seen a rare lamp, and would take a share of it away. No noise is this many σ strong.
_MOST_REMOVED = 8


class Refine(NamedTuple):
    """A last step, and the passes that it expects in place of the effort's own."""

    recipe: Sequence[Pass]
    #: Takes a region's noisy channels and what the filter removed from them, both C×H×W in units of the noise, the
    #: local level of the noise in those units, and whether cores are idle. Gives a better guess of what to remove.
    correct: Callable[[np.ndarray, np.ndarray, np.ndarray | float, bool], np.ndarray]


def plan_nonlocal(
    image: np.ndarray,
    noise: NoiseModel,
    effort: str = "default",
    priors: Sequence[SparsePrior] = (),
    refine: Refine | None = None,
    unclipped: bool = True,
) -> "NonlocalPlan":
    """Plan the denoising of an H×W or H×W×3 image. `priors`, one for each channel, skip the pilot's fit.

    If `unclipped`, the bias of noise that was clipped at black or white is undone.
    """
    require_choice("The effort", effort, RECIPES)
    return NonlocalPlan(NoisyImage(image, noise.sigma), noise, effort, priors, refine, unclipped)


class NonlocalPlan:
    def __init__(
        self,
        image: NoisyImage,
        noise: NoiseModel,
        effort: str,
        priors: Sequence[SparsePrior],
        refine: Refine | None,
        unclipped: bool,
    ) -> None:
        self._image, self._noise, self._refine = image, noise, refine
        self._recipe = refine.recipe if refine else RECIPES[effort]
        self.tiles = even_tiles(image.pixels.shape)
        self._limits = clipping_limits(image.pixels, image.sigma) if unclipped else []
        size = math.isqrt(len(priors[0])) if priors else _PILOT_PATCH
        dictionary = dct_dictionary(size)
        levels = atom_levels(noise, dictionary, 1 if image.pixels.ndim == 2 else 3)
        # An image thinner than a patch is mirrored to fill it, noise and all. That is stronger noise to the
        # pilot, and the passes would take the copies for picture.
        copies = math.prod(max(size / length, 1) for length in image.pixels.shape[:2])
        self._is_thin = min(image.pixels.shape[:2]) < _PILOT_PATCH
        if not priors:
            planes = image.planes(sample_patches(image.pixels, size, _FITTED_PATCHES, _FITTED_PATCHES))
            with single_blas_thread(), silent():
                fitted = [
                    fit_prior(patches @ dictionary, level * math.sqrt(copies), iterations=_FIT_ITERATIONS)
                    for patches, level in zip(planes, levels, strict=True)
                ]
            priors = [replace(prior.scaled(image.sigma), dictionary=dictionary) for prior in fitted]
        #: The pilot's prior for each plane, in the image's units.
        self.priors = list(priors)
        self._pilots = [
            PatchFilter(prior.scaled(1 / (image.sigma * level)), math.sqrt(copies))
            for prior, level in zip(priors, levels, strict=True)
        ]

    def render(self, tile: Tile) -> np.ndarray:
        region, inside = with_halo(tile, self._image.pixels.shape, for_dct=not self._noise.is_flat)
        denoised = np.ascontiguousarray(self.render_region(region)[inside])
        unclip(
            denoised, self._image.pixels[tile], replace(self._noise, sigma=self._image.sigma), self._limits
        )
        return denoised

    def render_region(self, region: Tile) -> np.ndarray:
        """A part of the image, denoised by itself. It is less good within `HALO` pixels of a cut edge."""
        part = at_least(self._image.pixels[region], smallest_side(self._recipe))
        origin = region[0].start, region[1].start
        with single_blas_thread():
            whitener = Whitener(self._noise, part.shape)
            noisy = whitener.whiten(self._image.planes(part))
            with stage(0, 0.1):
                removed = self.pilot_residual(noisy, origin)
            if not self._is_thin:
                with stage(0.1, 0.9):
                    removed = removed_noise(
                        noisy, removed, local_variance(self._noise, part), self._recipe, origin
                    )
            height, width = self._image.pixels[region].shape[:2]
            if self._refine and min(height, width) >= SMALLEST_REFINED:
                with stage(0.9, 1):
                    removed = self._refine.correct(
                        noisy, removed, local_level(self._noise, part), len(self.tiles) == 1
                    )
            # Skewed noise would lose more above than below, and with it some light.
            removed -= removed.mean(axis=(1, 2), keepdims=True)
            return self._image.without(region, whitener.restore(removed)[:, :height, :width])

    def pilot_residual(self, noisy: np.ndarray, origin: tuple[int, int]) -> np.ndarray:
        """What the exact MMSE takes from each block."""
        size = self._pilots[0].size
        rows, columns = (
            grid(length - size, size, -start) for length, start in zip(noisy.shape[1:], origin, strict=True)
        )

        def estimate(task: tuple[int, np.ndarray]) -> np.ndarray:
            channel, tops = task
            strip = noisy[channel, tops[0] : tops[-1] + size]
            return self._pilots[channel].removed_noise(strip, tops - tops[0], columns)

        strips = np.array_split(rows, -(-len(rows) // _PILOT_ROWS))
        tasks = [(channel, tops) for channel in range(len(noisy)) for tops in strips]
        residual = np.empty_like(noisy)
        for (channel, tops), strip in zip(tasks, parallel_map(estimate, tasks), strict=True):
            residual[channel, tops[0] : tops[-1] + size] = strip
        return np.clip(residual, -_MOST_REMOVED, _MOST_REMOVED, out=residual)


def with_halo(tile: Tile, shape: tuple[int, ...], for_dct: bool = False) -> tuple[Tile, Tile]:
    """The region of the image that a tile needs, and the tile's place in that region.

    `for_dct` it grows to sides with small factors, on which the transform is up to three times as fast.
    """

    def widened(side: slice, length: int) -> slice:
        start, stop = max(side.start - HALO, 0), min(side.stop + HALO, length)
        size = min(scipy.fft.next_fast_len(stop - start, real=True), length) if for_dct else stop - start
        return slice(min(start, length - size), min(start + size, length))

    rows, columns = map(widened, tile, shape)
    inside = [
        slice(side.start - outer.start, side.stop - outer.start)
        for side, outer in zip(tile, (rows, columns), strict=True)
    ]
    return (rows, columns), (inside[0], inside[1])


def even_tiles(shape: tuple[int, ...]) -> list[Tile]:
    """Tiles of one size: a single one, whose passes use all cores, or an even number of them."""
    counts = [-(-length // _LARGEST_TILE) for length in shape[:2]]
    if counts != [1, 1] and counts[0] * counts[1] % 2:
        counts[shape[1] > shape[0]] += 1
    rows, columns = (
        [slice(*ends) for ends in pairwise(length * index // count for index in range(count + 1))]
        for length, count in zip(shape, counts, strict=False)
    )
    return [(row, column) for row in rows for column in columns]
