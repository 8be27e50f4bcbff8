"""The comparison as one picture, for a paper or a slide."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QFont, QImage, QPainter

from bayeslens.engine.denoising.tiles import Tile
from bayeslens.gui.denoise.looks import Drawing
from bayeslens.gui.widgets.picture import from_qimage, screen_pixels, to_qimage

_SMALLEST_SIDE, _LARGEST_SIDE = 400, 1600
_NARROWEST_CELL = 320


def compose_figure(panes: Sequence[tuple[str, str, Drawing]], part: Tile | None) -> np.ndarray:
    """Each pane's (title, caption, drawing), cropped to `part`. It touches no widget, so any thread may call it.

    Pixels are enlarged by whole numbers only, so that they stay sharp.
    """
    height, width = panes[0][2].pixels.shape[:2]
    rows, columns = part or (slice(0, height), slice(0, width))
    side = max(rows.stop - rows.start, columns.stop - columns.start)
    step, zoom = math.ceil(side / _LARGEST_SIDE), math.ceil(_SMALLEST_SIDE / side)
    images = []
    for _, _, drawing in panes:
        pixels = drawing.pixels[rows.start : rows.stop : step, columns.start : columns.stop : step]
        shown = screen_pixels(pixels, drawing.levels, drawing.colours, drawing.profile)
        images.append(to_qimage(shown.repeat(zoom, 0).repeat(zoom, 1)))

    cell_width = max(images[0].width(), _NARROWEST_CELL)
    line = max(24, cell_width // 17)
    gap, cell_height = line // 2, images[0].height() + 2 * line + line // 4
    across = len(panes) if len(panes) <= 5 else math.ceil(len(panes) / 2)
    down = math.ceil(len(panes) / across)
    sheet = QImage(
        across * (cell_width + gap) + gap, down * (cell_height + gap) + gap, QImage.Format.Format_RGB32
    )
    sheet.fill(Qt.GlobalColor.white)
    font = QFont()
    font.setPixelSize(line * 2 // 3)
    font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    with QPainter(sheet) as painter:
        painter.setPen(Qt.GlobalColor.black)
        for index, ((title, caption, _), image) in enumerate(zip(panes, images, strict=True)):
            left, top = gap + index % across * (cell_width + gap), gap + index // across * (cell_height + gap)
            painter.drawImage(left + (cell_width - image.width()) // 2, top, image)
            for row, text in enumerate((title, caption)):
                font.setBold(row == 0)
                painter.setFont(font)
                area = QRect(left, top + image.height() + line // 4 + row * line, cell_width, line)
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)
    return from_qimage(sheet)
