"""The frame of a shape in any scheme. One without eyes gets two stand-ins for them, fitted to all its points."""

from dataclasses import dataclass

import numpy as np

from bayeslens.engine.landmarks.geometry import EyeFrame, as_complex, usable_eyes
from bayeslens.engine.landmarks.scheme import Eyes, Scheme, eye_centres

_EYES = np.array([-0.5, 0.5], complex)
# Where a face's points lie in eye units, and so where the eye finder looks: their mean, and RMS distance from it.
_MIDDLE, _RADIUS = 0.45j, 0.75
_ROUNDS = 3  # Of aligning the shapes with their mean.


def fitted_frame(typical: np.ndarray, positions: np.ndarray) -> EyeFrame | None:
    """The frame that lays K complex positions in eye units on K others best. NaN in either is left out."""
    known = ~np.isnan(typical + positions)
    if known.sum() < 2:
        return None
    typical, positions = typical[known], positions[known]
    centred = typical - typical.mean()
    span = np.vdot(centred, positions - positions.mean()) / max(np.vdot(centred, centred).real, 1e-12)
    return EyeFrame(complex(positions.mean() - span * typical.mean()), complex(span)) if span else None


def known_mean(values: np.ndarray) -> np.ndarray:
    """The mean over the first axis of what is not NaN, and NaN where all is."""
    seen = (~np.isnan(values)).sum(axis=0)
    return np.where(seen, np.nansum(values, axis=0) / np.maximum(seen, 1), np.nan)


def centres_of(frame: EyeFrame) -> np.ndarray:
    """The 2×2 eye centres that set this frame."""
    return frame.to_pixels(_EYES)


@dataclass(frozen=True)
class Framing:
    """`typical` is K complex positions in eye units, NaN where unknown."""

    eyes: Eyes | None
    typical: np.ndarray

    @classmethod
    def of_template(cls, scheme: Scheme) -> "Framing":
        template = as_complex(scheme.template) if scheme.template else np.full(len(scheme), np.nan, complex)
        if scheme.eyes is None:
            return cls(None, _standardised(template))
        left, right = (template[list(eye)].mean() for eye in scheme.eyes)
        apart = abs(right - left) > 1e-6
        return cls(
            scheme.eyes, (template - (left + right) / 2) / (right - left) if apart else template * np.nan
        )

    @classmethod
    def of_shapes(cls, points: np.ndarray) -> "Framing":
        """For N×K×2 shapes with no eyes. Their mean stands as they usually do in their images."""
        shapes = as_complex(points)
        typical = _standardised(shapes[(~np.isnan(shapes)).sum(axis=1).argmax()])
        for _ in range(_ROUNDS):
            pairs = [(frame, shape) for shape in shapes if (frame := fitted_frame(typical, shape))]
            if pairs:
                turn = np.exp(1j * np.angle(sum(frame.span / abs(frame.span) for frame, _ in pairs)))
                aligned = np.array([(shape - frame.centre) / frame.span for frame, shape in pairs])
                typical = _standardised(known_mean(aligned) * turn)
        return cls(None, typical)

    def frame(self, points: np.ndarray) -> EyeFrame | None:
        """Of K×2 points in pixels. None while an eye is unknown or, with no eyes, all points but one are."""
        if self.eyes:
            centres = eye_centres(points, self.eyes)
            return EyeFrame.of(centres) if usable_eyes(centres) else None
        frame = fitted_frame(self.typical, as_complex(points))
        return frame if frame and usable_eyes(centres_of(frame)) else None

    @property
    def first_points(self) -> list[int]:
        """The points that give a frame at once: eyes that are single points or, with no eyes, two far apart."""
        if self.eyes:
            return [eye[0] for eye in self.eyes if len(eye) == 1]
        if (~np.isnan(self.typical)).sum() < 2:
            return []
        first = int(np.nanargmax(np.abs(self.typical - _MIDDLE)))
        return sorted({first, int(np.nanargmax(np.abs(self.typical - self.typical[first])))})


def _standardised(shape: np.ndarray) -> np.ndarray:
    known = shape[~np.isnan(shape)]
    if len(known) < 2 or not known.std():
        return shape * np.nan
    return (shape - known.mean()) / known.std() * _RADIUS + _MIDDLE
