"""One head that all sitters share: where its texture lies, how deep it is, and how light falls on it.

Positions are complex, in eye units. Depth is towards the camera, and 0 at the pupils.
"""

from functools import cache

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.spatial import Delaunay

from bayeslens.engine.landmarks.finding.mesh import MESH_POINTS, OUTLINE, mesh_template
from bayeslens.engine.landmarks.geometry import as_pairs
from bayeslens.engine.landmarks.scheme import built_in_scheme

RESOLUTION, SIZE, CORNER = 44, (212, 256), -2.4 - 2.4j  # Of a texture: pixels a unit, width and height.
MIRROR = built_in_scheme(MESH_POINTS).mirror_order
IRISES = list(range(18))
UPPER_INNER_LIP, LOWER_INNER_LIP = list(range(94, 99)), list(range(99, 104))
LOWER_LIP = list(range(99, 109))
FACE = [*OUTLINE, *range(144, 133, -1)]
BACK = -1.45

#: The points that the markers put on something visible. Only these bend the texture.
PINS = [*range(18, 34), 51, 53, 54, 55, 57, 59, 60, 61, 63, 66, 68, *range(71, 109), *OUTLINE]
#: The texture's mouth is this far open, so that there is room for teeth.
GAPE = 0.2

# Depths on the sitter's right, from an adult's usual proportions.
_DEPTHS = {
    0: 0, 18: -0.16, 20: 0.02, 22: -0.06, 29: -0.01, 36: 0.0, 45: 0.01, 51: 0.12, 52: 0.21, 53: 0.31, 54: 0.42,
    55: 0.3, 61: 0.13, 63: 0.11, 179: 0.3, 71: -0.2, 73: 0.04, 76: 0.14, 75: 0.17, 87: 0.03, 90: 0.27, 96: 0.22,
    88: 0.17, 106: 0.2, 104: 0.11, 177: 0.13, 174: 0.15, 129: 0.0, 128: -0.12, 127: -0.38, 126: -0.64, 125: -0.86,
    111: -1.02, 110: -1.05, 109: -1.0, 116: -1.35, 118: -1.3, 134: -0.8, 135: -0.58, 136: -0.46, 137: -0.28,
    138: -0.12, 139: -0.06, 158: 0.06, 160: -0.04, 164: -0.38, 165: -0.13, 166: -0.01,
}  # fmt: skip
_OTHER_DEPTHS = {
    0.58j: 0.5, 0.2j: 0.25, -0.6j: 0.15, -0.55 - 0.7j: 0.02, -0.72 + 0.95j: -0.22, -1.65j: -0.8, -0.7 - 1.5j: -0.95,
    -1.2 - 0.8j: -1.25, 2.05j: -0.72, -0.45 + 1.95j: -0.88, -0.85 + 1.7j: -1.35, -1.15 + 1.1j: BACK, 2.8j: -0.8,
    -1 + 2.8j: -1.15, 3.4j: -0.6,
}  # fmt: skip


def jaw_share(positions: np.ndarray) -> np.ndarray:
    """How much of the lower lip's fall each of a face's 189 points shares when the mouth opens."""
    share = np.clip((positions.imag - 0.85) / 0.7, 0, 1) * np.clip((2.5 - positions.imag) / 0.6, 0, 1) * 0.85
    share[[*range(88, 93), *UPPER_INNER_LIP, 170, 171, 172, 173]] = 0
    share[[87, 93]] = 0.35
    share[LOWER_LIP] = 1 - 2.6 * positions[LOWER_LIP].real ** 2
    return share


#: Where the 189 points lie on a texture.
LAYOUT = mesh_template() + 1j * GAPE * jaw_share(mesh_template())
GRID = CORNER + (np.arange(SIZE[0]) + 1j * np.arange(SIZE[1])[:, None]) / RESOLUTION
X, Y = GRID.real.astype(np.float32), GRID.imag.astype(np.float32)


def texels(positions: np.ndarray) -> np.ndarray:
    """Positions as x and y in a texture's pixels."""
    return as_pairs((positions - CORNER) * RESOLUTION).astype(np.float32)


def region(positions: np.ndarray, blur: float = 0.5, width: float = 0) -> np.ndarray:
    """A texture that is 1 inside a polygon or, given its `width` in pixels, along a line."""
    mask, corners = np.zeros(SIZE[::-1], np.uint8), [np.int32(16 * texels(positions))]
    if width:
        cv2.polylines(mask, corners, False, 255, round(width), cv2.LINE_AA, 4)
    else:
        cv2.fillPoly(mask, corners, 255, cv2.LINE_AA, 4)
    return cv2.GaussianBlur(mask.astype(np.float32) / 255, (0, 0), blur)


def _spline(known: np.ndarray, values: np.ndarray, wanted: np.ndarray, smoothing: float) -> np.ndarray:
    return RBFInterpolator(as_pairs(known), values, smoothing=smoothing)(as_pairs(wanted))


