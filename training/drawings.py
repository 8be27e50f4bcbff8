"""Clean pictures that photos lack: text, line art, cells and stars, and plain fields. All are side×side×3, 0 to 1."""

import string

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import gaussian_filter

_LETTERS = list(string.ascii_letters + string.digits + " " * 10 + ".,-")


def draw_any(rng: np.random.Generator, side: int) -> np.ndarray:
    draw = (_text, _shapes, draw_specimen, _field)[rng.choice(4, p=(0.25, 0.3, 0.35, 0.1))]
    return draw(rng, side).astype(np.float32)


def _colour(rng: np.random.Generator, darkest: float = 0, brightest: float = 1) -> tuple[int, ...]:
    tinted = rng.uniform(darkest, brightest) + rng.choice([0, 0.1, 0.4]) * rng.standard_normal(3)
    return tuple(int(value) for value in 255 * tinted.clip(0, 1))


def _text(rng: np.random.Generator, side: int) -> np.ndarray:
    paper, ink = _colour(rng, 0.7, 1.2), _colour(rng, -0.1, 0.4)
    if rng.random() < 0.25:
        paper, ink = ink, paper
    page = Image.new("RGB", (side, side), paper)
    pen, top = ImageDraw.Draw(page), 0
    while top < side:
        size = int(8 * 5 ** rng.random() ** 2)
        line = "".join(rng.choice(_LETTERS, 3 * side // size))
        pen.text((int(rng.integers(-20, 30)), top), line, ink, ImageFont.load_default(size))
        top += int(size * rng.uniform(1.1, 2))
    return np.asarray(page) / 255


def _shapes(rng: np.random.Generator, side: int) -> np.ndarray:
    scale = int(rng.choice([1, 2, 4]))
    sheet = Image.new("RGB", (side * scale,) * 2, _colour(rng, 0, 1.3))
    pen = ImageDraw.Draw(sheet)
    for _ in range(int(10 * 30 ** rng.random())):
        corner, extent = rng.uniform(-0.1, 1, 2) * side * scale, scale * 3 * 40 ** rng.random(2)
        box, colour, kind = [*corner, *(corner + extent)], _colour(rng), rng.integers(4)
        if kind == 0:
            pen.ellipse(box, colour)
        elif kind == 1:
            pen.rectangle(box, colour)
        elif kind == 2:
            pen.line(box, colour, int(rng.integers(1, 3 * scale + 1)))
        else:  # A barcode.
            for left in corner[0] + scale * np.cumsum(rng.integers(2, 7, 20)):
                pen.line([left, box[1], left, box[3]], colour, scale * int(rng.integers(1, 3)))
    return np.asarray(sheet.reduce(scale)) / 255


def draw_specimen(rng: np.random.Generator, side: int) -> np.ndarray:
    """Spots, filaments and mottled bodies on a dark ground, through a lens."""
    light = np.zeros((side, side))
    spots = rng.integers(0, side, (2, int(5 * 100 ** rng.random())))
    light[tuple(spots)] = 3 * rng.lognormal(0, 1, spots.shape[1])
    for _ in range(int(rng.choice([0, 10, 60]))):
        heading = rng.uniform(0, 2 * np.pi) + np.cumsum(rng.normal(0, rng.uniform(0.005, 0.08), 500))
        path = rng.uniform(0, side, (2, 1)) + 0.4 * np.cumsum([np.sin(heading), np.cos(heading)], axis=1)
        np.add.at(light, tuple(path.astype(int) % side), 0.2 * rng.lognormal(0, 0.5))
    bodies = gaussian_filter(rng.standard_normal(light.shape), rng.uniform(3, 16))
    mottle = gaussian_filter(rng.standard_normal(light.shape), rng.uniform(1, 4))
    inside = 1 / (1 + np.exp(rng.uniform(2, 12) * (rng.uniform(0, 2) - bodies / bodies.std())))
    light += rng.uniform(0, 0.6) * inside * np.exp(0.3 * mottle / mottle.std())
    light = gaussian_filter(light, rng.uniform(0.7, 2.2))
    light = rng.uniform(0, 0.15) + rng.uniform(0.2, 0.8) * light / np.quantile(light, 0.999)
    return (light[..., None] * np.array(_colour(rng, 0.6)) / 255).clip(0, 1)


def _field(rng: np.random.Generator, side: int) -> np.ndarray:
    rows, columns = np.indices((side, side, 1))[:2] / side - 0.5
    slopes = rng.choice([0, 0.3]) * rng.standard_normal((2, 3))
    return (rng.uniform(0.1, 0.9, 3) + slopes[0] * rows + slopes[1] * columns).clip(0, 1)
