"""A user's own `f(image, sigma)` as a method."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from bayeslens.engine.denoising.methods.options import STRENGTH
from bayeslens.engine.denoising.plan import NoisyPlane, Plan
from bayeslens.engine.denoising.tiles import Tile, float_type
from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.methods import Method

Function = Callable[[np.ndarray, float], ArrayLike]


def function_method(function: Function, name: str | None = None) -> Method[Plan]:
    """The function gets a float copy of each whole plane, H×W or H×W×3, and σ in the same units."""
    name = name or getattr(function, "__name__", type(function).__name__)
    return Method(
        name, name, f"Your own function, {name}.", partial(function_plan, function, name), (STRENGTH,)
    )


def function_plan(function: Function, name: str, plane: NoisyPlane, *, strength: float) -> Plan:
    """One tile, whose rendering calls the function and checks what it returns."""
    pixels, noise = plane.pixels, plane.noise_model

    def render(whole: Tile) -> np.ndarray:
        returned = function(pixels.astype(float_type(pixels)), noise.sigma * strength)
        result = np.asarray(returned)
        if result.dtype.kind not in "buif":
            raise BayesLensError(
                f"{name} must return an array of real numbers, not {type(returned).__name__}."
            )
        if result.shape != pixels.shape:
            raise BayesLensError(f"{name} returned the shape {result.shape} for an image of {pixels.shape}.")
        if not np.isfinite(result).all():
            raise BayesLensError(f"{name} returned NaN or infinite values.")
        return result

    return Plan([(slice(0, pixels.shape[0]), slice(0, pixels.shape[1]))], render, noise)