def depth_at(positions: np.ndarray) -> np.ndarray:
    """The depth of a typical face whose mouth is closed."""
    rim = -0.2j + np.exp(1j * np.linspace(np.pi * 0.8, np.pi * 1.5, 7)) * np.array([[1.9], [2.5], [3.3]])
    known = {mesh_template()[point]: depth for point, depth in _DEPTHS.items()} | _OTHER_DEPTHS
    known |= dict.fromkeys([*rim.round(3).ravel(), -1.5, -1.5 + 0.5j, -2.4 + 3.4j, -2 + 2j], BACK)
    known |= {-place.conjugate(): depth for place, depth in known.items()}
    depths = _spline(np.array(list(known)), np.array(list(known.values())), positions.ravel(), 1e-4)
    return np.maximum(depths, BACK).reshape(positions.shape)


class Surface:
    """Triangles over a texture. Their corners are the pins, then a grid that follows the pins smoothly."""

    def __init__(self) -> None:
        fine, coarse = GRID[4::6, 4::6].ravel(), np.r_[GRID[::17], GRID[-1:]][:, np.r_[0:211:15, 211]].ravel()
        near = [np.abs(grid.real / 1.5 + 1j * (grid.imag - 0.3) / 2.2) < 1 for grid in (fine, coarse)]
        free = np.r_[fine[near[0]], coarse[~near[1]]]
        features = cv2.dilate(region(LAYOUT[[87, 89, 91, 93, 108, 106, 104]]), np.ones((3, 3)))
        x, y = texels(free).round().astype(int).T
        free = free[(np.abs(free[:, None] - LAYOUT[PINS]).min(axis=1) > 0.09) & (features[y, x] < 0.1)]
        self.layout = np.r_[LAYOUT[PINS], free]
        self.triangles = Delaunay(as_pairs(self.layout)).simplices
        # Far from the face the grid stays put, or the spline would throw the hair and shoulders about.
        far = 0.4j + 3.4 * np.exp(2j * np.pi * np.arange(10) / 10)
        weights = _spline(np.r_[LAYOUT[PINS], far], np.eye(len(PINS) + len(far)), free, 0.02)
        self._following = np.vstack([np.eye(len(PINS)), weights[:, : len(PINS)]])
        closed = self.corners(mesh_template())
        self.depths, self.point_depths = depth_at(closed), depth_at(mesh_template())
        jaw = np.interp(np.abs(closed.real), [0, 0.35, 0.8, 1.1, 1.5], [1.85, 1.78, 1.4, 0.8, 0.8])
        #: 0 on the head and 1 on the shoulders, which need not turn with it.
        self.body_share = np.clip((closed.imag - jaw - 0.1) / 0.9, 0, 1)

    def corners(self, shape: np.ndarray) -> np.ndarray:
        """The triangles' corners on a face with these 189 positions."""
        moves = as_pairs(shape[PINS] - LAYOUT[PINS])
        return self.layout + self._following @ moves @ [1, 1j]


surface = cache(Surface)


@cache
def lights() -> np.ndarray:
    """Textures of the light from lamps all round the front of the head, with shadows and highlights."""
    rng = np.random.default_rng(0)
    small = depth_at(GRID[::4, ::4] - 1j * GAPE * np.clip((Y[::4, ::4] - 1.1) / GAPE, 0, 1))
    spread = np.float32([[0.25, 0, 0], [0, 0.25, 0]])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    depth = cv2.warpAffine(
        small.astype(np.float32), spread, SIZE, flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    down, right = np.gradient(cv2.GaussianBlur(depth, (0, 0), 1) * RESOLUTION)
    normals = np.dstack([-right, -down, np.ones_like(depth)])
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    maps = []
    for _ in range(96):
        lamp = np.array([rng.normal(0, 0.9), rng.normal(-0.45, 0.7), rng.uniform(0.15, 1)])
        lamp /= np.linalg.norm(lamp)
        blocked = np.zeros_like(depth)
        for distance in np.linspace(0.06, 0.9, 12):
            shift = np.c_[np.eye(2), -lamp[:2] * distance * RESOLUTION]
            ahead = cv2.warpAffine(depth, shift, SIZE, borderValue=BACK)
            blocked = np.maximum(blocked, np.clip((ahead - depth - distance * lamp[2]) * 25, 0, 1))
        halfway = (lamp + np.array([0, 0, 1])) / np.sqrt(2 + 2 * lamp[2])
        light = (normals @ lamp).clip(0) + rng.uniform(0, 0.6) * (normals @ halfway).clip(0) ** 40
        maps.append(cv2.GaussianBlur(light * (1 - blocked), (0, 0), rng.uniform(0.6, 3)))
    return np.array(maps, np.float32)
