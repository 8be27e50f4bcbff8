"""Grey parts of an image, and upright views of the faces in them."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image

from bayeslens.engine.images import split_alpha, to_grey
from bayeslens.engine.kernels import kernel
from bayeslens.engine.landmarks.geometry import EyeFrame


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

    def view(self, frame: EyeFrame, corner: complex, resolution: float, shape: tuple[int, int]) -> np.ndarray:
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
