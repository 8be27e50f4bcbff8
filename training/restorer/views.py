"""Clean faces for the restorer: new people, made of two sitters each, in other shapes and poses."""

import cv2
import numpy as np
from PIL import Image
from scipy.interpolate import RBFInterpolator

from bayeslens.engine.faces.blind.inputs import face_coordinates
from bayeslens.engine.landmarks.geometry import as_pairs
from training.faces.expressions import random_expression
from training.faces.head import LAYOUT, PINS
from training.pictures import Pictures
from training.restorer import looks
from training.restorer.portraits import PYRAMID_STEP, Portrait, Portraits

_CANDID_SHARE, _SMILING_SHARE, _MIXED_SHARE = 0.13, 0.33, 0.75
_KNOTS = 36
# Closed lips have their inner points in one place, and would tear the warp.
_PINS = [0, 1, *(pin for pin in PINS if pin not in range(94, 104))]
_FAR = 0.4j + 3.6 * np.exp(2j * np.pi * np.arange(10) / 10)


def face_view(
    rng: np.random.Generator, portraits: Portraits, pictures: Pictures, side: int, eye_distance: float
) -> tuple[np.ndarray, np.ndarray]:
    """3×side×side float32 from 0 to 1, and its 2×2 eyes, which may lie outside."""
    in_studio, sitters = _sitters(rng, portraits, eye_distance)
    turn = np.exp(1j * np.radians(rng.normal(0, 7 if rng.random() < 0.85 else 25)))
    freedom = max(1.3 - side / eye_distance / 2, 0.25)
    aim = complex(rng.uniform(-freedom, freedom), 0.4 + rng.uniform(-1.3, 1.3) * freedom)
    eyes = as_pairs((np.array([-0.5, 0.5]) - aim) * turn * eye_distance + (side - 1) / 2 * (1 + 1j))
    # It is drawn at twice the size and then halved, so that warping leaves it as sharp as a photo can be.
    size, knots = (2 * side,) * 2, (np.arange(_KNOTS) + 0.5) * side / _KNOTS - 0.5
    shape = _new_shape(rng, sitters, in_studio)
    spline = RBFInterpolator(
        as_pairs(np.r_[shape[_PINS], _FAR]),
        np.hstack(
            [as_pairs(np.r_[each[_PINS], _FAR]) for each in (sitters[0].shape, sitters[1].shape, LAYOUT)]
        ),
        smoothing=0.002,
    )
    places = spline(np.dstack(face_coordinates(eyes, knots, knots)).reshape(-1, 2)).astype(np.float32)
    own, others, typical = (_enlarged(part.reshape(_KNOTS, _KNOTS, 2), size) for part in np.hsplit(places, 3))
    layout = looks.Layout(*cv2.split(typical))
    gaze = layout.eyes(0.15, 0.055) * np.float32(rng.normal(0, 0.035) * (rng.random() < 0.6) * in_studio)
    own[..., 0] += gaze
    others[..., 0] += gaze
    layers = _sampled(sitters[0], own, 2 * eye_distance)
    face, alpha = np.ascontiguousarray(layers[..., :3]), layers[..., 3:]
    if in_studio:
        if rng.random() < _MIXED_SHARE:
            face = looks.mixed(rng, face, _sampled(sitters[1], others, 2 * eye_distance)[..., :3], layout)
        face = looks.with_other_eyes(rng, face, np.abs(own[..., 0]) - 0.5, own[..., 1], np.sign(own[..., 0]))
        face = looks.with_skin_and_hair(rng, face, layout, eye_distance)
    face = looks.lit(rng, face, layout, eye_distance, in_studio)
    if in_studio and rng.random() < 0.2:
        pixels = np.linspace(-0.25, side - 0.75, 2 * side)
        face = looks.with_glasses(rng, face, *face_coordinates(eyes, pixels, pixels))
    if in_studio and rng.random() < 0.85:
        behind = cv2.resize(looks.backdrop(rng, pictures, side), size)
        face = behind + alpha * (face - behind)
    method = rng.choice(
        [Image.Resampling.LANCZOS, Image.Resampling.BICUBIC, Image.Resampling.BOX], p=[0.6, 0.15, 0.25]
    )
    planes = [Image.fromarray(plane).resize((side, side), method) for plane in cv2.split(face)]
    return np.stack(planes).clip(0, 1), eyes


def _sitters(
    rng: np.random.Generator, portraits: Portraits, eye_distance: float
) -> tuple[bool, list[Portrait]]:
    """Whether they sat in the studio, and four of one kind whose photos are large enough."""
    least = min(1.2 * eye_distance, 200)
    kind = rng.random()
    if kind < _CANDID_SHARE + _SMILING_SHARE:
        in_studio = kind >= _CANDID_SHARE
        large = [
            each
            for each in (portraits.smiling if in_studio else portraits.candid)
            if each.eye_distance >= least
        ]
        if len(large) >= 8:
            return in_studio, [large[index] for index in rng.integers(len(large), size=4)]
    large = [each for each in portraits.neutral if each.eye_distance >= least]
    return True, [large[index] for index in rng.integers(len(large), size=4)]


def _new_shape(rng: np.random.Generator, sitters: list[Portrait], in_studio: bool) -> np.ndarray:
    """189 positions with other proportions and another expression, turned a little."""
    shape = sitters[0].shape
    if in_studio:
        shape = shape + rng.uniform(0, 0.6) * (sitters[2].shape - sitters[3].shape)
        # Little of the expression, since a warp alone cannot part the lips or close the eyes.
        while (expression := random_expression(rng, shape, smiling=rng.random() < 0.6)).opened > 0.06:
            pass
        shape = shape + rng.uniform(0.2, 0.8) * (expression.shape - shape)
        shape[:2] = shape[[18, 23]] + sitters[0].shape[:2] - sitters[0].shape[[18, 23]]
    across, down = shape.real, shape.imag
    depth = np.exp(-(across**2) / 1.1 - (down - 0.5) ** 2 / 3)
    depth += 0.4 * np.exp(-(across**2) / 0.06 - (down - 0.6) ** 2 / 0.2)
    shape = (
        shape + complex(rng.normal(0, 0.19), rng.normal(0, 0.11)) * depth + 1j * rng.normal(0, 0.05) * down
    )
    return shape - shape[:2].mean()


def _enlarged(places: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return cv2.resize(places, size, interpolation=cv2.INTER_CUBIC)


def _sampled(portrait: Portrait, places: np.ndarray, scale: float) -> np.ndarray:
    """RGBA from 0 to 1 at H×W×2 `places` in eye units, from the copy with about `scale` pixels to one."""
    level = np.log(portrait.eye_distance / scale) / np.log(PYRAMID_STEP) + 0.3
    source = portrait.copies[int(np.clip(level, 0, len(portrait.copies) - 1))]
    shrinking = len(source) / len(portrait.copies[0])
    span, centre = (
        portrait.frame.span * shrinking,
        (portrait.frame.centre + 0.5 + 0.5j) * shrinking - (0.5 + 0.5j),
    )
    mapping = np.array([[span.real, -span.imag, centre.real], [span.imag, span.real, centre.imag]])
    pixels = cv2.remap(
        source, cv2.transform(places, mapping), None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT
    )
    return pixels * np.float32(1 / 255)
