"""Plain arrays as images: H×W, or H×W×C with alpha last, in their own units."""

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from bayeslens.engine.errors import BayesLensError

_SENSOR_WHITES = (255, 1023, 4095, 16383, 65535)
_OVERSHOOT = 2  # Noise carries floats past their white, since nothing clips them.
# Maps mark their gaps with about the largest float32 or float64, of either sign. What lies between is data.
_STAND_IN, _DATA_BETWEEN = np.float32(1e38), (1e39, 1e308)
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # ITU-R BT.601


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


def white_for(peak: float, dtype: DTypeLike) -> float:
    """The one rule of white: the value that stands for it, given the samples' type and their highest value.

    It is 255 for bytes, 4095 for 12-bit data in a 16-bit file, and 1 for most floats.
    """
    kind = np.dtype(dtype)
    if kind.itemsize == 1:
        return 1.0 if kind.kind == "b" else float(np.iinfo(kind.name).max)
    if kind.kind != "f":
        return float(next((white for white in _SENSOR_WHITES if peak <= white), peak))
    return float(next((white for white in (1, *_SENSOR_WHITES) if peak <= _OVERSHOOT * white), peak))


def is_gap(values: np.ndarray, no_data: float | None = None) -> np.ndarray:
    """Where an array of any shape holds NaN, infinity, a number that stands in for those, or `no_data`."""
    gaps = ~(np.abs(values) < _STAND_IN) if values.dtype.kind == "f" else np.zeros(values.shape, bool)
    if values.dtype.itemsize > 4 and gaps.any():
        gaps &= ~((np.abs(values) > _DATA_BETWEEN[0]) & (np.abs(values) < _DATA_BETWEEN[1]))
    if no_data is not None and (values.dtype.itemsize > 4 or abs(no_data) < float(_STAND_IN)):
        gaps |= values == (np.float32(no_data) if values.dtype == np.float32 else np.float64(no_data))
    return gaps


def peak_of(values: np.ndarray) -> float:
    """The highest value of an array of any shape that is not a gap, or 0 if it has none."""
    peak = float(values.max(initial=0))
    return peak if peak < float(_STAND_IN) else float(values.max(initial=0, where=~is_gap(values)))


def white_level(image: np.ndarray) -> float:
    """`white_for` an H×W or H×W×C array, leaving out its alpha."""
    return white_for(0 if image.dtype.itemsize == 1 else peak_of(split_alpha(image)[0]), image.dtype)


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
    with np.errstate(over="ignore", invalid="ignore"):
        scaled = np.subtract(colour, black, dtype=np.float64 if colour.itemsize > 4 else np.float32)
        scaled *= 255 / ((white - black) or 1)
    if colour.dtype.kind == "f":
        np.fmax(scaled, 0, out=scaled)  # NaN is shown as black.
    if alpha is not None:
        alpha = quantise(opacity(alpha) * 255, np.uint8)
    return join_alpha(quantise(scaled, np.uint8), alpha)
