"""Restoring the face in a photo: finding it, cutting it out, and writing the result like the photo."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress, groupby
from pathlib import Path

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.faces.alignment import Alignment, Size, eye_places
from bayeslens.engine.faces.blind.surroundings import Surroundings, restore_alone
from bayeslens.engine.faces.datasets.eye_corrections import read_eye_correction
from bayeslens.engine.faces.datasets.sets import FaceInPhoto
from bayeslens.engine.faces.resampling import (
    channels_first,
    channels_last,
    has_colour,
    to_levels,
    with_channels,
)
from bayeslens.engine.faces.restorer import CAVEAT, Restorer
from bayeslens.engine.images import Image, Output, join_alpha, psnr, quantise, ssim
from bayeslens.engine.landmarks.learning.eyes import EyeFinder

UNFAMILIAR = "does not look like the photos of the learned camera, so it is restored without that camera"
# Of the eye finder. Degraded BioID faces scored 0.91 or more, and photos with no face up to 0.46.
_LEAST_FACE_SCORE = 0.6
_SEARCH_ERROR = 0.12  # In eye distances: how far the eye finder may miss on a crop that is already aligned.


class NoFaceError(BayesLensError):
    """The photo is sound, but no face was found in it."""


@dataclass(frozen=True, eq=False)
class Result:
    """A face from 0 to 255, H×W or H×W×3, with its scores where the original is known."""

    pixels: np.ndarray
    psnr: float | None = None
    ssim: float | None = None
    #: It is unlike the learned camera's faces, so the blind restorer made it.
    unfamiliar: bool = False


@dataclass(frozen=True, eq=False)
class AlignedFace:
    """One face to restore. `image` is the input and `original` its truth, if known; both run from 0 to 255."""

    name: str
    image: np.ndarray
    #: An image of a result's size, with the depth, white, alpha and metadata that its file is to have.
    like: Image
    original: np.ndarray | None = None
    eyes: np.ndarray | None = None  # In the photo.
    surroundings: Surroundings | None = None

    def result(self, pixels: np.ndarray, unfamiliar: bool = False) -> Result:
        if self.original is None:
            return Result(pixels, unfamiliar=unfamiliar)
        channels = np.atleast_3d(self.original).shape[2]
        alike = channels_last(with_channels(channels_first(pixels[None]), channels))[0]
        return Result(pixels, psnr(self.original, alike, 255), ssim(self.original, alike, 255), unfamiliar)

    def write(self, output: Output, result: Result, restorer: Restorer) -> Path:
        """Write a result like this face's photo, with a record of how it was made."""
        options = [f"{name} {value}" for name, value in restorer.record.items() if name != "method" and value]
        how = "blind" if result.unfamiliar else ", ".join([restorer.method, *options])
        pixels = result.pixels * np.float32(self.like.white / 255)
        return output.write(pixels, self.like, f"Restored by BayesLens ({how}). {CAVEAT}")


@dataclass(frozen=True, eq=False)
class PhotoRestorer:
    """A restorer, with all else that it takes to use it on a photo. `white` is that of the degraded files."""

    restorer: Restorer
    eye_finder: EyeFinder | None = None
    white: float = 255.0
    #: Restorers that were saved before a finder was shipped go on finding the eyes that they found then.
    own_finder_first: bool = False

    def cut(self, face: FaceInPhoto, photo: Image) -> AlignedFace:
        """Align the face by the user's corrected eyes, or else by its marked ones, or else by those found."""
        photo.require_plane("Restoring faces")
        eyes, white = self._locate(face, photo), self.white_of(photo)
        alignment = Alignment.from_eyes(eyes, _size(self.restorer.input_shape)).snapped(photo.size)
        image = alignment.cut(photo.values, white)
        to_result = Alignment.from_eyes(eyes, _size(self.restorer.output_shape))
        alpha = None if photo.alpha is None else quantise(to_result.cut(photo.alpha), photo.dtype)
        blank = np.zeros((*to_result.size, *image.shape[2:]), photo.dtype)
        like = Image.from_array(join_alpha(blank, alpha), metadata=photo.metadata, path=photo.path)
        is_crop = photo.size == alignment.size
        around = None if is_crop else Surroundings.of(photo.values, white, to_result)
        return AlignedFace(face.name, image, replace(like, known_white=white), eyes=eyes, surroundings=around)

    def unassisted(self, photo: Image, eyes: np.ndarray) -> tuple[np.ndarray | None, np.ndarray]:
        """The model's own C×H×W result, or None for an unfamiliar face, and the eyes by which it was aligned."""
        alignment = Alignment.from_eyes(eyes, _size(self.restorer.input_shape)).snapped(photo.size)
        planes = channels_first(alignment.cut(photo.values, self.white_of(photo))[None])
        if self.restorer.rejects(planes)[0]:
            return None, eyes
        restored = replace(self.restorer, assistant=None).restore_planes(planes)
        if (
            self.restorer.keeps_grey
            and not has_colour(with_channels(planes, self.restorer.input_shape[0]))[0]
        ):
            restored = restored[:, :1]
        return restored[0], alignment.to_photo(eye_places(alignment.size))

    def white_of(self, photo: Image) -> float:
        """A dark photo does not show how many bits its camera has, but the degraded files do."""
        return max(photo.white, self.white) if photo.dtype == np.uint16 else photo.white

    def _locate(self, face: FaceInPhoto, photo: Image) -> np.ndarray:
        if not face.eyes_are_final and (corrected := read_eye_correction(face)) is not None:
            return corrected
        if face.eyes is not None:
            return face.eyes
        if found := find_eyes(photo, self):
            return found[0]
        raise NoFaceError(f"No face was found in {face.name}, so it is left as it is.")


