"""Drawing a texture on triangles."""

import cv2
import numpy as np
from numba import njit


def textured(
    texture: np.ndarray,
    sources: np.ndarray,
    corners: np.ndarray,
    triangles: np.ndarray,
    size: tuple[int, int],
) -> np.ndarray:
    """`sources` are the corners' x and y on the texture, and `corners` their x, y and depth in the result."""
    lookup = np.full((size[1], size[0], 2), -9, np.float32)
    _fill(lookup, sources.astype(np.float32), corners.astype(np.float32), triangles)
    return cv2.remap(texture, lookup, None, cv2.INTER_LINEAR)


@njit(fastmath=True)
def _fill(lookup: np.ndarray, sources: np.ndarray, corners: np.ndarray, triangles: np.ndarray) -> None:
    height, width = lookup.shape[:2]
    nearest = np.full((height, width), -1e9, np.float32)
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        ax, ay = corners[a, 0], corners[a, 1]
        bx, by, cx, cy = corners[b, 0] - ax, corners[b, 1] - ay, corners[c, 0] - ax, corners[c, 1] - ay
        area = bx * cy - by * cx
        if abs(area) < 1e-6:
            continue
        for y in range(max(int(ay + min(0, by, cy)), 0), min(int(ay + max(0, by, cy)) + 1, height)):
            for x in range(max(int(ax + min(0, bx, cx)), 0), min(int(ax + max(0, bx, cx)) + 1, width)):
                of_b = ((x - ax) * cy - (y - ay) * cx) / area
                of_c = ((y - ay) * bx - (x - ax) * by) / area
                of_a = 1 - of_b - of_c
                depth = of_a * corners[a, 2] + of_b * corners[b, 2] + of_c * corners[c, 2]
                if min(of_a, of_b, of_c) > -1e-4 and depth > nearest[y, x]:
                    nearest[y, x] = depth
                    for axis in range(2):
                        lookup[y, x, axis] = (
                            of_a * sources[a, axis] + of_b * sources[b, axis] + of_c * sources[c, axis]
                        )
