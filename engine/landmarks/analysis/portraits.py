"""Faces in the one form in which they are mixed: sRGB from 0 to 1, with a weight for each pixel."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bayeslens.engine.files import PathLike
from bayeslens.engine.images import Image, format_of, opacity, quantise, to_screen, write_image
from bayeslens.engine.landmarks.analysis.framing import Placement
from bayeslens.engine.landmarks.analysis.warping import Warp, Window
from bayeslens.engine.landmarks.view import read_view

_EDGE_WEIGHT = 1e-3  # A photo's repeated edge shows only where no other photo reaches.


@dataclass(frozen=True, eq=False)
class Photo:
    """H×W×C pixels. If there is alpha, it is last, the colours are multiplied by it, and it is `white` where opaque."""

    pixels: np.ndarray
    white: float = 1.0
    profile: bytes | None = None
    #: Whether it has more than 8 bits.
    deep: bool = False

    @classmethod
    def of(cls, plane: Image) -> "Photo":
        pixels = np.atleast_3d(plane.pixels)
        if plane.alpha is not None:
            cover = opacity(plane.alpha)[..., None]
            pixels = np.dstack([pixels[..., :-1] * cover, cover * np.float32(plane.white)])
        return cls(pixels, plane.white, plane.metadata.icc_profile, plane.dtype.itemsize > 1)

    @classmethod
    def read(cls, path: PathLike | None) -> "Photo":
        return cls.of(read_view(path or "").plane)

    def layer(self, window: Window, warp: Warp) -> "Layer":
        """The warped picture, from a window on this photo."""
        values, inside = window.sample(warp, 1 / self.white)
        cover = values[..., -1:] if values.shape[2] in (2, 4) else None
        colour = values if cover is None else values[..., :-1]
        if self.profile:
            colour = _in_srgb(colour, cover, self.profile)
        if inside.all():
            return Layer(colour, cover, np.ones((1, 1, 1), np.float32), self.deep)
        weight = np.where(inside, np.float32(1), np.float32(_EDGE_WEIGHT))[..., None]
        return Layer(colour * weight, None if cover is None else cover * weight, weight, self.deep)


@dataclass(eq=False)
class Layer:
    """A weighted sum of pictures. `colour` is H×W×1 or H×W×3, and the other two are H×W×1 or 1×1×1.

    `cover` sums the weighted opacities, and is None while all are opaque.
    """

    colour: np.ndarray
    cover: np.ndarray | None
    weight: np.ndarray
    deep: bool

    def add(self, other: "Layer") -> "Layer":
        """In place."""
        if self.cover is not None or other.cover is not None:
            self.cover = self._covered + other._covered
        if self.colour.shape[2] < other.colour.shape[2]:
            self.colour = np.repeat(self.colour, 3, axis=2)
        self.colour += other.colour
        self.weight = self.weight + other.weight
        self.deep |= other.deep
        return self

    def scale(self, factor: float) -> "Layer":
        """In place."""
        self.colour *= np.float32(factor)
        self.cover = None if self.cover is None else self.cover * np.float32(factor)
        self.weight = self.weight * np.float32(factor)
        return self

    def picture(self) -> np.ndarray:
        """The mean: H×W×C float32 from 0 to 1, with alpha last if any picture had that."""
        colour = (self.colour / np.maximum(self._covered, np.float32(1e-12))).astype(np.float32, copy=False)
        return colour if self.cover is None else np.dstack([colour, self.cover / self.weight])

    @property
    def _covered(self) -> np.ndarray:
        return self.weight if self.cover is None else self.cover


@dataclass(frozen=True, eq=False)
class Portrait:
    """A face to warp: its photo, its placement, and where its k points lie once it is aligned."""

    photo: Photo
    placement: Placement
    shape: np.ndarray


def write_picture(path: Path, picture: np.ndarray, *, deep: bool, description: str) -> None:
    """Write H×W×C values from 0 to 1, with 16 bits if they are `deep` and the format holds that."""
    dtype = np.uint16 if deep and format_of(path).holds(np.uint16) else np.uint8
    write_image(path, quantise(picture * np.iinfo(dtype).max, dtype), description=description)


def _in_srgb(colour: np.ndarray, cover: np.ndarray | None, profile: bytes) -> np.ndarray:
    """Profiles are applied to bytes, so the change that they make to those is added to the exact values."""
    coarse = quantise(255 * (colour if cover is None else colour / np.maximum(cover, 1e-6)), np.uint8)
    shown = to_screen(coarse, profile)
    if shown is coarse:
        return colour
    change = (shown.astype(np.float32) - coarse) / 255
    return colour + (change if cover is None else change * cover)
