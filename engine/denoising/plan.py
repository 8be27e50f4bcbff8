"""What every denoiser is given, a `NoisyPlane`, and what it gives back, a `Plan`."""

import math
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias, Union

import numpy as np

from bayeslens.engine.denoising.tiles import Tile, square_tiles

if TYPE_CHECKING:  # These load numba, which listing the methods must not.
    from bayeslens.engine.denoising.noise import NoiseModel, ShotNoise
    from bayeslens.engine.sparse.prior import SparsePrior

Noise: TypeAlias = Union["NoiseModel", "ShotNoise"]


@dataclass(frozen=True, eq=False)
class NoisyPlane:
    """One 2-D image to denoise, and all that is known of it."""

    #: H×W, or H×W×3 if the channels really are colour. Any real type, finite, without alpha. Never write to it.
    pixels: np.ndarray
    #: The value that stands for white.
    white: float
    #: None if it is unknown. A plain σ arrives as a white `NoiseModel`.
    noise: Noise | None = None
    #: The user did not give `noise`: this same method found it on other planes of the channel.
    noise_measured: bool = False
    #: As far as the file says, this is a channel of an instrument and not a photo.
    scientific: bool = False
    #: H×W, True where pixels say nothing of the noise: transparent ones, and wide gaps, which are filled in.
    ignored: np.ndarray | None = None
    #: One for each opponent channel, in the image's units. They take the place of a fit.
    priors: Sequence["SparsePrior"] = ()

    @cached_property
    def noise_model(self) -> "NoiseModel":
        """The noise as Gaussian noise: that given or else, when first asked for, the blind estimate."""
        from bayeslens.engine.denoising.noise import estimate_noise_model

        return gaussian_model(self.noise or estimate_noise_model(self.pixels, self.ignored), self.pixels)

    def with_priors(self, priors: Sequence["SparsePrior"]) -> "NoisyPlane":
        """Unlike `replace`, this keeps an estimate of the noise that was already made."""
        plane = copy(self)
        vars(plane)["priors"] = priors
        return plane


@dataclass(frozen=True, eq=False)
class Plan:
    """A denoising whose whole-image work is done. Its tiles can be rendered in any order, on any thread."""

    #: They cover the plane once.
    tiles: list[Tile]
    #: A tile's denoised pixels, as floats in the image's units.
    render: Callable[[Tile], np.ndarray]
    #: The noise that was given or found, before any strength multiplied it.
    noise: Noise
    #: What else was done, in a few plain words each, such as "61 hot pixels removed".
    notes: tuple[str, ...] = ()
    #: The priors that were given or fitted, if the method has any.
    priors: Sequence["SparsePrior"] = ()


def gaussian_model(noise: Noise, pixels: np.ndarray) -> "NoiseModel":
    """Any noise as the Gaussian noise that is most like it on these pixels."""
    from bayeslens.engine.denoising.noise import NoiseModel

    return noise if isinstance(noise, NoiseModel) else noise.model_for(pixels)


def root_mean_square(sigmas: Sequence[float]) -> float:
    """The one level of several planes."""
    return sigmas[0] if len(set(sigmas)) == 1 else math.hypot(*sigmas) / math.sqrt(len(sigmas))


def unchanged(plane: NoisyPlane, noise: Noise, notes: tuple[str, ...] = ()) -> Plan:
    """The plan for a plane without noise."""
    return Plan(square_tiles(plane.pixels.shape, 1024), plane.pixels.__getitem__, noise, notes)
