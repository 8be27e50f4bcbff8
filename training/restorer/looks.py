"""What the studio's sitters lack: other eyes, skin, hair, glasses, light and rooms. Faces are H×W×3 from 0 to 1."""

from dataclasses import dataclass

import cv2
import numpy as np

from training.faces.backdrops import smooth_noise
from training.faces.head import CORNER, RESOLUTION, lights
from training.faces.looks import masks, shading
from training.pictures import Pictures, log_uniform

_F = np.float32


@dataclass(frozen=True)
class Layout:
    """Where each pixel lies on the shared head's texture, in eye units."""

    across: np.ndarray
    down: np.ndarray

    def read(self, texture: np.ndarray) -> np.ndarray:
        x, y = (
            (self.across - _F(CORNER.real)) * _F(RESOLUTION),
            (self.down - _F(CORNER.imag)) * _F(RESOLUTION),
        )
        return cv2.remap(texture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def eyes(self, width: float, height: float) -> np.ndarray:
        return np.exp(-np.minimum(((np.abs(self.across) - 0.5) / width) ** 2 + (self.down / height) ** 2, 30))


def _soft(planes: np.ndarray, blur: float) -> np.ndarray:
    side = max(round(2 * blur), 3) | 1
    return cv2.blur(cv2.blur(planes, (side, side)), (side, side))


def mixed(rng: np.random.Generator, face: np.ndarray, other: np.ndarray, layout: Layout) -> np.ndarray:
    """Each part has its own share of the other's features. Their mean would be smoother than either."""
    share = np.clip(0.5 + 0.6 * smooth_noise(rng, face.shape[:2], 5), 0, 1)
    share = (share * layout.read(masks()["features"] * (1 - masks()["lips"])))[..., None]
    tone = (_soft(face, len(face) / 8) + _F(0.01)) / (_soft(other, len(face) / 8) + _F(0.01))
    face = face + share * (other * tone - face)
    return face + share * (1 - share) * _F(1.1) * (face - _soft(face, 3))


def with_other_eyes(
    rng: np.random.Generator, face: np.ndarray, outward: np.ndarray, down: np.ndarray, side: np.ndarray
) -> np.ndarray:
    """Every sitter's eyes mirror the same lamps, which a network would learn to paint in. Places are from a pupil."""
    iris = np.clip((0.085 - np.hypot(outward, 1.25 * down)) * 50, 0, 1)
    if rng.random() < 0.25 or (iris > 0.5).sum() < 9:
        return face
    near = iris > 0
    colours, cover = face[near], iris[near][:, None]
    brightness = colours.mean(axis=1, keepdims=True) + _F(1e-3)
    dulled = colours * np.minimum(1.3 * np.median(brightness) / brightness, 1)
    dulled += rng.uniform(0, 0.7) * (dulled.mean(axis=1, keepdims=True) - dulled)
    colours += cover * (dulled * log_uniform(rng, 0.4, 1.4) - colours)
    for _ in range(rng.choice(3, p=[0.2, 0.6, 0.2])):
        x, y = rng.normal([0, -0.012], [0.02, 0.015])
        width, height = log_uniform(rng, 0.009, 0.026) * np.exp(rng.normal(0, 0.2, 2))
        spot = np.exp(-(((outward[near] * side[near] - x) / width) ** 2 + ((down[near] - y) / height) ** 2))
        colours += np.minimum(spot * rng.uniform(0.4, 2), 1)[:, None] * cover * (1 - colours)
    face[near] = colours
    return face


def with_skin_and_hair(
    rng: np.random.Generator, face: np.ndarray, layout: Layout, eye_distance: float
) -> np.ndarray:
    """Deeper eyes and folds, uneven skin, and strands of beard or fringe."""
    parts, size, age = masks(), face.shape[:2], rng.random() ** 2
    darkening = parts["sockets"] * _F(rng.uniform(0, 0.65) ** 2) + parts["bags"] * _F(0.5 * age)
    shade = 1 - layout.read(darkening + parts["folds"] * _F(0.35 * age))
    shade += smooth_noise(rng, size, max(round(len(face) / eye_distance * log_uniform(rng, 2, 12)), 2)) * _F(
        0.035 * rng.random()
    )
    face = face * shade[..., None]
    if (kind := rng.random()) < 0.25:
        chosen = (["moustache"], ["moustache", "goatee"], ["moustache", "beard"])[rng.integers(3)]
        texture = np.maximum.reduce([parts[part] for part in chosen])
        brim = _F(rng.uniform(-1, -0.3)) + _F(rng.normal(0, 0.25)) * layout.across
        cover = layout.read(texture) if kind < 0.14 else np.clip((brim - layout.down) * 3, 0, 1)
        face = _with_strands(rng, face, cover, eye_distance, 0.12 if kind < 0.14 else 0.5)
    return face


def _with_strands(
    rng: np.random.Generator, face: np.ndarray, cover: np.ndarray, eye_distance: float, length: float
) -> np.ndarray:
    """Hairs of this length, in eye distances, that start where `cover` is high."""
    scale, hair = 2 * eye_distance, np.zeros((*cover.shape, 2), np.uint8)
    count = min(int(rng.uniform(15, 70) / length * (len(face) / scale) ** 2), 2500)
    roots = rng.uniform(0, len(face) - 1, (count, 2))
    roots = roots[rng.random(count) < cover[roots[:, 1].astype(int), roots[:, 0].astype(int)]]
    angles = np.pi / 2 + rng.normal(0, 0.4) + rng.normal(0, 0.2, (len(roots), 4)).cumsum(axis=1)
    paths = (np.exp(1j * angles) * scale * length / 4 * rng.uniform(0.4, 1.2, (len(roots), 1))).cumsum(axis=1)
    paths -= paths[:, 2:3]
    corners = np.int32(16 * (roots[:, None] + np.dstack([paths.real, paths.imag])))
    for bunch in np.array_split(corners, 6):
        cv2.polylines(
            hair, list(bunch), False, (rng.uniform(90, 255), 255), max(round(scale / 150), 1), cv2.LINE_AA, 4
        )
    colour = (log_uniform(rng, 0.08, 0.95) * np.array([1, 0.78, 0.6]) ** rng.uniform(0.1, 1.3)).astype(_F)
    hair = hair * _F(rng.uniform(0.45, 0.9) / 255)
    return face * (1 - hair[..., 1:]) + hair[..., :1] * colour


def lit(
    rng: np.random.Generator, face: np.ndarray, layout: Layout, eye_distance: float, in_studio: bool
) -> np.ndarray:
    """Other contrast and skin tones, and harder light from any side."""
    edge = (layout.across - _F(rng.normal(0, 0.4))) / _F(log_uniform(rng, 0.1, 1))
    light = np.exp(
        _F(rng.normal(0, 0.15)) * np.tanh(edge) + _F(rng.normal(0, 0.12)) * np.tanh(layout.down - 0.4)
    )
    face = np.maximum(face, _F(1e-3))
    if not in_studio:
        return cv2.pow(face, log_uniform(rng, 0.8, 1.3)) * light[..., None]
    if rng.random() < 0.5:
        lamp = _F(log_uniform(rng, 0.08, 1)) + lights()[rng.integers(len(lights()))]
        light *= layout.read(shading(lamp))
    grey = face[..., 1] + _F(0.03)
    # The studio's light is so soft that every crease is shallower than in a room.
    light *= cv2.pow(
        np.minimum(grey / _soft(grey, eye_distance * log_uniform(rng, 0.06, 0.4)), 1.5), rng.uniform(0, 0.6)
    )
    return cv2.pow(face, log_uniform(rng, 0.75, 2)) * (light * _F(log_uniform(rng, 0.75, 1.25)))[..., None]


def with_glasses(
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
    frame = ((thickness - distance) / 0.012 + 0.5).clip(0, 1)[..., None]
    glint = np.exp(-((outward - rng.uniform(0.3, 0.8)) ** 2 + (down - rng.normal(0, 0.15)) ** 2) / 0.004)
    seen = face * (rng.uniform(0.8, 1) if rng.random() < 0.85 else rng.uniform(0.05, 0.5))
    face = np.where(outside[..., None] < 0, seen + glint[..., None] * max(rng.uniform(-0.6, 0.6), 0), face)
    colour = (rng.random() ** 2 * rng.uniform(0.6, 1, 3)).astype(_F)
    return face + frame * (colour * (1 + 0.5 * np.sin(9 * across + 7 * down))[..., None] - face)


def backdrop(rng: np.random.Generator, pictures: Pictures, side: int) -> np.ndarray:
    """A room, in focus or not, or a nearly plain wall."""
    room = pictures.sample(rng, side // rng.choice([1, 2, 2]), log_uniform(rng, 0.3, 4))
    if rng.random() < 0.3:
        wall = rng.random() ** 1.5 * rng.uniform(0.3, 1, 3)
        return (wall * (0.85 + 0.3 * room)).astype(_F)
    return room * _F(rng.uniform(0.2, 1))
