"""A new person's head, turned in three dimensions and cut out, with its 189 points."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.spatial.transform import Rotation

from bayeslens.engine import draw_faces
from bayeslens.engine.landmarks.finding.mesh import MESH_POINTS, OUTLINE, mesh_template
from bayeslens.engine.landmarks.geometry import EyeFrame, as_complex, as_pairs
from training.faces.backdrops import Backdrops, smooth_noise
from training.faces.expressions import gape_of, random_expression
from training.faces.head import surface, texels
from training.faces.looks import random_look
from training.faces.raster import textured
from training.faces.sitters import Sitter

SIDE, _RESOLUTION = 176, 34
#: `layers` are grey, multiplied by the matte, and the matte. `points` are complex pixels.
PORTRAIT = np.dtype([("layers", np.uint8, (SIDE, SIDE, 2)), ("points", np.complex64, MESH_POINTS)])
_PIVOT = np.array([0, 0.5, -0.7])
_DRAWN_SHARE = 0.02

Projection = Callable[[np.ndarray, np.ndarray], np.ndarray]


def random_portrait(
    rng: np.random.Generator, sitters: Sequence[Sitter], backdrops: Backdrops
) -> tuple[np.ndarray, np.ndarray]:
    if rng.random() < _DRAWN_SHARE:
        return _drawn(rng)
    sitter, other, third = (sitters[index] for index in rng.integers(len(sitters), size=3))
    difference = rng.uniform(0, 0.5) * (other.shape - third.shape)
    difference[87:109] = difference[87:109].mean()  # The lips must stay as open as the texture's are.
    difference[:18] = 0
    expression = random_expression(rng, sitter.shape + difference, gape_of(sitter.shape) > 0.05)
    texture = random_look(rng, sitter, other, expression, backdrops)

    yaw = rng.normal(0, 12) if rng.random() < 0.5 else rng.uniform(-62, 62)
    pitch = np.clip(rng.normal(0, 11), -30, 30)
    distance = 1 / rng.uniform(0.01, 0.11)
    turned, body = (
        _projection(yaw, pitch, distance),
        _projection(yaw * rng.uniform(0.2, 1), pitch / 3, distance),
    )
    head, relief, roundness = surface(), rng.uniform(0.55, 1.25), rng.uniform(0.8, 1.1)
    depths, point_depths = (z * np.where(z > 0, relief, roundness) for z in (head.depths, head.point_depths))
    flat = head.corners(expression.shape)
    corners = turned(flat, depths)
    corners += head.body_share[:, None] * (body(flat, depths) - corners)
    layers = textured(texture, texels(head.layout), corners, head.triangles, (SIDE, SIDE))
    _add_back_of_head(rng, layers, turned, texture)
    layers = (layers.clip(0, 1) * 255 + 0.5).astype(np.uint8)
    if rng.random() < 0.3:
        _add_glasses(rng, layers, turned, yaw)
    points = turned(expression.shape, point_depths)
    _march_to_silhouette(points, expression.shape, flat, depths, turned)
    return layers, as_complex(points[:, :2])


def _projection(yaw: float, pitch: float, distance: float) -> Projection:
    rotation = Rotation.from_euler("yx", [yaw, pitch], degrees=True).as_matrix()

    def project(positions: np.ndarray, depths: np.ndarray) -> np.ndarray:
        """x and y in pixels, and depth."""
        places = (np.column_stack([positions.real, positions.imag, depths]) - _PIVOT) @ rotation.T
        places[:, :2] = places[:, :2] * (_RESOLUTION * distance / (distance + 0.7 - places[:, 2:])) + SIDE / 2
        return places

    return project


def _march_to_silhouette(
    points: np.ndarray, shape: np.ndarray, corners: np.ndarray, depths: np.ndarray, turned: Projection
) -> None:
    """People mark the edge that they see, so a hidden point of the outline moves out to the cheek that hides it."""
    seen = turned(corners, depths)
    for point in OUTLINE:
        place, side = shape[point], np.sign(mesh_template()[point].real)
        inward = (place.real - corners.real) * side
        level = np.abs(corners.imag - place.imag) < 0.08
        band = np.flatnonzero(level & (inward > 0) & (inward < 0.5 * abs(place.real)))
        if len(band):
            outermost = band[np.argmax(seen[band, 0] * side)]
            beyond = (seen[outermost, 0] - points[point, 0]) * side
            if beyond > 0:
                level_with_it = turned(corners[[outermost]].real + 1j * place.imag, depths[[outermost]])[0]
                points[point, 1] += min(beyond / 4, 1) * (level_with_it[1] - points[point, 1])
                points[point, 0] = seen[outermost, 0]


def _add_back_of_head(
    rng: np.random.Generator, layers: np.ndarray, turned: Projection, texture: np.ndarray
) -> None:
    """A portrait shows only the front half."""
    centres = turned(np.array([-0.35j, 1j]), np.array([-1.65, -1.6]))
    mask = np.zeros((SIDE, SIDE), np.uint8)
    for (x, y, _), radii in zip(centres, [(0.98, 1.1), (0.62, 1.1)], strict=True):
        cv2.ellipse(mask, ((x, y), tuple(2 * _RESOLUTION * np.array(radii)), 0), 255, -1, cv2.LINE_AA)
    grey, matte = texture[36:52, 85:127].mean(axis=(0, 1))
    shown = mask * np.float32(1 / 255) * (1 - layers[..., 1])
    layers[..., 0] += shown * grey / max(matte, 0.1) * (1 + 0.2 * smooth_noise(rng, (SIDE, SIDE), 40))
    layers[..., 1] += shown


def _add_glasses(rng: np.random.Generator, layers: np.ndarray, turned: Projection, yaw: float) -> None:
    def corners(positions: np.ndarray, depths: np.ndarray | None = None) -> list[np.ndarray]:
        depths = 0.26 - 0.16 * positions.real**2 if depths is None else depths
        return [np.int32(16 * turned(positions, depths)[:, :2])]

    def blend(drawn: np.ndarray, opacity: float) -> None:
        cv2.addWeighted(drawn, opacity, layers, 1 - opacity, 0, layers)

    circle, squareness = np.exp(2j * np.pi * np.arange(24) / 24), rng.uniform(0.45, 1)
    width, height, low = rng.uniform(0.36, 0.46), rng.uniform(0.2, 0.38), rng.uniform(0, 0.15)
    x, y = (np.sign(part) * np.abs(part) ** squareness for part in (circle.real, circle.imag))
    rim = 0.1 + width + width * x * (1 - 0.1 * y) + 1j * (low + height * y)
    rims = corners(rim) + corners(-rim.conj())
    is_dark = rng.random() < 0.12
    drawn = cv2.fillPoly(layers.copy(), rims, (10 if is_dark else rng.uniform(0, 255), 255), cv2.LINE_AA, 4)
    blend(drawn, rng.uniform(0.5, 0.95) if is_dark else rng.uniform(0, 0.25))
    if rng.random() < 0.35:
        glint = rim.mean() + complex(*rng.normal(0, 0.12, 2)) + rng.uniform(0.03, 0.12) * circle
        glints = corners(glint) + corners(glint - 2 * rim.mean().real)
        blend(cv2.fillPoly(layers.copy(), glints, (255, 255), cv2.LINE_AA, 4), rng.uniform(0.2, 0.8))
    hinge = 1j * (low - 0.45 * height)
    parts = rims + corners(np.array([-0.12, -0.04j, 0.12]) + hinge)
    for side in (-1, 1):
        arm = side * np.array([0.1 + 2 * width, 1.08, 1.1]) + hinge
        reach = -1.2 if side * yaw < 8 else -0.1
        parts += corners(np.r_[arm, arm[1]], np.array([0.1, 0.05, reach, 0.05]))
    shade = rng.uniform(0, 70) if rng.random() < 0.7 else rng.uniform(70, 255)
    thickness = int(rng.choice([1, 1, 1, 2, 2, 3]))
    blend(
        cv2.polylines(layers.copy(), parts, True, (shade, 255), thickness, cv2.LINE_AA, 4),
        rng.uniform(0.45, 1),
    )


def _drawn(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """One of the program's own drawn faces. Its 22 points carry a typical face's 189 along."""
    faces = draw_faces(1, seed=int(rng.integers(10_000, 1_000_000)))
    which = rng.integers(len(faces.images))
    frame, typical = EyeFrame.of(faces.points[which, :2]), mesh_template()
    marked, template = frame.to_units(faces.points[which]), as_complex(faces.scheme.template)
    opened = max((marked[18] - marked[17] - template[18] + template[17]).imag, 0)
    typical = typical + 1j * opened * np.isin(np.arange(MESH_POINTS), range(99, 109))
    template[18] += 1j * opened
    shape = RBFInterpolator(as_pairs(template), as_pairs(marked))(as_pairs(typical)) @ [1, 1j]
    scale = _RESOLUTION / abs(frame.span)
    eyes = complex(SIDE / 2, SIDE / 2 - 0.5 * _RESOLUTION)
    shift = eyes - scale * frame.centre
    picture = (
        np.dstack([faces.images[which], np.full(faces.images.shape[1:], 255)]).clip(0, 255).astype(np.uint8)
    )
    mapping = np.array([[scale, 0, shift.real], [0, scale, shift.imag]])
    return cv2.warpAffine(picture, mapping, (SIDE, SIDE)), eyes + _RESOLUTION * shape
