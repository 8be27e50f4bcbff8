"""Synthetic faces with exact 22-point landmarks: a lit relief under painted features.

Lengths are pixels of a 130×92 face. u runs to the right from the midline and v down from the eyes.
"""

from dataclasses import dataclass

import numpy as np

from bayeslens.engine.errors import require_integer
from bayeslens.engine.faces.alignment import DEFAULT_SIZE, Size, eye_places, require_size, rescale_points
from bayeslens.engine.faces.datasets.sets import FaceSet
from bayeslens.engine.faces.resampling import LUMA
from bayeslens.engine.jobs import report
from bayeslens.engine.landmarks.scheme import built_in_scheme

# How far each raises the mouth's corners, opens the lips, lowers the inner brows and opens the eyes.
EXPRESSIONS = {
    "neutral": (0.0, 0.0, 0.0, 1.0),
    "smile": (4.2, 3.2, -0.3, 0.8),
    "frown": (-2.8, 0.0, 3.2, 0.85),
    "open": (-0.5, 9.0, -2.5, 1.2),
}
_EYE_U = 20.0
_ORIGIN = eye_places().mean(axis=0)
_SKINS = np.array([[238, 200, 180], [216, 168, 136], [172, 120, 88], [112, 74, 56]])
_HAIRS = np.array([[24, 20, 20], [62, 42, 30], [112, 78, 46], [176, 144, 96]])
_IRISES = np.array([[44, 28, 20], [84, 58, 32], [80, 104, 88], [88, 120, 152]])


@dataclass(frozen=True)
class _Shape:
    half_width: float
    chin: float
    jaw: float  # The exponent of the superellipse: higher is squarer.
    eye_width: float
    eye_height: float
    brow: float
    brow_tilt: float
    brow_thickness: float
    nose: float
    nose_width: float
    mouth: float
    mouth_width: float
    lip: float
    corner_lift: float
    gape: float

    def half_width_at(self, v: np.ndarray) -> np.ndarray:
        down = np.clip(v / self.chin, 0, 1) ** self.jaw + np.clip(-v / 62, 0, 1) ** 2.6
        return self.half_width * (1 - down) ** (1 / self.jaw)

    def brow_at(self, along: np.ndarray) -> np.ndarray:
        """v of a brow, from its inner end (0) to its outer end (1)."""
        return self.brow + self.brow_tilt * (1 - along) + 1.5 * along - 10 * along * (1 - along)

    def landmarks(self) -> np.ndarray:
        def pair(u: float, v: float) -> list[tuple[float, float]]:
            return [(-u, v), (u, v)]

        outer_brow = pair(32, float(self.brow_at(np.array(1))))
        inner_brow = pair(8, float(self.brow_at(np.array(0))))
        outer_eye, inner_eye = pair(_EYE_U + self.eye_width, 0), pair(_EYE_U - self.eye_width, 0)
        temple = pair(self.half_width, 0)
        return np.array([
            *pair(_EYE_U, 0), *pair(self.mouth_width, self.mouth - self.corner_lift),
            outer_brow[0], *inner_brow, outer_brow[1],
            temple[0], outer_eye[0], *inner_eye, outer_eye[1], temple[1],
            (0, self.nose), *pair(0.58 * self.nose_width, self.nose + 3.6),
            (0, self.mouth - 0.75 * self.lip), (0, self.mouth + self.gape + self.lip), (0, self.chin),
            *pair(float(self.half_width_at(np.array(self.mouth))), self.mouth),
        ])  # fmt: skip


def draw_faces(
    people: int = 40, *, size: Size = DEFAULT_SIZE, colour: bool = False, seed: int = 0
) -> FaceSet:
    """Draw each of `people` in four expressions, already aligned. A larger set begins with the smaller one."""
    require_integer("The number of people", people, 1, 2500)
    require_integer("The seed", seed, 0)
    require_size(size)
    pixels = np.moveaxis(np.indices(size)[::-1], 0, 2)
    grid = (rescale_points(pixels, size, DEFAULT_SIZE) - _ORIGIN).astype(np.float32)
    u, v = grid[:1, :, 0], grid[:, :1, 1]
    images, points, names, subjects = [], [], [], []
    for person in range(people):
        report(person / people, "Drawing faces")
        for number, expression in enumerate(EXPRESSIONS):
            traits, photo = (
                np.random.default_rng([seed, person]),
                np.random.default_rng([seed, person, number + 1]),
            )
            shape = _random_shape(traits, photo, expression)
            images.append(_Portrait(shape, u, v, traits, photo, colour).paint())
            points.append(rescale_points(shape.landmarks() + _ORIGIN, DEFAULT_SIZE, size))
            subjects.append(f"{person + 1:03}")
            names.append(f"{subjects[-1]}-{expression}")
    stack = np.moveaxis(np.stack(images), 1, 3)
    stack = np.ascontiguousarray(stack if colour else stack[..., 0])
    return FaceSet(
        stack, np.stack(points), tuple(names), tuple(subjects), built_in_scheme(22), synthetic=True
    )


