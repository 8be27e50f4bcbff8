"""Resampling along one axis as a matrix, and stacks of faces as *planes*: float32, N×C×H×W."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
import scipy
from PIL import Image

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_FAINTEST_COLOUR = 1.02  # In levels. Grey photos saved as colour JPEG differ by less between channels.
_LEVEL_STEPS = 2048  # Finer than 16 bits, and coarser than float32's rounding.


def _cubic(distance: np.ndarray, a: float = -0.5) -> np.ndarray:
    near = ((a + 2) * distance - (a + 3)) * distance**2 + 1
    far = a * (((distance - 5) * distance + 8) * distance - 4)
    return np.where(distance < 1, near, np.where(distance < 2, far, 0.0))


KERNELS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "nearest": lambda offset: ((offset > -0.5) & (offset <= 0.5)).astype(float),
    "linear": lambda offset: np.maximum(1 - np.abs(offset), 0),
    "cubic": lambda offset: _cubic(np.abs(offset)),
    "sharp cubic": lambda offset: _cubic(np.abs(offset), -0.75),
    "lanczos": lambda offset: np.sinc(offset) * np.sinc(offset / 3) * (np.abs(offset) < 3),
}


def cell_centres(length: int, count: int) -> np.ndarray:
    """Where the centres of `count` equal cells lie on an axis of `length` pixels."""
    return (np.arange(count) + 0.5) * length / count - 0.5


def interpolation_matrix(
    length: int, positions: np.ndarray, kernel: str = "cubic", stretch: float = 1.0
) -> np.ndarray:
    """The matrix that samples an axis of `length` pixels at `positions`; the edge pixels repeat outwards."""
    inside = np.clip(positions, -0.499, length - 0.501)
    weights = KERNELS[kernel]((np.arange(length) - inside[:, None]) / stretch)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def area_matrix(length: int, centres: np.ndarray, width: float) -> np.ndarray:
    """The matrix that averages an axis over cells of the given width."""
    pixels, centres = np.arange(length), np.clip(centres, 0, length - 1)[:, None]
    overlap = np.minimum(pixels + 0.5, centres + width / 2) - np.maximum(pixels - 0.5, centres - width / 2)
    weights = np.maximum(overlap, 0)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def gaussian_blur(planes: np.ndarray, sigma: float) -> np.ndarray:
    """scipy's Gaussian filter of the last two axes, as two products: several times faster on small images."""
    if sigma < 0.1:
        return planes
    return apply_separably(planes, *(_gaussian_matrix(side, sigma) for side in planes.shape[-2:]))


@lru_cache(32)
def _gaussian_matrix(length: int, sigma: float) -> np.ndarray:
    return scipy.ndimage.gaussian_filter1d(np.eye(length, dtype=np.float32), sigma, axis=0)


def apply_separably(planes: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Apply one matrix down and another across the last two axes."""
    across = planes.reshape(-1, planes.shape[-1]) @ columns.T
    return rows @ across.reshape(*planes.shape[:-1], len(columns))


def resize(planes: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """Resize the last two axes: by area where they shrink, by cubic interpolation where they grow."""
    if planes.shape[-2:] == tuple(size):
        return planes
    return apply_separably(planes, *map(_resizing_matrix, planes.shape[-2:], size))


@lru_cache(32)
def _resizing_matrix(old: int, new: int) -> np.ndarray:
    centres = cell_centres(old, new)
    return area_matrix(old, centres, old / new) if new < old else interpolation_matrix(old, centres)


def resampled(planes: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """C×H×W float32 planes at another size, by a cubic. Unlike `resize`, it is quick for a whole photo."""
    if planes.shape[1:] == tuple(size):
        return planes
    wanted, cubic = (size[1], size[0]), Image.Resampling.BICUBIC
    return np.stack([np.asarray(Image.fromarray(plane).resize(wanted, cubic)) for plane in planes])


def channels_first(images: np.ndarray) -> np.ndarray:
    """N×H×W or N×H×W×C to float32 N×C×H×W."""
    return np.ascontiguousarray(
        images[:, None] if images.ndim == 3 else np.moveaxis(images, 3, 1), np.float32
    )


def channels_last(planes: np.ndarray) -> np.ndarray:
    """N×C×H×W to N×H×W or N×H×W×3."""
    return planes[:, 0] if planes.shape[1] == 1 else np.ascontiguousarray(np.moveaxis(planes, 1, 3))


def with_channels(planes: np.ndarray, count: int) -> np.ndarray:
    """Turn colour planes to grey, or repeat a grey plane, so that there are `count`."""
    if planes.shape[1] == count:
        return planes
    return np.einsum("nchw,c->nhw", planes, LUMA)[:, None] if count == 1 else np.repeat(planes, count, axis=1)


def has_colour(planes: np.ndarray) -> np.ndarray:
    """For each face from 0 to 255, whether it is more than a grey one that was saved in colour."""
    if planes.shape[1] == 1:
        return np.zeros(len(planes), bool)
    return np.abs(np.diff(planes[..., ::4, ::4], axis=1)).mean(axis=(1, 2, 3)) > _FAINTEST_COLOUR


def conformed(planes: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The planes with these channels, height and width."""
    return with_channels(resize(planes, shape[1:]), shape[0])


def to_levels(pixels: np.ndarray, white: float) -> np.ndarray:
    """float32 with `white` at 255. A 16-bit or float copy of 8-bit pixels gives exactly those pixels."""
    values = pixels.astype(np.float32, copy=False)
    return values if white == 255 else np.rint(values * np.float32(255 * _LEVEL_STEPS / white)) / _LEVEL_STEPS
