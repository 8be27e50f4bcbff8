"""What finished faces have taught. It holds no pixels, so it can be passed on without the images."""

from dataclasses import dataclass, replace

import numpy as np

from bayeslens.engine.landmarks.learning.appearance import Appearance
from bayeslens.engine.landmarks.learning.eyes import EyeFinder
from bayeslens.engine.landmarks.learning.habits import Reading
from bayeslens.engine.landmarks.scheme import Scheme

RECENT_FACES = 96  # A lesson keeps this many, so that retraining stays quick in any folder.

_OUTGROWN_AT = 32  # With this many faces of its own, a folder gains little from more.


@dataclass(frozen=True)
class Example:
    """A finished face's K complex positions in eye units, and the network's reading in the same, if it had one."""

    shape: np.ndarray
    reading: Reading | None


@dataclass(frozen=True)
class Lesson:
    """`borrowed` of the examples, the first ones, come from another folder."""

    scheme: Scheme
    examples: tuple[Example, ...]
    appearance: Appearance
    eye_finder: EyeFinder | None = None
    borrowed: int = 0

    @property
    def shapes(self) -> np.ndarray:
        return np.array([example.shape for example in self.examples])

    def after(self, other: "Lesson") -> "Lesson":
        """This folder's lesson on top of another's, which counts for less with each face of its own."""
        own = len(self.examples)
        count = min(round(len(other.examples) * (1 - own / _OUTGROWN_AT)), RECENT_FACES - own)
        if count <= 0:
            return self
        return Lesson(
            self.scheme,
            other.examples[-count:] + self.examples,
            self.appearance.pooled(other.appearance, count),
            self.eye_finder or other.eye_finder,
            count,
        )

    def as_borrowed(self) -> "Lesson":
        return replace(self, borrowed=len(self.examples))

    def fits(self, scheme: Scheme) -> bool:
        """Whether the scheme has the same points and eyes, whatever they are called and however they are joined."""
        return (scheme.keys, scheme.eyes) == (self.scheme.keys, self.scheme.eyes)
