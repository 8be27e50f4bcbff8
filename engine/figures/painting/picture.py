"""Pixels on a sheet, never smoothed."""

import math

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.transforms import Affine2D, BboxBase

from bayeslens.engine.figures.drawing import Drawing
from bayeslens.engine.figures.panes import Box
from bayeslens.engine.figures.settings import POINTS_PER_INCH
from bayeslens.engine.images import split_alpha
from bayeslens.engine.jobs import checkpoint

# Many viewers smooth an embedded image whatever the file asks. Repeating its pixels up to this leaves them sharp.
_SHARP_DPI = 300
# On a poster, that would take gigabytes.
_LONGEST_REPEATED = 2400


class Picture(Artist):
    """A `part` of a drawing that fills `place`. In PDF and SVG it has at most `finest_dpi`."""

    def __init__(self, drawing: Drawing, part: Box, place: BboxBase, finest_dpi: float) -> None:
        super().__init__()
        self._drawing, self._part, self._place, self._finest_dpi = drawing, part, place, finest_dpi

    def draw(self, renderer: RendererBase) -> None:
        checkpoint()
        context, place = renderer.new_gc(), self._place
        if renderer.option_scale_image():
            dpi = self._part.width * POINTS_PER_INCH / place.width
            step = math.ceil(dpi / self._finest_dpi)
            sharp = min(min(_SHARP_DPI, self._finest_dpi) / dpi, _LONGEST_REPEATED / max(self._part[2:]))
            zoom = math.ceil(sharp)
            pixels = self._bottom_up(step).repeat(zoom, 0).repeat(zoom, 1)
            stretch = Affine2D().scale(place.width, place.height)
            renderer.draw_image(context, place.x0, place.y0, pixels, stretch)
        else:
            left, bottom, right, top = np.rint(place.extents).astype(int)
            width, height = max(1, right - left), max(1, top - bottom)
            pixels = self._bottom_up(max(1, min(self._part.width // width, self._part.height // height)))
            for axis, length in enumerate((height, width)):
                pixels = pixels.take((2 * np.arange(length) + 1) * pixels.shape[axis] // (2 * length), axis)
            renderer.draw_image(context, left, bottom, pixels)
        context.restore()

    def _bottom_up(self, step: int) -> np.ndarray:
        """H×W×4 bytes."""
        colour, alpha = split_alpha(self._drawing.shown(self._part.region(step))[::-1])
        pixels = np.empty((*colour.shape[:2], 4), np.uint8)
        pixels[..., :3], pixels[..., 3] = np.atleast_3d(colour), 255 if alpha is None else alpha
        return pixels
