"""`denoise`, for arrays."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bayeslens.engine.denoising.inputs import NEIGHBOURS, NoiseSetting, NoisyInput
from bayeslens.engine.denoising.methods import DENOISERS
from bayeslens.engine.denoising.methods.function import Function, function_method
from bayeslens.engine.denoising.pipeline import Pipeline
from bayeslens.engine.denoising.plan import Noise, Plan, gaussian_model, root_mean_square
from bayeslens.engine.denoising.tiles import render_tiles
from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images import Image, split_alpha
from bayeslens.engine.jobs import in_stages, stage
from bayeslens.engine.methods import ConfiguredMethod
from bayeslens.engine.options import checked_values
from bayeslens.engine.sparse.prior import SparsePrior

Priors = SparsePrior | Sequence[SparsePrior]


@dataclass(frozen=True)
class Denoised:
    #: Floats in the input's units and shape, not clipped.
    image: np.ndarray
    #: The noise level that was given or found, as a root mean square over the image.
    sigma: float
    #: The prior that was given or fitted: one for grey, three for colour. None for stacks, and if there was none.
    prior: Priors | None
    #: The noise that was given or found. With a C axis, one for each channel. It can be passed as `sigma`.
    noise: Noise | tuple[Noise, ...]
    #: What else was done, such as "61 hot pixels removed".
    notes: tuple[str, ...]


def denoise(
    image: ArrayLike,
    sigma: float | Noise | Sequence[float | Noise] | None = None,
    *,
    method: str | Function = DENOISERS.default.name,
    axes: str | None = None,
    neighbours: int = NEIGHBOURS.default,  # type: ignore[assignment]
    prior: Priors | None = None,
    **options: Any,
) -> Denoised:
    """Denoise an image of any real type. Alpha passes through, and NaN and infinite pixels stay as they are.

    Without `axes` the image is H×W, or H×W×C with grey or RGB and perhaps alpha. For anything else name each
    dimension, as in "ZCYX": T is time, Z depth, C channels that are not colour, and S the samples of a colour.
    Channels are denoised apart. Up to `neighbours` planes along T and Z help each plane where they look alike.

    `sigma` is the noise's standard deviation in the image's own units, a `NoiseModel`, a `ShotNoise`, or a list
    with one of these for each channel on the C axis. Without it the noise is estimated.

    `method` is "auto"; "nonlocal", which uses no trained weights; one of the patch estimators "map", "mmse",
    "random-omp" and "median"; scikit-image's "wavelet", "tv" or "nl-means"; or your own `f(image, sigma)`.

    The `options` are, with their defaults:

    - for every method, `strength=1`, which multiplies σ;
    - for "auto" and "nonlocal", `effort="default"` (or "fast", "best"), and `colour_strength=None`, which takes
      the place of `strength` for colour noise;
    - for the patch estimators, squares of `patch_size=8` every `stride=1` pixels (8 gives the blocks of Protter,
      Yavneh and Elad), `dictionary="dct"` (or "wavelet", "learned") and `fit="em"` (or "paper" and "simple", with
      a `threshold` in units of σ); and for "random-omp", `runs=20` and `seed=0`.

    A `prior`, such as that of an earlier result, skips the fit and brings its own patch size and dictionary.
    """
    source = Image.from_array(image, axes)
    priors = _check_priors(prior, 3 if source.is_colour else 1)
    if priors:
        options["patch_size"] = math.isqrt(len(priors[0]))
    chosen = _configure(method, options)
    per_channel = isinstance(sigma, list | tuple) or (isinstance(sigma, np.ndarray) and sigma.ndim == 1)
    given: Any = tuple(sigma) if per_channel else sigma  # type: ignore[arg-type]
    pipeline = Pipeline(NoisyInput(source, NoiseSetting(given), neighbours))
    result = np.empty(source.shape, np.result_type(source.dtype, np.float32))
    noises, sigmas, notes = {}, [], dict[str, None]()
    for index, step in in_stages(list(source.indices()), "Denoising"):
        with step:
            with stage(0, 0.2):
                plan = pipeline.plan(chosen, index, priors)
            values, alpha = split_alpha(source.planes_of(result)[index])
            with stage(0.2, 1):
                render_tiles(plan, plan.tiles, values)
        stored, plane = pipeline.read(index)
        if alpha is not None:
            alpha[:] = stored.alpha
        noises[source.channel_of(index)] = plan.noise
        sigmas.append(gaussian_model(plan.noise, plane.pixels).sigma)
        notes |= dict.fromkeys(plan.notes)
    used = () if source.is_stack else tuple(plan.priors)
    return Denoised(
        result,
        root_mean_square(sigmas),
        used[0] if len(used) == 1 else used or None,
        tuple(noises.values()) if "C" in source.axes else plan.noise,
        tuple(notes),
    )


def _configure(method: str | Function, options: dict[str, Any]) -> ConfiguredMethod[Plan]:
    if callable(method):
        return function_method(method).configure(checked_values(DENOISERS.options, options))
    return DENOISERS.configure(method, options)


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
