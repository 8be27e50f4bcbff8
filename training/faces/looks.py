"""New textures: two sitters mixed, with teeth, wrinkles, beards, other hair, clothes and light."""

from functools import cache

import cv2
import numpy as np

from training.faces.backdrops import Backdrops, smooth_noise
from training.faces.expressions import Expression, gape_of
from training.faces.head import (
    FACE,
    LAYOUT,
    LOWER_INNER_LIP,
    RESOLUTION,
    SIZE,
    UPPER_INNER_LIP,
    X,
    Y,
    lights,
    region,
)
from training.faces.sitters import Sitter
from training.pictures import log_uniform


@cache
def masks() -> dict[str, np.ndarray]:
    def both(positions: np.ndarray, blur: float, width: float = 0) -> np.ndarray:
        return np.maximum(region(positions, blur, width), region(-positions.conj(), blur, width))

    lips = region(LAYOUT[[*range(87, 94), *range(108, 103, -1)]], 0.8)
    inner = LAYOUT[[87, *UPPER_INNER_LIP, 93, *LOWER_INNER_LIP[::-1]]]
    cheek = np.array([-0.55 + 1.25j, -0.7 + 0.9j])
    return {
        "face": region(LAYOUT[FACE], 1.5),
        "features": cv2.GaussianBlur(cv2.erode(region(LAYOUT[FACE]), np.ones((17, 17))), (0, 0), 4),
        "mouth": region(inner),
        "lips": lips,
        "eyes": both(LAYOUT[[18, 19, 20, 21, 22, 30, 29, 28]], 1),
        "sockets": both(LAYOUT[[34, 83, 84, 38, 46, 45, 44]], 3),
        "brows": np.minimum(2 * both(LAYOUT[[71, 72, 73, 74, 75, 76, 84, 83]], 2), 1),
        "folds": both(np.r_[LAYOUT[[61]] - 0.03, LAYOUT[158:161] - 0.03, -0.56 + 1.3j], 1.1, 2),
        "bags": both(LAYOUT[44:47] - 0.08j - 0.04, 1, 1) + both(LAYOUT[176:178], 1, 1),
        "moustache": both(np.array([0.8j, -0.28 + 0.8j, -0.5 + 1.18j, -0.3 + 1.08j, 1.04j]), 1.3),
        "goatee": both(np.array([1.5j, -0.42 + 1.2j, -0.5 + 1.6j, -0.3 + 2j, 2.08j]), 2) * (1 - lips),
        "beard": both(np.r_[1.55j, cheek, LAYOUT[[110, 111, *range(125, 130)]] + 0.06j], 2.5) * (1 - lips),
    }


def random_look(
    rng: np.random.Generator, sitter: Sitter, other: Sitter, expression: Expression, backdrops: Backdrops
) -> np.ndarray:
    """A texture of grey, multiplied by its matte, and the matte. `other` lends some of the features."""
    parts, mixing = masks(), rng.dirichlet([3, 5, 1.5]).astype(np.float32)
    grey, matte = sitter.colours @ mixing, sitter.matte.copy()
    skin = _skin_of(grey)
    if rng.random() < 0.7:
        lent = other.colours @ mixing
        share = parts["features"] * np.clip(0.5 + smooth_noise(rng, SIZE, 7), 0, 1) * (1 - parts["lips"])
        grey += share * (lent * (skin / _skin_of(lent)) - grey)
    if expression.gaze:
        grey = cv2.remap(
            grey, _columns() - expression.gaze * RESOLUTION * parts["eyes"], _rows(), cv2.INTER_LINEAR
        )
    _age(rng, grey, skin, expression.smile)
    _grow_beard(rng, grey, skin)
    if expression.opened and (gape_of(sitter.shape) < 0.05 or expression.opened > 0.15):
        grey += parts["mouth"] * (_teeth(rng, gape_of(expression.shape), skin) - grey)
    _dress(rng, grey, matte, backdrops)
    if rng.random() < 0.8:
        first, second = (lights()[index] for index in rng.integers(len(lights()), size=2))
        light = log_uniform(rng, 0.04, 1.2) + first + np.float32(rng.uniform(0, 0.8) ** 2) * second
        grey *= shading(light)
    return cv2.merge([grey * matte, matte])


def shading(light: np.ndarray) -> np.ndarray:
    """A texture of light as factors for the pixels, which are about 1 on the brighter parts of the face."""
    return cv2.pow(light / np.float32(np.percentile(light[70:170:6, 70:140:6], 75)), 0.55)


@cache
def _columns() -> np.ndarray:
    return np.indices(SIZE[::-1], np.float32)[1]


@cache
def _rows() -> np.ndarray:
    return np.indices(SIZE[::-1], np.float32)[0]


def _skin_of(grey: np.ndarray) -> np.float32:
    return grey[118:140, 70:142].mean()


def _age(rng: np.random.Generator, grey: np.ndarray, skin: np.float32, smile: float) -> None:
    parts = masks()
    if rng.random() < 0.3:
        grey += parts["brows"] * np.float32(rng.uniform(0.3, 0.85)) * (skin - grey).clip(0)
    if rng.random() < 0.3:
        grey += parts["lips"] * (1 - parts["mouth"]) * np.float32(rng.uniform(0.2, 0.6)) * (0.9 * skin - grey)
    age = rng.random() ** 2
    darkening = parts["folds"] * np.float32(rng.uniform(0.1, 0.45) * min(max(smile, 0) + age, 1.2))
    darkening += parts["bags"] * np.float32(age * 0.6) + parts["sockets"] * np.float32(
        rng.uniform(0, 0.7) ** 2
    )
    darkening += parts["lips"] * np.float32(rng.uniform(0.2, 0.5) * (rng.random() < 0.1))
    darkening += smooth_noise(rng, SIZE, 22) * np.float32(rng.uniform(0, 0.09))
    darkening += smooth_noise(rng, SIZE, 70) * np.float32(age * 0.06)
    grey *= 1 - darkening


