"""The noise of counting photons."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from bayeslens.engine.denoising.noise.model import NoiseModel, dct_frequencies, rounded, thinned
from bayeslens.engine.denoising.tiles import float_type
from bayeslens.engine.errors import BayesLensError, require_number

# Anscombe's constant: with it the square root of a Poisson count has the steadiest variance.
_ANSCOMBE = 3 / 8
_TABLE_SIDE, _KNOTS = 12, 17
MOST_CORRELATION = 0.8


@dataclass(frozen=True)
class ShotNoise:
    """Noise whose variance at the value v is gain · (v − offset) + read_noise². All are in the image's units."""

    #: What one photon adds to a pixel's value, and the value without any light.
    gain: float
    offset: float = 0.0
    #: The standard deviation of the noise that is there without light.
    read_noise: float = 0.0
    #: The correlation of a pixel's noise with that of the next one down, and of the next one across.
    correlation: tuple[float, float] = (0.0, 0.0)

    def __post_init__(self) -> None:
        require_number("The gain", self.gain, 0)
        require_number("The offset", self.offset, -math.inf)
        require_number("The read noise", self.read_noise, 0)
        for each in self.correlation:
            require_number("The correlation", each, 0, MOST_CORRELATION)
        if self.gain == 0:
            raise BayesLensError(
                "The gain must be above 0; for noise that does not grow with the light, give σ."
            )

    def scaled(self, factor: float) -> "ShotNoise":
        """The same noise with every standard deviation `factor` times as large."""
        return replace(self, gain=self.gain * factor**2, read_noise=self.read_noise * factor)

    def level(self, values: ArrayLike) -> np.ndarray:
        """The standard deviation of the noise at these pixel values."""
        photons = np.maximum(np.subtract(values, self.offset, dtype=float), 0) / self.gain
        return self.gain * np.sqrt(photons + (self.read_noise / self.gain) ** 2)

    def stabilise(self, pixels: np.ndarray) -> np.ndarray:
        """The generalised Anscombe transform: floats whose noise has σ 1, from about four photons up."""
        counts = np.subtract(pixels, self.offset, dtype=float_type(pixels))
        counts *= 1 / self.gain
        counts += self._least_counts
        return 2 * np.sqrt(np.maximum(counts, 0, out=counts), out=counts)

    def unstabilise(self, stabilised: np.ndarray) -> np.ndarray:
        """The algebraic inverse of `stabilise`."""
        return (np.maximum(stabilised, 0) ** 2 / 4 - self._least_counts) * self.gain + self.offset

    def unbiased(self, denoised: np.ndarray) -> np.ndarray:
        """The light whose stabilised pixels have the mean `denoised` (Mäkitalo and Foi's closed form)."""
        inverse = 1 / np.maximum(denoised, 2 * math.sqrt(_ANSCOMBE))
        root = math.sqrt(1.5)
        counts = 1 / 4 + inverse * (root / 4 + inverse * (-11 / 8 + inverse * 5 * root / 8))
        return self.unstabilise(1 / inverse) + counts * self.gain

    @property
    def _least_counts(self) -> float:
        return _ANSCOMBE + (self.read_noise / self.gain) ** 2

    def stabilised_model(self) -> NoiseModel:
        """The noise that `stabilise` leaves."""
        if not any(self.correlation):
            return NoiseModel.white(1.0)
        down, across = (correlated_power(each, dct_frequencies(_TABLE_SIDE)) for each in self.correlation)
        return NoiseModel.of(1.0, spectrum=np.outer(down, across)[None])

    def model_for(self, pixels: np.ndarray) -> NoiseModel:
        """The Gaussian noise that is most like this one on the image `pixels`."""
        sample = thinned(pixels).astype(float)
        sigma = self.gain * float(np.sqrt(np.mean((self.level(sample) / self.gain) ** 2)))
        if sigma == 0:
            return NoiseModel.white(0.0)
        knots = sample.min() + np.ptp(sample) * np.linspace(0, 1, _KNOTS) ** 2
        # A patch that seems to hold no light at all may still hold a stray photon.
        gains = np.maximum(self.level(knots), min(sigma, self.gain * math.sqrt(_ANSCOMBE))) / sigma
        return replace(
            self.stabilised_model(),
            sigma=sigma,
            brightness=tuple(knots.tolist()),
            gains=tuple(gains.tolist()),
        )

    def describe(self) -> str:
        """One plain sentence."""
        gain, offset, read_noise = map(rounded, (self.gain, self.offset, self.read_noise))
        shared = ", partly shared between neighbours" if any(self.correlation) else ""
        return f"Shot noise of gain {gain}, offset {offset} and read noise {read_noise}{shared}."


def correlated_power(correlation: float, frequencies: np.ndarray) -> np.ndarray:
    """The spectrum of noise of variance 1 whose correlation falls off with distance as a Gaussian does."""
    lags = np.arange(1, 8)
    return 1 + 2 * np.cos(2 * np.pi * np.outer(frequencies, lags)) @ correlation ** (lags**2)
