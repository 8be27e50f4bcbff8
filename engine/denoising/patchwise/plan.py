"""The paper's estimators on a whole image, grey or colour, tile by tile."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bayeslens.engine.denoising.colour import from_opponent, to_opponent
from bayeslens.engine.denoising.patchwise.patches import PatchFilter, at_least, patch_starts, sample_patches
from bayeslens.engine.denoising.tiles import Tile, float_type, square_tiles
from bayeslens.engine.images import white_level
from bayeslens.engine.jobs import in_stages, single_blas_thread, stage
from bayeslens.engine.sparse import DEFAULT_RUNS
from bayeslens.engine.sparse.dictionaries import dct_dictionary, learn_dictionary, wavelet_dictionary
from bayeslens.engine.sparse.fitting import EM_ITERATIONS, fit_prior
from bayeslens.engine.sparse.prior import SparsePrior

# The fit sees at most this many coefficients, which is 8,192 patches of 8×8.
_FITTED_VALUES = 1 << 19
_FEWEST_PATCHES = 1024
_LEARNED_FROM = 12_000
# A fit that starts from that of a nearby σ takes one step, on half as many as 512×512 pixels have.
_WARM_ITERATIONS, _WARM_VALUES = 1, 1 << 17
# Up to this share of white the paper counts noise as weak, and its fit drops less.
_WEAK_NOISE = 12.5 / 255


@dataclass(frozen=True)
class PatchSettings:
    """An estimator and its options, which `methods.estimators` describes."""

    estimator: str
    patch_size: int
    stride: int
    dictionary: str
    fit: str
    threshold: float | None
    runs: int = DEFAULT_RUNS
    seed: int = 0


class NoisyImage:
    """An H×W or H×W×3 image, seen as planes of zero mean in units of σ."""

    def __init__(self, pixels: np.ndarray, sigma: float) -> None:
        self.pixels = pixels
        # Past these bounds float32 would overflow, and the result no longer changes.
        spread = float(pixels.max()) - float(pixels.min())
        self.sigma = min(max(sigma, spread * 1e-9), spread * 1e9) or min(max(sigma, 1e-9), 1e9)
        step = math.isqrt(pixels.shape[0] * pixels.shape[1] // 16384) | 1
        self._type = float_type(pixels) if 1e-20 < self.sigma < 1e20 else np.dtype(float)
        self._mean = pixels[::step, ::step].mean(axis=(0, 1), dtype=float).astype(self._type)

    def planes(self, pixels: np.ndarray) -> np.ndarray:
        """C×H×W float32 for any part of the image."""
        centred = np.subtract(pixels, self._mean, dtype=self._type)
        return to_opponent(np.multiply(centred, 1 / self.sigma, out=centred).astype(np.float32, copy=False))

    def without(self, tile: Tile, removed: np.ndarray) -> np.ndarray:
        """A tile less the planes that were removed from it."""
        return self.pixels[tile] - np.multiply(from_opponent(removed), self.sigma, dtype=self._type)


def fit_priors(
    image: NoisyImage, settings: PatchSettings, start: Sequence[SparsePrior] = ()
) -> list[SparsePrior]:
    """A prior for each plane, in the image's units.

    `start`, the priors for a slightly different σ, makes this quick and approximate.
    """
    size, threshold = settings.patch_size, settings.threshold
    if threshold is None:
        threshold = (
            0.1 if settings.fit == "paper" and image.sigma <= _WEAK_NOISE * white_level(image.pixels) else 1.0
        )
    priors = []
    with single_blas_thread():
        most = (_WARM_VALUES if start else _FITTED_VALUES) // size**2
        planes = image.planes(sample_patches(image.pixels, size, _FEWEST_PATCHES, most))
        with stage(0, 0.5 * (settings.dictionary == "learned"), "Learning the dictionary"):
            dictionary = start[0].dictionary if start else _dictionary(image, settings)
        with stage(0.5 * (settings.dictionary == "learned"), 1, "Fitting the prior"):
            for channel, step in in_stages(range(len(planes))):
                with step:
                    prior = fit_prior(
                        planes[channel] @ np.asarray(dictionary, np.float32), 1.0, settings.fit, threshold=threshold,
                        iterations=_WARM_ITERATIONS if start else EM_ITERATIONS,
                        start=start[channel].scaled(1 / image.sigma) if start else None,
                    )  # fmt: skip
                priors.append(replace(prior.scaled(image.sigma), dictionary=dictionary))
    return priors


def _dictionary(image: NoisyImage, settings: PatchSettings) -> np.ndarray:
    if settings.dictionary == "learned":
        patches = sample_patches(image.pixels, settings.patch_size, _LEARNED_FROM, _LEARNED_FROM)
        return learn_dictionary(image.planes(patches)[0], 1.0)
    return (dct_dictionary if settings.dictionary == "dct" else wavelet_dictionary)(settings.patch_size)


class PatchPlan:
    def __init__(self, image: NoisyImage, settings: PatchSettings, priors: Sequence[SparsePrior]) -> None:
        self.image, self.settings = image, settings
        self.priors = [
            prior if prior.dictionary is not None else replace(prior, dictionary=_dictionary(image, settings))
            for prior in priors
        ]
        self.filters = [PatchFilter(prior.scaled(1 / image.sigma), 1.0) for prior in self.priors]
        shape = image.pixels.shape
        self.starts = [patch_starts(length, settings.patch_size, settings.stride) for length in shape[:2]]
        side = 256 if shape[0] * shape[1] > 256 * 384 else 128
        self.tiles = square_tiles(shape, -(-side // settings.stride) * settings.stride)

    def render(self, tile: Tile) -> np.ndarray:
        settings, size = self.settings, self.settings.patch_size
        rows, columns = (
            starts[np.searchsorted(starts, span.start - size, "right") : np.searchsorted(starts, span.stop)]
            for starts, span in zip(self.starts, tile, strict=True)
        )
        top, left = int(rows[0]), int(columns[0])
        planes = self.image.planes(
            at_least(self.image.pixels[top : rows[-1] + size, left : columns[-1] + size], size)
        )
        for channel, patch_filter in enumerate(self.filters):
            planes[channel] = patch_filter.removed_noise(
                planes[channel], rows - top, columns - left, settings.estimator,
                runs=settings.runs, seed=settings.seed, origin=(channel, top, left),
            )  # fmt: skip
        inner = planes[
            :, tile[0].start - top : tile[0].stop - top, tile[1].start - left : tile[1].stop - left
        ]
        return self.image.without(tile, inner)
