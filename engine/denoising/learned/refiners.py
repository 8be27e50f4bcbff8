"""The networks that correct the nonlocal filter's result, for white noise and for counted light."""

from functools import partial

import numpy as np

from bayeslens.engine.denoising.groups.plan import Refine
from bayeslens.engine.denoising.groups.recipes import BEFORE_NETWORK, RECIPES
from bayeslens.engine.denoising.learned.bands import run_in_bands
from bayeslens.engine.denoising.learned.features import refiner_input

#: The passes for a large colour photo, whose network has learned to make up for the rest.
QUICK_PASSES = RECIPES["fast"]
# Up to this many pixels the default effort's own passes take no more than two or three seconds, and gain 0.3 dB.
_LARGE = 2_000_000


def white_refiner(shape: tuple[int, ...], effort: str) -> Refine | None:
    """For an H×W or H×W×3 image. The fast effort has none."""
    if effort == "fast":
        return None
    if len(shape) == 3 and effort == "default" and shape[0] * shape[1] > _LARGE:
        return Refine(QUICK_PASSES, partial(_refine_white, "quick-colour"))
    return Refine(
        BEFORE_NETWORK[effort], partial(_refine_white, "white-colour" if len(shape) == 3 else "white-grey")
    )


def _refine_white(
    model: str, noisy: np.ndarray, removed: np.ndarray, level: np.ndarray | float, split: bool
) -> np.ndarray:
    correction = run_in_bands(model, refiner_input(noisy, removed, level), split)
    correction *= level
    return np.subtract(removed, correction, out=correction)


def photon_inputs(stabilised: np.ndarray, filtered: np.ndarray, sigma: float) -> np.ndarray:
    """3×H×W. The last channel says how few the photons are, since few are far from Gaussian."""
    noisy = (stabilised[None] - filtered.mean()) / sigma
    inputs = refiner_input(noisy, (stabilised - filtered)[None] / sigma)
    return np.concatenate([inputs, 2 / np.maximum(filtered[None], 1)], dtype=np.float32)


def photon_light(stabilised: np.ndarray, filtered: np.ndarray, sigma: float, split: bool) -> np.ndarray:
    """The stabilised value of the true light (H×W), from stabilised counts and the filter's result at `sigma`."""
    return filtered + sigma * run_in_bands("photons", photon_inputs(stabilised, filtered, sigma), split)[0]
