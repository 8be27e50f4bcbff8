"""The faces that the restorer learns from. Where their makers gave no points, the shipped networks place them."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from bayeslens.engine import read_folder, read_image
from bayeslens.engine.faces.blind.inputs import face_coordinates
from bayeslens.engine.landmarks.finding import detect_faces
from bayeslens.engine.landmarks.geometry import EyeFrame

#: Each copy of a portrait is this much smaller than the one before.
PYRAMID_STEP = 2**0.5
_COPIES = 7
_SMALLEST_CANDID = 24  # Pixels between the eyes.


@dataclass(frozen=True)
class Portrait:
    """RGBA copies, largest first, whose alpha parts the sitter from the backdrop, and the face in the first."""

    copies: list[np.ndarray]
    frame: EyeFrame
    shape: np.ndarray  # 189 positions in eye units.

    @property
    def eye_distance(self) -> float:
        return abs(self.frame.span)


@dataclass(frozen=True)
class Portraits:
    neutral: list[Portrait]
    smiling: list[Portrait]
    #: The few faces in the other photos, which are of all ages and were taken anywhere.
    candid: list[Portrait]


def read_portraits(data: Path) -> Portraits:
    marked = [read_folder(folder).annotations for folder in (data / "london", data / "training" / "canada")]
    smiles = map(read_image, sorted(data.glob("training/london-smiling/*.jpg")))
    photos = (
        np.asarray(Image.open(path).convert("RGB")) for path in sorted(data.glob("training/photos/*.webp"))
    )
    candid = [
        _portrait(photo, np.ones((1, 1)), face.mesh) for photo in photos for face in detect_faces(photo)
    ]
    return Portraits(
        [_in_studio(read_image(face.path), face.points) for faces in marked for face in faces],
        [_in_studio(photo, detect_faces(photo)[0].mesh) for photo in smiles],
        [portrait for portrait in candid if portrait.eye_distance >= _SMALLEST_CANDID],
    )


def _in_studio(photo: np.ndarray, points: np.ndarray) -> Portrait:
    scale = 100 / np.linalg.norm(points[1] - points[0])
    small = cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) / np.float32(255)
    away = small - np.median(small[:40], axis=(0, 1))
    grey = away.mean(axis=2)
    unlike = np.abs(grey) / 0.3 + np.abs(away - grey[..., None]).max(axis=2) / 0.07
    across, down = face_coordinates(points[:2] * scale, *map(np.arange, small.shape[:2]))
    alpha = np.maximum(3 * (unlike - 0.75), 8 * (1 - (across / 0.9) ** 2 - ((down - 0.4) / 1.4) ** 2))
    # The outermost pixels hold some of the white backdrop, which would be a halo before a dark one.
    alpha = cv2.GaussianBlur(alpha.clip(0, 1), (0, 0), 1.3)
    return _portrait(photo, (3.3 * alpha - 2.3).clip(0, 1), points)


def _portrait(photo: np.ndarray, alpha: np.ndarray, points: np.ndarray) -> Portrait:
    image = Image.fromarray(photo)
    bands = [*image.split(), Image.fromarray(np.uint8(np.rint(255 * alpha))).resize(image.size)]
    copies = []
    for _ in range(_COPIES):
        copies.append(np.dstack(bands))
        size = tuple(round(side / PYRAMID_STEP) for side in bands[0].size)
        bands = [band.resize(size, Image.Resampling.LANCZOS) for band in bands]
    frame = EyeFrame.of(points[:2])
    return Portrait(copies, frame, frame.to_units(points))
