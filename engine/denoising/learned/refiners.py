"""The networks that correct the nonlocal filter's result, for white noise and for counted light."""

import numpy as np

from bayeslens.engine.denoising.learned.bands import run_in_bands
from bayeslens.engine.denoising.learned.features import refiner_input


def refine_white(
    noisy: np.ndarray, removed: np.ndarray, level: np.ndarray | float, split: bool
) -> np.ndarray:
    """A `Refine` for `plan_nonlocal`."""
    model = "white-grey" if len(noisy) == 1 else "white-colour"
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
