"""Finding the eyes of faces like those it was trained on, degraded or not, anywhere in an image.

A linear template scans the image at every size and three tilts. The best places are straightened by regression
and judged again; the winner's eyes are then placed one by one.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images import check_image
from bayeslens.engine.landmarks.geometry import EyeFrame, as_complex, usable_eyes
from bayeslens.engine.landmarks.learning.eye_search import (
    COARSE,
    EYE,
    FINE,
    STRAIGHTENING_SPREADS,
    TILTS,
    ImagePyramid,
    candidates,
    close_patch,
    eye_rows,
    straightened,
)
from bayeslens.engine.landmarks.learning.eye_training import train
from bayeslens.engine.landmarks.learning.patches import Patch
from bayeslens.engine.landmarks.learning.ridge import apply_linear

DOUBTFUL = 0.45  # A score below this is probably no face: 1 is a typical face, and 0 a typical mistake.
_PLACING_STEPS, _LARGEST_PLACING_STEP = 3, 0.1  # The latter in eye distances.
_STORED_SHAPES = {
    "templates": (COARSE.size + 1, len(TILTS)),
    "straighteners": (len(STRAIGHTENING_SPREADS), FINE.size + 1, 4),
    "judge": (FINE.size + 1, 1),
    "placer": (EYE.size + 1, 2),
}


@dataclass(frozen=True)
class EyeFinder:
    """Made by `fit_eye_finder`. Each part is a set of linear weights."""

    templates: np.ndarray
    straighteners: np.ndarray
    judge: np.ndarray
    placer: np.ndarray

    def find(self, image: ArrayLike) -> np.ndarray:
        """The 2×2 eye centres of the likeliest face, image-left first."""
        return self.search(image)[0]

    def search(self, image: ArrayLike, avoid: Sequence[np.ndarray] = ()) -> tuple[np.ndarray, float]:
        """The eye centres and a score: near 1 for a face like those learned, under `DOUBTFUL` for none.

        `avoid` holds the eye centres of faces that are known already.
        """
        pixels = check_image(image)
        pyramid = ImagePyramid(pixels)
        frames = [
            straightened(pyramid, f, self.straighteners)
            for f in candidates(list(pyramid.levels()), self.templates)
        ]
        scores = apply_linear(self.judge, np.array([pyramid.describe(frame, FINE) for frame in frames]))[:, 0]
        for known in map(EyeFrame.of, avoid):
            scores[[abs(frame.centre - known.centre) < abs(known.span) for frame in frames]] = -1
        frame = frames[scores.argmax()]
        patch, offsets = close_patch(pixels, frame), np.zeros(2, complex)
        for _ in range(_PLACING_STEPS):
            moves = apply_linear(self.placer, eye_rows(patch, frame, offsets))
            offsets += as_complex(np.clip(moves, -_LARGEST_PLACING_STEP, _LARGEST_PLACING_STEP))
        eyes = np.array([-0.5 + offsets[0], 0.5 - offsets[1].conjugate()])
        return frame.to_pixels(eyes), float(scores.max())

    def likeness(self, image: np.ndarray, eye_centres: np.ndarray) -> float:
        """The score of the face that these eye centres claim."""
        frame = EyeFrame.of(eye_centres)
        patch = Patch.of(image, abs(frame.span) / FINE.resolution, frame.centre, 2.5 * abs(frame.span))
        return float(apply_linear(self.judge, FINE.describe(patch, frame))[0])

    def to_arrays(self) -> dict[str, np.ndarray]:
        """The weights by the names that saved restorers use, which must therefore stay."""
        return {name: getattr(self, name) for name in _STORED_SHAPES}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "EyeFinder":
        for name, shape in _STORED_SHAPES.items():
            part = np.asarray(arrays.get(name, ()))
            if part.shape != shape or part.dtype.kind != "f" or not (np.abs(part) < 1e6).all():
                raise BayesLensError(f"The stored eye finder is damaged: its {name} are absent or malformed.")
        return cls(**{name: np.asarray(arrays[name], np.float32) for name in _STORED_SHAPES})


def fit_eye_finder(images: Sequence[ArrayLike], eye_centres: ArrayLike, *, seed: int = 0) -> EyeFinder:
    """Learn from N images, whole photos or tight crops, and their N×2×2 eye centres, image-left first."""
    centres = np.asarray(eye_centres, float)
    if centres.shape != (len(images), 2, 2):
        raise BayesLensError(f"The eye centres of {len(images)} images must be N×2×2, not {centres.shape}.")
    usable = np.flatnonzero(usable_eyes(centres))
    if not len(usable):
        raise BayesLensError("No face has both eyes marked and apart, so there is nothing to learn from.")
    return EyeFinder(*train(images, centres, usable, seed))
