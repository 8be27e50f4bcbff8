"""Drawing images of any size at a cost that the screen sets."""

import math

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from bayeslens.engine.figures.drawing import Pixels, screen_pixels
from bayeslens.engine.images import white_level

_FORMATS = {
    1: QImage.Format.Format_Grayscale8,
    3: QImage.Format.Format_RGB888,
    4: QImage.Format.Format_RGBA8888,
}
# Up to this many samples the whole image is converted at once, which makes panning free.
_WHOLE_IMAGE_SAMPLES = 1_500_000


def to_qimage(pixels: np.ndarray) -> QImage:
    """A copy of 8-bit grey or colour pixels, with or without alpha."""
    if pixels.shape[2:] == (2,):
        pixels = pixels[..., [0, 0, 0, 1]]
    pixels = np.ascontiguousarray(pixels)
    height, width, channels = np.atleast_3d(pixels).shape
    return QImage(pixels.data, width, height, width * channels, _FORMATS[channels]).copy()


def from_qimage(image: QImage) -> np.ndarray:
    """A copy as H×W×3 bytes."""
    converted = image.convertToFormat(QImage.Format.Format_RGBX8888)
    return np.array(converted.constBits()).reshape(converted.height(), converted.width(), 4)[..., :3]


def colour_table(name: str) -> np.ndarray:
    """256×3 bytes of one of pyqtgraph's colour maps."""
    return pg.colormap.get(name).getLookupTable(nPts=256, alpha=False)


class PictureItem(pg.GraphicsObject):
    """An image with pixel centres on the integers. Only the part in view is converted, at the screen's detail."""

    def __init__(self) -> None:
        super().__init__()
        self.pixels: Pixels | None = None
        self.levels = (0.0, 255.0)
        self._colours: np.ndarray | None = None
        self._cell = 1.0
        self._profile: bytes | None = None
        self._drawn: tuple[tuple[slice, slice], QImage] | None = None
        #: Only this part is drawn, in image coordinates.
        self.clip: QRectF | None = None
        #: Whether enlarged pixels run into each other, as in a photo viewer, instead of showing as squares.
        self.smooth = False

    def set_image(
        self,
        pixels: Pixels | None,
        levels: tuple[float, float] | None = None,
        *,
        colours: np.ndarray | None = None,
        cell: float = 1.0,
        profile: bytes | None = None,
    ) -> None:
        """Show `pixels` with `levels` as black and white, or through a `colour_table`.

        Each sample covers `cell` pixels each way, so that a coarse map can lie over an image. `profile` is the
        pixels' ICC profile, from which they are converted for the screen.
        """
        self.prepareGeometryChange()
        self.pixels, self._colours, self._cell = pixels, colours, cell
        self._profile = profile
        if levels is None and pixels is not None:
            levels = 0.0, white_level(pixels[:, :])
        self.set_levels(levels or self.levels)

    def set_levels(self, levels: tuple[float, float]) -> None:
        self.levels, self._drawn = levels, None
        self.update()

    @property
    def painted(self) -> bool:
        """Whether the present pixels and levels have reached the screen."""
        return self._drawn is not None

    def value_at(self, x: float, y: float) -> np.ndarray | None:
        """The sample under a point, or None outside the image."""
        row, column = math.floor((y + 0.5) / self._cell), math.floor((x + 0.5) / self._cell)
        if self.pixels is None or not (
            0 <= row < self.pixels.shape[0] and 0 <= column < self.pixels.shape[1]
        ):
            return None
        return self.pixels[row : row + 1, column : column + 1][0, 0]

    def boundingRect(self) -> QRectF:
        if self.pixels is None:
            return QRectF()
        return QRectF(-0.5, -0.5, self.pixels.shape[1] * self._cell, self.pixels.shape[0] * self._cell)

    def paint(self, painter: QPainter, *_: object) -> None:
        view = self.viewRect()
        visible = self.boundingRect() if view is None else self.boundingRect().intersected(view)
        zoom = abs(painter.deviceTransform().m11()) * self._cell
        if self.pixels is None or visible.isEmpty() or zoom == 0:
            return
        rows, columns = region = self._region(self.pixels.shape, visible, max(1, math.floor(1 / zoom + 0.3)))
        if self._drawn is None or self._drawn[0] != region:
            self._drawn = (
                region,
                to_qimage(screen_pixels(self.pixels[region], self.levels, self._colours, self._profile)),
            )
        image, size = self._drawn[1], rows.step * self._cell
        # A sample that stands for several pixels is drawn centred on the one it was taken from.
        left, top = ((span.start + 0.5) * self._cell - size / 2 - 0.5 for span in (columns, rows))
        painter.setClipRect(visible if self.clip is None else visible.intersected(self.clip))
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self.smooth or zoom < 0.999)
        painter.drawImage(QRectF(left, top, image.width() * size, image.height() * size), image)

    def _region(self, shape: tuple[int, ...], visible: QRectF, step: int) -> tuple[slice, slice]:
        whole = shape[0] * shape[1] <= _WHOLE_IMAGE_SAMPLES * step**2

        def span(low: float, high: float, length: int) -> slice:
            first = 0 if whole else max(0, math.floor((low + 0.5) / self._cell)) // step * step
            stop = length if whole else min(length, math.ceil((high + 0.5) / self._cell) + step)
            return slice(min(first + step // 2, length - 1), stop, step)

        return span(visible.top(), visible.bottom(), shape[0]), span(
            visible.left(), visible.right(), shape[1]
        )
