"""The studio portraits, cut out and laid on the shared head."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from bayeslens.engine import read_folder, read_image
from bayeslens.engine.landmarks.geometry import EyeFrame
from training.faces.head import CORNER, FACE, LAYOUT, RESOLUTION, SIZE, X, Y, region, surface, texels
from training.faces.raster import textured

_WORKING_RESOLUTION = 1.3 * RESOLUTION


@dataclass(frozen=True)
class Sitter:
    colours: np.ndarray  # A 3-channel texture, from 0 to 1.
    matte: np.ndarray
    shape: np.ndarray  # 189 positions in eye units.


def marked_sitters(data: Path) -> list[Sitter]:
    """The neutral faces, whose points their makers placed."""
    folders = data / "london", data / "training" / "canada"
    faces = [(folder, face) for folder in folders for face in read_folder(folder).annotations]
    return [_unwrapped(read_image(folder / face.image), face.points) for folder, face in faces]


def smiling_sitters(data: Path, label: Callable[[np.ndarray], np.ndarray]) -> list[Sitter]:
    """The smiling faces have no points, so `label` gives each photo its 189×2."""
    photos = map(read_image, sorted((data / "training" / "london-smiling").glob("*.jpg")))
    return [_unwrapped(photo, label(photo)) for photo in photos]


def _unwrapped(photo: np.ndarray, points: np.ndarray) -> Sitter:
    frame = EyeFrame.of(points[:2])
    shape, scale = frame.to_units(points), _WORKING_RESOLUTION / abs(frame.span)
    small = cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA).astype(np.float32) / 255
    margin = 3 * RESOLUTION
    small = cv2.copyMakeBorder(small, *[margin] * 4, cv2.BORDER_REPLICATE)
    head = surface()
    sources = (frame.to_pixels(head.corners(shape)) + 0.5) * scale - 0.5 + margin
    flat = np.c_[texels(head.layout), np.zeros(len(sources))]
    colours = textured(small, sources, flat, head.triangles, SIZE)
    return Sitter(colours, _matte(colours), shape)


def _matte(colours: np.ndarray) -> np.ndarray:
    """The backdrop is plain, and reaches the sides of the picture."""
    beside = (np.abs(X) > 1.7) & (np.abs(X) < 2.3) & (np.abs(Y + 0.6) < 1.5)
    backdrop = np.median(colours[beside], axis=0)
    difference = cv2.GaussianBlur(colours, (0, 0), 0.7) - backdrop
    brightness = difference.mean(axis=2)
    unlike = np.abs(brightness) / 0.2 + np.abs(difference - brightness[..., None]).max(axis=2) / 0.07
    matte = cv2.erode(np.clip(2 * unlike - 1.4, 0, 1), np.ones((2, 2)))
    edge = np.minimum(-CORNER.real - np.abs(X), Y - CORNER.imag)
    inside = cv2.erode(region(LAYOUT[FACE]), np.ones((3, 3)))
    return np.maximum(matte * np.clip(edge * 8 - 1, 0, 1), inside).astype(np.float32)
