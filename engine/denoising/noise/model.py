"""What noise is like: how strong it is, how it grows with brightness, and how coarse its grain is."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from bayeslens.engine.errors import BayesLensError, require_number

# From 0.1 to 0.45 cycles per pixel, the amplitude of real JPEGs' noise fell to 0.18 to 0.34 of itself, and that of
# unprocessed noise to 0.37 or more.
_LEAST_FINE = 0.35


def dct_frequencies(length: int) -> np.ndarray:
    """Those of a DCT's coefficients, in cycles per pixel."""
    return np.arange(length) / (2 * length)


def rounded(value: float) -> str:
    """Three significant digits, without an exponent."""
    return np.format_float_positional(value, 3, fractional=False, trim="-")


def thinned(pixels: np.ndarray) -> np.ndarray:
    """A view of about 16,000 of an image's pixels. The step is odd, so that it does not lock on to a mosaic."""
    step = math.isqrt(pixels.shape[0] * pixels.shape[1] // 16384) | 1
    return pixels[::step, ::step]


@dataclass(frozen=True)
class NoiseModel:
    """Gaussian noise: a stationary field in each opponent channel, times a gain that depends on brightness."""

    #: The root mean square of the noise over all pixels and channels, in the image's units.
    sigma: float
    #: Rising pixel values, and the gain at each; straight lines join them. Empty if the gain is always 1.
    brightness: tuple[float, ...] = ()
    gains: tuple[float, ...] = ()
    #: For each channel, the n×n powers (in σ²) at `dct_frequencies(n)`, row by row. Empty for white noise.
    spectrum: tuple[tuple[float, ...], ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        require_number("σ", self.sigma, 0)
        if len(self.gains) != len(self.brightness) or not np.all(np.diff(self.brightness) >= 0):
            raise BayesLensError("A noise model needs rising brightnesses, and one gain for each.")
        lengths = [len(channel) for channel in self.spectrum]
        if lengths and lengths not in ([(math.isqrt(lengths[0]) or 1) ** 2] * count for count in (1, 3)):
            raise BayesLensError(
                "A noise model's spectrum must be a square table for one channel or for three."
            )
        if not all(0 <= value < math.inf for values in (self.gains, *self.spectrum) for value in values):
            raise BayesLensError("A noise model's gains and powers must be finite and not negative.")

    @classmethod
    def white(cls, sigma: float) -> "NoiseModel":
        return NoiseModel(sigma)

    @classmethod
    def of(
        cls, unit: float, brightness: ArrayLike = (), gains: ArrayLike = (), spectrum: ArrayLike = ()
    ) -> "NoiseModel":
        """A model from arrays. The spectrum is in `unit`², and without one `unit` is σ."""
        model = cls(float(unit), tuple(np.ravel(brightness).tolist()), tuple(np.ravel(gains).tolist()))
        tables = np.asarray(spectrum, float)
        if tables.size == 0:
            return model

        def with_spectrum(variance: float) -> NoiseModel:
            rows = (tables / variance).reshape(len(tables), -1).tolist()
            return replace(model.scaled(math.sqrt(variance)), spectrum=tuple(map(tuple, rows)))

        everywhere = dct_frequencies(128) + 1 / 512
        return with_spectrum(
            tables.max() * with_spectrum(tables.max()).power(everywhere, everywhere).mean(dtype=float)
        )

    def scaled(self, factor: float) -> "NoiseModel":
        """The same kind of noise, `factor` times as strong."""
        return replace(self, sigma=self.sigma * factor)

    @property
    def is_flat(self) -> bool:
        """Whether each channel is white, though perhaps of its own strength."""
        return all(len(channel) == 1 for channel in self.spectrum)

    @property
    def is_smoothed(self) -> bool:
        """Whether the brightness has lost its finest noise, as it does inside a camera."""
        coarse, fine = self.power([0.1, 0.45])[0, :, 0]
        return bool(fine < _LEAST_FINE**2 * coarse)

    def gain(self, values: ArrayLike) -> np.ndarray:
        return np.interp(np.asarray(values), self.brightness or [0.0], self.gains or [1.0])

    def level(self, values: ArrayLike) -> np.ndarray:
        """The standard deviation of the noise at these pixel values."""
        return self.sigma * self.gain(values)

    def power(self, vertical: ArrayLike, horizontal: ArrayLike = 0.0) -> np.ndarray:
        """The spectrum on a grid of frequencies in cycles per pixel, up to ½: channels × vertical × horizontal.

        White noise has one channel, and the power 1 everywhere.
        """
        tables = self._tables()
        knots = dct_frequencies(tables.shape[1])
        down, across = (
            np.array([np.interp(np.atleast_1d(at), knots, unit) for unit in np.eye(len(knots))], np.float32)
            for at in (vertical, horizontal)
        )
        return np.exp(down.T @ np.log(np.maximum(tables, 1e-12), dtype=np.float32) @ across)

    def describe(self) -> str:
        """One plain sentence."""
        if self.sigma == 0:
            return "No noise."
        tables = self._tables()
        frequencies = dct_frequencies(tables.shape[1])
        # How many times its mean power a channel has at the low frequencies.
        coarseness = tables[:, np.hypot.outer(frequencies, frequencies) < 0.1].mean(axis=1) / np.maximum(
            tables.mean(axis=(1, 2)), 1e-12
        )
        kind = "White noise" if not self.spectrum else "Coarse grain" if coarseness[0] > 6 else "Fine grain"
        parts = [f"{kind} of σ {rounded(self.sigma)}"]
        if self.gains and max(self.gains) > 1.25 * min(self.gains):
            place = (np.argmax(self.gains) + 0.5) / len(self.gains)
            parts.append("strongest in the " + ("shadows", "midtones", "highlights")[int(3 * place)])
        if tables[1:].sum() > 0.05 * tables[0].sum():
            parts.append("with colour " + ("blotches" if coarseness[1:].max() > 4 else "speckles"))
        return ", ".join(parts) + "."

    def _tables(self) -> np.ndarray:
        rows = np.array(self.spectrum or [[1.0]])
        side = math.isqrt(rows.shape[1])
        return rows.reshape(-1, side, side)


@dataclass(frozen=True)
class Grain(NoiseModel):
    """Noise that a camera has smoothed, sharpened or compressed, and that its model describes only roughly."""

    #: How many times stronger the passes after the network take it to be. The default is that of a typical photo.
    understated: float = field(default=2.0, repr=False)
