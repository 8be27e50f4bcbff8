"""What the learners see of an image: pooled gradient orientations, in the frame that the eyes set.

Positions here are complex numbers, x + iy, so that turning and scaling are one multiplication. In eye units
the eye centres lie at −½ and ½.
"""

import math
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike
from PIL import Image

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images import split_alpha, to_grey
from bayeslens.engine.kernels import kernel

ORIENTATIONS = 8
_MIRRORED_ORIENTATIONS = (4 - np.arange(ORIENTATIONS)) % ORIENTATIONS


def as_complex(points: ArrayLike) -> np.ndarray:
    pairs = np.asarray(points, float)
    return pairs[..., 0] + 1j * pairs[..., 1]


def as_pairs(positions: np.ndarray) -> np.ndarray:
    return np.stack([positions.real, positions.imag], axis=-1)


@dataclass(frozen=True)
class Frame:
    """Where a face lies: the point between the eyes, and the step from the image-left eye to the other."""

    centre: complex
    span: complex

    @classmethod
    def of(cls, eye_centres: ArrayLike) -> "Frame":
        eyes = np.asarray(eye_centres, float)
        if eyes.shape != (2, 2) or not np.isfinite(eyes).all():
            raise BayesLensError("The eye centres must be two finite points of x and y.")
        if not usable_eyes(eyes):
            raise BayesLensError("The two eyes are at the same place; move one of them.")
        left, right = as_complex(eyes)
        return cls((left + right) / 2, right - left)

    def eye_centres(self) -> np.ndarray:
        return self.to_pixels(np.array([-0.5, 0.5], complex))

    def to_units(self, points: ArrayLike) -> np.ndarray:
        return (as_complex(points) - self.centre) / self.span

    def to_pixels(self, positions: np.ndarray) -> np.ndarray:
        return as_pairs(positions * self.span + self.centre)

    def moved(self, shift: complex, factor: complex) -> "Frame":
        """Shifted in its own units, then turned and scaled."""
        return Frame(self.centre + shift * self.span, self.span * factor)


def usable_eyes(eye_centres: np.ndarray) -> np.ndarray:
    """Whether (…, 2, 2) centres are known and apart."""
    return np.linalg.norm(eye_centres[..., 0, :] - eye_centres[..., 1, :], axis=-1) > 0.5


@dataclass(frozen=True)
class Patch:
    """A grey, reduced part of an image. Its pixel p lies at `origin` + `step` · p in the image."""

    pixels: np.ndarray
    origin: complex = 0
    step: int = 1

    @classmethod
    def of(cls, image: np.ndarray, step: float, centre: complex = 0, reach: float = math.inf) -> "Patch":
        """What lies within `reach` of `centre`, averaged over whole squares of at most `step` pixels."""
        height, width = image.shape[:2]
        left, right = np.clip([centre.real - reach, centre.real + reach], 0, width - 1).astype(int)
        top, bottom = np.clip([centre.imag - reach, centre.imag + reach], 0, height - 1).astype(int)
        part = split_alpha(image[top : bottom + 1, left : right + 1])[0]
        factor = int(np.clip(step, 1, max(part.shape[:2])))
        grey = (
            Image.fromarray(part).convert("L") if part.dtype == np.uint8 else Image.fromarray(to_grey(part))
        )
        origin = complex(left, top) + (factor - 1) / 2 * (1 + 1j)
        return cls(np.array(grey.reduce(factor), np.float32), origin, factor)

    def reduced(self, step: float) -> "Patch":
        """The same part, with pixels of at most `step` of the image's."""
        coarser = Patch.of(self.pixels, step / self.step)
        return Patch(coarser.pixels, self.origin + coarser.origin * self.step, coarser.step * self.step)

    def view(self, frame: Frame, corner: complex, resolution: float, shape: tuple[int, int]) -> np.ndarray:
        """The upright face with unit contrast, from `corner` in eye units, at `resolution` pixels a unit."""
        start = (frame.centre + corner * frame.span - self.origin) / self.step
        return _resample(self.pixels, complex(start), complex(frame.span / resolution / self.step), *shape)


@kernel
def _resample(pixels: np.ndarray, start: complex, step: complex, height: int, width: int) -> np.ndarray:
    view = np.empty((height, width), np.float32)
    last_y, last_x = pixels.shape[0] - 1, pixels.shape[1] - 1
    total = squares = 0.0
    for row in range(height):
        for column in range(width):
            x = min(max(start.real + column * step.real - row * step.imag, 0.0), last_x)
            y = min(max(start.imag + column * step.imag + row * step.real, 0.0), last_y)
            x0, y0 = np.uint32(x), np.uint32(y)
            x1, y1 = np.uint32(min(x0 + 1, last_x)), np.uint32(min(y0 + 1, last_y))
            upper = pixels[y0, x0] + (x - x0) * (pixels[y0, x1] - pixels[y0, x0])
            lower = pixels[y1, x0] + (x - x0) * (pixels[y1, x1] - pixels[y1, x0])
            value = upper + (y - y0) * (lower - upper)
            view[row, column] = value
            total += value
            squares += value * value
    variance = squares / view.size - (total / view.size) ** 2
    view *= np.float32(1 / math.sqrt(variance) if variance > 1e-12 * squares / view.size else 0.0)
    return view