def _random_shape(traits: np.random.Generator, photo: np.random.Generator, expression: str) -> _Shape:
    def trait(middle: float, spread: float) -> float:
        return middle + spread * float(np.clip(traits.normal(), -2, 2))

    strength = photo.uniform(0.7, 1.2)
    lift, gape, knit, eye_opening = EXPRESSIONS[expression]
    length = trait(1, 0.045)
    return _Shape(
        half_width=trait(40.5, 1.7),
        chin=trait(68, 1.3) * length + 0.55 * gape * strength,
        jaw=trait(2.35, 0.18),
        eye_width=trait(8.4, 0.55),
        eye_height=trait(3.7, 0.45) * eye_opening,
        brow=trait(-9.5, 1.1) + 0.5 * knit * strength,
        brow_tilt=trait(0, 0.9) + 0.8 * knit * strength,
        brow_thickness=trait(2.1, 0.45),
        nose=trait(23, 1.2) * length,
        nose_width=trait(9.3, 0.9) + 0.15 * lift,
        mouth=trait(42, 0.9) * length - 0.15 * gape,
        mouth_width=trait(15.5, 1.2) + (0.9 * max(lift, 0) - 0.2 * gape) * strength,
        lip=trait(4.3, 0.7) - 0.15 * abs(lift),
        corner_lift=trait(0.2, 0.5) + lift * strength - 0.3 * gape,
        gape=gape * strength,
    )


def _inside(depth: np.ndarray, softness: float = 1.0) -> np.ndarray:
    """Coverage, from how far a pixel lies inside an edge."""
    return np.clip(depth / softness + 0.5, 0, 1)


def _bump(offset: np.ndarray, width: float | np.ndarray) -> np.ndarray:
    return np.exp(-0.5 * np.minimum((offset / width) ** 2, 40))


