"""Points as complex numbers, and the frame that a face's eyes set.

A position x + iy is turned and scaled by one multiplication. In *eye units* the eye centres lie at −½ and ½.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bayeslens.engine.errors import BayesLensError

_LEAST_EYE_DISTANCE = 0.5  # Pixels. Closer centres are one click made twice, and give no direction.


def as_complex(points: ArrayLike) -> np.ndarray:
    """(…, 2) pairs of x and y as (…) complex positions."""
    pairs = np.asarray(points, float)
    return pairs[..., 0] + 1j * pairs[..., 1]


def as_pairs(positions: np.ndarray) -> np.ndarray:
    """(…) complex positions as (…, 2) pairs of x and y."""
    return np.stack([positions.real, positions.imag], axis=-1)


def usable_eyes(eye_centres: np.ndarray) -> np.ndarray:
    """Whether (…, 2, 2) eye centres, in pixels, are known and apart."""
    return np.linalg.norm(eye_centres[..., 0, :] - eye_centres[..., 1, :], axis=-1) > _LEAST_EYE_DISTANCE


@dataclass(frozen=True)
class EyeFrame:
    """Where a face lies, in pixels: the point between the eyes, and the step from the image-left eye to the other."""

    centre: complex
    span: complex

    @classmethod
    def of(cls, eye_centres: ArrayLike) -> "EyeFrame":
        """From 2×2 eye centres, image-left first."""
        eyes = np.asarray(eye_centres, float)
        if eyes.shape != (2, 2) or not np.isfinite(eyes).all():
            raise BayesLensError("The eye centres must be two finite points of x and y.")
        if not usable_eyes(eyes):
            raise BayesLensError("The two eyes are at the same place; move one of them.")
        left, right = as_complex(eyes)
        return cls((left + right) / 2, right - left)

    def to_units(self, points: ArrayLike) -> np.ndarray:
        """(…, 2) points in pixels as (…) complex positions in eye units."""
        return (as_complex(points) - self.centre) / self.span

    def to_pixels(self, positions: np.ndarray) -> np.ndarray:
        """(…) complex positions in eye units as (…, 2) points in pixels."""
        return as_pairs(positions * self.span + self.centre)

    def moved(self, shift: complex, factor: complex) -> "EyeFrame":
        """Shifted in its own units, then turned and scaled."""
        return EyeFrame(self.centre + shift * self.span, self.span * factor)