@kernel
def orientations(grey: np.ndarray) -> np.ndarray:
    """H×W×8: the root of each Sobel gradient's size, shared between the nearest axis and diagonal."""
    height, width = grey.shape
    channels = np.zeros((height, width, ORIENTATIONS), np.float32)
    for y in range(1, height - 1):
        above, level, below = grey[y - 1], grey[y], grey[y + 1]
        for x in range(width - 2):
            falling, rising = below[x + 2] - above[x], above[x + 2] - below[x]
            dx = falling + rising + 2 * (level[x + 2] - level[x])
            dy = falling - rising + 2 * (below[x + 1] - above[x + 1])
            across, down = abs(dx), abs(dy)
            scale = 0.5 / math.sqrt(math.sqrt(dx * dx + dy * dy) + 1e-6)
            axis = 4 * (dx < 0) if across > down else 2 + 4 * (dy < 0)
            diagonal = 1 + 2 * ((dx < 0) != (dy < 0)) + 4 * (dy < 0)
            channels[y, x + 1, axis] = abs(across - down) * scale
            channels[y, x + 1, diagonal] = 1.4142 * min(across, down) * scale
    return channels


@kernel
def pooled(channels: np.ndarray, sigma: float, stride: int) -> np.ndarray:
    """Blur, and keep every `stride`-th row and column."""
    height, width, _ = channels.shape
    radius = int(2.2 * sigma + 0.5)
    taps = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    weights = (taps / taps.sum()).astype(np.float32)
    result = np.zeros(((height - 1) // stride + 1, (width - 1) // stride + 1, ORIENTATIONS), np.float32)
    rows = channels.reshape(height, -1)
    line = np.zeros((width + 2 * radius) * ORIENTATIONS, np.float32)
    inner = line[radius * ORIENTATIONS : (radius + width) * ORIENTATIONS]
    for y in range(result.shape[0]):
        inner[:] = 0
        for tap in range(max(0, radius - y * stride), min(2 * radius + 1, height + radius - y * stride)):
            source, weight = rows[y * stride + tap - radius], weights[tap]
            for at in range(len(inner)):
                inner[at] += weight * source[at]
        for x in range(result.shape[1]):
            for channel in range(ORIENTATIONS):
                total = np.float32(0)
                for tap in range(len(weights)):
                    total += weights[tap] * line[np.uint32((x * stride + tap) * ORIENTATIONS + channel)]
                result[y, x, channel] = total
    return result


@kernel
def describe(
    maps: np.ndarray, owners: np.ndarray, positions: np.ndarray, cells: int, out: np.ndarray
) -> None:
    """Fill each row of `out` with a unit vector of cells×cells samples, two map pixels apart, round a position."""
    _, height, width, _ = maps.shape
    values = np.empty(cells * cells * ORIENTATIONS, np.float32)
    for sample in range(len(positions)):
        plane = maps[owners[sample]].ravel()
        for row in range(cells):
            y = min(max(positions[sample].imag + 2 * row - cells + 1, 0.0), height - 1.001)
            down = np.float32(y - int(y))
            for column in range(cells):
                x = min(max(positions[sample].real + 2 * column - cells + 1, 0.0), width - 1.001)
                across = np.float32(x - int(x))
                upper = np.uint64((int(y) * width + int(x)) * ORIENTATIONS)
                lower = upper + np.uint64(width * ORIENTATIONS)
                target, right = np.uint64((row * cells + column) * ORIENTATIONS), np.uint64(ORIENTATIONS)
                for channel in range(ORIENTATIONS):
                    at = np.uint64(channel)
                    top = plane[upper + at] + across * (plane[upper + right + at] - plane[upper + at])
                    bottom = plane[lower + at] + across * (plane[lower + right + at] - plane[lower + at])
                    values[target + at] = top + down * (bottom - top)
        energy = np.float32(0.005 * cells * cells)
        for index in range(len(values)):
            energy += values[index] * values[index]
        scale = np.float32(1 / math.sqrt(energy))
        for index in range(len(values)):
            out[sample, index] = values[index] * scale


def mirrored_order(rows: int, columns: int) -> np.ndarray:
    """The order that turns a grid of cells into that of the mirrored image."""
    grid = np.arange(rows * columns * ORIENTATIONS).reshape(rows, columns, ORIENTATIONS)
    return grid[:, ::-1, _MIRRORED_ORIENTATIONS].ravel()


def fit_ridge(features: np.ndarray, targets: np.ndarray, strength: float) -> np.ndarray:
    """Weights, with the intercept in the last row. `strength` is relative to the features' mean variance."""
    mean, target_mean = features.mean(axis=0), targets.mean(axis=0)
    centred = features - mean
    gram = centred.T @ centred
    gram.flat[:: len(gram) + 1] += strength * np.trace(gram) / len(gram) + 1e-6
    moments = centred.T @ (targets - target_mean).astype(np.float32)
    weights = scipy.linalg.cho_solve(
        scipy.linalg.cho_factor(gram.T, overwrite_a=True, check_finite=False), moments, check_finite=False
    )
    return np.vstack([weights, target_mean - mean @ weights]).astype(np.float32)


def apply_ridge(weights: np.ndarray, features: np.ndarray) -> np.ndarray:
    return features @ weights[:-1] + weights[-1]
