"""Clean faces for the face restorer: a few studio portraits, turned, lit, dressed and placed in many ways."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from skimage.feature import match_template
from torch.nn import functional

from bayeslens.engine.faces.blind.inputs import face_coordinates
from training.pictures import Pictures, log_uniform

# Each copy of a portrait is this much smaller than the one before.
_PYRAMID_STEP = 2**0.5
_MESH = 17
_EYES = np.array([[-0.5, 0], [0.5, 0]])


@dataclass(frozen=True)
class Portrait:
    """RGBA copies, largest first, whose alpha parts the sitter from the backdrop, and the eyes in the first."""

    copies: list[np.ndarray]
    eyes: np.ndarray

    @property
    def eye_distance(self) -> float:
        return float(np.linalg.norm(self.eyes[1] - self.eyes[0]))


def read_portraits(data: Path) -> list[Portrait]:
    portraits = []
    for path in [*sorted(data.glob("london/*.jpg")), *sorted(data.glob("training/canada/*.jpg"))]:
        image, eyes = Image.open(path), np.loadtxt(path.with_suffix(".tem"), skiprows=1, max_rows=2)
        portraits.append(_portrait(image, eyes))
        for smile in data.glob(f"training/london-smiling/{path.name.split('_')[0]}_*.jpg"):
            smiling = Image.open(smile)
            portraits.append(_portrait(smiling, _same_eyes(image.reduce(2), eyes / 2, smiling)))
    return portraits


def _same_eyes(marked: Image.Image, eyes: np.ndarray, other: Image.Image) -> np.ndarray:
    """The smiling photos have no points, so each eye is looked for near its place in the neutral one."""
    found, half, reach = [], 26, 40
    for x, y in np.rint(eyes).astype(int).tolist():
        eye, area = (
            np.asarray(image.crop((x - side, y - side, x + side, y + side)).convert("L"), float)
            for image, side in ((marked, half), (other, half + reach))
        )
        match = match_template(area, eye)
        found.append(np.add((x, y), np.unravel_index(match.argmax(), match.shape)[::-1]) - reach)
    return np.array(found, float)


def _portrait(image: Image.Image, eyes: np.ndarray) -> Portrait:
    small = np.asarray(image.reduce(2), np.float32) / 255
    away = small - np.median(small[:40], axis=(0, 1))
    grey = away.mean(axis=2)
    unlike = np.abs(grey) / 0.3 + np.abs(away - grey[..., None]).max(axis=2) / 0.07
    across, down = face_coordinates(eyes / 2, *map(np.arange, small.shape[:2]))
    alpha = np.maximum(3 * (unlike - 0.75), 8 * (1 - (across / 0.9) ** 2 - ((down - 0.4) / 1.4) ** 2))
    bands = [*image.split(), Image.fromarray(np.uint8(255 * alpha.clip(0, 1))).resize(image.size)]
    copies = []
    for _ in range(7):
        copies.append(np.dstack(bands))
        size = tuple(round(side / _PYRAMID_STEP) for side in bands[0].size)
        bands = [band.resize(size, Image.Resampling.LANCZOS) for band in bands]
    return Portrait(copies, eyes)


def face_view(
    rng: np.random.Generator, portraits: list[Portrait], pictures: Pictures, side: int, eye_distance: float
) -> tuple[np.ndarray, np.ndarray]:
    """3×side×side float32 from 0 to 1, and its 2×2 eyes, which may lie outside."""
    large_enough = [
        portrait for portrait in portraits if portrait.eye_distance >= min(1.2 * eye_distance, 200)
    ]
    portrait = large_enough[rng.integers(len(large_enough))]
    turn = np.exp(1j * np.radians(rng.normal(0, 7 if rng.random() < 0.85 else 25)))
    freedom = max(1.3 - side / eye_distance / 2, 0.25)
    aim = complex(rng.uniform(-freedom, freedom), 0.4 + rng.uniform(-1.3, 1.3) * freedom)
    pair = (_EYES[:, 0] - aim) * turn * eye_distance + (side - 1) / 2 * (1 + 1j)
    eyes = np.stack([pair.real, pair.imag], axis=1)
    # It is drawn at twice the size and then halved, so that warping leaves it as sharp as a photo can be.
    knots, pixels = (np.linspace(-0.25, side - 0.75, count) for count in (_MESH, 2 * side))
    planes = _warped(rng, portrait, *face_coordinates(eyes, knots, knots), 2 * side, 2 * eye_distance)
    face, alpha = planes[:3], planes[3]
    across, down = face_coordinates(eyes, pixels, pixels)
    face = _lit(rng, face, across, down)
    if rng.random() < 0.2:
        face = _with_glasses(rng, face, across, down)
    if rng.random() < 0.75:
        behind = pictures.sample(rng, side // 2, log_uniform(rng, 0.3, 4)).transpose(2, 0, 1)
        behind = _enlarged(behind * np.float32(rng.uniform(0.2, 1)), 2 * side)
        face = behind + alpha * (face - behind)
    method = rng.choice([Image.Resampling.LANCZOS, Image.Resampling.BICUBIC, Image.Resampling.BOX])
    return np.stack([Image.fromarray(plane).resize((side, side), method) for plane in face]).clip(0, 1), eyes


def _enlarged(planes: np.ndarray, side: int) -> np.ndarray:
    tensor = torch.from_numpy(np.ascontiguousarray(planes, np.float32))[None]
    return functional.interpolate(tensor, side, mode="bilinear", align_corners=True)[0].numpy()


def _warped(
    rng: np.random.Generator,
    portrait: Portrait,
    across: np.ndarray,
    down: np.ndarray,
    side: int,
    scale: float,
) -> np.ndarray:
    """RGBA planes of another head shape, turned a little. `across` and `down` are given on a coarse mesh."""

    def shift(across: np.ndarray, down: np.ndarray) -> np.ndarray:
        depth = np.exp(-(across**2) / 1.1 - (down - 0.5) ** 2 / 3)
        depth = depth + 0.4 * np.exp(-(across**2) / 0.06 - (down - 0.6) ** 2 / 0.2)
        ripples = sum(size * np.sin(a * across + b * down + phase) for size, (a, b, phase) in waves)
        return pose * depth + ripples + 1j * stretch * down

    pose, stretch = complex(rng.normal(0, 0.17), rng.normal(0, 0.1)), rng.normal(0, 0.07)
    waves = [(complex(*rng.normal(0, 0.018, 2)), rng.normal(0, 2.5, 3)) for _ in range(4)]
    places = across + 1j * down + shift(across, down) - shift(*_EYES.T).mean()
    left, right = portrait.eyes @ [1, 1j]
    places = (left + right) / 2 + places * (right - left)
    level = int(np.clip(np.log(portrait.eye_distance / scale) / np.log(_PYRAMID_STEP) + 0.3, 0, 6))
    source = portrait.copies[level]
    mesh = (np.stack([places.real, places.imag]) + 0.5) * len(source) / len(portrait.copies[0])
    limits = np.array(source.shape[1::-1])
    first = np.clip(mesh.min(axis=(1, 2)).astype(int) - 2, 0, limits - 2)
    last = np.clip(mesh.max(axis=(1, 2)).astype(int) + 3, first + 2, limits)
    window = torch.from_numpy(source[first[1] : last[1], first[0] : last[0]]).permute(2, 0, 1)[None] / 255
    grid = _enlarged(2 * (mesh - first[:, None, None]) / (last - first)[:, None, None] - 1, side)
    where = torch.from_numpy(grid).permute(1, 2, 0)[None]
    return functional.grid_sample(window, where, padding_mode="reflection", align_corners=False)[0].numpy()


def _lit(rng: np.random.Generator, face: np.ndarray, across: np.ndarray, down: np.ndarray) -> np.ndarray:
    """Other contrast and skin tones, and light from one side."""
    light = rng.normal(0, 0.2) * np.tanh((across - rng.normal(0, 0.4)) / log_uniform(rng, 0.1, 1))
    light = np.exp(light + rng.normal(0, 0.12) * np.tanh(down - 0.4)) * log_uniform(rng, 0.75, 1.3)
    return (face + np.float32(1e-4)) ** log_uniform(rng, 0.75, 2.1) * light


def _with_glasses(
    rng: np.random.Generator, face: np.ndarray, across: np.ndarray, down: np.ndarray
) -> np.ndarray:
    """Hardly any sitter wears them."""
    width, height, squareness = rng.uniform(0.33, 0.44), rng.uniform(0.19, 0.38), rng.uniform(2, 4.5)
    thickness, drop = log_uniform(rng, 0.01, 0.05), rng.uniform(0, 0.14)
    outward = np.abs(across - rng.normal(0, 0.04))
    lens = np.abs((outward - 0.53) / width) ** squareness + np.abs((down - drop) / height) ** squareness
    outside = (lens ** (1 / squareness) - 1) * height
    bar = np.abs(down - drop + height * rng.uniform(0.2, 0.7))
    distance = np.minimum(np.abs(outside), np.where((outside > 0) & (outward < 1.15), bar, 1))
    frame = ((thickness - distance) / 0.012 + 0.5).clip(0, 1)
    glint = np.exp(-((outward - rng.uniform(0.3, 0.8)) ** 2 + (down - rng.normal(0, 0.15)) ** 2) / 0.004)
    seen = face * (rng.uniform(0.8, 1) if rng.random() < 0.85 else rng.uniform(0.05, 0.5))
    face = np.where(outside < 0, seen + glint * max(rng.uniform(-0.6, 0.6), 0), face)
    colour = (rng.random() ** 2 * rng.uniform(0.6, 1, (3, 1, 1))).astype(np.float32)
    return face + frame * (colour * (1 + 0.5 * np.sin(9 * across + 7 * down)) - face)
