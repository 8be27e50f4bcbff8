"""Cutting a face out of a photo so that its eyes land on fixed places."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from bayeslens.engine.errors import BayesLensError, require_integer
from bayeslens.engine.faces.limits import MAX_SIDE, MIN_SIDE
from bayeslens.engine.faces.resampling import interpolation_matrix, to_levels
from bayeslens.engine.landmarks.analysis.eye_places import DEFAULT_SIZE, Size, eye_places, rescale_points
from bayeslens.engine.landmarks.geometry import EyeFrame

__all__ = [
    "DEFAULT_SIZE",
    "Alignment",
    "Size",
    "align_face",
    "eye_places",
    "eyes_in_order",
    "require_size",
    "rescale_points",
]

_MIN_EYE_DISTANCE = 2.0  # In pixels.
_CLICK_ERROR = 0.04  # In eye distances.
_MARGIN = 6  # In sampling steps: the reach of the low-pass and of the spline together.


def require_size(size: Size) -> None:
    require_integer("The height of a face", size[0], MIN_SIDE, MAX_SIDE)
    require_integer("The width of a face", size[1], MIN_SIDE, MAX_SIDE)


def eyes_in_order(first: Sequence[float], second: Sequence[float]) -> np.ndarray:
    """Two eye centres that were given in either order, image-left first."""
    eyes = np.array(sorted([tuple(first), tuple(second)]), float)
    Alignment.from_eyes(eyes)
    return eyes


@dataclass(frozen=True)
class Alignment:
    """A face's `frame` in its photo, and the height and width of the crop in which its eyes have fixed places."""

    frame: EyeFrame
    size: Size

    @classmethod
    def from_eyes(cls, eye_centres: np.ndarray, size: Size = DEFAULT_SIZE) -> "Alignment":
        require_size(size)
        eyes = np.asarray(eye_centres, float)
        if eyes.shape != (2, 2) or not (np.abs(eyes) < 1e9).all():
            raise BayesLensError("Both eyes are needed to align a face: mark them.")
        if np.linalg.norm(eyes[1] - eyes[0]) < _MIN_EYE_DISTANCE:
            raise BayesLensError("The two eyes lie on the same spot: mark each at its own centre.")
        return cls(EyeFrame.of(eyes), (size[0], size[1]))

    @property
    def _in_crop(self) -> EyeFrame:
        return EyeFrame.of(eye_places(self.size))

    @property
    def fineness(self) -> float:
        """How many pixels of the photo span one of the crop."""
        return abs(self.frame.span / self._in_crop.span)

    @property
    def corners(self) -> np.ndarray:
        """The crop's four corner pixels, in the photo."""
        right, bottom = self.size[1] - 1, self.size[0] - 1
        return self.to_photo(np.array([[0, 0], [right, 0], [right, bottom], [0, bottom]], float))

    def snapped(self, image_shape: tuple[int, ...], tolerance: float = _CLICK_ERROR) -> "Alignment":
        """No change at all for a crop that is already aligned within `tolerance` eye distances.

        Resampling it would blur it, and wipe out the pixel grid that tells of its camera.
        """
        places = eye_places(self.size)
        error = np.abs(self.to_photo(places) - places).max() / (places[1, 0] - places[0, 0])
        aligned = image_shape[:2] == self.size and error <= tolerance
        return Alignment(self._in_crop, self.size) if aligned else self

    def to_face(self, points: np.ndarray) -> np.ndarray:
        """(…, 2) points of the photo, in the pixels of the crop."""
        return self._in_crop.to_pixels(self.frame.to_units(points))

    def to_photo(self, points: np.ndarray) -> np.ndarray:
        return self.frame.to_pixels(self._in_crop.to_units(points))

    def cut(self, image: np.ndarray, white: float = 255) -> np.ndarray:
        """The aligned face, as float32 with `white` scaled to 255. Beyond the photo, its edge repeats."""
        if (self.frame, self.size) == (self._in_crop, image.shape[:2]):
            return np.array(to_levels(image, white))
        where = self.to_photo(np.moveaxis(np.indices(self.size)[::-1], 0, 2))
        step = max(self.fineness, 1.0)
        row_window, shrink_rows, y = _shrink_axis(where[..., 1], image.shape[0], step)
        column_window, shrink_columns, x = _shrink_axis(where[..., 0], image.shape[1], step)
        window = to_levels(np.atleast_3d(image)[row_window, column_window], white)
        short = shrink_rows @ window.reshape(len(window), -1)
        planes = np.moveaxis(short.reshape(len(short), *window.shape[1:]), 2, 0)
        face = np.stack(
            [
                scipy.ndimage.map_coordinates(plane @ shrink_columns.T, (y, x), mode="nearest")
                for plane in planes
            ],
            axis=2,
        )
        np.clip(face, float(window.min()), float(window.max()), out=face)
        return face if image.ndim == 3 else face[..., 0]


def _shrink_axis(
    wanted: np.ndarray, length: int, step: float
) -> tuple[slice, "scipy.sparse.csr_array", np.ndarray]:
    """The pixels needed, the low-pass matrix that thins them out, and `wanted` on the thinned axis."""
    wanted = np.clip(wanted, 0, length - 1)
    step = min(step, length)
    first = max(math.floor(wanted.min() - _MARGIN * step), 0)
    last = min(math.ceil(wanted.max() + _MARGIN * step), length - 1)
    # Half the final spacing keeps the turn that follows from aliasing what the low-pass let through.
    spacing = max(step / 2, 1.0)
    positions = np.arange(math.ceil((last - first) / spacing) + 1) * spacing
    # A cubic as wide as the step still passes some detail beyond Nyquist; a quarter wider does not.
    matrix = interpolation_matrix(last - first + 1, positions, stretch=1 + 1.25 * (step - 1))
    return slice(first, last + 1), scipy.sparse.csr_array(matrix), (wanted - first) / spacing


def align_face(
    image: np.ndarray, eye_centres: np.ndarray, points: np.ndarray | None = None, size: Size = DEFAULT_SIZE
) -> tuple[np.ndarray, np.ndarray]:
    """Cut the face out of an H×W or H×W×C image, given its 2×2 eye centres in pixels, image-left first.

    Returns the face as float32 in the image's units, with `size` as its height and width, and the K×2 `points`
    (the eyes, if none are given) in its pixels.
    """
    alignment = Alignment.from_eyes(eye_centres, size)
    image = np.asarray(image)
    if image.ndim not in (2, 3) or image.size == 0:
        raise BayesLensError(f"An image must be H×W or H×W×C, not of shape {image.shape}.")
    return alignment.cut(image), alignment.to_face(
        np.asarray(eye_centres if points is None else points, float)
    )