def _grow_beard(rng: np.random.Generator, grey: np.ndarray, skin: np.float32) -> None:
    if rng.random() < 0.2:
        parts = (["moustache"], ["moustache", "goatee"], ["goatee"], ["moustache", "beard"])[rng.integers(4)]
        hairs = cv2.resize(rng.standard_normal((60, 170), np.float32), SIZE)
        cover = np.maximum.reduce([masks()[part] for part in parts])
        cover = np.clip(cover * (np.float32(rng.uniform(0.5, 1.2)) + 0.25 * hairs), 0, 1)
        shade = rng.uniform(0.1, 0.6) if rng.random() < 0.75 else rng.uniform(0.7, 1.35)
        grey += cover * (np.float32(shade) * skin * (1 + 0.2 * hairs) - grey)


def _teeth(rng: np.random.Generator, gape: float, skin: np.float32) -> np.ndarray:
    """The inside of a mouth that will be stretched to this gape."""
    across = X[0]
    upper = np.interp(across, *_line(UPPER_INNER_LIP))
    lower = np.interp(across, *_line(LOWER_INNER_LIP))
    down = ((Y - upper) / np.maximum(lower - upper, 0.02) * gape).astype(np.float32)
    top, bottom = rng.uniform(0, 0.19), gape - rng.uniform(-0.04, 0.08)
    teeth = np.clip(np.maximum(top - down, down - bottom - 0.02) * 60, 0, 1)
    gaps = 1 - rng.uniform(0.1, 0.4) * np.cos(np.pi * across / rng.uniform(0.08, 0.12)) ** 8
    enamel = (
        min(max(skin * rng.uniform(0.8, 1.5), 0.45), 1) * gaps * (1 - (across / rng.uniform(0.45, 0.8)) ** 2)
    )
    cavity = skin * (rng.uniform(0.05, 0.3) + rng.uniform(0, 0.6) * np.clip(down / gape - 0.4, 0, 1))
    enamel = enamel.clip(0.05) * np.clip((rng.uniform(0.26, 0.45) - np.abs(across)) * 12, 0.25, 1)
    enamel = enamel + np.clip((rng.uniform(-0.06, 0.05) - down) * 50, 0, 1) * (0.75 * skin - enamel)  # Gums.
    return (cavity + teeth * (enamel - cavity)).astype(np.float32)


def _line(lip: list[int]) -> tuple[np.ndarray, np.ndarray]:
    positions = LAYOUT[[87, *lip, 93]]
    return positions.real, positions.imag


def _dress(rng: np.random.Generator, grey: np.ndarray, matte: np.ndarray, backdrops: Backdrops) -> None:
    face, ragged = masks()["face"], smooth_noise(rng, SIZE, 12)

    def cover(share: np.ndarray, cloth: np.ndarray) -> None:
        share = np.clip(share, 0, 1)
        grey[:] += share * (cloth - grey)
        np.maximum(matte, share, out=matte)

    def cloth() -> np.ndarray:
        contrast = np.float32(rng.random())
        return contrast * backdrops.view(rng, SIZE) + (1 - contrast) * np.float32(rng.random() ** 2)

    if rng.random() < 0.3:  # Grey and fair hair.
        hair = (1 - face) * np.clip((0.1 - Y) * 4, 0, 1)
        grey += hair * np.float32(rng.uniform(0.2, 0.7)) * (1 - grey) * (0.7 + grey)
    shoulders = Y - np.float32(rng.uniform(1.3, 2.3)) - np.float32(rng.uniform(0.05, 0.2)) * X * X
    neckline = (X / np.float32(rng.uniform(0.5, 1))) ** 2 + (
        (Y - 1.3) / np.float32(rng.uniform(0.6, 1.9))
    ) ** 2
    cover(np.minimum(shoulders * 20, (neckline - 1) * 8).clip(0, 1) * (1 - face), cloth())
    if rng.random() < 0.3:  # A fringe, long hair, a hat or a hood.
        strands = cv2.resize(rng.standard_normal((6, 100), np.float32), SIZE)
        outer = (X / np.float32(rng.uniform(1.25, 1.7))) ** 2 + (Y + 0.1 * ragged).clip(None, 0) ** 2 / 3.6
        brim = np.float32(rng.uniform(-1.1, -0.2)) + np.float32(rng.normal(0, 0.2)) * X + 0.06 * ragged
        brim += np.float32(rng.uniform(0, 1.2)) * X**4 * (rng.random() < 0.7)
        is_hair = rng.random() < 0.6
        share = np.minimum(
            (1 - outer) * 12, (np.minimum(brim, rng.uniform(0, 2)) - Y) * 12 + is_hair * strands
        )
        shade = np.float32(log_uniform(rng, 0.05, 0.7))
        cover(share, shade * (1 + 0.2 * strands + 0.2 * ragged) if is_hair else cloth())
