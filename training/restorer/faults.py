"""Chains of blur, low resolution, noise and JPEG, on C×H×W float32 planes from 0 to 1."""

import io

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.signal import fftconvolve

from training.pictures import log_uniform

_R = Image.Resampling
_FEWEST_PIXELS_BETWEEN_EYES = 8


def resized(planes: np.ndarray, side: int, method: int) -> np.ndarray:
    return np.stack([Image.fromarray(plane).resize((side, side), method) for plane in planes])


def blurred(planes: np.ndarray, sigma: float | tuple[float, float]) -> np.ndarray:
    return gaussian_filter(planes, sigma, axes=(1, 2))


def degraded(rng: np.random.Generator, planes: np.ndarray, eye_distance: float) -> np.ndarray:
    """At least one fault. Larger faces may be more blurred, and shrunk further."""
    faults = np.zeros(4, bool)
    while not faults.any():
        faults = rng.random(4) < (0.64, 0.53, 0.7, 0.53)
    blur, shrink, noise, jpeg = faults
    side, size = planes.shape[1], (eye_distance / 48) ** 0.7
    if blur:
        planes = _out_of_focus(rng, planes, size * rng.uniform(0.4, 1.8 if shrink else 3.2))
    if shrink:
        factor = rng.choice([2, 3, 4, 4]) if rng.random() < 0.6 else log_uniform(rng, 1.3, 6)
        factor = min(factor, eye_distance / _FEWEST_PIXELS_BETWEEN_EYES)
        method = rng.choice([_R.BOX, _R.BILINEAR, _R.BICUBIC, _R.LANCZOS], p=[0.5, 0.1, 0.25, 0.15])
        planes = resized(planes, round(side / factor), method)
    enlarging = rng.choice([_R.BICUBIC, _R.BILINEAR, _R.LANCZOS, _R.NEAREST], p=[0.72, 0.12, 0.1, 0.06])
    if shrink and rng.random() < 0.35:
        planes = resized(planes, side, enlarging)
    if noise:
        planes = planes + _noise(rng, planes.clip(0, 1), 28 if planes.shape[1] == side else 16)
    if jpeg:
        planes = compressed(rng, planes, rng.uniform(25, 92) if rng.random() < 0.75 else rng.uniform(7, 25))
    if planes.shape[1] != side:
        planes = resized(_rounded(planes), side, enlarging)
        if rng.random() < 0.15:
            planes = compressed(rng, planes, rng.uniform(70, 96))
    return _rounded(planes) if rng.random() < 0.85 else planes.clip(0, 1)


def _rounded(planes: np.ndarray) -> np.ndarray:
    return np.rint(255 * planes.clip(0, 1)) / 255


def _out_of_focus(rng: np.random.Generator, planes: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian, a lens's disc or a shaken hand's path, each of about this standard deviation."""
    kind = rng.random()
    if kind < 0.75:
        return blurred(planes, sigma if kind < 0.65 else tuple(sigma * rng.uniform(0.7, 1.2, 2)))
    reach = int(2.5 * sigma) + 2
    offsets = np.arange(-reach, reach + 1)
    if kind < 0.87:
        kernel = (1.8 * sigma + 0.5 - np.hypot(offsets, offsets[:, None])).clip(0, 1)
    else:
        path = np.exp(1j * (rng.uniform(0, np.pi) + rng.normal(0, 0.1, 24).cumsum())).cumsum() * sigma / 6.5
        path -= path.mean()
        rows, columns = ((1 - np.abs(offsets - along[:, None])).clip(0) for along in (path.imag, path.real))
        kernel = gaussian_filter(rows.T @ columns, 0.4)
    padded = np.pad(planes, ((0, 0), (reach, reach), (reach, reach)), "symmetric")
    return fftconvolve(padded, (kernel / kernel.sum()).astype(np.float32)[None], "valid", axes=(1, 2))


def _noise(rng: np.random.Generator, planes: np.ndarray, most: float) -> np.ndarray:
    """White, or a camera's: coarser, with blotches of colour. Either may vary with the light."""
    noise = rng.standard_normal(planes.shape, np.float32)
    if rng.random() < 0.3:
        shared = noise.mean(axis=0, keepdims=True)
        colour = blurred(noise - shared, log_uniform(rng, 0.5, 2.5))
        noise = blurred(shared, rng.uniform(0.3, 0.9))
        noise = noise / noise.std() + colour / (colour.std() + 1e-6) * max(rng.uniform(-0.2, 1), 0)
        noise, most = noise / noise.std(), most * 0.6
    if rng.random() < 0.4:
        noise *= ((planes + 0.02) / 0.45) ** float(rng.choice([0.5, rng.uniform(-0.3, 0.5)]))
    return noise * (rng.uniform(1.1, most**0.5) ** 2 / 255)


def compressed(rng: np.random.Generator, planes: np.ndarray, quality: float) -> np.ndarray:
    pixels = np.rint(255 * planes.clip(0, 1)).astype(np.uint8).transpose(1, 2, 0)
    file = io.BytesIO()
    image = Image.fromarray(pixels if len(planes) == 3 else pixels[..., 0])
    image.save(file, "JPEG", quality=int(quality), subsampling=2 if rng.random() < 0.85 else 0)
    return np.atleast_3d(np.asarray(Image.open(file))).transpose(2, 0, 1) / np.float32(255)
