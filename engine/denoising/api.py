"""`denoise`, and the plan behind it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bayeslens.engine.denoising.baselines import BaselinePlan
from bayeslens.engine.denoising.groups import plan_nonlocal
from bayeslens.engine.denoising.noise import NoiseModel, estimate_noise_model
from bayeslens.engine.denoising.patchwise.plan import NoisyImage, PatchPlan, fit_priors
from bayeslens.engine.denoising.settings import BASELINES, Settings
from bayeslens.engine.denoising.tiles import Plan, UnchangedPlan, float_type, render_tiles
from bayeslens.engine.errors import BayesLensError, require_number
from bayeslens.engine.images import check_image, split_alpha
from bayeslens.engine.jobs import stage
from bayeslens.engine.sparse import DEFAULT_RUNS
from bayeslens.engine.sparse.prior import SparsePrior

Priors = SparsePrior | Sequence[SparsePrior]


@dataclass(frozen=True)
class Denoised:
    #: Floats in the input's units and shape, not clipped.
    image: np.ndarray
    #: The noise level that was given or estimated.
    sigma: float
    #: The prior that was given or fitted: one for grey, three for colour. None for the baselines and for σ = 0.
    prior: Priors | None


def denoise(
    image: ArrayLike,
    sigma: float | NoiseModel | None = None,
    *,
    method: str = "nonlocal",
    stride: int = 1,
    fit: str = "em",
    prior: Priors | None = None,
    seed: int = 0,
    effort: str = "default",
    strength: float = 1.0,
    patch_size: int = 8,
    dictionary: str = "dct",
    threshold: float | None = None,
    runs: int = DEFAULT_RUNS,
) -> Denoised:
    """Denoise an H×W or H×W×C image of any real type. Alpha passes through.

    `sigma` is the noise's standard deviation in the image's own units; without it the noise is estimated.
    `strength` multiplies it.

    `method` is "nonlocal" (with an `effort` of "fast", "default" or "best"); one of the patch estimators "map",
    "mmse", "random-omp" (with its `runs` and `seed`) and "median"; or scikit-image's "wavelet", "tv" or "nl-means".

    The patch estimators work on squares of `patch_size` every `stride` pixels, in the "dct", "wavelet" or "learned"
    `dictionary`; a stride of 8 gives the blocks of Protter, Yavneh and Elad. `fit` is "em", "paper" or "simple",
    the last two with a `threshold` in units of σ. A `prior`, such as that of an earlier result, skips the fit and
    brings its own patch size and dictionary.
    """
    pixels = check_image(image)
    colour, alpha = split_alpha(pixels)
    priors = _check_priors(prior, 3 if colour.ndim == 3 else 1)
    if priors:
        patch_size = math.isqrt(len(priors[0]))
    settings = Settings(method, effort, strength, stride, patch_size, dictionary, fit, threshold, runs, seed)
    noise = noise_model(colour, sigma)
    with stage(0, 0.2):
        plan = plan_denoising(colour, noise, settings, priors)
    result = np.empty(pixels.shape, float_type(pixels))
    with stage(0.2, 1, "Denoising"):
        render_tiles(plan, plan.tiles, split_alpha(result)[0])
    if alpha is not None:
        result[..., -1] = alpha
    used = tuple(getattr(plan, "priors", ()))
    return Denoised(result, noise.sigma, used[0] if len(used) == 1 else used or None)


def noise_model(colour: np.ndarray, sigma: float | NoiseModel | None) -> NoiseModel:
    """White noise of level `sigma` or, without one, what the image shows."""
    if isinstance(sigma, NoiseModel):
        return sigma
    if sigma is None:
        return estimate_noise_model(colour)
    require_number("σ", sigma, 0)
    return NoiseModel.white(float(sigma))


def plan_denoising(
    colour: np.ndarray, noise: NoiseModel, settings: Settings, priors: Sequence[SparsePrior] = (), *,
    start: Sequence[SparsePrior] = (),
) -> Plan:  # fmt: skip
    """Do the work that concerns the whole image, which has no alpha. `start` is for `fit_priors`."""
    sigma = noise.sigma * settings.strength
    if sigma == 0:
        return UnchangedPlan(colour)
    if settings.method == "nonlocal":
        return plan_nonlocal(colour, noise.scaled(settings.strength), settings.effort, priors)
    image = NoisyImage(colour, sigma)
    if settings.method in BASELINES:
        return BaselinePlan(image, settings.method)
    return PatchPlan(image, settings, priors or fit_priors(image, settings, start))


def _check_priors(prior: Priors | None, channels: int) -> list[SparsePrior]:
    if prior is None:
        return []
    priors = list(prior) if isinstance(prior, Sequence) else [prior] * channels
    if len(priors) != channels or not all(isinstance(each, SparsePrior) for each in priors):
        raise BayesLensError("The prior must be a SparsePrior or, for a colour image only, three of them.")
    if any(len(each) != math.isqrt(len(priors[0])) ** 2 for each in priors):
        raise BayesLensError(
            "The prior must have one atom for each pixel of a square patch, such as 64 for 8×8."
        )
    return priors
