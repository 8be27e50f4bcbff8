"""What noise is like: how strong, how it grows with brightness, and how coarse its grain is."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from bayeslens.engine.errors import require_number

#: The standard deviations, in pixels, of the Gaussian blurs whose mixtures make up every spectrum.
GRAIN_WIDTHS = (0.0, 0.35, 0.5, 0.7, 1.0, 1.4, 2.0, 2.8, 4.0)

# Enough to average a spectrum over all frequencies.
_FREQUENCIES = (np.arange(128) + 0.5) / 256


def grain_profiles(frequencies: ArrayLike) -> np.ndarray:
    """Along one axis, the power of noise of variance 1 at each of `GRAIN_WIDTHS` (rows) and frequency."""

    def power(at: ArrayLike) -> np.ndarray:
        return np.exp(-np.square(2 * np.pi * np.outer(GRAIN_WIDTHS, at)))

    return power(frequencies) / power(_FREQUENCIES).mean(axis=1, keepdims=True)


@dataclass(frozen=True)
class NoiseModel:
    """Gaussian noise: a stationary field, multiplied in each of R, G and B by a gain that depends on its value."""

    #: The root mean square of the noise over all pixels and channels, in the image's units.
    sigma: float
    #: Rising pixel values, and the gain at each; straight lines join them. Empty if the gain is always 1.
    brightness: tuple[float, ...] = ()
    gains: tuple[float, ...] = ()
    #: For each opponent channel, the variance (in σ²) at each of `GRAIN_WIDTHS`. Empty for white noise.
    grain: tuple[tuple[float, ...], ...] = ()

    def __post_init__(self) -> None:
        require_number("σ", self.sigma, 0)

    @classmethod
    def white(cls, sigma: float) -> "NoiseModel":
        return cls(sigma)

    def scaled(self, factor: float) -> "NoiseModel":
        """The same kind of noise, `factor` times as strong."""
        return replace(self, sigma=self.sigma * factor)

    def gain(self, values: ArrayLike) -> np.ndarray:
        return np.interp(values, self.brightness or [0.0], self.gains or [1.0])

    def level(self, values: ArrayLike) -> np.ndarray:
        """The standard deviation of the noise at these pixel values."""
        return self.sigma * self.gain(values)

    def power(self, vertical: ArrayLike, horizontal: ArrayLike = 0.0) -> np.ndarray:
        """The spectrum on a grid of frequencies in cycles per pixel, up to ½: channels × vertical × horizontal.

        White noise has one channel, and the power 1 everywhere.
        """
        grain = np.array(self.grain or np.eye(1, len(GRAIN_WIDTHS)))
        return (grain[:, None] * grain_profiles(vertical).T) @ grain_profiles(horizontal)

    def describe(self) -> str:
        """One plain sentence."""
        if self.sigma == 0:
            return "No noise."
        traits = []
        if self.gains and max(self.gains) > 1.25 * min(self.gains):
            place = np.argmax(self.gains) / (len(self.gains) - 1)
            tones = "shadows" if place < 0.3 else "midtones" if place < 0.7 else "highlights"
            traits.append(f"strongest in the {tones}")
        if not self.grain:
            return ", ".join([f"White noise of σ {self.sigma:.3g}", *traits]) + "."
        variances = np.sum(self.grain, axis=1)
        widths = np.dot(self.grain, GRAIN_WIDTHS) / np.maximum(variances, 1e-12)
        if variances[1:].sum() > 0.05 * variances[0]:
            traits.append("with colour " + ("blotches" if widths[1:].max() > 1.2 else "speckles"))
        return (
            ", ".join([f"{'Coarse' if widths[0] > 0.75 else 'Fine'} grain of σ {self.sigma:.3g}", *traits])
            + "."
        )