class _Portrait:
    """One picture in the making. `traits` draws what a person keeps, and `photo` what differs between photos."""

    def __init__(
        self,
        shape: _Shape,
        u: np.ndarray,
        v: np.ndarray,
        traits: np.random.Generator,
        photo: np.random.Generator,
        colour: bool,
    ) -> None:
        self.shape, self.u, self.v, self.side = shape, u, v, np.abs(u)
        self.traits, self.photo, self.colour = traits, photo, colour
        depth = traits.beta(1.2, 1.7)
        skin = _along(_SKINS, depth)
        self.skin = skin * (190 / (skin @ LUMA)) ** 0.55  # A photographer exposes for the face.
        self.hair, self.iris = (
            _along(colours, traits.random() * (1 - depth)) for colours in (_HAIRS, _IRISES)
        )
        self.canvas = np.zeros((3 if colour else 1, v.size, u.size), np.float32)

    def paint(self) -> np.ndarray:
        shape, v, side = self.shape, self.v, self.side
        self._cover(1 + 0 * v, np.array([196, 202, 208]), 1 - 0.0012 * v)
        radius = (
            (side / shape.half_width) ** shape.jaw + np.maximum(v / shape.chin, -v / 62) ** shape.jaw
        ) ** (1 / shape.jaw)
        hair_length = self.traits.choice([-8, -4, 0, 45, 95])
        strands = self._strands()
        self._cover(_inside(hair_length - v, 8) * _inside(1.24 - radius, 0.04), self.hair, 0.75 * strands)
        neck = 0.68 * shape.half_width
        shadow = (0.52 + 0.3 * _inside(radius - 1.14, 0.3)) * (1 - 0.25 * (side / neck) ** 2)
        self._cover(_inside(neck - side) * _inside(v), self.skin, shadow)
        if hair_length <= 0:
            ear = np.hypot((side - shape.half_width - 0.5 + 0.1 * (v - 9)) / 4.6, (v - 9) / 12)
            self._cover(_inside(1 - ear, 0.2), self.skin, 0.5 + 0.25 * ear)
        light = self._light(radius)
        self._cover(_inside(1 - radius, 0.025), self.skin, light)
        self._paint_beard(radius, light)
        self._paint_nose_and_folds()
        self._paint_mouth(light)
        self._paint_eyes(light)
        self._paint_fringe(radius, strands)
        grain = self.photo.standard_normal(self.canvas.shape[1:], np.float32)
        return np.clip(self.canvas * (1 + 0.008 * grain), 0, 255)

    def _cover(self, opacity: np.ndarray, rgb: np.ndarray, light: np.ndarray | float = 1.0) -> None:
        paint = np.asarray(rgb if self.colour else [rgb @ LUMA], np.float32)[:, None, None]
        self.canvas += opacity * (paint * light - self.canvas)

    def _light(self, radius: np.ndarray) -> np.ndarray:
        shape, u, v, side = self.shape, self.u, self.v, self.side
        along_nose = np.clip((v + 6) / (shape.nose + 6), 0, 1)
        ridge = (1.2 + 7 * along_nose**1.3) * _bump(np.maximum(v - shape.nose, 0), 2.8) * _inside(v + 8, 14)
        relief = (
            30 * np.sqrt(np.maximum(1.12 - radius**2, 0.02))
            + ridge * _bump(u, 3.2 + 1.3 * along_nose)
            + 3 * _bump(side - 0.7 * shape.nose_width, 2.3) * _bump(v - shape.nose - 0.5, 2.8)
            - 3.4 * _bump(side - 17, 9) * _bump(v + 1, 5.5)
            + 1.6 * _bump(side - _EYE_U, 6) * _bump(v, 3.6)
            + (2.2 + 0.35 * shape.corner_lift) * _bump(side - 24, 8) * _bump(v - 20, 9)
            + 2.2 * _bump(u, 12) * _bump(v - shape.mouth - shape.gape / 2, 5 + shape.gape / 2)
            + 3.2 * _bump(u, 10) * _bump(v - shape.chin + 9, 5.5)
        )
        down, across = np.gradient(relief, v.ravel(), u.ravel())
        lamp_u, lamp_v = self.photo.normal(0, 0.17), self.photo.normal(-0.38, 0.07)
        facing = (1 - lamp_u * across - lamp_v * down) / np.sqrt(
            (1 + across**2 + down**2) * (1 + lamp_u**2 + lamp_v**2)
        )
        facing = np.maximum(facing, 0)
        sockets = 1 - 0.17 * _bump(side - 16, 8) * _bump(v + 1, 5)
        return (0.36 + 0.58 * facing + 0.07 * facing**16) * sockets * self.photo.normal(1, 0.025)

    def _strands(self) -> np.ndarray:
        angle = np.arctan2(self.u - self.traits.uniform(-18, 18), self.v + 66)
        return 1 + 0.16 * np.interp(angle, np.linspace(-1.6, 1.6, 110), self.traits.normal(size=110))

    def _paint_beard(self, radius: np.ndarray, light: np.ndarray) -> None:
        density = max(self.traits.uniform(-2, 0.75), 0)
        top = self.shape.nose + 7 + 7 * _bump(self.side - 24, 7) - 16 * _inside(self.side - 36, 10)
        self._cover(density * _inside(self.v - top, 6) * _inside(1 - radius, 0.03), self.hair, light)

    def _paint_nose_and_folds(self) -> None:
        shape, v, side = self.shape, self.v, self.side
        nostrils = _bump(side - 0.58 * shape.nose_width, 1.9) * _bump(v - shape.nose - 3.6, 1.0)
        wing = np.hypot(side - shape.nose_width + 3.2, 0.85 * (v - shape.nose - 1))
        wings = _bump(wing - 3.6, 0.7) * _inside(side - shape.nose_width + 1.5, 3)
        along = (v - shape.nose) / (shape.mouth - shape.nose)
        fold = shape.nose_width + (shape.mouth_width + 4 - shape.nose_width) * np.sqrt(np.clip(along, 0, 1))
        folds = (
            _bump(side - fold, 1.3) * _bump(along - 0.55, 0.35) * (0.07 + 0.05 * max(shape.corner_lift, 0))
        )
        furrow = _bump(side - 3, 0.9) * _bump(v + 10, 4) * 0.05 * max(shape.brow_tilt - 1, 0)
        self.canvas *= (1 - 0.66 * nostrils) * (1 - 0.24 * wings) * (1 - folds - furrow)

    def _paint_mouth(self, light: np.ndarray) -> None:
        shape, v = self.shape, self.v
        across = np.minimum(self.side / shape.mouth_width, 1)
        within, fullness = _inside(shape.mouth_width - self.side), 1 - across**2
        seam = shape.mouth - shape.corner_lift * across**2
        top = seam - (0.75 + 0.25 * (1 - _bump(self.u, 2))) * shape.lip * fullness
        opening = seam + shape.gape * fullness**0.7
        bottom = opening + shape.lip * fullness**0.7
        lips = self.skin * (0.88, 0.62, 0.64)
        gloss = 0.8 + 0.26 * _inside(v - seam) + 0.14 * _bump(v - (opening + bottom) / 2, 1) * fullness**3
        self._cover(within * _inside(v - top, 1.4) * _inside(bottom - v, 1.6), lips, light * gloss)
        self._cover(0.8 * within * _bump(v - seam, 0.6), lips, 0.3)
        if shape.gape:
            gap = within * _inside(v - seam) * _inside(opening - v)
            self._cover(gap, np.array([52, 22, 24]))
            teeth = (0.55 + 0.45 * fullness) * (1 - 0.12 * np.cos(self.u * 0.95) ** 8)
            self._cover(
                gap * _inside(seam + 3 - v) * _inside(0.8 - across, 0.2), np.array([226, 220, 206]), teeth
            )

    def _paint_eyes(self, light: np.ndarray) -> None:
        shape, v, side = self.shape, self.v, self.side
        offset = side - _EYE_U
        arch = np.maximum(1 - (offset / shape.eye_width) ** 2, 0) ** 0.8
        upper, lower = -shape.eye_height * arch, 0.72 * shape.eye_height * arch
        within = _inside(shape.eye_width - np.abs(offset))
        eye = within * _inside(v - upper) * _inside(lower - v)
        self.canvas *= (
            1 - 0.22 * arch**0.5 * _bump(v - upper + 2.6, 0.7) - 0.08 * arch * _bump(v - lower - 3, 1)
        )
        self._cover(eye, np.array([222, 216, 210]), 0.62 + 0.3 * _inside(v - upper - 1.5, 3) * arch)
        distance = np.hypot(offset, v)
        self._cover(eye * _inside(3.8 - distance), self.iris, 1.1 - 0.5 * _inside(distance - 3.2))
        self._cover(eye * _inside(1.6 - distance), np.array([10, 10, 12]))
        self._cover(0.8 * _bump(np.hypot(offset * np.sign(self.u) + 1.1, v + 1.1), 0.55), np.full(3, 255))
        self._cover(0.9 * within * _bump(v - upper, 0.75), np.array([26, 20, 18]))
        self._cover(0.3 * within * _bump(v - lower, 0.6), np.array([60, 40, 36]))
        along = np.clip((side - 8) / 24, 0, 1)
        thickness = shape.brow_thickness * (1.1 - 0.65 * along**2)
        brows = _inside(thickness - np.abs(v - shape.brow_at(along)), 2) * _inside(12 - np.abs(side - 20), 3)
        self._cover(0.85 * brows, 0.7 * self.hair, light)

    def _paint_fringe(self, radius: np.ndarray, strands: np.ndarray) -> None:
        height, parting, sweep = (
            self.traits.uniform(*span) for span in ((-47, -29), (-14, 14), (-0.14, 0.14))
        )
        hairline = height + sweep * self.u + 34 * (self.side / self.shape.half_width) ** 5
        depth = hairline - 4 * _bump(self.u - parting, 5) + 5 * (strands - 1) - self.v
        above_ears = _inside(-2 - self.v, 6) * _inside(1.2 - radius, 0.04)
        self.canvas *= 1 - 0.16 * _inside(depth + 3, 7) * above_ears
        self._cover(
            _inside(depth, 2.2) * above_ears, self.hair, strands * (0.8 + 0.35 * _bump(self.v + 42, 9))
        )


def _along(colours: np.ndarray, position: float) -> np.ndarray:
    return np.array([np.interp(position, np.linspace(0, 1, len(colours)), channel) for channel in colours.T])
