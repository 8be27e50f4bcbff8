"""An image in grey at every halving of its size, and upright views of its parts."""

import math

import numpy as np
from PIL import Image

from bayeslens.engine.images import to_grey
from bayeslens.engine.jobs import single_blas_thread
from bayeslens.engine.landmarks.geometry import EyeFrame

_LEAST_SIDE = 16
_LEVEL_SAMPLES = 128  # Rows and columns from which black and white are taken.
_BEYOND = 0.5  # A lamp may be this much brighter than white, in units of the range.


class Pyramid:
    """Level n has one pixel for each square of 2ⁿ. Its values do not depend on the image's depth or units."""

    def __init__(self, image: np.ndarray) -> None:
        with single_blas_thread():  # Its idle threads would spin on the cores that the networks need next.
            grey = to_grey(image)
        rows, columns = (max(side // _LEVEL_SAMPLES, 1) for side in grey.shape)
        black, white = np.percentile(grey[::rows, ::columns], [0.5, 99.5]).astype(np.float32)
        if white <= black:
            black, white = grey.min(), grey.max()
        grey -= black
        grey /= white - black or 1
        self.levels = [Image.fromarray(grey.clip(-_BEYOND, 1 + _BEYOND, out=grey))]
        while min(self.levels[-1].size) >= 2 * _LEAST_SIDE:
            self.levels.append(self.levels[-1].reduce(2))

    def view(self, frame: EyeFrame, side: int, resolution: float) -> np.ndarray:
        """side×side round the frame's centre, at `resolution` pixels a unit; plain grey outside the image."""
        level = int(np.clip(round(math.log2(abs(frame.span) / resolution)), 0, len(self.levels) - 1))
        step = frame.span / resolution / 2**level
        # Pillow counts from the corner of the first pixel, and points count from its centre.
        corner = (frame.centre + 0.5 + 0.5j) / 2**level - step * side / 2 * (1 + 1j)
        mapping = (step.real, -step.imag, corner.real, step.imag, step.real, corner.imag)
        view = self.levels[level].transform(
            (side, side), Image.Transform.AFFINE, mapping, Image.Resampling.BILINEAR, fillcolor=math.nan
        )
        pixels = np.array(view)
        outside = np.isnan(pixels)
        if outside.any():
            pixels[outside] = 0 if outside.all() else pixels[~outside].mean()
        return pixels
