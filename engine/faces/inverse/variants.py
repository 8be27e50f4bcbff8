"""More faces from few: blends of two, gently warped, relit and mirrored."""

import numpy as np

from bayeslens.engine.faces.alignment import DEFAULT_SIZE, eye_places
from bayeslens.engine.faces.resampling import resize
from bayeslens.engine.kernels import inlined, kernel

_BLENDED, _UNWARPED, _RELIT = 0.5, 0.2, 0.05  # Shares of the variants.


def vary(
    planes: np.ndarray, mean: np.ndarray, mirrored: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """One variant of a random face of N×C×H×W for each flag in `mirrored`."""
    count, size = len(mirrored), planes.shape[2:]

    def draw(spread: float | np.ndarray) -> np.ndarray:
        return (random.standard_normal((count, 1, 1)) * spread).astype(np.float32)

    def sometimes(chance: float) -> np.ndarray:
        return random.random((count, 1, 1)) < chance

    # Turning from one face towards another about the mean keeps their variance, as averaging would not.
    turn = (random.uniform(0, 0.7, (count, 1, 1)) * sometimes(_BLENDED)).astype(np.float32)[:, None]
    first, second = (planes[random.integers(len(planes), size=count)] - mean for _ in range(2))
    faces = mean + np.cos(turn) * first + np.sin(turn) * second

    down, across = np.arange(size[0], dtype=np.float32)[:, None], np.arange(size[1], dtype=np.float32)
    centre_x, centre_y = eye_places(size).mean(axis=0).astype(np.float32)
    u, v, unit = across - centre_x, down - centre_y, size[0] / DEFAULT_SIZE[0]
    # Interpolation takes off the finest detail, so some faces stay as they are. The eyes hardly move in any.
    motion = ~sometimes(_UNWARPED)
    bends = resize(
        random.standard_normal((2, count, 6, 5), np.float32) * (unit * motion).astype(np.float32),
        size,
    )
    x = (across + draw(0.008 * motion) * u + draw(0.3 * motion)) + draw(0.03 * motion) * v + bends[0]
    y = (down + draw(0.04 * motion) * v + draw(0.3 * motion)) + draw(0.008 * motion) * u + bends[1]
    warped = np.empty_like(faces)
    _warp(faces, x, y, warped)

    other_light = sometimes(_RELIT)
    warped *= np.exp(draw(0.03 + 0.15 * other_light) + draw(0.02 + 0.5 * other_light) * (u / size[1]))[
        :, None
    ]
    warped[mirrored] = warped[mirrored, ..., ::-1]
    return warped.clip(0, 255, out=warped)


@inlined
def _cubic(a: float, b: float, c: float, d: float, t: float) -> float:
    return b + 0.5 * t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)))


@inlined
def _along_row(plane: np.ndarray, row: int, column: int, t: float) -> float:
    row, last = min(max(row, 0), plane.shape[0] - 1), plane.shape[1] - 1
    return _cubic(
        plane[row, max(column - 1, 0)],
        plane[row, column],
        plane[row, min(column + 1, last)],
        plane[row, min(column + 2, last)],
        t,
    )


@kernel
def _warp(faces: np.ndarray, x: np.ndarray, y: np.ndarray, out: np.ndarray) -> None:
    count, channels, height, width = faces.shape
    for face in range(count):
        for channel in range(channels):
            plane = faces[face, channel]
            for i in range(height):
                for j in range(width):
                    at_x, at_y = min(max(x[face, i, j], 0), width - 1), min(max(y[face, i, j], 0), height - 1)
                    row, column = int(at_y), int(at_x)
                    t = at_x - column
                    out[face, channel, i, j] = _cubic(
                        _along_row(plane, row - 1, column, t),
                        _along_row(plane, row, column, t),
                        _along_row(plane, row + 1, column, t),
                        _along_row(plane, row + 2, column, t),
                        at_y - row,
                    )
