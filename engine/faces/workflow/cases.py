"""One face to restore: cut from its file, restored, scored, and written in the file's own depth."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.faces.alignment import Alignment, eye_places
from bayeslens.engine.faces.datasets.sets import Source
from bayeslens.engine.faces.methods import CAVEAT
from bayeslens.engine.faces.resampling import from_planes, to_planes, with_channels
from bayeslens.engine.faces.restorer import Restorer
from bayeslens.engine.images import Picture, join_alpha, psnr, split_alpha, ssim, white_level, write_image
from bayeslens.engine.landmarks.learning.eyes import DOUBTFUL, EyeFinder

_SEARCH_ERROR = 0.12  # In eye distances.


@dataclass(frozen=True, eq=False)
class Case:
    """`image` is the aligned input and `original` its truth, if known; both run from 0 to 255."""

    name: str
    image: np.ndarray
    original: np.ndarray | None = None
    eyes: np.ndarray | None = None  # In the photo.
    doubtful: bool = False  # The eyes were found, but not with confidence.
    white: float = 255.0
    dtype: np.dtype | None = None
    alpha: np.ndarray | None = None
    icc_profile: bytes | None = None

    def result(self, pixels: np.ndarray) -> "Result":
        """`pixels` with their scores."""
        if self.original is None:
            return Result(pixels)
        alike = from_planes(with_channels(to_planes(pixels[None]), np.atleast_3d(self.original).shape[2]))[0]
        return Result(pixels, psnr(self.original, alike, 255), ssim(self.original, alike, 255))

    def write(self, path: Path, pixels: np.ndarray, method: str) -> None:
        """Write a restoration with the depth, alpha and colour profile of this face's file."""
        dtype = self.dtype or np.dtype(np.uint8 if self.white <= 255 else np.uint16)
        white = 255 if dtype == np.uint8 else self.white
        write_image(
            path,
            join_alpha(pixels * np.float32(white / 255), self.alpha),
            dtype=dtype,
            # A profile is for grey or for colour, never for both.
            icc_profile=self.icc_profile if pixels.ndim == self.image.ndim else None,
            description=f"Restored by BayesLens ({method}). {CAVEAT}",
        )


@dataclass(frozen=True, eq=False)
class Result:
    pixels: np.ndarray
    psnr: float | None = None
    ssim: float | None = None


@dataclass(frozen=True, eq=False)
class Kit:
    """All that it takes to restore a new photo. `white` is that of the degraded training files."""

    restorer: Restorer
    eye_finder: EyeFinder | None = None
    white: float = 255.0

    def cut(self, source: Source, picture: Picture) -> Case:
        """Align the face in a source's picture, finding its eyes unless they are given."""
        size = self.restorer.input_shape[1], self.restorer.input_shape[2]
        colour, alpha = split_alpha(picture.pixels)
        if source.eyes is None and self.eye_finder:
            eyes, score = self.eye_finder.search(colour)
            alignment = Alignment.from_eyes(eyes, size).snapped(colour.shape, _SEARCH_ERROR)
        else:
            if source.eyes is None and colour.shape[:2] != size:
                raise BayesLensError(
                    f"This restorer has no eye finder: give it {size[0]}×{size[1]} aligned crops."
                )
            eyes, score = eye_places(size) if source.eyes is None else source.eyes, 1.0
            alignment = Alignment.from_eyes(eyes, size).snapped(colour.shape)
        white = white_level(picture.pixels)
        if colour.dtype == np.uint16:  # A dark photo does not show how many bits its camera has.
            white = max(white, self.white)
        return Case(
            source.name,
            alignment.cut(colour) * np.float32(255 / white),
            eyes=eyes,
            doubtful=score < DOUBTFUL,
            white=white,
            dtype=colour.dtype,
            alpha=None if alpha is None else Alignment.from_eyes(eyes, self.output_size).cut(alpha),
            icc_profile=picture.icc_profile,
        )

    @property
    def output_size(self) -> tuple[int, int]:
        return self.restorer.output_shape[1], self.restorer.output_shape[2]


def restore_cases(restorer: Restorer, cases: Sequence[Case]) -> list[Result]:
    channels = restorer.input_shape[0]
    planes = np.concatenate([with_channels(to_planes(case.image[None]), channels) for case in cases])
    restored = restorer.restore(from_planes(planes) * np.float32(restorer.input_white / 255))
    restored *= np.float32(255 / restorer.output_white)
    return [case.result(pixels) for case, pixels in zip(cases, restored, strict=True)]
