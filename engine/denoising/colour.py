"""Opponent colours. The transform is orthonormal, so white noise stays white and keeps its σ."""

import numpy as np

CHANNEL_NAMES = ("brightness", "red–blue", "green–magenta")
OPPONENT = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])


def to_opponent(pixels: np.ndarray) -> np.ndarray:
    """Float H×W to 1×H×W, or H×W×3 to 3×H×W."""
    if pixels.ndim == 2:
        return pixels[None]
    return (OPPONENT.astype(pixels.dtype) @ pixels.reshape(-1, 3).T).reshape(3, *pixels.shape[:2])


def from_opponent(channels: np.ndarray) -> np.ndarray:
    """The inverse of `to_opponent`."""
    if len(channels) == 1:
        return channels[0]
    return (channels.reshape(3, -1).T @ OPPONENT.astype(channels.dtype)).reshape(*channels.shape[1:], 3)