def find_eyes(photo: Image, restorer: PhotoRestorer | None = None) -> list[np.ndarray]:
    """The 2×2 eye centres of each face, largest first.

    A restorer's own eye finder knows its camera, and may find a face where the shipped one finds none.
    """
    photo.require_plane("Restoring faces")
    size = restorer and _size(restorer.restorer.input_shape)
    if restorer and not restorer.eye_finder and photo.size == size:
        return [eye_places(size)]
    # The finders see bytes, so that they find the same eyes in a copy of any depth.
    pixels = photo.values
    if pixels.dtype != np.uint8:
        pixels = quantise(to_levels(pixels, restorer.white_of(photo) if restorer else photo.white), np.uint8)

    def by_shipped_finder() -> list[np.ndarray]:
        from bayeslens.engine.landmarks.finding import detect_faces

        return [face.eyes for face in detect_faces(pixels)]

    def by_own_finder() -> list[np.ndarray]:
        if restorer is None or restorer.eye_finder is None:
            return []
        eyes, score = restorer.eye_finder.search(pixels)
        return [eyes] if score >= _LEAST_FACE_SCORE else []

    if restorer and restorer.own_finder_first:
        found = by_own_finder() or by_shipped_finder()
    else:
        found, own = by_shipped_finder(), by_own_finder()
        # Where they agree, the restorer's own places the eyes as did the marks that its camera was learned with.
        found = [own[0] if own and _agree(own[0], eyes) else eyes for eyes in found] or own
    if size and found:
        alignment = Alignment.from_eyes(found[0], size)
        if alignment.snapped(photo.size, _SEARCH_ERROR) is not alignment:
            return [eye_places(size)]
    return found


def restore_faces(restorer: Restorer, faces: Sequence[AlignedFace]) -> list[Result]:
    """An unfamiliar face keeps its own colour, and so does a grey one where the restorer `keeps_grey`."""
    low, high = (limit * 255 / restorer.output_white for limit in restorer.output_range)
    results = []
    for _, run in groupby(faces, lambda face: face.image.shape):
        alike = list(run)
        planes = channels_first(np.stack([face.image for face in alike]))
        rejected = restorer.rejects(planes)
        familiar = [face.surroundings for face in compress(alike, ~rejected)]
        restored = restorer.restore_planes(planes[~rejected], familiar).clip(low, high)
        own = iter(restored[:, :1] if restorer.keeps_grey and planes.shape[1] == 1 else restored)
        for face, seen, unfamiliar in zip(alike, planes, rejected.tolist(), strict=True):
            pixels = restore_alone(seen, restored.shape[2:], face.surroundings) if unfamiliar else next(own)
            results.append(face.result(channels_last(pixels[None])[0], unfamiliar))
    return results


def _agree(first: np.ndarray, second: np.ndarray) -> bool:
    return bool(np.abs(first - second).max() < _SEARCH_ERROR * np.linalg.norm(second[1] - second[0]))


def _size(shape: tuple[int, ...]) -> Size:
    return shape[1], shape[2]
