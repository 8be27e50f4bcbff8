"""What an image is: H×W, or H×W×C with alpha last, in its own units."""

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from bayeslens.engine.errors import BayesLensError

_SENSOR_WHITES = (255, 1023, 4095, 16383, 65535)
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def check_image(image: ArrayLike, name: str = "The image") -> np.ndarray:
    """Return `image` as an array, or say why it is no image."""
    pixels = np.asarray(image)
    if pixels.dtype.kind not in "buif":
        raise BayesLensError(f"{name} must hold real numbers, not {pixels.dtype}.")
    if pixels.ndim not in (2, 3) or pixels.size == 0 or (pixels.ndim == 3 and pixels.shape[2] > 4):
        raise BayesLensError(f"{name} must be H×W, or H×W×C with 1 to 4 channels, not {pixels.shape}.")
    if pixels.dtype.kind == "f" and not (np.isfinite(pixels.min()) and np.isfinite(pixels.max())):
        count = pixels.size - np.count_nonzero(np.isfinite(pixels))
        raise BayesLensError(
            f"{name} has NaN or infinite values ({count:,}); replace them with numbers first."
        )
    return pixels


def split_alpha(image: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """Views of the colour (H×W or H×W×3) and of the alpha (H×W, or None)."""
    channels = 1 if image.ndim == 2 else image.shape[2]
    colour = image if image.ndim == 2 else image[..., 0] if channels < 3 else image[..., :3]
    return colour, image[..., -1] if channels in (2, 4) else None


def join_alpha(colour: np.ndarray, alpha: np.ndarray | None) -> np.ndarray:
    return colour if alpha is None else np.dstack([colour, alpha])


def to_grey(image: np.ndarray) -> np.ndarray:
    """Luma as H×W float32, in the image's own units."""
    colour, _ = split_alpha(image)
    return colour.astype(np.float32) if colour.ndim == 2 else colour.astype(np.float32) @ _LUMA


def white_level(image: np.ndarray) -> float:
    """The value that stands for white: 255, 4095 for 12-bit data in a 16-bit file, 1 for most floats.

    Floats may overshoot their white up to twice, as noise makes them do.
    """
    if image.dtype.itemsize == 1:
        return 1.0 if image.dtype == bool else float(np.iinfo(image.dtype).max)
    peak = float(split_alpha(image)[0].max())
    if image.dtype.kind != "f":
        return float(next((white for white in _SENSOR_WHITES if peak <= white), peak))
    return float(next((white for white in (1, *_SENSOR_WHITES) if peak <= 2 * white), peak))


def quantise(image: np.ndarray, dtype: DTypeLike) -> np.ndarray:
    """Convert to `dtype` in the same units, rounding and clipping where it is an integer type."""
    target = np.dtype(dtype)
    if target == image.dtype or target.kind == "f":
        return image.astype(target, copy=False)
    limits = np.iinfo(target.name)
    # float32 would round the limit of a 32-bit integer past the end of its range.
    clipped = np.clip(image, limits.min, limits.max, dtype=np.float64 if target.itemsize > 2 else np.float32)
    return np.rint(clipped, out=clipped).astype(target)


def opacity(alpha: np.ndarray) -> np.ndarray:
    """Alpha as float32 from 0 to 1."""
    return alpha.astype(np.float32) / (
        white_level(alpha) if alpha.dtype.kind in "bf" else np.iinfo(alpha.dtype).max
    )


def to_display(image: np.ndarray, levels: tuple[float, float] | None = None) -> np.ndarray:
    """8-bit pixels of the same shape, with `levels` (by default 0 and white) as black and white."""
    black, white = levels or (0.0, white_level(image))
    if image.dtype == np.uint8 and (black, white) == (0, 255):
        return image
    colour, alpha = split_alpha(image)
    scaled = np.subtract(colour, black, dtype=np.float32)
    scaled *= 255 / ((white - black) or 1)
    if alpha is not None:
        alpha = quantise(opacity(alpha) * 255, np.uint8)
    return join_alpha(quantise(scaled, np.uint8), alpha)
