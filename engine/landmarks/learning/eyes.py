"""Finding the eyes of faces like those it was trained on, degraded or not, anywhere in an image.

A linear template scans the image at every size and three tilts. The best places are straightened by regression
and judged again; the winner's eyes are then placed one by one.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import ArrayLike

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images import check_image
from bayeslens.engine.landmarks.learning import features
from bayeslens.engine.landmarks.learning.eye_search import (
    COARSE,
    EYE,
    FINE,
    STRAYS,
    TILTS,
    Scene,
    candidates,
    close_patch,
    eye_rows,
    straightened,
)
from bayeslens.engine.landmarks.learning.eye_training import train
from bayeslens.engine.landmarks.learning.features import (
    Frame,
    Patch,
    apply_ridge,
    usable_eyes,
)

DOUBTFUL = 0.45  # A score below this is probably no face.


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
        scene = Scene(pixels)
        frames = [
            straightened(scene, f, self.straighteners)
            for f in candidates(list(scene.levels()), self.templates)
        ]
        scores = apply_ridge(self.judge, np.array([scene.describe(frame, FINE) for frame in frames]))[:, 0]
        for known in map(Frame.of, avoid):
            scores[[abs(frame.centre - known.centre) < abs(known.span) for frame in frames]] = -1
        frame = frames[scores.argmax()]
        patch, offsets = close_patch(pixels, frame), np.zeros(2, complex)
        for _ in range(3):
            offsets += features.as_complex(
                np.clip(apply_ridge(self.placer, eye_rows(patch, frame, offsets)), -0.1, 0.1)
            )
        return frame.to_pixels(np.array([-0.5 + offsets[0], 0.5 - offsets[1].conjugate()])), float(
            scores.max()
        )

    def likeness(self, image: np.ndarray, eye_centres: np.ndarray) -> float:
        """The score of the face that these eye centres claim."""
        frame = Frame.of(eye_centres)
        patch = Patch.of(image, abs(frame.span) / FINE.resolution, frame.centre, 2.5 * abs(frame.span))
        return float(apply_ridge(self.judge, FINE.describe(patch, frame))[0])

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "EyeFinder":
        shapes = {
            "templates": (COARSE.size + 1, len(TILTS)),
            "straighteners": (len(STRAYS), FINE.size + 1, 4),
            "judge": (FINE.size + 1, 1),
            "placer": (EYE.size + 1, 2),
        }
        for name, shape in shapes.items():
            part = np.asarray(arrays.get(name, ()))
            if part.shape != shape or part.dtype.kind != "f" or not (np.abs(part) < 1e6).all():
                raise BayesLensError(f"The stored eye finder is damaged: its {name} are absent or malformed.")
        return cls(**{name: np.asarray(arrays[name], np.float32) for name in shapes})


def fit_eye_finder(images: Sequence[ArrayLike], eye_centres: ArrayLike, *, seed: int = 0) -> EyeFinder:
    """Learn from N images, whole photos or tight crops, and their N×2×2 eye centres, image-left first."""
    centres = np.asarray(eye_centres, float)
    if centres.shape != (len(images), 2, 2):
        raise BayesLensError(f"The eye centres of {len(images)} images must be N×2×2, not {centres.shape}.")
    usable = np.flatnonzero(usable_eyes(centres))
    if not len(usable):
        raise BayesLensError("No face has both eyes marked and apart, so there is nothing to learn from.")
    return EyeFinder(*train(images, centres, usable, seed))
