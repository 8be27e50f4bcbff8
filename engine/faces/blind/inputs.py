"""What the face restorer's network is shown. Training makes its examples with the same functions."""

from collections.abc import Sequence

import numpy as np
import scipy

#: Orthonormal, from RGB to brightness and two colour differences.
OPPONENT = np.array([[1, 1, 1] / np.sqrt(3), [1, 0, -1] / np.sqrt(2), [1, -2, 1] / np.sqrt(6)], np.float32)
#: The network's detail and its corrections are in this unit, with white at 1.
UNIT = 1 / 16
_DETAIL_WIDTH = 7  # In pixels.
_EYE_RADIUS = 0.2  # In eye distances.


def face_coordinates(
    eyes: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How far each pixel lies to the right of and below the point between the 2×2 `eyes`, in eye distances."""
    centre, span = eyes.mean(axis=0), eyes[1] - eyes[0]
    cosine, sine = (span / (span @ span)).astype(np.float32)
    x, y = (columns - centre[0]).astype(np.float32), (rows - centre[1]).astype(np.float32)[:, None]
    return x * cosine + y * sine, y * cosine - x * sine


def guides(eyes: Sequence[np.ndarray], rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """2×H×W, which tell the network where faces are: a spot on each eye, and a ramp from brow to chin."""
    planes = np.zeros((2, len(rows), len(columns)), np.float32)
    for pair in eyes:
        across, down = face_coordinates(pair, rows, columns)
        spots = (1 - ((np.abs(across) - 0.5) ** 2 + down**2) / (2 * _EYE_RADIUS) ** 2).clip(0) ** 2
        oval = (1 - (across / 1.3) ** 2 - ((down - 0.5) / 1.7) ** 2).clip(0)
        np.maximum(planes, [2 * spots, oval * (1.2 + down)], out=planes)
    return planes


def network_input(planes: np.ndarray, guide: np.ndarray) -> np.ndarray:
    """8×H×W from 3×H×W RGB with white at 1: the detail and the local mean of each opponent channel, and the guides.

    Apart from the mean, faint detail survives the 16-bit arithmetic of training.
    """
    opponent = np.tensordot(OPPONENT, planes, 1)
    mean = scipy.ndimage.uniform_filter(opponent, _DETAIL_WIDTH, axes=(1, 2))
    detail = (opponent - mean) / np.float32(UNIT)
    mean[0] -= 0.8
    return np.concatenate([detail, mean * np.array([2, 4, 4], np.float32)[:, None, None], guide])
